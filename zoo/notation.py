"""How people write in tables: a number as 1,234.5 or 1.234,5, a gap, and a column's name."""

import math
import re
import unicodedata

MISSING = frozenset({"", "na", "n/a", "nan", "null", "none", "#n/a", "-", "?"})
LARGEST = 3.4028234663852886e38
"""That of float32."""
MINUS = "\N{MINUS SIGN}"

_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"


class Notation:
    def __init__(self, point: str, comma: str) -> None:
        self.point, self.thousands = point, comma + _SPACES
        lakhs = rf"[1-9][0-9]?(?:[{comma}][0-9]{{2}})+[{comma}][0-9]{{3}}"
        whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{self.thousands}][0-9]{{3}})+|{lakhs})"
        digits = rf"(?:{whole}(?:[{point}][0-9]*)?|[{point}][0-9]+)"
        self.pattern = re.compile(rf"[-+{MINUS}]?{digits}(?:[eE][-+]?[0-9]+)?")
        self._plain = str.maketrans({point: ".", MINUS: "-"} | dict.fromkeys(self.thousands, ""))

    def read(self, cell: str) -> float:
        """The number, NaN if it is missing, or infinity if the cell is something else."""
        if self.pattern.fullmatch(cell):
            return float(cell.translate(self._plain))
        return math.nan if cell.lower() in MISSING else math.inf


POINT, COMMA = Notation(".", ","), Notation(",", ".")


def loose(name: str) -> str:
    """A column's name without its case and spacing."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())
