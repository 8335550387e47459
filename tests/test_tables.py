"""Tables as spreadsheets save them give the clean file's rows, or a message with the cause."""

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import DATA, needs_shared, samples
from kit.tables import (
    CLEAN,
    HEADER,
    ROWS,
    SQUARES,
    find_texts,
    pairs,
    rows_of,
    save,
    written,
)

import zoo
from zoo.data.tables import read_table
from zoo.data.targets import answered

RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FORMS = {
    "clean.csv": CLEAN,
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "semicolons.csv": written([HEADER, *ROWS], delimiter=";"),
    "sep line.csv": "sep=;\n" + written([HEADER, *ROWS], delimiter=";"),
    "tabs.tsv": written([HEADER, *ROWS], delimiter="\t"),
    "all quoted.CSV": written([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "empty rows.csv": written([(), HEADER, ("", ""), *ROWS[:5], (), *ROWS[5:], ("", "")]),
    "title.csv": "Tickets, by team\n".replace(",", "") + ",\n" + CLEAN,
    "padded title.csv": written([("Tickets", ""), HEADER, *ROWS]),
    "header spacing.csv": written([(" Body ", "TEAM "), *ROWS]),
    "joined files.csv": written([HEADER, *ROWS[:6], HEADER, *ROWS[6:]]),
    "no header.csv": written(ROWS),
    "empty columns.csv": written(("", *row, "") for row in [HEADER, *ROWS]),
    "index.csv": written([("", *HEADER), *((n, *row) for n, row in enumerate(ROWS))]),
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "array.json": json.dumps(RECORDS, indent=2),
    "unicode text.txt": written([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "big endian.csv": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "single quotes.csv": written([HEADER, *ROWS], delimiter=";", quotechar="'"),
    "all in single quotes.csv": written([HEADER, *ROWS], quotechar="'", quoting=csv.QUOTE_ALL),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_clean_rows(tmp_path, name):
    path = save(tmp_path, FORMS[name], name)
    assert pairs(find_texts(path)) == ROWS
    if name != "no header.csv":
        assert pairs(find_texts(path, "body", "team")) == ROWS


@given(
    st.lists(st.text(st.sampled_from('ab ,;"\n\t|é'), max_size=12), min_size=4, max_size=10),
    st.sampled_from(",;\t"),
)
def test_whatever_a_csv_writer_wrote_is_read_back_or_called_ambiguous(
    tmp_path_factory, texts, sign
):
    rows = [(f"{n}{text}.", "xy"[n % 2]) for n, text in enumerate(texts)]
    path = save(tmp_path_factory.getbasetemp(), written([HEADER, *rows], delimiter=sign))
    try:
        assert pairs(find_texts(path, *HEADER)) == rows
    except zoo.ZooError as error:
        assert "either one cell or several rows" in str(error)


def test_stray_quotes_swallow_no_row(tmp_path):
    rows = [('"Open it', "a"), ("in between", "b"), ('close it"', "a"), ("the end", "b")]
    lines = [HEADER[::-1], *(row[::-1] for row in rows)]
    assert pairs(find_texts(save(tmp_path, "\n".join(map("\t".join, lines)), "t.tsv"))) == rows
    with pytest.raises(zoo.ZooError, match="line 2: the quotes hold either"):
        find_texts(save(tmp_path, "\n".join(map(",".join, lines))))


@needs_shared
def test_every_sms_is_read():
    found = find_texts(DATA / "sms_spam.tsv")
    assert (len(found.examples), sum(found.examples.targets == "spam")) == (5574, 747)


def test_rows_without_a_text_or_a_label_are_named(tmp_path):
    found = find_texts(save(tmp_path, "body,team\none two,a\n,b\nthree four,\nfive six,b"), *HEADER)
    assert answered(found, zoo.Classes).skipped.notes() == [
        "Skipped 1, with nothing under body: row 3",
        "Skipped 1, with nothing under team: row 4",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("cp1252"), "t.csv: .*not UTF-8.*--encoding cp1252"),
        (CLEAN.replace("é", "e").encode("utf-16-le"), "--encoding utf-16-le"),
        ("", "has no rows"),
        ("body,team\n", "has no rows"),
        ("body,team\na b,x\nc, d,y\ne f,x\n", "row 3 has 3 cells under a header of 2"),
        ('body,team\n"a, b",x\n"c d,y\ne f,x\n', "line 3: a quote mark opens"),
        ("body,body\na b,c\n", "two columns named 'body'"),
        (written([(*HEADER, "subject"), *((*row, row[0]) for row in ROWS)]), "--text.*body, team"),
        (written([(*HEADER, "mood"), *((*row, row[1]) for row in ROWS)]), "--label.*team, mood"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_table_that_cannot_be_read_says_why(tmp_path, content, cause):
    with pytest.raises(zoo.ZooError, match=cause):
        find_texts(save(tmp_path, content))


@pytest.mark.parametrize("name", ["cp1252", "Windows-1252", "latin-1", "cp850", "mac_roman"])
def test_a_named_encoding_is_used_unless_a_byte_order_mark_says_otherwise(tmp_path, name):
    for content in (CLEAN.encode(name), CLEAN.encode("utf-8-sig"), CLEAN.encode("utf-16")):
        assert rows_of(save(tmp_path, content), encoding=name) == [HEADER, *ROWS]


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_an_unknown_encoding_is_named(tmp_path, name):
    with pytest.raises(zoo.ZooError, match=f"there is no encoding '{name}'"):
        read_table(save(tmp_path, CLEAN), encoding=name)


MAIL = [(f"mail number {n}", ("spam", "ham")[n % 2]) for n in range(8)]


@pytest.mark.parametrize("title", [[], [("spam",)]])
@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        (("sms", "spam"), MAIL, ["sms", "spam"]),
        (("sms", "spam"), MAIL, [None, "Spam"]),
        (("sms", "spam"), MAIL, ["sms", None]),
        (("sms", "spam"), MAIL, ["misspelt", "spam"]),
        (("text", "spam"), MAIL, []),
        (("text", "label"), [(text, "label") for text, _ in MAIL], []),
        (("length", "spam"), [(str(n), label) for n, (_, label) in enumerate(MAIL)], []),
        (("2021", "2022"), SQUARES, ["2022"]),
        (("1", "y"), [("1", y) for _, y in SQUARES], []),
    ],
)
def test_a_header_that_looks_like_data_is_known_by_its_names(
    tmp_path, title, header, rows, expected
):
    assert rows_of(save(tmp_path, written([*title, header, *rows])), *expected) == [header, *rows]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (MAIL, ["column 1", "column 2"]),
        (MAIL, ["ham"]),
        ([(text, "yn"[n % 2]) for n, (text, _) in enumerate(MAIL)], []),
        ([(text, ("text", "image")[n % 2]) for n, (text, _) in enumerate(MAIL)], []),
        ([("NA", "3"), *SQUARES], []),
    ],
)
def test_a_table_without_a_header_keeps_its_first_row(tmp_path, rows, expected):
    assert rows_of(save(tmp_path, written(rows)), *expected) == [("column 1", "column 2"), *rows]


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize(
    "texts",
    [
        ["'Tis the season", "in between", "it is the dogs'"],
        ["'Hello'", "'Goodbye'", "'Again'"],
        ["'Hello'", "it's plain", "'a, b'"],
        ["'90s music", "'80s music", "plain"],
    ],
)
def test_apostrophes_at_the_ends_of_texts_stay(tmp_path, texts, delimiter):
    for rows in (
        [HEADER, *zip(texts, "aba", strict=True)],
        [HEADER, *zip("aba", texts, strict=True)],
    ):
        assert rows_of(save(tmp_path, written(rows, delimiter=delimiter)), *HEADER) == rows


@pytest.mark.parametrize("text", ["l'accueil", "one, two", "two\nlines", '"Oui, l\'un" dit-il'])
def test_single_quotes_that_protect_a_cell_are_taken_off(tmp_path, text):
    rows = [HEADER, (text, "a"), ("plain", "b"), (f"{text} again", "a")]
    assert rows_of(save(tmp_path, written(rows, quotechar="'"))) == rows


def test_json_values_come_out_as_json_text(tmp_path):
    content = '[{"1": ["é", 2, 0.5, null], "2": 1.10, "3": {"a": true}}]'
    assert rows_of(save(tmp_path, content, "t.json")) == [
        ("1", "2", "3"),
        ('["é", 2, 0.5, null]', "1.10", '{"a": true}'),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"a": 1}\n\n{"a": }', "not valid JSON from line 3"),
        ('[{"a": 1}, 2]', "row 2 is not one JSON object"),
        ('{"text": {"0": "a"}, "label": {"0": "b"}}', "keys text, label.*array of objects"),
        ("[]", "has no rows"),
    ],
)
def test_json_that_is_no_table_says_why(tmp_path, content, cause):
    with pytest.raises(zoo.ZooError, match=cause):
        read_table(save(tmp_path, content, "t.json"))


def test_a_split_column_is_obeyed(tmp_path):
    rows = [(*row, "test" if n < 4 else "train") for n, row in enumerate(ROWS)]
    data = zoo.read_texts(samples.table(tmp_path / "t.csv", [(*HEADER, "Split"), *rows]))
    assert sorted(data.test.inputs) == [text for text, _ in ROWS[:4]]


@pytest.mark.parametrize("slip", ["BILLING", "billing."])
def test_a_rare_other_spelling_of_a_label_is_refused_with_its_row(tmp_path, slip):
    rows = [(f"text {n}", label) for n, label in enumerate([slip, *["billing", "a", "A"] * 9])]
    with pytest.raises(zoo.ZooError, match=r"\(row 2\) looks like another spelling of 'billing'"):
        zoo.read_texts(samples.table(tmp_path / "t.csv", [("text", "label"), *rows]))
    mended = zoo.read_texts(samples.table(tmp_path / "t.csv", [("text", "label"), *rows[1:]]))
    assert mended.labels == ("A", "a", "billing")


def test_a_text_is_the_same_example_however_its_accents_are_encoded():
    assert len(set(zoo.Examples(["caf\xe9", "cafe\u0301", "cafe"]).keys)) == 2
