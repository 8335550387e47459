"""A small table, and ways to save it and to read it back."""

import csv
import io

import zoo
from zoo.data import layouts
from zoo.data.query import Query
from zoo.data.tables import read_table

LABELS = ["01", "10", "2", "NA"]
ROWS = [(f'Text {n}, with "quotes"; and\ntwo lines, é', LABELS[n % 4]) for n in range(12)]
HEADER = ("body", "team")


def written(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return file.getvalue()


def find_texts(path, text=None, label=None):
    return layouts.find(path, zoo.Text(), Query(text=text, label=label))


def find_numbers(path, target, features):
    found = layouts.find(path, zoo.Row(()), Query(target=target, features=features or ()))
    return found, found.features


def pairs(found):
    return list(zip(found.examples.inputs, found.examples.targets, strict=True))


def save(folder, content, name="t.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def rows_of(path, *expected, **options):
    columns = read_table(path, expected, **options).columns
    return [tuple(columns), *zip(*columns.values(), strict=True)]


CLEAN = written([HEADER, *ROWS])


SQUARES = [(str(n), str(n * n)) for n in range(8)]
