"""Telling from a column's name and cells what it holds."""

import functools
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

from zoo.data import tables
from zoo.kinds.row.tables import IDENTIFIER
from zoo.kinds.table.categories import Categories
from zoo.kinds.table.column import MIN_ROWS, Column
from zoo.kinds.table.dates import Dates, date_in
from zoo.kinds.table.kind import TYPES
from zoo.kinds.table.numbers import PLAIN_NUMBER, Numbers, readings
from zoo.kinds.table.strings import GAPS, PYTHON
from zoo.kinds.table.texts import Texts
from zoo.notation import LARGEST

MOST = 0.8
"""The share of its filled cells that makes a column one of numbers, or of dates."""
FEW = 20
"""So many different values may well be categories, and fewer rows are too few to be told apart."""

_SAMPLE = 1000
_ID_NAME = re.compile(r".*(?:(?:\b|_)(?i:id|uuid|guid|key)|[a-z]Id|ID)|(?i:id)[ _].*")
_SERIAL_NAME = re.compile(r".*(?:(?:\b|_)(?i:no\.?|number)|[a-z](?:No|Number)|(?i:nr\.?|phone)|#)")
_CODE_NAME = re.compile(r".*(?:code|zip)", re.IGNORECASE)
_WITH_UNIT = re.compile(r"[-+]?[0-9][0-9.,]* ?((?:[^\W\d]|°)[^0-9]{0,9})")
_SEVERAL_WORDS = re.compile(r"[^\W\d].*[ ,;|].*\w|\d+ [^\W\d]|[\u0e00-\ud7ff]{4}", re.DOTALL)


