"""Rows of numbers from tables."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from zoo.data import layouts
from zoo.data.columns import group_column_of, group_keys, require_answers, splits_of
from zoo.data.examples import Examples
from zoo.data.files import File
from zoo.data.numbers import is_numeric, numbers_in
from zoo.data.query import Query
from zoo.data.raw import RawDataset
from zoo.data.tables import Table
from zoo.errors import ZooError
from zoo.kinds.row import copies

IDENTIFIER = re.compile(r"id|index|unnamed: [\d.]+|#|row[ _]?(id|no|number|names?)", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?total:?|sum", re.IGNORECASE)
_TRY_TABLE = "`zoo train table` keeps them"
_UNNAMED = re.compile(r"column \d+")


def find(place: Path, contents: Sequence[File], query: Query) -> RawDataset:
    return layouts.from_tables(place, contents, query, _numeric)


def without_totals(table: Table) -> Table:
    last = [cells for cells in table.columns.values() if _TOTAL.fullmatch(cells[-1])]
    if not any(cells[-1] not in cells[:-1] for cells in last):
        return table
    table.skipped.add(table.names[-1], "a row of totals")
    columns = {name: cells[:-1] for name, cells in table.columns.items()}
    return replace(table, columns=columns, names=table.names[:-1])


def rows_of(table: Table, columns: Sequence[str]) -> list[Any]:
    """A cell that is no number stays as it was written, for its row's error."""
    names = [table.choose("feature", column, bool) for column in columns]
    values = numbers_in(table, names, strict=False)
    written = np.array([table.columns[name] for name in names], object).T
    return list(np.where(np.isinf(values), written, values).tolist())


def _numeric(table: Table, query: Query) -> RawDataset:
    """Rows of numbers with their target."""
    table = without_totals(table)
    split_column, splits = splits_of(table)
    group = group_column_of(table, query, [query.target, *query.features])
    require_answers(table, query, query.target, [])
    target = table.choose("target", query.target or table.find("y"), is_numeric, [group])
    if any(table.columns[target]) and not is_numeric(table.columns[target]):
        raise ZooError(
            f"the column {target} of {table.path} holds {table.columns[target][0][:20]!r}, not "
            "plain numbers: `zoo train table` predicts classes too"
        )
    if query.features:
        features = [table.choose("feature", name, is_numeric, [target]) for name in query.features]
    else:
        features = _features(table, [target, split_column, group])
    values = numbers_in(table, [*features, target])
    for name, missing in zip([*features, target], np.isnan(values).T, strict=True):
        if missing.all():
            raise ZooError(f"the column {name} of {table.path} has no numbers")
    keep = ~np.isnan(values).any(axis=1)
    for row in np.flatnonzero(~keep):
        table.skipped.add(table.names[row], f"with a missing number ({_TRY_TABLE})")
    values, names = values[keep], np.array(table.names, object)[keep]
    groups = group_keys(table.columns[group])[keep] if group else None
    rows, keys = values[:, :-1], copies.keys(values)
    examples = Examples(rows, values[:, -1], names, keys, groups=groups, measures=rows)
    used = {"target": target} | ({"group": group} if group else {})
    return RawDataset(examples, np.array(splits)[keep], table.skipped, used, tuple(features))


def _features(table: Table, taken: Sequence[str | None]) -> list[str]:
    features = []
    for name, cells in table.columns.items():
        if name in taken:
            continue
        if IDENTIFIER.fullmatch(name) or _is_index(table, name):
            table.skipped.add(name, "a column that only numbers the rows")
        elif is_numeric(cells):
            features.append(name)
        else:
            reason = f"columns that are not plain numbers ({_TRY_TABLE})"
            table.skipped.add(f"{name} ({cells[0][:20]!r})", reason)
    if not features:
        raise ZooError(
            f"{table.path} has no column of numbers beside the target: use `zoo train table`"
        )
    return features


def _is_index(table: Table, name: str) -> bool:
    """R and pandas write one with no name. Filtering or shuffling leaves it in any order."""
    if not _UNNAMED.fullmatch(name):
        return False
    cells = [re.sub(r"\.0+$", "", cell) for cell in table.columns[name]]
    if not all(map(str.isdecimal, cells)) or len(set(cells)) < len(cells):
        return False
    if not all(map(_UNNAMED.fullmatch, table.columns)):
        return True
    # With no header, it is one only if it counts the rows and something else can be a feature.
    counts = all(int(cell) == number for number, cell in enumerate(cells, int(cells[0])))
    return counts and cells[0] in ("0", "1") and len(table.columns) > 2
