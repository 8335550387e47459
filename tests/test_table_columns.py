"""What a table's columns are taken for, and what their cells become, in Python and in a graph."""

import datetime
import json
import math
import random

import numpy as np
import openpyxl
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from kit import samples

import zoo
from zoo.data.tables import read_table
from zoo.export.signatures import decoder
from zoo.kinds.table.categories import Categories
from zoo.kinds.table.dates import Dates
from zoo.kinds.table.numbers import Numbers

COUNT = 200
CHANCE = random.Random(0)
NOISE = [f"{CHANCE.random():.4f}" for _ in range(COUNT)]


def read(tmp_path, options=None, **columns):
    columns = {"noise": NOISE, "y": ["a", "b"] * (COUNT // 2)} | columns
    rows = [columns, *zip(*(cycled(cells) for cells in columns.values()), strict=True)]
    return zoo.read_rows(samples.table(tmp_path / "t.csv", rows), **options or {})


def cycled(cells):
    return [cells[row % len(cells)] for row in range(COUNT)]


def holds(data):
    return {column.name: column.holds for column in data.input.columns}


def in_both(column, *cells):
    """What the cells become, which must be the same in the SavedModel."""
    kind = zoo.TableRow.of([column])
    ours = kind.decode([{column.name: cell} for cell in cells])
    np.testing.assert_array_equal(decoder(kind)(tf.constant(cells))["inputs"], ours)
    return ours


@pytest.mark.parametrize(
    "decimal_comma, expected",
    [
        (
            False,
            {
                "$1,200": 1200,
                "12%": 0.12,
                "(40.5)": -40.5,
                "-$3": -3,
                " 7 ": 7,
                "1E3": 1000,
                "2.5-": -2.5,
                " $-  ": 0,
                "₹1,23,000": 123_000,
            },
        ),
        (False, {"8,3252": 8.3252, "1 200 €": 1200, "USD 5": 5, "\N{MINUS SIGN}2": -2, ".5": 0.5}),
        (True, {"1.200": 1200, "1.200,5 €": 1200.5, "12,5 %": 0.125, "1,200": 1.2, "1.5": 1.5}),
        (False, dict.fromkeys(["", " ", "?", "NA", "n/a", "None", "#DIV/0!"], math.nan)),
    ],
)
def test_numbers_are_read_as_spreadsheets_write_them(decimal_comma, expected):
    values = in_both(Numbers("x", decimal_comma=decimal_comma), *expected)
    np.testing.assert_allclose(values[:, 0], list(expected.values()), rtol=1e-6)


@pytest.mark.parametrize(
    "written, asked, expected",
    [
        ("{},5", ["2.125", "2,125"], 2.125),
        ("{}.5%", ["12%", "12", "0.12"], 0.12),
        ("{}.5 sq ft", ["7 SQ FT", "7"], 7),
    ],
)
def test_a_doubtful_cell_is_read_as_its_column_makes_likely(tmp_path, written, asked, expected):
    column = read(tmp_path, amount=[written.format(n) for n in range(40)]).input.columns[0]
    assert in_both(column, *asked) == pytest.approx(expected)
    assert column.read(float(asked[-1].replace(",", "."))) == pytest.approx([expected])


def test_numbers_are_not_lost_to_a_name_or_to_a_common_mark(tmp_path):
    data = read(
        tmp_path,
        lines_of_code=[CHANCE.randrange(4000) for _ in NOISE],
        id_score=NOISE[::-1],
        crp=[x if float(x) > 0.4 else "<0.4" for x in NOISE],
    )
    assert list(holds(data).values()) == ["numbers"] * 4


@pytest.mark.parametrize("column", [Numbers("Fee"), Dates("Fee", day_first=True)])
@pytest.mark.parametrize("cell", ["twelve", "1e99", "1,2,3", "31/02/2024", "12/31/2024"])
def test_a_bad_cell_is_named_with_its_column(column, cell):
    kind = zoo.TableRow.of([column])
    with pytest.raises(zoo.ZooError, match=f"input 2: Fee: '{cell}' is not a"):
        kind.decode([{"Fee": ""}, {"Fee": cell}])
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"Fee: .*{cell}.* is not a"):
        decoder(kind)(tf.constant(["", cell]))


@given(st.lists(st.text("0123456789 .,-/:$%()eEtTzZ|janpm\t€²", max_size=12), min_size=1))
def test_any_cell_is_read_alike_in_both_runtimes(cells):
    for column in (
        Numbers("x", True),
        Numbers("x", True, True, "%", 1),
        Dates("x", True, True),
        Categories("x", ["7", "a", "1.5"]),
    ):
        assert len(in_both(column, *cells)) == len(cells)


@given(st.datetimes(datetime.datetime(1970, 1, 1), datetime.datetime(2068, 1, 1)))
def test_a_date_is_the_same_in_each_form(moment):
    days = (moment.date() - datetime.date(1970, 1, 1)).days
    forms = ["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d %B %Y", "%a, %b %d, %Y", "%d-%b-%y", "%Y%m%d"]
    values = in_both(Dates("x", day_first=True), *map(moment.strftime, forms))
    assert (values[:, [0, 2, 3]] == [days, moment.day, moment.weekday()]).all()
    forms = ["%Y-%m-%dT%H:%M:%S+02:00", "%m/%d/%Y %I:%M %p", "%Y%m%dT%H%M%S", "%H:%M"]
    hours = in_both(Dates("x", day_first=False), *map(moment.strftime, forms))[:, 4]
    assert hours == pytest.approx(moment.hour + moment.minute / 60)


def test_a_category_is_known_in_any_spelling_and_a_new_one_is_no_error():
    column = Categories("x", ["Yes", "No", "02134", "Not Sure"])
    cells = ["YES", "true", " no ", "2134.0", "not  sure", "", "?", "NA", "never seen"]
    assert in_both(column, *cells)[:, 0].tolist() == [2, 2, 3, 4, 5, 1, 1, 1, 0]
    values = [True, False, 2134, None, math.nan]
    assert zoo.TableRow.of([column]).decode([{"x": x} for x in values]).T.tolist() == [
        [2, 3, 4, 1, 1]
    ]


@pytest.mark.parametrize(
    "cells, is_a_name",
    [(["NA", "EU", "APAC"], True), (["NA", "Gravel", "Paved"], False), (["NA", "Big", ""], True)],
)
def test_na_is_a_category_among_codes_or_beside_other_gaps(tmp_path, cells, is_a_name):
    column = read(tmp_path, area=cells).input.columns[0]
    assert (column.read("NA") != column.read("")) == is_a_name


def test_a_category_is_known_in_each_unicode_form():
    cells = ["Cafe\u0301", "café.", "\uff34\uff45\uff41", "m²", "m2"]
    assert in_both(Categories("x", ["Café", "Tea", "m²"]), *cells).T.tolist() == [[2, 2, 3, 4, 4]]


@pytest.mark.parametrize(
    "cells, expected",
    [(["$1,200", "$950"], 1200), (["1.200", "950"], 1200), (["1,200", "9,501"], 1.2)],
)
def test_a_mark_before_three_digits_is_read_by_its_neighbours(tmp_path, cells, expected):
    lines = [f"{x};{n % 7};{'ab'[n % 2]}" for n, x in enumerate(cycled(cells))]
    (tmp_path / "t.csv").write_text("\n".join(["x;z;y", *lines]))
    kind = zoo.read_rows(tmp_path / "t.csv").input
    (tmp_path / "one.csv").write_text(f"x;z\n{cells[0]};1")
    (row,) = kind.decode(kind.from_table(read_table(tmp_path / "one.csv")))
    assert row[0] == pytest.approx(expected)


def test_the_signs_of_thousands_may_be_in_two_columns(tmp_path):
    lines = [f"{100 + n}.{n % 9}10;{'2.174' if n % 5 else 0};{'ab'[n % 2]}" for n in range(COUNT)]
    (tmp_path / "t.csv").write_text("\n".join(["weight;gain;y", *lines]))
    assert zoo.read_rows(tmp_path / "t.csv").input.columns[0].usual[1] == 2174


def test_each_column_is_taken_for_what_it_holds(tmp_path):
    data = read(
        tmp_path,
        fee=[f"${n * 37:,}" for n in range(90)] + ["?"],
        day=[f"{n}/3/2024" for n in range(1, 29)],
        member=["Yes", "no", "TRUE"],
        rooms=["1", "2", "3", "4+"],
        store_id=["17", "23", "51"],
        area=["02134", "10001", "94110"],
        note=[samples.sentence(n, 4) for n in range(COUNT)],
    )
    coded = dict.fromkeys(["member", "rooms", "store_id", "area"], "categories")
    others = {"fee": "numbers", "noise": "numbers", "day": "dates", "note": "texts"}
    assert holds(data) == coded | others
    summary = "\n".join(data.notes)
    assert "day (day first)" in summary and "member (yes or no)" in summary


def test_identifiers_and_constants_are_left_out_and_said_to_be(tmp_path):
    shuffled = CHANCE.sample(range(1, COUNT + 1), COUNT)
    data = read(
        tmp_path,
        Order=shuffled,
        PID=[CHANCE.randrange(10**9) for _ in shuffled],
        email=[f"u{n}@example.org" for n in shuffled],
        country=["US"],
        salary=CHANCE.sample(range(20_000, 90_000), COUNT),
    )
    assert holds(data).keys() == {"noise", "salary"}
    assert "Skipped 3, columns of identifiers or row numbers: Order, PID, email" in data.notes
    assert "Skipped 1, columns that never vary: country" in data.notes


def test_options_overrule_what_is_guessed(tmp_path):
    columns = {"grade": ["1", "2", "3"], "Order": list(range(COUNT)), "kind": ["x", "y"]}
    options = {"categories": ["GRADE"], "numbers": ["order"], "ignore": ["kind", "noise"]}
    assert holds(read(tmp_path, options, **columns)) == {"grade": "categories", "Order": "numbers"}
    assert holds(read(tmp_path, {"features": ["kind"]}, **columns)) == {"kind": "categories"}
    for wrong, cause in [
        ({"ignore": ["nope"]}, "has no column 'nope'"),
        ({"features": ["y"]}, "cannot be the feature as well"),
        ({"numbers": ["kind"]}, "kind has no numbers"),
        ({"features": ["kind"], "ignore": ["kind"]}, "both ignored and used"),
    ]:
        with pytest.raises(zoo.ZooError, match=cause):
            read(tmp_path, wrong, **columns)


def test_a_stray_word_among_numbers_is_a_gap_and_is_named(tmp_path):
    data = read(tmp_path, size=[*(str(n / 2) for n in range(COUNT - 1)), "ask Bob"])
    assert any("'ask Bob'" in note for note in data.notes) and b"Bob" not in data.input.layout
    assert sum(map(len, data.splits.values())) == COUNT
    assert np.isnan(data.input.decode([{"size": "ask Bob"}])).all()


@pytest.mark.parametrize(
    "cells, task, expected",
    [
        (["0", "1.0", "1"], None, zoo.Classes(("0", "1"))),
        (["3", "4", "5", "NA", "?"], None, zoo.Classes(("3", "4", "5"))),
        (["NA", "EU", "APAC"], None, zoo.Classes(("APAC", "EU", "NA"))),
        (["3", "4", "5"], "number", zoo.Number("y")),
        ([f"${n * 99:,}" for n in range(30)] + [""], None, zoo.Number("y")),
        ([str(n) for n in range(12)], "classes", zoo.Classes(tuple(sorted(map(str, range(12)))))),
        (["a", "b", "a,b", "b,a"], None, zoo.Labels(("a", "b"))),
    ],
)
def test_the_task_follows_from_the_target(tmp_path, cells, task, expected):
    assert read(tmp_path, {"task": task}, y=cells).task == expected


@pytest.mark.parametrize("is_number", [False, True])
def test_a_column_that_gives_the_target_away_is_named(tmp_path, is_number):
    target = [CHANCE.lognormvariate(9, 1) if is_number else CHANCE.choice("ab") for _ in NOISE]
    leak = [0.2 * y if is_number else "2024-01-05" * (y == "a") for y in target]
    warnings = [note for note in read(tmp_path, y=target, tax=leak).notes if "Warning" in note]
    assert len(warnings) == 1 and "tax alone all but gives y away" in warnings[0]


def decoded(data):
    return [data.input.decode(part.inputs) for part in data.splits.values()]


def test_the_order_of_columns_and_the_way_it_was_saved_change_nothing(tmp_path):
    rows = [
        {"price": 1000 + 3.125 * n, "share": n % 50 / 100, "member": n % 3 == 0, "y": "ab"[n % 2]}
        | {"day": datetime.date(2024, 1, 1) + datetime.timedelta(n % 90)}
        for n in range(COUNT)
    ]
    clean = zoo.read_rows(samples.records(tmp_path / "clean.csv", rows))
    reordered = samples.records(
        tmp_path / "back.csv", [dict(reversed(row.items())) for row in rows]
    )
    assert zoo.read_rows(reordered).input == clean.input

    lines = ["price;share;member;y;day"]
    for price, share, member, y, day in (row.values() for row in rows):
        amount = f"{price:,.3f} €".translate(str.maketrans(".,", ",."))
        lines.append(f"{amount};{share:.0%};{'yes' if member else 'no'};{y};{day:%d.%m.%Y}")
    (tmp_path / "german.csv").write_text("\n".join(lines))
    (tmp_path / "rows.json").write_text(json.dumps(rows, default=str))
    book = openpyxl.Workbook()
    for row in (rows[0], *(row.values() for row in rows)):
        book.active.append(list(row))
    book.save(tmp_path / "book.xlsx")
    for name in ("back.csv", "german.csv", "rows.json", "book.xlsx"):
        np.testing.assert_equal(decoded(zoo.read_rows(tmp_path / name)), decoded(clean))


def test_a_workbook_is_read_right_by_a_model_that_learnt_decimal_commas(tmp_path):
    kind = zoo.TableRow.of([Numbers("x", decimal_comma=True)])
    (tmp_path / "rows.json").write_text('[{"x": 1.125}]')
    assert kind.decode(kind.from_table(read_table(tmp_path / "rows.json"))) == 1.125


def test_any_names_become_distinct_inputs_of_the_signature():
    names = ["Lot Area", "lot-area", "class", "1st", "价格", "Größe (m²)"]
    kind = zoo.TableRow.of([Numbers(name) for name in names])
    expected = ["column_1st", "column_class", "Gr_e_m", "Lot_Area", "lot_area_5", "column_6"]
    assert list(kind.signature) == expected