class Survey:
    """What one column of a table looks like."""

    def __init__(self, name: str, cells: tables.Column, decimal_comma: bool = False) -> None:
        self.name, self.decimal_comma = name, decimal_comma
        every = Counter(cells.tolist())
        self.counts = {cell: count for cell, count in every.items() if cell.lower() not in GAPS}
        self.filled = sum(self.counts.values())
        self.has_gaps = self.filled < len(cells)
        self.sample = sample_of(cells)
        self.unit = _unit(self.sample)
        self.numbers = [self._number(cell) for cell in self.sample if self._is_number(cell)]

    @property
    def is_constant(self) -> bool:
        return len(self.counts) + self.has_gaps < 2

    @functools.cached_property
    def is_numeric(self) -> bool:
        return _is_mostly(self._is_number, self.sample)

    @property
    def is_whole(self) -> bool:
        return self.is_numeric and all(number.is_integer() for number in self.numbers)

    @property
    def is_identifier(self) -> bool:
        """Whether it tells the rows apart, and says nothing of them."""
        if len(self.counts) <= 0.9 * self.filled or self.filled < MIN_ROWS:
            return False
        if self.is_numeric and not self.is_whole:
            return False
        if IDENTIFIER.fullmatch(self.name) or _ID_NAME.fullmatch(self.name):
            return True
        if self._has_dates:
            return False
        if not self.is_numeric:
            return self.filled >= FEW and not self._has_words
        if len(self.counts) < self.filled or self.filled < FEW:
            return False
        # So many different whole numbers in so short a range can only be a count of the rows.
        span = max(self.numbers) - min(self.numbers)
        is_dense = self.filled**2 > 40 * span and span < 10 * self.filled
        return is_dense or bool(_SERIAL_NAME.fullmatch(self.name))

    def column(self, holds: str | None = None) -> Column:
        """One that reads these cells: of the type that `holds` names, or that suits them."""
        chosen = TYPES[holds] if holds else self._type()
        if chosen is Numbers:
            has_strays = bool(self.strays(Numbers))
            return Numbers(self.name, has_strays, self.decimal_comma, self.unit, self._reach())
        if chosen is Dates:
            return Dates(self.name, bool(self.strays(Dates)), self._day_first())
        return chosen(self.name)

    def strays(self, chosen: type[Column]) -> list[str]:
        """The cells that are neither gaps nor of that type."""
        if chosen is Dates:
            order = self._day_first()
            return [cell for cell in self.counts if math.isnan(_days(cell, order))]
        odd = (cell for cell in self.counts if not PLAIN_NUMBER.fullmatch(cell))
        return [cell for cell in odd if not abs(self._number(cell)) <= LARGEST]

    def _number(self, cell: str) -> float:
        bare = cell if self.unit == "%" else cell.lower().removesuffix(self.unit)
        return number_in(bare, self.decimal_comma)

    def _is_number(self, cell: str) -> bool:
        return not math.isnan(self._number(cell))

    def _reach(self) -> float:
        """The power of ten that the values stay within. Of percentages, only true ones count."""
        cells = [cell for cell in self.counts if self.unit != "%" or "%" in cell]
        sizes = [size for cell in cells if (size := abs(self._number(cell))) <= LARGEST]
        return float(10 ** math.ceil(math.log10(max([1.0, *sizes]))))

    def _type(self) -> type[Column]:
        if self._has_dates:
            return Dates
        if self.is_numeric:
            return Categories if self._has_codes else Numbers
        is_varied = len(self.counts) > FEW and self._recurring < MOST
        return Texts if is_varied and self._has_words else Categories

    @property
    def _recurring(self) -> float:
        """The share of its cells that could be learnt as categories."""
        recurring = sum(count for count in self.counts.values() if count >= MIN_ROWS)
        return recurring / max(self.filled, 1)

    @functools.cached_property
    def _has_dates(self) -> bool:
        def is_date(cell: str) -> bool:
            return not all(math.isnan(_days(cell, day_first)) for day_first in (True, False))

        return _is_mostly(is_date, self.sample[:: 1 + len(self.sample) // 100])

    @property
    def _has_words(self) -> bool:
        return sum(bool(_SEVERAL_WORDS.search(x[:100])) for x in self.sample) > len(self.sample) / 3

    @property
    def _has_codes(self) -> bool:
        """Whether its numbers are names, as postcodes are, or have the likes of `5+` among them."""
        is_named_so = _ID_NAME.fullmatch(self.name) or _CODE_NAME.fullmatch(self.name)
        is_padded = any(re.fullmatch(r"0\d{2,}", cell) for cell in self.sample)
        if self.is_whole and (is_named_so or is_padded) and self._recurring > 0.5:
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


def sample_of(cells: tables.Column) -> list[str]:
    """Filled cells from all over the column."""
    for step in (1 + len(cells) // _SAMPLE, 1):
        some = [cell for cell in cells[::step].tolist() if cell.lower() not in GAPS]
        if len(some) >= FEW:
            break
    return some[:: 1 + len(some) // _SAMPLE]


def _is_mostly(test: Callable[[str], bool], cells: Sequence[str]) -> bool:
    """Of the cells, or of their many values: one mark such as `<0.5` may fill any share of them."""
    passes = {cell: test(cell) for cell in cells}
    is_of_values = len(passes) > FEW and sum(passes.values()) > MOST * len(passes)
    return is_of_values or sum(passes[cell] for cell in cells) > MOST * len(cells)


def _unit(cells: Sequence[str]) -> str:
    """What follows most of these numbers. With a few values, `36 months` is as well a category."""
    if sum("%" in cell for cell in cells) > (1 - MOST) * len(cells):
        return "%"
    matches = [_WITH_UNIT.fullmatch(cell) for cell in set(cells)]
    units = Counter(match[1].lower() for match in matches if match)
    return next((unit for unit, n in units.items() if n > max(FEW, MOST * len(matches))), "")


def number_in(cell: str, decimal_comma: bool = False) -> float:
    if not decimal_comma and PLAIN_NUMBER.fullmatch(cell):
        return float(cell)
    point, comma = readings(PYTHON, PYTHON.folded(cell))
    return float(comma if math.isnan(point) or (decimal_comma and not math.isnan(comma)) else point)


def _days(cell: str, day_first: bool | None) -> float:
    return float(date_in(PYTHON, PYTHON.folded(cell[:100]), day_first)[0])
