"""Telling from a column's name and cells what it holds."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from zoo.data import tables
from zoo.kinds.row.tables import IDENTIFIER
from zoo.kinds.table.columns import (
    MIN_ROWS,
    PLAIN_NUMBER,
    TYPES,
    Categories,
    Column,
    Dates,
    Numbers,
    Texts,
)
from zoo.kinds.table.dates import date_in
from zoo.kinds.table.numbers import number_in
from zoo.kinds.table.strings import GAPS, PYTHON
from zoo.notation import COMMA, LARGEST, POINT

MOST = 0.8
"""The share of its filled cells that makes a column one of numbers, or of dates."""
FEW = 20
"""So many different values may well be categories, and fewer rows are too few to be told apart."""

_SAMPLE = 1000
_ID_NAME = re.compile(r".*(?:(?:\b|_)(?i:id|uuid|guid|key)|[a-z]Id|ID)|(?i:id)[ _].*")
_SERIAL_NAME = re.compile(r".*(?:(?:\b|_)(?i:no\.?|nr\.?|number)|[a-z](?:No|Number)|#)")
_CODE_NAME = re.compile(r".*(?:code|zip)", re.IGNORECASE)
_SEVERAL_WORDS = re.compile(r"[^\W\d].*[ ,;|].*\w|\d+ [^\W\d]|[\u0e00-\ud7ff]{4}", re.DOTALL)


class Survey:
    """What one column of a table looks like."""

    def __init__(self, name: str, cells: tables.Column, decimal_comma: bool = False) -> None:
        self.name, self.decimal_comma = name, decimal_comma
        every = Counter(cells.tolist())
        self.counts = {cell: count for cell, count in every.items() if cell.lower() not in GAPS}
        self.filled = sum(self.counts.values())
        self.has_gaps = self.filled < len(cells)
        self.sample = _sample(cells)
        self.numbers = [_number(cell) for cell in self.sample if _is_number(cell)]

    @property
    def is_constant(self) -> bool:
        return len(self.counts) + self.has_gaps < 2

    @property
    def is_numeric(self) -> bool:
        return len(self.numbers) > MOST * len(self.sample)

    @property
    def is_whole(self) -> bool:
        return self.is_numeric and all(number.is_integer() for number in self.numbers)

    @property
    def is_identifier(self) -> bool:
        """Whether it tells the rows apart, and says nothing of them."""
        if len(self.counts) <= 0.9 * self.filled or self.filled < MIN_ROWS:
            return False
        if IDENTIFIER.fullmatch(self.name) or _ID_NAME.fullmatch(self.name):
            return True
        if self._has_dates:
            return False
        if not self.is_numeric:
            return self.filled >= FEW and not self._has_words
        if not self.is_whole or len(self.counts) < self.filled or self.filled < FEW:
            return False
        # So many different whole numbers in so short a range can only be a count of the rows.
        span = max(self.numbers) - min(self.numbers)
        is_dense = self.filled**2 > 40 * span and span < 10 * self.filled
        return is_dense or bool(_SERIAL_NAME.fullmatch(self.name))

    def column(self, holds: str | None = None) -> Column:
        """One that reads these cells: of the type that `holds` names, or that suits them."""
        chosen = TYPES[holds] if holds else self._type()
        if chosen is Numbers:
            in_percent = all("%" in cell for cell in self.sample[:FEW])
            return Numbers(self.name, bool(self.strays(Numbers)), self.decimal_comma, in_percent)
        if chosen is Dates:
            return Dates(self.name, bool(self.strays(Dates)), self._day_first())
        return chosen(self.name)

    def strays(self, chosen: type[Column]) -> list[str]:
        """The cells that are neither gaps nor of that type."""
        if chosen is Dates:
            order = self._day_first()
            return [cell for cell in self.counts if math.isnan(_days(cell, order))]
        odd = (cell for cell in self.counts if not PLAIN_NUMBER.fullmatch(cell))
        return [cell for cell in odd if not abs(_number(cell)) <= LARGEST]

    def _type(self) -> type[Column]:
        if self._has_dates:
            return Dates
        if self.is_numeric:
            return Categories if self._has_codes else Numbers
        in_common = sum(count for count in self.counts.values() if count >= MIN_ROWS)
        is_varied = len(self.counts) > FEW and in_common < MOST * self.filled
        return Texts if is_varied and self._has_words else Categories

    @property
    def _has_dates(self) -> bool:
        some = self.sample[:: 1 + len(self.sample) // 50]
        dates = [c for c in some if not all(math.isnan(_days(c, x)) for x in (True, False))]
        return len(dates) > MOST * len(some)

    @property
    def _has_words(self) -> bool:
        return sum(bool(_SEVERAL_WORDS.search(x[:100])) for x in self.sample) > len(self.sample) / 3

    @property
    def _has_codes(self) -> bool:
        """Whether its numbers are names, as postcodes are, or have the likes of `5+` among them."""
        is_named_so = _ID_NAME.fullmatch(self.name) or _CODE_NAME.fullmatch(self.name)
        is_padded = any(re.fullmatch(r"0\d{2,}", cell) for cell in self.sample)
        if self.is_whole and (is_named_so or is_padded):
            return True
        is_few = len(self.counts) <= FEW
        return is_few and any(self.counts[cell] >= MIN_ROWS for cell in self.strays(Numbers))

    def _day_first(self) -> bool | None:
        """By the dates that have only one reading, or else by which makes them all the 1st."""
        numeric = [c for c in self.counts if re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d", c)]
        if not numeric:
            return None
        pairs = [
            [int(part) for part in re.split("[-/.]", cell, maxsplit=2)[:2]] for cell in numeric
        ]
        firsts, seconds = zip(*pairs, strict=True)
        for one, other in (
            (sum(n > 12 for n in firsts), sum(n > 12 for n in seconds)),
            (set(firsts) == {1}, set(seconds) == {1}),
        ):
            if one != other:
                return one > other
        return "/" not in numeric[0]


def decimal_commas(table: tables.Table, usual: Mapping[str, bool]) -> dict[str, bool]:
    """For each of these columns, whether 1,200 is one and a fifth.

    Its own cells may tell, or else the other columns'. A workbook's numbers come with points.
    """
    votes = {name: _vote(_sample(table.columns[name])) for name in usual}
    verdicts = {name: vote or sum(votes.values()) for name, vote in votes.items()}
    return {
        name: verdict > 0 if verdict else usual[name] and bool(table.delimiter)
        for name, verdict in verdicts.items()
    }


def leans_to_commas(table: tables.Table) -> bool:
    """The guess where no cell has only one reading. Semicolons go with decimal commas."""
    if table.delimiter != ";":
        return False
    samples = [[x for x in _sample(cells) if _is_number(x)] for cells in table.columns.values()]

    def parts_thousands(mark: str) -> bool:
        """Beside a bare 950, nobody writes one and a fifth as 1,200."""
        padded = re.compile(rf"[{mark}]\d\d0")
        return any(
            any(map(padded.search, cells)) and any(mark not in cell for cell in cells)
            for cells in samples
        )

    has_commas = any("," in cell for cells in samples for cell in cells)
    return not parts_thousands(",") if has_commas else parts_thousands(".")


def _vote(cells: Sequence[str]) -> int:
    """1 if more of them can be read with decimal commas than with points, and -1 if fewer."""
    marked = {PYTHON.folded(x) for x in cells if len(x) < 40 and ("," in x or "." in x)}
    commas, points = (
        sum(not math.isnan(number_in(PYTHON, text, notation)) for text in marked)
        for notation in (COMMA, POINT)
    )
    return (commas > points) - (commas < points)


def _sample(cells: tables.Column) -> list[str]:
    """Filled cells from all over the column."""
    for step in (1 + len(cells) // _SAMPLE, 1):
        some = [cell for cell in cells[::step].tolist() if cell.lower() not in GAPS]
        if len(some) >= FEW:
            break
    return some[:: 1 + len(some) // _SAMPLE]


def _is_number(cell: str) -> bool:
    return not math.isnan(_number(cell))


def _number(cell: str) -> float:
    if PLAIN_NUMBER.fullmatch(cell):
        return float(cell)
    return float(number_in(PYTHON, PYTHON.folded(cell), POINT, COMMA))


def _days(cell: str, day_first: bool | None) -> float:
    return float(date_in(PYTHON, PYTHON.folded(cell[:100]), day_first)[0])
