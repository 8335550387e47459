"""The operations by which a cell is read, so that each rule is written once for two runtimes.

These work on one Python string. Those in `graph.py` do the same to a tensor of strings, and
patterns keep to what both Python and RE2 understand.
"""

import functools
import re
from collections.abc import Mapping
from typing import Any

from zoo.errors import ZooError, glimpse
from zoo.notation import MISSING

GAPS = MISSING | {"<na>", "nat", "n.a.", "--", ".", "#div/0!", "#value!", "#num!", "#ref!"}
SURE_GAPS = GAPS - {"none", "-"}
"""Those that are gaps among names too."""
_IS_GAP = dict.fromkeys(GAPS, 1.0)
_compiled = functools.cache(functools.partial(re.compile, flags=re.ASCII))


class Strings:
    def replace(self, text: Any, pattern: str, new: str) -> Any:
        return _compiled(pattern).sub(new, text)

    def matches(self, text: Any, pattern: str) -> Any:
        return _compiled(pattern).fullmatch(text) is not None

    def lower(self, text: Any) -> Any:
        return text.lower()

    def to_number(self, text: Any) -> Any:
        return float(text)

    def look_up(self, text: Any, table: Mapping[str, float], default: float) -> Any:
        return table.get(text, default)

    def where(self, condition: Any, then: Any, otherwise: Any) -> Any:
        return then if condition else otherwise

    def require(self, condition: Any, column: str, cell: Any, problem: str) -> None:
        if not condition:
            raise ZooError(f"{column}: {glimpse(cell)} {problem}")

    def folded(self, cell: Any) -> Any:
        """In lower case, with single spaces and none at the ends."""
        spaced = self.replace(cell, "[ \t\r\n\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]+", " ")
        return self.lower(self.replace(spaced, "^ | $", ""))

    def is_gap(self, text: Any) -> Any:
        return self.look_up(text, _IS_GAP, 0.0) > 0


PYTHON = Strings()
