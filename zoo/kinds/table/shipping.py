"""How a program with no zoo gives a row to an exported model."""

import orjson

from zoo.kinds.table.categories import Categories
from zoo.kinds.table.column import Column
from zoo.kinds.table.kind import TableRow
from zoo.kinds.table.numbers import Numbers
from zoo.kinds.table.strings import GAPS
from zoo.plugins.shipment import Shipment

_USAGE = "Usage: python example.py TABLE.csv"
_ROWS = """import csv
import sys

rows = list(csv.DictReader(Path(sys.argv[1]).read_text("utf-8-sig").splitlines(keepends=True)))
"""
_BY_HAND = r"""import re

columns = json.loads(Path("columns.json").read_text("utf-8"))


def encode(column, cell):
    cell = cell.strip().lower()
    if "categories" in column:
        return column["categories"].get(cell, 0)
    return np.nan if cell in column["gaps"] else float(re.sub(r"[$€£¥]|,(?=\d{3})", "", cell))


encoded = [[encode(column, row[column["name"]]) for column in columns] for row in rows]
tensors = {"inputs": np.float32(encoded)}"""
_BY_THE_ZOO = """import zoo

tensors = {"inputs": zoo.TableRow(Path("layout.json").read_bytes()).decode(rows)}"""


def shipment(kind: TableRow) -> Shipment:
    files = {"layout.json": kind.layout}
    if not all(map(_is_plain, kind.columns)):
        note = (
            "It takes rows as floats, which zoo.TableRow makes without TensorFlow.\n"
            f"{_USAGE}, with tf-zoo or its small server installed."
        )
        return Shipment(note, _ROWS + _BY_THE_ZOO, files)
    columns = [
        {"name": each.name}
        | ({"categories": each.places} if isinstance(each, Categories) else {"gaps": sorted(GAPS)})
        for each in kind.columns
    ]
    note = (
        "It takes a float for each entry of columns.json: a plain number with NaN for a gap, or a\n"
        f"category's index.\n{_USAGE}."
    )
    files["columns.json"] = orjson.dumps(columns, option=orjson.OPT_INDENT_2)
    return Shipment(note, _ROWS + _BY_HAND, files)


def _is_plain(column: Column) -> bool:
    if isinstance(column, Numbers):
        return not (column.decimal_comma or column.unit)
    return isinstance(column, Categories)
