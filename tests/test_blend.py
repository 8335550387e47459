"""A blend of two classifiers does not lose clearly to either."""

import random

import numpy as np
import pytest
from kit import samples

import zoo
from zoo_plugins.heads import stacking
from zoo_plugins.heads.targets import Targets


def blend_weights(logits, labels):
    """Each branch's whole factor: its calibration's scale, times its weight in the blend."""
    targets = Targets(np.eye(logits.shape[2], dtype=np.float32)[labels], True, labels)
    each = logits.transpose(1, 0, 2)
    scales = [stacking.calibration(own, targets)[0] for own in each]
    calibrated = np.stack([stacking.calibrated(own, targets) for own in each])
    return scales * stacking.blend_weights(calibrated, targets)


def branches(count, skills, scales, seed, classes=9):
    """Labels, and for each branch the exact log likelihoods of a noisy view, times a scale."""
    chance = np.random.default_rng(seed)
    labels = chance.integers(classes, size=count)
    skills, scales = np.array(skills)[:, None], np.array(scales)[:, None]
    views = skills * np.eye(classes)[labels][:, None] + chance.normal(size=(count, 2, classes))
    return views * scales, labels


def accuracy(logits, labels, weights):
    return np.mean(np.einsum("nbc,b->nc", logits, weights).argmax(1) == labels)


@pytest.mark.parametrize("count", [30, 100, 3000])
@pytest.mark.parametrize(
    ("skills", "scales"),
    [((0, 2), (10, 1)), ((0.7, 2), (3, 0.3)), ((2, 0), (0.5, 5)), ((2, 2), (2, 2))],
    ids=["useless and loud", "weak and loud", "the reverse", "equals"],
)
def test_the_blend_is_about_as_good_as_its_better_branch(count, skills, scales):
    test = branches(5000, skills, scales, seed=99)
    weights = [blend_weights(*branches(count, skills, scales, seed)) for seed in range(5)]
    blended = np.mean([accuracy(*test, each) for each in weights])
    assert blended > max(accuracy(*test, [1, 0]), accuracy(*test, [0, 1])) - 0.02


def test_many_examples_find_the_true_weights():
    weights = blend_weights(*branches(20_000, (1, 2), (2, 1), seed=0))
    assert weights == pytest.approx([0.5, 2], rel=0.1)


def test_a_handful_of_examples_drops_neither_of_two_equals():
    for seed in range(20):
        logits, labels = branches(6, (2, 2), (2, 2), seed)
        targets = Targets(np.eye(9, dtype=np.float32)[labels], True, labels)
        weights = stacking.blend_weights(logits.transpose(1, 0, 2), targets)
        assert weights.min() > 0.1 * weights.sum()


def test_the_blend_finds_the_true_weights_for_several_labels():
    chance = np.random.default_rng(0)
    logits = chance.normal(-1, 1, (2, 4000, 5))
    probabilities = 1 / (1 + np.exp(-(0.5 * logits[0] + 2 * logits[1])))
    targets = Targets(np.float32(chance.random((4000, 5)) < probabilities), False, np.zeros(4000))
    assert stacking.blend_weights(logits, targets) == pytest.approx([0.5, 2], rel=0.1)


def test_text_in_a_language_that_the_embedding_lacks_scores_as_its_ngrams_do(tmp_path):
    chance = random.Random(0)
    words = ["".join(chance.choices("bdfgklmnprstaeiou", k=9)) for _ in range(1500)]

    def article(topic):
        own = chance.choices(words[topic * 15 : topic * 15 + 15], k=4)
        return " ".join(chance.sample(own + chance.choices(words, k=100), 104))

    rows = [(article(n % 12), f"topic {n % 12}") for n in range(900)]
    table = samples.table(tmp_path / "t.csv", [("text", "label"), *rows])
    metrics = zoo.train("text", data=table, encoder="minilm_words", models=tmp_path).metrics
    assert metrics["test_ngrams_accuracy"] > metrics["test_embedding_accuracy"] + 0.2
    assert metrics["test_accuracy"] >= metrics["test_ngrams_accuracy"] - 0.03
