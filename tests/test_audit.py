"""`zoo audit` finds the labels that were changed."""

import csv

import numpy as np
import pytest
from kit import run, run_json, samples

import zoo
from zoo.data.seen import HeldOut
from zoo.evaluation import audit

CHANGED = range(5, 600, 30)


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    """Twenty labels are changed, and the first row comes again at the end with another."""
    folder, rows = tmp_path_factory.mktemp("audit"), samples.customer_rows()
    rows.append(dict(rows[0]))
    for row in (*CHANGED, -1):
        rows[row]["Left"] = "no" if rows[row]["Left"] == "yes" else "yes"
    table = samples.records(folder / "t.csv", rows)
    zoo.train("table", data=table, target="Left", models=folder, quiet=True)
    return folder


def test_conflicting_duplicates_come_first_and_then_the_changed_labels(noisy):
    first, second, *others = run_json("audit", "table", "--models", noisy)["suspects"]
    assert {first["example"], second["example"]} == {"row 2", "row 602"}
    assert first["conflicts_with"] == [second["example"]] and first["label"] != first["suggested"]
    found = {each["example"] for each in others[:20]} & {f"row {n + 2}" for n in CHANGED}
    assert len(found) >= 17
    assert all(each["label"] != each["suggested"] and "Plan: " in each["input"] for each in others)


def test_it_prints_a_few_and_writes_a_table_but_over_no_file(noisy, tmp_path):
    assert len(run("audit", "table", "--count", 3, "--models", noisy).stdout.splitlines()) == 4
    command = ["audit", "table", "-o", tmp_path / "check.csv", "--models", noisy]
    run(*command)
    written = list(csv.DictReader((tmp_path / "check.csv").read_text("utf-8-sig").splitlines()))
    suspects = zoo.audit(zoo.load("table", noisy))
    assert [row["example"] for row in written] == [each["example"] for each in suspects]
    assert "exists" in run(*command, status=1).stderr


def test_the_report_shows_the_first_and_the_saved_model_has_none(noisy):
    version = zoo.Registry(noisy).resolve("table")
    assert "row 602" in version.report.read_text().partition("Labels to check")[2]
    files = [path for path in version.path.rglob("*") if path.is_file()]
    assert not any(b"row 602" in path.read_bytes() for path in files)


def test_a_test_set_that_was_given_is_not_audited(tmp_path):
    rows = samples.customer_rows(400)
    train = samples.records(tmp_path / "a.csv", rows[:300])
    test = samples.records(tmp_path / "b.csv", [row | {"Left": "yes"} for row in rows[300:]])
    zoo.train("table", data=train, test=test, target="Left", models=tmp_path, epochs=1, quiet=True)
    suspects = zoo.audit(zoo.load("table", tmp_path))
    assert suspects and not any("--test" in each["example"] for each in suspects)


@pytest.mark.parametrize(
    "task, targets, values, label, suggested",
    [
        (zoo.Number(), [1.0, 90.0, 3.0], [1.0, 9.0, 2.0], 90, 9),
        (
            zoo.Labels(("a", "b")),
            [[1, 0], [1, 0], [0, 1]],
            [[0.9, 0.1], [0.9, 0.99], [0.6, 0.9]],
            ["a"],
            ["b", "a"],
        ),
    ],
)
def test_numbers_and_several_labels_are_audited_too(task, targets, values, label, suggested):
    held = HeldOut(np.array(list("xyz")), np.arange(3), np.array(targets), np.array(values))
    assert audit.ranking(task, held).tolist() == ([1, 2] if task.labels else [1])
    suspect = audit.describe(task, held, 1)
    assert (suspect["label"], suspect["suggested"]) == (label, suggested)


def test_a_version_without_out_of_fold_answers_says_what_to_train(trained):
    with pytest.raises(zoo.ZooError, match=r"no out-of-fold answers.*table"):
        zoo.audit(trained("regression"))
