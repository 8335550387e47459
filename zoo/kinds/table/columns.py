"""The four types of column. Each turns its cells into numbers, in Python and in a graph."""

import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from zoo.errors import ZooError, glimpse
from zoo.keys import digest
from zoo.kinds.table.dates import date_in
from zoo.kinds.table.numbers import is_percentage, readings
from zoo.kinds.table.strings import GAPS, PYTHON, SURE_GAPS, Strings
from zoo.kinds.text.tokens import Tokens
from zoo.notation import LARGEST

MIN_ROWS = 5
"""A category or a word in fewer training rows is not learnt, and so is not published either."""
MAX_CATEGORIES, MAX_NGRAMS, MAX_CHOICES = 10_000, 5_000, 200
YES, NO = ("yes", "true", "y", "t", "1"), ("no", "false", "n", "f", "0")
PLAIN_NUMBER = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]*)?")

_UNKNOWN, _GAP = 0.0, 1.0
_NUMERIC: Any = int | float | np.number | np.bool_
_GAP_CATEGORIES = {gap.removesuffix(".") for gap in SURE_GAPS}
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


@dataclass(frozen=True)
class Column:
    name: str
    holds: ClassVar[str]
    width: ClassVar[int] = 1
    """How many numbers a cell becomes."""

    @property
    def size(self) -> int:
        """If those numbers are places in a vocabulary, how many there are. 0 stands for none."""
        return 0

    @property
    def neutral(self) -> Any:
        """A cell that says as little as can be."""
        return None

    def encode(self, strings: Strings, cell: Any) -> list[Any]:
        raise NotImplementedError

    def read(self, cell: Any) -> Any:
        """What `batch` takes, from a string or another JSON value."""
        return self.encode(PYTHON, self._as_text(cell))

    def batch(self, cells: Sequence[Any]) -> np.ndarray:
        return np.array(cells, np.float32).reshape(-1, self.width)

    def batch_in_graph(self, strings: Strings, cells: Any) -> Any:
        from keras import ops

        return ops.cast(ops.stack(self.encode(strings, cells), axis=1), "float32")

    def identity(self, cell: str) -> float:
        """The same for each way to write the same thing, whatever the column has learnt."""
        return float(self.read(cell)[0])

    def fitted(self, cells: Sequence[str]) -> Self:
        """The column for a training set with these cells."""
        return self

    def summary(self) -> str:
        return self.name

    def widget(self) -> dict[str, Any]:
        return {"name": self.name, "holds": self.holds}

    def _as_text(self, cell: Any) -> str:
        if isinstance(cell, bytes | list | tuple | dict):
            raise ZooError(f"{self.name}: {glimpse(cell)} is not one cell")
        return "" if cell is None else str(cell).encode(errors="replace").decode()


@dataclass(frozen=True)
class _Measures(Column):
    has_strays: bool = False
    """Whether some cells were something else in training, so that such a one counts as a gap."""

    def _checked(self, strings: Strings, cell: Any, text: Any, value: Any, problem: str) -> Any:
        is_sound = abs(value) <= LARGEST
        if not self.has_strays:
            strings.require(is_sound | strings.is_gap(text), self.name, cell, problem)
        return strings.where(is_sound, value, math.nan)


@dataclass(frozen=True)
class Numbers(_Measures):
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


@dataclass(frozen=True)
class Dates(_Measures):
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
        is_yes_or_no = _is_yes_or_no({_key(PYTHON, cell) for cell in written})
        for cell, count in sorted(written.items(), key=lambda pair: (-pair[1], pair[0])):
            key = _plain_key(cell)
            if is_yes_or_no and key not in GAPS:
                key = YES[0] if key in YES else NO[0]
            counts[key] += count
            spellings.setdefault(key, cell)
        gaps = _GAP_CATEGORIES & counts.keys()
        if len(gaps) > 1 or has_codes_like_na(written):
            gaps -= {"na"}
        common = [key for key, n in counts.most_common() if n >= MIN_ROWS and key not in gaps]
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


@dataclass(frozen=True)
class Texts(Column):
    """A cell is the places of its words and short phrases, which are known by their hashes."""

    hashes: Sequence[int] = (0,)
    holds, width = "texts", 48

    @property
    def size(self) -> int:
        return 1 + len(self.hashes)

    def encode(self, strings: Strings, cell: Any) -> list[Any]:
        text = strings.folded(cell)
        return [strings.where(strings.is_gap(text), "", text)]

    def batch(self, cells: Sequence[Any]) -> np.ndarray:
        places = self._tokens.decode([text for (text,) in cells])["ngrams"]
        return self._to_width(np, places).astype(np.float32)

    def batch_in_graph(self, strings: Strings, cells: Any) -> Any:
        from keras import ops

        places = self._tokens.decode_in_graph(*self.encode(strings, cells))["ngrams"]
        return ops.cast(ops.reshape(self._to_width(ops, places), (-1, self.width)), "float32")

    def identity(self, cell: str) -> float:
        return float(digest(*self.read(cell)) >> 11)

    def fitted(self, cells: Sequence[str]) -> Self:
        texts, counts = [text for (text,) in map(self.read, cells)], Counter[int]()
        for start in range(0, len(texts), 1024):
            counts.update(Tokens().ngram_hashes(texts[start : start + 1024])[1].tolist())
        common = [each for each, count in counts.most_common(MAX_NGRAMS) if count >= MIN_ROWS]
        return replace(self, hashes=sorted(common) or [0])

    def _to_width(self, xp: Any, places: Any) -> Any:
        return xp.pad(places, [(0, 0), (0, self.width)])[:, : self.width]

    @functools.cached_property
    def _tokens(self) -> Tokens:
        return Tokens(vocabulary=np.array(self.hashes, "<i4").tobytes())


TYPES: dict[str, type[Column]] = {each.holds: each for each in (Numbers, Dates, Categories, Texts)}
