"""Workbooks give the clean rows, and one that would cost too much is refused cheaply."""

import sys
import zipfile

import openpyxl
import pytest
import xlwt
from kit import run
from kit.tables import CLEAN, HEADER, ROWS, SQUARES, find_texts, pairs, rows_of, save

import zoo
from zoo.data import files
from zoo.data.tables import read_table


def test_a_workbook_gives_the_clean_rows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("data")
    for row in [
        ["Tickets"],
        [],
        HEADER,
        *((t, int(y) if y in ("10", "2") else y) for t, y in ROWS),
    ]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    found = find_texts(tmp_path / "t.xlsx")
    assert pairs(found) == ROWS and found.examples.names[0] == "row 4"


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def refusal_in_little_memory(path):
    script = """
import resource, sys, pathlib, zoo.data.tables, zoo.data.workbooks
resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
try:
    zoo.data.tables.read_table(pathlib.Path(sys.argv[1]))
except zoo.ZooError as error:
    print(error)
"""
    return run("-c", script, path, program=[sys.executable], env={"OMP_NUM_THREADS": 1}).stdout


@pytest.mark.parametrize("cell", ["XFD5000", "XFD1048576", "B1048576"])
def test_a_far_stray_cell_is_named_cheaply(tmp_path, cell):
    book = workbook([HEADER, *ROWS])
    book.active[cell] = "oops"
    book.save(tmp_path / "t.xlsx")
    assert f"reaches to {cell}:" in refusal_in_little_memory(tmp_path / "t.xlsx")


def test_a_far_cell_that_is_only_formatted_does_no_harm(tmp_path):
    book = workbook([HEADER, *ROWS])
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    assert rows_of(tmp_path / "t.xlsx") == [HEADER, *ROWS]


def ods(path, last_cell):
    """Two rows, and then the empty rows and cells up to XFD5000."""
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    row = "<table:table-row>{}</table:table-row>"
    rows = [
        row.format(cell.format("text") + cell.format("label")),
        row.format(cell.format("one two") + cell.format("a")),
        '<table:table-row table:number-rows-repeated="4997"><table:table-cell/></table:table-row>',
        row.format(
            '<table:table-cell table:number-columns-repeated="16383"/>'
            + (cell.format(last_cell) if last_cell else "")
        ),
    ]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", f'<table:table table:name="a">{"".join(rows)}</table:table>'
        )
    return path


def test_an_ods_is_read_and_its_far_stray_cell_is_named_cheaply(tmp_path):
    assert rows_of(ods(tmp_path / "t.ods", None)) == [("text", "label"), ("one two", "a")]
    assert "reaches to XFD5000:" in refusal_in_little_memory(ods(tmp_path / "t.ods", "oops"))


def test_an_xls_is_read_and_its_far_stray_cell_is_named_cheaply(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate([HEADER, *ROWS]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(tmp_path / "t.xls")
    assert rows_of(tmp_path / "t.xls") == [HEADER, *ROWS]
    sheet.write(65535, 255, "oops")
    book.save(tmp_path / "t.xls")
    assert "reaches to IV65536:" in refusal_in_little_memory(tmp_path / "t.xls")


@pytest.mark.parametrize("name", ["t.xlsx", "t.xls", "t.ods"])
def test_a_file_that_is_no_workbook_says_so(tmp_path, name):
    with pytest.raises(zoo.ZooError, match="is damaged or is not a spreadsheet"):
        read_table(save(tmp_path, CLEAN, name))


def test_notes_beside_a_table_are_no_column(tmp_path):
    book = workbook([("x", "y"), *SQUARES])
    book.active["D3"], book.active["Z500"] = 19, 7
    book.save(tmp_path / "t.xlsx")
    assert rows_of(tmp_path / "t.xlsx") == [("x", "y"), *SQUARES]
    (note,) = read_table(tmp_path / "t.xlsx").skipped.notes()
    assert "column 4, column 26" in note


def test_a_workbook_that_inflates_hugely_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 100_000_000)
    with pytest.raises(zoo.ZooError, match="unpacks to more than"):
        read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.xlsx"])
def test_a_table_past_the_file_limit_is_refused_unread(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    assert "is larger than 1,073,741,824 bytes" in refusal_in_little_memory(tmp_path / name)


@pytest.mark.filterwarnings("error")
def test_a_label_merged_over_rows_belongs_to_each(tmp_path):
    rows = [("one", "a"), ("two", "a"), ("three", "a"), ("four", "b")]
    book = workbook([("Tickets",), HEADER, *rows])
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("B3:B5")
    book.save(tmp_path / "t.xlsx")
    assert rows_of(tmp_path / "t.xlsx") == [HEADER, *rows]
