"""A column of short free text."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from zoo.keys import digest
from zoo.kinds.table.column import MIN_ROWS, Column
from zoo.kinds.table.strings import Strings
from zoo.kinds.text.tokens import Tokens

MAX_NGRAMS = 5_000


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
