"""Rows with their targets from tables. The training table settles how each column is read."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from zoo.data import layouts, tables
from zoo.data.columns import group_column_of, group_keys, require_answers, splits_of
from zoo.data.examples import Examples
from zoo.data.files import File
from zoo.data.query import Query
from zoo.data.raw import RawDataset
from zoo.data.tables import Table
from zoo.errors import ZooError, listing
from zoo.kinds.row import copies
from zoo.kinds.row.tables import without_totals
from zoo.kinds.table.categories import has_codes_like_na
from zoo.kinds.table.column import Column
from zoo.kinds.table.commas import decimal_commas, leans_to_commas
from zoo.kinds.table.dates import Dates
from zoo.kinds.table.inference import Survey
from zoo.kinds.table.kind import TableRow
from zoo.kinds.table.numbers import Numbers
from zoo.kinds.table.strings import GAPS, SURE_GAPS
from zoo.plugins.kind import objects

MAX_NUMBERED_CLASSES = 10
"""A target with more different whole numbers is a quantity."""

_OTHER_NOTATION = str.maketrans(".,", ",.")


class StoredRow(Mapping[str, str]):
    """A row that stays in its table, as a million dictionaries would take a gigabyte."""

    __slots__ = ("_columns", "_row")

    def __init__(self, columns: Mapping[str, tables.Column], row: int) -> None:
        self._columns, self._row = columns, row

    def __getitem__(self, name: str) -> str:
        return self._columns[name][self._row]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


def rows_of(columns: Mapping[str, tables.Column]) -> np.ndarray:
    return objects([StoredRow(columns, row) for row in range(len(next(iter(columns.values()))))])


def cells_for(kind: TableRow, table: Table) -> dict[str, tables.Column]:
    """The table's columns under the kind's names, with its numbers in the kind's notation."""
    found = {name: table.columns[table.choose("feature", name, bool)] for name in kind.column_names}
    own = {each.name: each.decimal_comma for each in kind.columns if isinstance(each, Numbers)}
    for name, has_commas in decimal_commas(replace(table, columns=found), own).items():
        if has_commas != own[name]:
            rewritten = [cell.translate(_OTHER_NOTATION) for cell in found[name].tolist()]
            found[name] = np.where(_are_gaps(found[name]), "", np.array(rewritten, "T"))
    return found


def find(kind: TableRow, place: Path, contents: Sequence[File], query: Query) -> RawDataset:
    if kind.columns:
        query = replace(query, kind=kind, features=kind.column_names)
    return layouts.from_tables(place, contents, query, _labelled_rows)


def _labelled_rows(table: Table, query: Query) -> RawDataset:
    table = without_totals(table)
    split_column, splits = splits_of(table)
    group = group_column_of(table, query, [query.target, *query.features])
    require_answers(table, query, query.target, [])
    named = query.target or next(filter(table.find, ("target", "label", "class", "y")), None)
    target = table.choose("target", named, lambda cells: True, [group, split_column])
    commas = decimal_commas(table, dict.fromkeys(table.columns, leans_to_commas(table)))
    kind = query.kind
    if not isinstance(kind, TableRow):
        kind = TableRow.of(list(_features(table, query, [target, split_column, group], commas)))

    cells = cells_for(kind, table)
    identities = np.empty((len(table.names), len(cells)))
    for place, column in enumerate(kind.columns):
        identities[:, place] = _identities(table, column, cells[column.name])
    keys = copies.keys(np.nan_to_num(identities, copy=False, nan=np.inf))
    targets, rows = _targets(table, target, query, commas[target]), rows_of(cells)
    groups = group_keys(table.columns[group]) if group else None
    examples = Examples(rows, targets, table.names, keys, groups=groups, measures=rows)
    used = {"target": target} | ({"group": group} if group else {})
    found = RawDataset(
        examples, np.array(splits, object), table.skipped, used, kind.column_names, kind
    )
    if targets.dtype.hasobject:
        return found
    for name in examples.names[np.isnan(targets)]:
        table.skipped.add(name, f"with nothing under {target}")
    return found[~np.isnan(targets)]


