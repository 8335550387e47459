"""Groups, and validation and test sets that come from elsewhere."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import DATA, needs_shared, samples
from kit.samples import scene, sentence

import zoo


def texts(path, numbers, header=("text", "label"), extra=lambda n: ()):
    return samples.table(path, [header, *((sentence(n), "ab"[n % 2], *extra(n)) for n in numbers)])


def sizes(data):
    return [len(part) for part in data.splits.values()]


def is_apart(data, group):
    sides = [{group(int(name.split()[-1]) - 2) for name in p.names} for p in data.splits.values()]
    return sum(map(len, sides)) == len(set.union(*sides))


@pytest.mark.parametrize(("column", "option"), [("Customer", "customer"), ("group", None)])
def test_a_group_stays_on_one_side(tmp_path, column, option):
    table = texts(tmp_path / "t.csv", range(200), ("text", "team", column), lambda n: [n // 5])
    data = zoo.read_texts(table, group=option)
    assert is_apart(data, lambda n: n // 5) and data.labels == ("a", "b")
    assert sizes(data) == pytest.approx([140, 30, 30], abs=10)
    assert data.notes == [f"Groups by {column}, each kept on one side: 40"]
    assert not is_apart(zoo.read_texts(table, label="team", group=""), lambda n: n // 5)


def test_a_group_is_no_feature_and_guards_evaluation(tmp_path):
    rows = [("x", "patient", "y"), *((n, n // 4, 2 * n) for n in range(80))]
    table = samples.table(tmp_path / "t.csv", rows)
    zoo.train("regression", data=table, group="patient", models=tmp_path)
    model = zoo.load("regression", tmp_path)
    assert model.endpoint().input.columns == ("x",)
    visits = [rows[0], *((n + 0.5, n, 2 * n + 1) for n in range(30))]
    scored = zoo.evaluate(model, samples.table(tmp_path / "later.csv", visits))
    assert scored.details["seen_in_training"] == 17


def test_a_column_named_group_is_the_label_if_nothing_else_is(tmp_path):
    data = zoo.read_texts(texts(tmp_path / "t.csv", range(40), ("text", "group")))
    assert data.columns == {"text": "text", "label": "group"}


def test_groups_that_cannot_be_used_are_explained(tmp_path):
    table = texts(tmp_path / "t.csv", range(40), ("text", "label", "site"), lambda n: [n // 20])
    with pytest.raises(zoo.ZooError, match="make only 2 groups"):
        zoo.read_texts(table, group="site")
    with pytest.raises(zoo.ZooError, match="no column 'shop'"):
        zoo.read_texts(table, group="shop")
    with pytest.raises(zoo.ZooError, match="give --data the table"):
        zoo.read_images("sample", zoo.Digit(), group="site")


@given(st.lists(st.tuples(st.integers(0, 12), st.sampled_from("abc"))), st.integers(0, 99))
def test_no_group_crosses_and_every_class_is_trained_on(tmp_path_factory, extra, seed):
    rows = [(n + 100, "ab"[n % 2]) for n in range(20)] + extra
    lines = [(sentence(n), label, group) for n, (group, label) in enumerate(rows)]
    path = tmp_path_factory.getbasetemp() / "groups.csv"
    data = zoo.read_texts(samples.table(path, [("text", "label", "group"), *lines]), seed=seed)
    assert is_apart(data, lambda n: rows[n][0]) and sum(sizes(data)) == len(rows)
    assert data.counts.all()


def test_validation_and_test_sets_come_from_paths(tmp_path):
    table = texts(tmp_path / "t.csv", range(100))
    validation, test = texts(tmp_path / "v.csv", range(200, 210)), tmp_path / "folders"
    for n in range(98, 104):
        (test / "ab"[n % 2]).mkdir(parents=True, exist_ok=True)
        (test / "ab"[n % 2] / f"{n}.txt").write_text(sentence(n))
    assert sizes(zoo.read_texts(table, validation=validation, test=test)) == [98, 10, 6]
    assert sizes(zoo.read_texts(table, validation=validation)) == [84, 10, 16]
    assert sizes(zoo.read_texts(table, test=test)) == [84, 14, 6]


def test_a_given_test_set_replaces_the_datas_own_and_says_so(tmp_path):
    for split, numbers in {"train": range(12), "val": range(12, 16), "test": (16, 17)}.items():
        samples.saved(tmp_path / "all", {f"{split}/{n % 2}/{n}.png": scene(n) for n in numbers})
    samples.saved(tmp_path / "new", {f"{n % 2}/{n}.png": scene(n) for n in range(20, 26)})
    data = zoo.read_images(tmp_path / "all", zoo.Image(8), test=tmp_path / "new")
    assert sizes(data) == [12, 4, 6] and data.notes[0].startswith(
        "Skipped 2, which --test replaces"
    )


@pytest.mark.parametrize("packed", [False, True])
def test_a_folder_of_tables_gives_their_splits(tmp_path, packed):
    (folder := tmp_path / "set").mkdir()
    texts(folder / "train.csv", range(40)), texts(folder / "Val.tsv", range(40, 46))
    tests = [("label", "text"), *(("ab"[n % 2], sentence(n)) for n in range(50, 58))]
    samples.table(folder / "test_data.csv", tests)
    (folder / "README.txt").write_text("Three tables")
    data = zoo.read_texts(shutil.make_archive(folder, "zip", folder) if packed else folder)
    assert sizes(data) == [40, 6, 8] and "test_data.csv, row 2" in data.test.names


def test_a_test_table_without_answers_is_passed_over(tmp_path):
    samples.table(tmp_path / "train.csv", [("x", "y"), *((n, -n) for n in range(40))])
    samples.table(tmp_path / "test.csv", [("id", "x"), (1, 7)])
    samples.table(tmp_path / "sample_submission.csv", [("id", "y"), (1, 0)])
    data = zoo.read_numbers(tmp_path)
    assert sizes(data) == [28, 6, 6] and data.notes == [
        "Skipped 1, tables with no answers: test.csv"
    ]
    with pytest.raises(zoo.ZooError, match=r"test\.csv has nothing under 'y'"):
        zoo.read_numbers(tmp_path / "train.csv", test=tmp_path / "test.csv")


def test_several_tables_that_name_no_split_are_refused(tmp_path):
    texts(tmp_path / "may.csv", range(9)), texts(tmp_path / "june.csv", range(9))
    with pytest.raises(zoo.ZooError, match=r"several tables \(june\.csv, may\.csv\)"):
        zoo.read_texts(tmp_path)


def test_a_table_beside_the_splits_is_named(tmp_path):
    texts(tmp_path / "train.csv", range(40)), texts(tmp_path / "holdout.csv", range(40, 48))
    texts(tmp_path / "more.csv", range(50, 58))
    data = zoo.read_texts(tmp_path)
    assert sizes(data) == [34, 6, 8]
    assert data.notes == ["Skipped 1, tables that are named for no split: more.csv"]


def test_rows_of_no_group_are_named(tmp_path):
    header, test = ("text", "label", "group"), texts(tmp_path / "new.csv", range(90, 94))
    table = texts(tmp_path / "t.csv", range(60), header, lambda n: [n // 3 or "N/A"])
    assert (
        zoo.read_texts(table, test=test)
        .notes[-1]
        .startswith("With no group, and so on any side (7)")
    )


def test_data_cannot_be_its_own_test_set(tmp_path):
    table = texts(tmp_path / "t.csv", range(40))
    with pytest.raises(zoo.ZooError, match="given twice"):
        zoo.read_texts(table, test=table)


def test_a_class_that_goes_untested_is_named(tmp_path):
    table = texts(tmp_path / "t.csv", range(40))
    table.write_text(table.read_text() + "the only one,c\n")
    assert zoo.read_texts(table).notes == ["No test example, so the score says nothing of: c"]


@needs_shared
@pytest.mark.parametrize(("name", "tests"), [("banking77", 3080), ("clinc150", 4500)])
def test_published_splits_are_read_whole(name, tests):
    assert len(zoo.read_texts(DATA / name).test) == tests


def test_a_validation_set_that_was_given_is_a_fold_of_its_own(tmp_path):
    rows = samples.customer_rows(300)
    parts = {"train": rows[:200], "validation": rows[200:250], "test": rows[250:]}
    for name, part in parts.items():
        samples.records(tmp_path / f"{name}.csv", part)
    folds = zoo.read_rows(tmp_path, target="Left").folds(5)
    assert np.bincount(folds).tolist() == [50] * 5 and not folds[200:].any()
