"""A column of names that recur, each known in any of its spellings."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from zoo.keys import digest
from zoo.kinds.table.column import MIN_ROWS, Column
from zoo.kinds.table.strings import GAPS, PYTHON, SURE_GAPS, Strings

MAX_CATEGORIES, MAX_CHOICES = 10_000, 200
YES, NO = ("yes", "true", "y", "t", "1"), ("no", "false", "n", "f", "0")

_UNKNOWN, _GAP = 0.0, 1.0
_GAP_CATEGORIES = {gap.removesuffix(".") for gap in SURE_GAPS}
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


@dataclass(frozen=True)
class Categories(Column):
    names: Sequence[str] = ()
    """The commonest first, each in its commonest spelling."""
    rare: float = 0.0
    """The share of the training rows whose category is not among them."""
    holds = "categories"

    @property
    def size(self) -> int:
        return 2 + len(self.names)

    @property
    def neutral(self) -> Any:
        return "\N{REPLACEMENT CHARACTER}"  # one that was never seen

    def encode(self, strings: Strings, cell: Any) -> list[Any]:
        return [strings.look_up(_key(strings, cell), self.places, _UNKNOWN)]

    def read(self, cell: Any) -> Any:
        return (isinstance(cell, str) and self._as_written.get(cell)) or super().read(cell)

    def identity(self, cell: str) -> float:
        key = _plain_key(cell)
        synonyms = next((each for each in (YES, NO, GAPS) if key in each), [key])
        return float(digest(min(synonyms)) >> 11)

    def fitted(self, cells: Sequence[str]) -> Self:
        counts, spellings = Counter[str](), dict[str, str]()
        written = Counter(cells)
        is_yes_or_no = _is_yes_or_no(set(map(_plain_key, written)))
        for cell, count in sorted(written.items(), key=lambda pair: (-pair[1], pair[0])):
            key = _plain_key(cell)
            if is_yes_or_no and key not in GAPS:
                key = YES[0] if key in YES else NO[0]
            counts[key] += count
            spellings.setdefault(key, cell)
        gaps = _GAP_CATEGORIES & counts.keys()
        if len(gaps) > 1 or has_codes_like_na(written):
            gaps -= {"na"}
        ranked = sorted(counts, key=lambda key: (-counts[key], key))
        common = [key for key in ranked if counts[key] >= MIN_ROWS and key not in gaps]
        rare = 1 - sum(counts[key] for key in (*common[:MAX_CATEGORIES], *gaps)) / len(cells)
        names = [spellings[key] for key in common[:MAX_CATEGORIES]]
        return replace(self, names=names, rare=round(rare, 2))

    def summary(self) -> str:
        is_yes_or_no = _is_yes_or_no({_key(PYTHON, name) for name in self.names})
        detail = "yes or no" if is_yes_or_no else f"{len(self.names):,}"
        if self.places["na"] != _GAP:
            detail += ", NA among them"
        if self.rare >= 0.1:
            detail += f", but {self.rare:.0%} of the rows have one too rare to learn"
        return f"{self.name} ({detail})"

    def widget(self) -> dict[str, Any]:
        choices = list(self.names[:MAX_CHOICES])
        return super().widget() | {"choices": choices, "example": next(iter(choices), "")}

    @functools.cached_property
    def places(self) -> dict[str, float]:
        """The index for each known cell, once it is folded."""
        places = {
            _key(PYTHON, spelling): float(place)
            for place, name in enumerate(self.names, 2)
            for spelling in _spellings(name)
        }
        yes, no = ([places[word] for word in words if word in places] for words in (YES, NO))
        synonyms = dict.fromkeys(YES, yes[0]) | dict.fromkeys(NO, no[0]) if yes and no else {}
        return dict.fromkeys(sorted(_GAP_CATEGORIES), _GAP) | synonyms | places

    @functools.cached_property
    def _as_written(self) -> dict[str, list[float]]:
        return {name: self.encode(PYTHON, name) for name in ("", "?", *self.names)}


def _key(strings: Strings, cell: Any) -> Any:
    """A code is the same whether a program wrote it as 07, 7 or 7.0."""
    return strings.replace(strings.folded(cell), r"^0*(\d+)(?:\.0*)?$|\.$", r"\1")


def _plain_key(cell: str) -> str:
    return str(_key(PYTHON, unicodedata.normalize("NFKC", cell)))


def _spellings(name: str) -> list[str]:
    """A graph cannot normalise Unicode, so a category is listed in each of its usual forms."""
    forms = [unicodedata.normalize(form, name) for form in ("NFC", "NFD", "NFKC")]
    return [name, *forms, name.translate(_FULL_WIDTH)]


def _is_yes_or_no(keys: set[str]) -> bool:
    return keys <= {*YES, *NO, *_GAP_CATEGORIES} and all(keys & set(each) for each in (YES, NO))


def has_codes_like_na(cells: Sequence[str] | Counter[str]) -> bool:
    """Whether `NA` stands among the likes of `EU` and `APAC`, and so is no gap."""
    others = {cell for cell in cells if cell.lower() not in GAPS}
    codes = {cell for cell in others if re.fullmatch("[A-Z]{2,5}", cell)}
    return len(codes) > len(others) / 2 and not _is_yes_or_no({code.lower() for code in codes})