def _features(
    table: Table, query: Query, taken: Sequence[str | None], commas: Mapping[str, bool]
) -> Iterator[Column]:
    """A column that an option names is used whatever it looks like."""

    def named(name: str) -> str:
        return table.choose("feature", name, bool, taken[:1])

    types = {named(name): holds for name, holds in query.types}
    wanted, ignored = set(map(named, query.features)), set(map(named, query.ignore))
    if torn := ignored & {*wanted, *types}:
        raise ZooError(f"{listing(sorted(torn))} cannot be both ignored and used")
    names = wanted | types.keys() if wanted else table.columns.keys() - taken - ignored | {*types}
    surveys = (Survey(name, table.columns[name], commas[name]) for name in sorted(names))
    is_empty = True
    for survey in surveys:
        name, is_asked_for = survey.name, survey.name in wanted or survey.name in types
        if survey.is_constant and not is_asked_for:
            table.skipped.add(name, "columns that never vary")
        elif survey.is_identifier and not is_asked_for and len(names) > 1:
            table.skipped.add(name, "columns of identifiers or row numbers")
        else:
            is_empty, column = False, survey.column(types.get(name))
            if isinstance(column, Numbers | Dates) and column.has_strays:
                _report_strays(table, survey, column)
            yield column
    if is_empty:
        left_out = " ".join(table.skipped.notes())
        raise ZooError(f"{table.path} has no column to learn from. {left_out}".strip())


def _report_strays(table: Table, survey: Survey, column: Column) -> None:
    strays = survey.strays(type(column))
    if len(strays) == len(survey.counts):
        raise ZooError(f"the column {column.name} has no {column.holds}: it has {strays[0][:40]!r}")
    for cell in strays:
        table.skipped.add(
            repr(cell[:40]),
            f"different values that count as gaps among the {column.holds} of {column.name}",
        )


def _identities(table: Table, column: Column, cells: tables.Column) -> list[float]:
    written = cells.tolist()
    known = dict.fromkeys(written, math.nan)
    for cell in known:
        try:
            known[cell] = column.identity(cell)
        except ZooError as error:
            raise ZooError(f"{table.path}, {table.names[written.index(cell)]}, {error}") from None
    return [known[cell] for cell in written]


def _targets(table: Table, name: str, query: Query, decimal_comma: bool) -> np.ndarray:
    """Numbers with NaN for a gap, or else labels with an empty one."""
    cells = table.columns[name]
    survey = Survey(name, cells, decimal_comma)
    if not survey.counts:
        raise ZooError(f"the column {name} of {table.path} is empty")
    if query.task == "number" or not (query.task or query.is_repeat or _has_labels(survey)):
        return np.array(_identities(table, Numbers(name, False, decimal_comma, survey.unit), cells))
    gaps = SURE_GAPS - {label.lower() for label in query.known_labels}
    labels = {cell: "" if cell.lower() in gaps else cell for cell in set(cells.tolist())}
    if has_codes_like_na(list(labels)):
        labels["NA"] = "NA"
    if survey.is_whole:  # pandas writes 1.0 for 1 in a column with a gap
        labels = {cell: re.sub(r"[.,]0$", "", label) for cell, label in labels.items()}
    return objects([labels[cell] for cell in cells.tolist()])


def _has_labels(survey: Survey) -> bool:
    different = len(survey.counts)
    are_few = different <= min(MAX_NUMBERED_CLASSES, survey.filled / 5) and survey.is_whole
    return different <= 2 or are_few or not survey.is_numeric


def _are_gaps(cells: tables.Column) -> np.ndarray:
    return np.array([cell.lower() in GAPS for cell in cells.tolist()])
