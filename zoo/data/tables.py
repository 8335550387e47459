"""A table as people keep one: finding its header, its rows, and the column that is meant."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.dtypes import StringDType

from zoo.data import cells
from zoo.data.headers import find_header
from zoo.data.raw import Skipped
from zoo.errors import ZooError, listing
from zoo.notation import loose

SUFFIXES = (*cells.DELIMITED, *cells.JSON, *cells.SPREADSHEETS)
_CHUNK = 2048

Column = Any
"""A NumPy array of strings, which also passes for a sequence of them."""


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, Column]
    """A column with no name is called `column 1`, `column 2` and so on."""
    names: list[str]
    """Where each row is, such as `row 7`."""
    delimiter: str
    skipped: Skipped

    def find(self, name: str) -> str | None:
        """The column of that name, whatever its case and spacing."""
        near = (column for column in self.columns if loose(column) == loose(name))
        return name if name in self.columns else next(near, None)

    def choose(
        self,
        role: str,
        name: str | None,
        suits: Callable[[Sequence[str]], bool],
        taken: Sequence[str | None] = (),
    ) -> str:
        """The column that the user named, or else the only sensible one for this role."""
        if found := self.find(name or role):
            if found not in taken:
                return found
            if name:
                raise ZooError(f"the column {found} of {self.path} cannot be the {role} as well")
        every = listing(self.columns, 50)
        if name:
            raise ZooError(f"{self.path} has no column {name!r}. Its columns: {every}")
        free = [column for column in self.columns if column not in taken]
        suited = [column for column in free if suits(self.columns[column])] or free
        if len(suited) != 1:
            raise ZooError(f"say with --{role} which column of {self.path} is the {role}: {every}")
        return suited[0]


def is_table(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def read_table(
    path: Path, expected: Sequence[str | None] = (), encoding: str | None = None
) -> Table:
    """Read a table. The names of columns that are `expected` help to find its header."""
    read, skipped = cells.read_cells(path, encoding), Skipped()
    rest = iter(read.lines)
    if not (top := list(islice(rest, _CHUNK))):
        raise ZooError(f"{path} has no rows")
    start, has_header = 0, True
    if not read.starts_with_names:
        start, has_header = find_header([row for _, row in top], expected)
    for number, _ in top[:start]:
        skipped.add(f"row {number}", "above the header")
    for sheet in read.other_sheets:
        skipped.add(sheet, "sheets shorter than the one that was read")
    header = top[start][1] if has_header else [""] * len(top[start][1])

    def body() -> Iterator[cells.Line]:
        for number, row in chain(top[start:], rest):
            if any(row[len(header) :]):
                raise ZooError(
                    f"{path}, row {number} has {len(row)} cells under a header of {len(header)}: "
                    f"put quotes around a cell that holds {read.delimiter!r}"
                )
            if row != header:  # joined files repeat their header
                yield number, row[: len(header)] + [""] * (len(header) - len(row))

    numbers, every = _by_column(body(), len(header))
    if has_header:
        numbers, every = _without_margin_notes(header, numbers, every, skipped)
    if not len(numbers):
        raise ZooError(f"{path} has no rows")
    columns: dict[str, Column] = {}
    for place, (written, values) in enumerate(zip(header, every, strict=True)):
        name = " ".join(written.split()) or f"column {place + 1}"
        if name in columns:
            raise ZooError(f"{path} has two columns named {name!r}: rename one")
        if written or any(values):
            columns[name] = values
    return Table(path, columns, [f"row {n}" for n in numbers.tolist()], read.delimiter, skipped)


def _by_column(lines: Iterator[cells.Line], width: int) -> tuple[np.ndarray, list[Column]]:
    """The rows' numbers, and the columns. NumPy's strings take a quarter of Python's memory."""
    numbers: list[int] = []
    parts: list[list[Column]] = [[np.empty(0, StringDType())] for _ in range(width)]
    while chunk := list(islice(lines, _CHUNK)):
        numbers += (number for number, _ in chunk)
        for own, values in zip(parts, zip(*(row for _, row in chunk), strict=True), strict=True):
            own.append(np.array(values, StringDType()))
    return np.array(numbers), [np.concatenate(parts.pop(0)) for _ in range(width)]


def _without_margin_notes(
    header: list[str], numbers: np.ndarray, columns: list[Column], skipped: Skipped
) -> tuple[np.ndarray, list[Column]]:
    """Empty each column that has no name and few cells, and drop the rows that held no more."""
    for place, (name, column) in enumerate(zip(header, columns, strict=True)):
        if not name and 0 < np.count_nonzero(column) < len(numbers) / 2:
            skipped.add(f"column {place + 1}", "stray cells with no header")
            column[:] = ""
    kept = np.any([column != "" for column in columns], axis=0)
    return (numbers, columns) if kept.all() else (numbers[kept], [each[kept] for each in columns])
