"""`zoo compare --data`, and scoring a version on labels that it lacks."""

import numpy as np
import pytest
from kit import run, run_json, samples

import zoo
from zoo.evaluation.comparison import paired_p_value


def points(path, seed, count=900, labels="abc"):
    chance = np.random.default_rng(seed)
    rows = [(*x, "abc"[x.argmax()]) for x in chance.normal(size=(count, 3))]
    return samples.table(path, [("u", "v", "w", "y"), *(row for row in rows if row[3] in labels)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Version 1 lacks a class that version 2 has."""
    folder = tmp_path_factory.mktemp("compare")
    for labels in ("ab", "abc"):
        table = points(folder / f"{labels}.csv", 0, labels=labels)
        zoo.train("table", name="m", data=table, models=folder, quiet=True)
    return folder


def test_a_class_that_one_lacks_counts_as_its_errors(folder):
    new = points(folder / "new.csv", 1, 300)
    result = run_json("compare", "m@1", "m@2", "--data", new, "--models", folder)
    assert result["better"] == "m@2" and result["p_value"] < 1e-6 and result["count"] == 300
    assert result["classes"][0]["label"] == "c" and result["classes"][0]["f1"][0] == 0
    accuracy = zoo.evaluate(zoo.load("m@1", folder), new).metrics["accuracy"]
    assert 0.55 < accuracy == result["metrics"]["accuracy"][0] < 0.75
    printed = run("compare", "m@2", "m@1", "--data", new, "--models", folder).stdout
    assert "m@2 is better" in printed and "for m@1" in printed and "m@1 LOST" in printed


def test_what_either_has_learnt_is_left_out(folder):
    one, other = zoo.load("m@1", folder), zoo.load("m@2", folder)
    result = zoo.compare(one, other, folder / "abc.csv")
    assert 0 < result.count <= other.version.manifest.data["test"]["count"]
    assert result.count + result.left_out == 900


def test_a_version_is_no_better_than_itself(folder):
    model = zoo.load("m@2", folder)
    result = zoo.compare(model, model, points(folder / "new.csv", 1, 300))
    assert (result.better, result.p_value, result.classes) == (None, 1, [])


def test_what_cannot_be_compared_is_refused(folder, trained):
    model = zoo.load("m@1", folder)
    with pytest.raises(zoo.ZooError, match="gives classes, and regression@1 gives the number"):
        zoo.compare(model, trained("regression"), folder / "abc.csv")
    assert zoo.evaluate(model, points(folder / "c.csv", 2, labels="c")).metrics["accuracy"] == 0
    foreign = samples.table(folder / "f.csv", ["uvwy", (1, 2, 3, "no"), (3, 2, 1, "yes")])
    with pytest.raises(zoo.ZooError, match="m@1: the model has no training examples of no, yes"):
        zoo.evaluate(model, foreign)


@pytest.mark.parametrize("count, copies", [(60, 1), (2000, 1), (60, 5)])
def test_equal_models_are_told_apart_no_more_often_than_the_level(count, copies):
    chance, groups, trials = np.random.default_rng(0), np.arange(count).repeat(copies), 200

    def p_value():
        hardness = chance.beta(0.5, 2, count)
        one, other = (zoo.Errors("", (chance.random(count) < hardness)[groups]) for _ in "ab")
        return paired_p_value(one, other, groups)

    assert (
        sum(p_value() < 0.05 for _ in range(trials)) <= 0.05 * trials + 2 * (0.05 * trials) ** 0.5
    )
