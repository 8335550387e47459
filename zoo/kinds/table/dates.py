"""Dates and times as people write them. A time zone is passed over: the hour is the local one."""

import functools
import math
from dataclasses import dataclass
from typing import Any

from zoo.kinds.table.column import Measures
from zoo.kinds.table.strings import PYTHON, Strings

_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTHS = {
    key: float(number)
    for number, name in enumerate(_NAMES.split(), 1)
    for key in (name, str(number), f"{number:02}")
}
_YEAR, _DAY, _NAMED = r"(\d{4}|\d\d)", r"(\d\d?)", r"([a-z]{3})[a-z]*\.?,?"
_REST = r"((?:t|,? ).*)?$"
# Each form is rewritten as year|month|day|time.
_FORMS = (
    (rf"^(\d{{4}})[-/.](\d\d?)[-/.]{_DAY}{_REST}", r"\1|\2|\3|\4"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:t(\d\d)(\d\d)\d*z?)?$", r"\1|\2|\3| \4:\5"),
    (rf"^{_DAY}[- ]{_NAMED}[- ]{_YEAR}{_REST}", r"\3|\2|\1|\4"),
    (rf"^{_NAMED} {_DAY}(?:st|nd|rd|th)?,? (\d{{4}}){_REST}", r"\3|\1|\2|\4"),
    (r"^(\d{4})[-/](\d\d)$", r"\1|\2|1|"),
    (rf"^{_NAMED}[- ]{_YEAR}$", r"\2|\1|1|"),
    (r"^(\d\d?:\d\d.*)$", r"1970|1|1| \1"),
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_NUMERIC = rf"^(\d\d?)[-/.](\d\d?)[-/.]{_YEAR}{_REST}"
_PARTS = (
    r"^(\d+)\|(\w+)\|(\d+)\|"
    r"(?: :|(?:t|,? )(\d\d?):(\d\d)[0-9:.]* ?(?:([ap])m)? ?(?:[a-z]{3,4}|z)?(?:[-+][0-9:]+)?)?$"
)


@dataclass(frozen=True)
class Dates(Measures):
    day_first: bool | None = None
    """Whether 02/03/2024 is in March. None if no date was written so, and then none may be."""
    holds, width = "dates", 5

    def encode(self, strings: Strings, cell: Any) -> list[Any]:
        text = strings.folded(cell)
        days, *others = date_in(strings, text, self.day_first)
        return [
            self._checked(strings, cell, text, days, f"is not a date like {self._form}"),
            *others,
        ]

    def read(self, cell: Any) -> Any:
        return _remembered(self, self._as_text(cell)[:100])

    def summary(self) -> str:
        order = {None: "", True: " (day first)", False: " (month first)"}
        return self.name + order[self.day_first]

    def widget(self) -> dict[str, Any]:
        return super().widget() | {"example": self._form, "hint": f"like {self._form}"}

    @property
    def _form(self) -> str:
        return {None: "2024-12-31", True: "31/12/2024", False: "12/31/2024"}[self.day_first]


@functools.lru_cache(2**14)
def _remembered(column: Dates, cell: str) -> list[float]:
    return column.encode(PYTHON, cell)


def date_in(strings: Strings, text: Any, day_first: bool | None) -> list[Any]:
    """A folded cell's days since 1970, time of year, day of month, weekday and hour, or NaNs."""
    text = strings.replace(text, _WEEKDAY, "")
    for pattern, new in _FORMS:
        text = strings.replace(text, pattern, new)
    if day_first is not None:
        text = strings.replace(text, _NUMERIC, r"\3|\2|\1|\4" if day_first else r"\3|\1|\2|\4")
    text = strings.where(strings.matches(text, _PARTS), text, "0|0|0|")

    def number(group: int) -> Any:
        return strings.to_number(strings.replace(text, _PARTS, rf"0\{group}"))

    year, day, hour = number(1), number(3), number(4)
    month = strings.look_up(strings.replace(text, _PARTS, r"\2"), _MONTHS, math.nan)
    year += strings.where(year < 69, 2000.0, strings.where(year < 100, 1900.0, 0.0))
    half = strings.look_up(strings.replace(text, _PARTS, r"\6"), {"a": 0.0, "p": 12.0}, -1.0)
    hour = strings.where(half < 0, hour, hour % 12 + half) + number(5) / 60

    days = _days_since_1970(year, month, day)
    is_real = (day >= 1) & (days < _days_since_1970(year + month // 12, month % 12 + 1, 1))
    parts = [days + hour / 24, month + day / 32, day, (days + 3) % 7, hour]
    return [strings.where(is_real & (hour <= 24), part, math.nan) for part in parts]


def _days_since_1970(year: Any, month: Any, day: Any) -> Any:
    """Years are counted from March, so that the leap day comes last."""
    year, month = year + (month - 3) // 12, (month - 3) % 12
    leap_days = year // 4 - year // 100 + year // 400
    return 365 * year + leap_days + (153 * month + 2) // 5 + day - 719_469
