"""Examples from a table's columns: their labels, splits and groups."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from zoo.data.folders import SPLIT_NAMES, RawExample
from zoo.data.query import Query, Unlabelled
from zoo.data.tables import Table
from zoo.errors import listing
from zoo.keys import digest
from zoo.notation import MISSING

_TICK = re.compile(r"1(\.0*)?(e\+?0+)?|true", re.IGNORECASE)
_NO_TICK = re.compile(r"0(\.0*)?(e\+?0+)?|false|", re.IGNORECASE)


def text_column(table: Table, name: str | None, label: str | None = None) -> str:
    return table.choose("text", name, _is_prose, [label and table.find(label)])


def placed(
    table: Table, column: str, items: Sequence[object], query: Query
) -> tuple[list[RawExample], dict[str, str]]:
    """Each item with what its row says of it, and the other columns that were used."""
    has_ticks = query.known_labels and all(map(table.find, query.known_labels))
    if has_ticks and query.label and not table.find(query.label):
        query = replace(query, label=None)
    split_column, splits = splits_of(table)
    group_column = group_column_of(table, query, [column, query.label])
    labels: Sequence[str] = [""] * len(items)
    used = {}
    if query.labelled:
        require_answers(table, query, query.label, [column, split_column, group_column])
        # A column named `group` is the label, if no other can be.
        taken = [column, split_column]
        if query.group or query.label or _candidates(table, [*taken, group_column]):
            taken.append(group_column)
        labels, label = _labels(table, query.label, taken)
        group_column = group_column if group_column != label else None
        used = {"label": label} if label else {}
    if group_column:
        used["group"] = group_column
    groups = table.columns[group_column] if group_column else [""] * len(items)
    found, has_labels = [], any(labels)
    for row, cell in zip(
        map(RawExample, items, table.names, splits, labels, groups, strict=True),
        table.columns[column],
        strict=True,
    ):
        if not cell:
            table.skipped.add(row.name, f"with nothing under {column}")
        elif query.labelled and not has_labels:
            table.skipped.add(row.name, f"with nothing under {used.get('label', 'any class')}")
        else:
            found.append(row._replace(label=unicodedata.normalize("NFC", row.label)))
    return found, used


def group_keys(names: Sequence[str]) -> np.ndarray:
    keys = {name: 0 if name.lower() in MISSING else digest(name) for name in set(names)}
    return np.array([keys[name] for name in names], np.uint64)


def _labels(
    table: Table, name: str | None, taken: Sequence[str | None]
) -> tuple[Sequence[str], str | None]:
    """Each row's label and their column, or None where there is a column for each class."""
    candidates = _candidates(table, taken)
    ticked = [c for c in table.columns if c not in taken and _is_ticks(table.columns[c])]
    if name or table.find("label") or len(ticked) < 2 or not set(candidates) <= set(ticked):
        label = table.choose("label", name, _is_categories, taken)
        return table.columns[label], label
    rows = zip(*(table.columns[column] for column in ticked), strict=True)
    chosen = [list(compress(ticked, map(_TICK.fullmatch, cells))) for cells in rows]
    if max(map(len, chosen)) > 1:
        return [json.dumps(labels, ensure_ascii=False) for labels in chosen], None
    return ["".join(labels) for labels in chosen], None


def _candidates(table: Table, taken: Sequence[str | None]) -> list[str]:
    return [c for c, cells in table.columns.items() if c not in taken and _is_categories(cells)]


def require_answers(
    table: Table, query: Query, name: str | None, taken: Sequence[str | None]
) -> None:
    if not query.is_repeat:
        return
    if name and not ((column := table.find(name)) and any(table.columns[column])):
        raise Unlabelled(
            f"{table.path} has nothing under {name!r}. Its columns: {listing(table.columns, 50)}"
        )
    if all(column in taken for column in table.columns):
        raise Unlabelled(f"{table.path} has no column of labels")


def group_column_of(table: Table, query: Query, taken: Sequence[str | None]) -> str | None:
    """The column that was named, or else one called `group`. An empty name means none."""
    others = [name and table.find(name) for name in taken]
    if query.group and not query.is_repeat:
        return table.choose("group", query.group, bool, others)
    column = None if query.group == "" else table.find(query.group or "group")
    return None if column in others else column


def splits_of(table: Table) -> tuple[str | None, list[str]]:
    """A column `split` that says train, validation or test is obeyed."""
    column = table.find("split")
    if column and all(cell.lower() in SPLIT_NAMES for cell in table.columns[column] if cell):
        return column, [SPLIT_NAMES.get(cell.lower(), "") for cell in table.columns[column]]
    return None, [""] * len(table.names)


def _is_ticks(cells: Sequence[str]) -> bool:
    return any(cells) and all(_TICK.fullmatch(cell) or _NO_TICK.fullmatch(cell) for cell in cells)


def _is_categories(cells: Sequence[str]) -> bool:
    return 2 <= len(set(cells) - {""}) <= len(cells) / 2


def _is_prose(cells: Sequence[str]) -> bool:
    """Several words, or letters of a script without spaces, and not just a few labels."""
    some = [cell for cell in cells[:1000] if cell]
    wordy = sum(any(map(str.isalpha, c)) and (" " in c or not c.isascii()) for c in some)
    return wordy > len(some) / 2 and len(set(some)) > min(len(some) / 2, 100)
