"""Numbers as spreadsheets write them: `$1,200`, `12%`, `(40)`, `3,5 €`."""

from typing import Any

from zoo.kinds.table.strings import Strings
from zoo.notation import MINUS, Notation

_CURRENCY = r"(?:[$€£¥₹₩₽₺]|(?:r|us)\$|usd|eur|gbp|chf|kr\.?|zł)"
_UNDRESSING = (
    (MINUS, "-"),
    (r"^\((.*)\)$|^(.*\d)-$", r"-\1\2"),
    (rf"^([-+]?){_CURRENCY} ?| ?(?:{_CURRENCY}|%)$", r"\1"),
)


def number_in(strings: Strings, text: Any, *notations: Notation) -> Any:
    """That of a folded cell, by the first of the notations that fits, or else NaN."""
    bare, digits = text, "nan"
    for pattern, new in _UNDRESSING:
        bare = strings.replace(bare, pattern, new)
    for notation in reversed(notations):
        plain = strings.replace(bare, f"[{notation.thousands}]", "")
        plain = strings.replace(plain, f"[{notation.point}]", ".")
        digits = strings.where(strings.matches(bare, notation.pattern.pattern), plain, digits)
    return strings.to_number(digits) / strings.where(strings.matches(text, r".*%\)?"), 100.0, 1.0)
