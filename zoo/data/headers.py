"""Which row of a table is its header, and whether it has one at all."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from zoo.notation import MISSING, loose

_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_USUAL_NAME = re.compile(
    "text|body|message|sentence|review|comment|content|tweet|query|question|title|description"
    "|path|file|filename|image|label|class|category|target|x|y|id|split|group"
)

type Row = list[str]


def find_header(rows: Sequence[Row], expected: Iterable[str | None]) -> tuple[int, bool]:
    """Where the table starts below any title, and whether that row is a header."""
    names = {loose(name) for name in expected if name}
    top = rows[:100]
    filled = Counter(place for row in top for place, cell in enumerate(row) if cell)
    used = sorted(place for place, count in filled.items() if count > len(top) / 2)
    start = next((place for place, row in enumerate(top) if _spans(row, used)), 0)

    named = [
        place
        for place, row in enumerate(top)
        if names and names <= set(map(loose, row)) and (place >= start or not _is_title(row))
    ]
    if named:
        place = named[0]
        # Further down, a name that other rows have too may be a label in a table with no header.
        is_label = len(names) == 1 and any(top[other] != top[place] for other in named)
        if place <= start or not is_label or _has_name(rows, place):
            return place, True
    is_named = not names.isdisjoint(map(loose, rows[start]))
    return start, is_named or _has_name(rows, start) or not _is_data(rows, start)


def _spans(row: Row, used: list[int]) -> bool:
    """Whether it has a cell over every column in use, but for an index, which has no name."""
    empty = [place for place in used if not any(row[place : place + 1])]
    if len(empty) != 1 or len(used) == 1:
        return not empty
    has_names = not _is_title(row) and any(_USUAL_NAME.fullmatch(loose(cell)) for cell in row)
    return empty[0] == used[0] or has_names


def _is_title(row: Row) -> bool:
    return sum(map(bool, row)) == 1


def _columns(rows: Sequence[Row], place: int) -> Iterator[tuple[str, list[str]]]:
    """Each cell of one row, with those below it. Joined files repeat their header."""
    below = [row for row in rows[place + 1 : place + 1001] if row != rows[place]]
    for column, cell in enumerate(rows[place]):
        if cell:
            yield cell, [row[column] for row in below if column < len(row)]


def _is_data(rows: Sequence[Row], place: int) -> bool:
    """Whether a row is all numbers, or has a label that others have."""
    has_label = any(below.count(cell) > 1 for cell, below in _columns(rows, place))
    return has_label or _are_numbers(rows[place])


def _has_name(rows: Sequence[Row], place: int) -> bool:
    return any(_is_name(cell, below) for cell, below in _columns(rows, place))


def _is_name(cell: str, column: list[str]) -> bool:
    """A usual name, or a word above numbers, that is not among the column's values."""
    if cell in column:
        return False
    is_above_numbers = _are_numbers(column) and not any(map(str.isdigit, cell))
    return bool(_USUAL_NAME.fullmatch(loose(cell))) or (
        is_above_numbers and cell.lower() not in MISSING
    )


def _are_numbers(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in MISSING]
    return bool(present) and all(map(_NUMBER.fullmatch, present))
