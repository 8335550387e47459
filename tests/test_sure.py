"""`--min-precision`: sure answers are as often right as was asked, or else none is sure."""

import numpy as np
import pytest
from kit import run, samples

import zoo
from zoo.testing import serving
from zoo.testing.checks import call_alone

TWO = zoo.Classes(("no", "yes"))


def calibrated(count, seed):
    """Probabilities, and labels that are drawn by them."""
    chance = np.random.default_rng(seed)
    yes = np.float32(chance.beta(0.3, 0.3, count))
    return np.column_stack([1 - yes, yes]), np.int32(chance.random(count) < yes)


@pytest.mark.parametrize("count", [300, 5000])
def test_the_precision_holds_on_new_examples_without_giving_up_many(count):
    new = calibrated(50_000, 99)
    tasks = [TWO.with_min_precision(0.95, *calibrated(count, seed)) for seed in range(40)]
    metrics = [task.score(*new)[0] for task in tasks]
    assert np.mean([each["sure_accuracy"] >= 0.95 for each in metrics]) >= 0.8
    assert np.median([each["coverage"] for each in metrics]) > 0.5


def test_a_few_right_answers_prove_no_high_precision():
    values, targets = np.float32([[0.01, 0.99]] * 20), np.ones(20, int)
    task = TWO.with_min_precision(0.99, values, targets)
    assert not any(each["sure"] for each in task.present(np.float32([[0, 1], [0.5, 0.5]])))
    assert "No answer is sure" in task.in_words({}, {})
    assert TWO.with_min_precision(0.85, values, targets).present(values)[0]["sure"]


def test_several_labels_are_sure_only_if_each_is():
    values = np.float32([[0.99, 0.01]] * 200 + [[0.99, 0.45]] * 200)
    targets = np.float32([[1, 0]] * 300 + [[1, 1]] * 100)
    task = zoo.Labels(("a", "b")).with_min_precision(0.95, values, targets)
    assert [each["sure"] for each in task.present(values[[0, -1]])] == [True, False]


def test_every_interface_says_which_answers_are_sure(tmp_path):
    chance = np.random.default_rng(0)
    rows = [(x, "ab"[int(x + chance.normal(0, 0.4) > 0)]) for x in chance.normal(size=1500)]
    table, models = samples.table(tmp_path / "t.csv", [("x", "y"), *rows]), tmp_path / "models"
    done = run("train", "table", "--data", table, "--min-precision", 0.97, "--models", models)
    model = zoo.load("table", models)
    metrics = model.version.metrics
    assert metrics["test_sure_accuracy"] > 0.95 > metrics["test_accuracy"]
    assert f"In the test set {metrics['test_coverage']:.1%} are" in done.stdout
    assert "% answered" in model.version.report.read_text()

    inputs, expected = [{"x": 2}, {"x": 0}], [True, False]
    assert [each["sure"] for each in model.predict(inputs)] == expected
    assert "not sure" in run("predict", "table", "x=0", "--models", models).stdout
    (alone,) = call_alone(model.version.path, [("serving_default", {"x": ["2", "0"]})])
    assert alone["sure"].tolist() == expected
    with serving(models, "--workers", "1") as server:
        answers = server.ask("/predict/table", {"inputs": inputs}).json["predictions"]
    assert [each["sure"] for each in answers] == expected

    zoo.train("table", data=table, models=models, epochs=1, quiet=True)
    assert "does not answer with sure" in zoo.Registry(models).held_back("table@2")


def test_a_number_has_no_precision_to_ask_for(tmp_path):
    with pytest.raises(zoo.ZooError, match="--min-precision is for answers that are right or"):
        zoo.train("regression", min_precision=0.9, models=tmp_path, quiet=True)


def test_doubt_over_many_labels_is_less_sure_than_doubt_between_two():
    task = zoo.Classes(tuple("abcdefghij"), sure_from=0.45)
    values = np.float32([[0.7, 0.3] + [0] * 8, [0.73] + [0.03] * 9])
    assert [each["sure"] for each in task.present(values)] == [True, False]
