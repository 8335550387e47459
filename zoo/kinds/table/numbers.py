"""Numbers as spreadsheets write them: `$1,200`, `12%`, `(40)`, `3,5 €`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from zoo.kinds.table.column import Measures
from zoo.kinds.table.strings import PYTHON, Strings
from zoo.notation import COMMA, LARGEST, MINUS, POINT, Notation

PLAIN_NUMBER = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]*)?")
_NUMERIC: Any = int | float | np.number | np.bool_
_CURRENCY = r"(?:[$€£¥₹₩₽₺]|(?:r|us)\$|usd|eur|gbp|chf|kr\.?|zł)"
_UNDRESSING = (
    (MINUS, "-"),
    (rf"^{_CURRENCY} ?-$|^- ?{_CURRENCY}$", "0"),  # as accountants write it
    (r"^\((.*)\)$|^(.*\d)-$", r"-\1\2"),
    (rf"^([-+]?){_CURRENCY} ?| ?(?:{_CURRENCY}|%)$", r"\1"),
)


@dataclass(frozen=True)
class Numbers(Measures):
    decimal_comma: bool = False
    unit: str = ""
    """What follows the numbers, such as `kg` or `%`."""
    reach: float = LARGEST
    """A round number that no value was beyond, by which a doubtful cell is read."""
    usual: Sequence[float] = ()
    """The 5th, 50th and 95th percentiles."""
    holds = "numbers"

    def encode(self, strings: Strings, cell: Any) -> list[Any]:
        text = bare = strings.folded(cell)
        if self.unit not in ("", "%"):
            bare = strings.replace(text, f" ?{re.escape(self.unit)}$", "")
        point, comma = readings(strings, bare)
        own, other = (comma, point) if self.decimal_comma else (point, comma)
        # Among numbers below a hundred, 2.125 and 2,125 are both a little over two.
        if self.reach <= 100:
            own = strings.where(abs(other) < abs(own), other, own)
        value = strings.where(abs(own) <= math.inf, own, other)  # which only NaN fails
        if self.unit == "%":
            value = strings.where(is_percentage(strings, text), value, self._share(strings, value))
        return [self._checked(strings, cell, text, value, "is not a number")]

    def read(self, cell: Any) -> Any:
        if isinstance(cell, str):
            is_plain = not self.decimal_comma and PLAIN_NUMBER.fullmatch(cell)
        else:
            is_plain = isinstance(cell, _NUMERIC) and -LARGEST <= cell <= LARGEST
        if not is_plain:
            return super().read(cell)
        return (self._share(PYTHON, float(cell)) if self.unit == "%" else float(cell),)

    @property
    def neutral(self) -> Any:
        return self.usual[1] if self.usual else None

    def _share(self, strings: Strings, value: Any) -> Any:
        """Among percentages that never pass 100%, a bare 12 is 12%, as 0.12 is."""
        return strings.where(abs(value) > self.reach, value / 100, value)

    def fitted(self, cells: Sequence[str]) -> Self:
        values = self.batch([self.read(cell) for cell in cells])
        if not len(values := values[~np.isnan(values)]):
            return self
        usual = np.percentile(values, [5, 50, 95], method="nearest")
        return replace(self, usual=[float(f"{value:.4g}") for value in usual])

    def summary(self) -> str:
        notation = ", with decimal commas" if self.decimal_comma else ""
        return f"{self.name} ({self._range()}{notation})"

    def widget(self) -> dict[str, Any]:
        example = self._written(self.usual[1]) if self.usual else ""
        return super().widget() | {"example": example, "hint": self._range()}

    def _range(self) -> str:
        ends = dict.fromkeys(map(self._written, self.usual[::2]))
        return f"mostly {' to '.join(ends)}" if ends else "all gaps"

    def _written(self, value: float) -> str:
        number = f"{100 * value if self.unit == '%' else value:.10g}"
        return (number.replace(".", ",") if self.decimal_comma else number) + self.unit


def readings(strings: Strings, text: Any) -> tuple[Any, Any]:
    """A folded cell's number with a decimal point and with a decimal comma, or NaN for either."""
    bare, divisor = text, strings.where(is_percentage(strings, text), 100.0, 1.0)
    for pattern, new in _UNDRESSING:
        bare = strings.replace(bare, pattern, new)

    def number(notation: Notation) -> Any:
        plain = strings.replace(bare, f"[{notation.thousands}]", "")
        plain = strings.replace(plain, f"[{notation.point}]", ".")
        fits = strings.matches(bare, notation.pattern.pattern)
        return strings.to_number(strings.where(fits, plain, "nan")) / divisor

    return number(POINT), number(COMMA)


def is_percentage(strings: Strings, text: Any) -> Any:
    return strings.matches(text, r".*%\)?")
