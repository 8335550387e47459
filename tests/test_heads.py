"""Cross-validation: its folds, the heads that it fits, and the encoder that it chooses."""

import numpy as np
import pytest
from kit import samples

import zoo
from zoo.data.groups import deal_folds
from zoo.training.stage import Run
from zoo_plugins.heads import folds
from zoo_plugins.heads.choice import is_clearly_lower
from zoo_plugins.heads.linear import Head, LogisticRegression
from zoo_plugins.heads.ngrams import NGramClassifier, NGrams, with_vocabulary
from zoo_plugins.heads.targets import Targets
from zoo_plugins.heads.training import learnt_rows
from zoo_plugins.languages import foreign_share


def one_hot(labels):
    return Targets(
        np.eye(labels.max() + 1, dtype=np.float32)[labels], True, np.arange(len(labels)) % 5
    )


def test_folds_are_stratified_and_keep_groups_and_copies_together(tmp_path):
    rows = [(samples.sentence(n), "rare" if n < 30 else "common", n // 2) for n in range(400)]
    rows += [(text + " thanks", label, "") for text, label, _ in rows[::4]]
    data = zoo.read_texts(samples.table(tmp_path / "t.csv", [("text", "label", "group"), *rows]))
    pool, dealt = data.pool, data.folds(5)
    assert len(pool) == len(data.train) + len(data.validation)
    for shared in (pool.groups, np.array([text[:40] for text in pool.inputs])):
        assert all(len(set(dealt[shared == each])) == 1 for each in set(shared) - {0})
    assert set(dealt[pool.targets == data.labels.index("rare")]) == set(range(5))


def test_a_class_that_is_one_group_is_still_in_every_fold():
    groups, strata = np.repeat([0, 10, 20, 30], 10), np.repeat([0, 1, 1, 1], 10)
    dealt = deal_folds(groups, strata, 5)
    assert set(dealt[:10]) == set(range(5)) and len(set(dealt[10:20])) == 1


def test_out_of_fold_scores_know_nothing_of_their_own_labels():
    chance = np.random.default_rng(0)
    features, targets = chance.normal(size=(300, 400)), one_hot(chance.integers(2, size=300))
    learner, every = LogisticRegression(features, targets), np.ones(300, bool)
    assert targets.are_right(learner.scores(learner.fit(0.003, every), every)).mean() > 0.95
    assert targets.are_right(folds.cross_validate(learner, targets, "").scores).mean() < 0.6


def test_nor_do_those_of_the_ngrams_whose_layer_gives_the_same_scores():
    texts = [samples.sentence(n) for n in range(400)]
    data = zoo.split(texts, np.random.default_rng(0).integers(2, size=400), zoo.Text())
    kind, targets = with_vocabulary(zoo.Tokens(), data), Targets.of(data)
    learner, every = (
        NGramClassifier(kind, data.pool.inputs, targets, 3),
        np.ones(len(targets), bool),
    )
    assert targets.are_right(folds.cross_validate(learner, targets, "").scores).mean() < 0.6
    learner.solve(layer := NGrams(kind, 2), 1.0, every, 1.0, np.zeros(2))
    scores = np.array(layer(kind.decode(data.pool.inputs)["ngrams"]))
    np.testing.assert_allclose(scores, learner.scores(learner.fit(1.0, every), every), atol=2e-3)
    assert targets.are_right(scores).mean() > 0.95


def test_the_solved_head_finds_the_true_log_odds_as_if_classes_were_equally_common():
    chance = np.random.default_rng(0)
    labels = (chance.random(20_000) < 0.2).astype(int)
    features = 50 + 10 * chance.normal(labels[:, None] * [1.0, 0.0])
    LogisticRegression(features, one_hot(labels)).solve(head := Head(2, 2), 0.1, labels >= 0)
    logits = np.array(head(np.float32([[55, 50], [75, 50], [55, 70]])))
    assert logits[:, 1] - logits[:, 0] == pytest.approx([0, 2, 0], abs=0.12)


@pytest.mark.parametrize("best", range(5))
def test_the_setting_with_the_lowest_held_out_loss_is_chosen(best):
    chance = np.random.default_rng(0)
    targets, noise = one_hot(chance.integers(3, size=500)), chance.normal(size=(500, 3))

    class Learner:
        settings = range(5)

        def fit(self, setting, learnt):
            return 0.5 + abs(setting - best)

        def scores(self, error, rows):
            return (targets.membership + error * noise)[rows]

    assert folds.cross_validate(Learner(), targets, "").setting == best


@pytest.mark.parametrize(
    ("options", "inherits", "is_tuned", "learnt"),
    [
        ({}, False, False, 85),
        ({"l2": 1}, False, False, 70),
        ({}, True, False, 70),
        ({}, False, True, 70),
    ],
)
def test_the_validation_set_is_learnt_only_where_the_folds_can_stand_in_for_it(
    options, inherits, is_tuned, learnt
):
    data = zoo.split([samples.sentence(n) for n in range(100)], ["a"] * 60 + ["b"] * 40, zoo.Text())
    loop = zoo.Loop(run=Run(inherits=inherits), **options)
    assert learnt_rows(data, loop, is_tuned).sum() == learnt


def test_a_dearer_encoder_must_be_better_by_more_than_chance_and_by_enough_to_matter():
    losses, other = np.random.default_rng(0).exponential(size=(2, 2000))
    assert is_clearly_lower(0.7 * other, losses)
    assert not is_clearly_lower(0.95 * losses, losses)
    assert not is_clearly_lower(np.array([0.0, 0.0, 2.0]), np.array([2.0, 1.0, 0.0]))


@pytest.mark.parametrize(
    ("text", "is_foreign"),
    [
        ("My card was declined at the café in Los Angeles", False),
        ("SKU-1234 qty 5 backorder", False),
        ("Meine Karte ist nicht angekommen", True),
        ("No puedo pagar con mi tarjeta", True),
        ("Карта не пришла", True),
        ("送餐太慢了", True),
    ],
)
def test_other_languages_are_told_from_english(text, is_foreign):
    assert foreign_share([text]) == is_foreign
