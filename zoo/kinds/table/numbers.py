"""Numbers as spreadsheets write them: `$1,200`, `12%`, `(40)`, `3,5 €`."""

from typing import Any

from zoo.kinds.table.strings import Strings
from zoo.notation import COMMA, MINUS, POINT, Notation

_CURRENCY = r"(?:[$€£¥₹₩₽₺]|(?:r|us)\$|usd|eur|gbp|chf|kr\.?|zł)"
_UNDRESSING = (
    (MINUS, "-"),
    (rf"^{_CURRENCY} ?-$|^- ?{_CURRENCY}$", "0"),  # as accountants write it
    (r"^\((.*)\)$|^(.*\d)-$", r"-\1\2"),
    (rf"^([-+]?){_CURRENCY} ?| ?(?:{_CURRENCY}|%)$", r"\1"),
)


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
