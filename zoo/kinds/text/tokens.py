"""The kind `Tokens`."""

import functools
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo.kinds.text import ngrams, windows
from zoo.kinds.text.kind import Text
from zoo.plugins.kind import Items, Kind, Tensor, each, objects, unnamed
from zoo.plugins.shipment import Shipment

if TYPE_CHECKING:
    from collections.abc import Callable

    from zoo.kinds.text.tokenizer import Tokenizer

MAX_BYTES = 2**19
"""How much of a text is read. Each byte takes about a hundred of memory on the way."""
_BREAK = r"<br\s*/?>"
_BYTES_PER_TOKEN = 4
_SHIPPING_NOTE = """\
It takes `inputs`, [texts, windows, tokens] of ids by tokenizer.json, each plus one and padded with
0, and any `ngrams`, their places in ngrams.bin. zoo.Tokens makes both without TensorFlow.
Usage: python example.py TEXT..., with tf-zoo or its small server installed."""
_EXAMPLE = """\
import sys
import zoo

tokenizer, ngrams = Path("tokenizer.json").read_bytes(), Path("ngrams.bin").read_bytes()
decoded = zoo.Tokens(tokenizer, {window}, vocabulary=ngrams, letters={letters}).decode(sys.argv[1:])
tensors = {{name: np.int32(values) for name, values in {named}.items()}}"""


@dataclass(frozen=True)
class Tokens(Text):
    """A text, as numbers that LiteRT can take.

    `inputs` is its windows of token ids or, with no tokenizer, the text itself. `ngrams` has the
    place, from 1, of each of its n-grams that is in the vocabulary.
    """

    tokenizer: bytes = field(default=b"", repr=False)
    """A `tokenizer.json`."""
    window: int = 128
    """The most tokens that the encoder reads at once."""
    token_memory: int = 0
    """The bytes that the encoder takes for each, by which a server sizes its work."""
    vocabulary: bytes = field(default=b"", repr=False)
    """The n-grams' hashes in order, as little-endian int32."""
    letters: bool = False
    """Whether there are n-grams of letters, beside those of words."""

    chunk = 64
    hashes = ngrams.HASHES

    @property
    def tensors(self) -> dict[str, Tensor]:
        inputs = Tensor((None, None), "int32") if self.tokenizer else Tensor((), "string")
        return {"inputs": inputs} | (
            {"ngrams": Tensor((None,), "int32")} if self.vocabulary else {}
        )

    def accepts(self, other: Kind) -> bool:
        return other in (self, Text())

    def decode(self, items: Items, first: int = 0) -> Any:
        whole = list(each(self.as_utf8, items, first))
        texts = list(map(_cleaned, whole))
        tensors = {"inputs": self._windows(texts) if self.tokenizer else objects(whole)}
        if self.vocabulary:
            tensors["ngrams"] = self._known(np, *self._hashed(texts), len(texts))
        return unnamed(tensors)

    def decode_in_graph(self, *tensors: Any) -> Any:
        import keras
        import tensorflow as tf

        texts = tf.strings.regex_replace(tf.strings.substr(tensors[0], 0, MAX_BYTES), _BREAK, " ")
        decoded = {"inputs": tensors[0]}
        if self.tokenizer:
            ids, splits = _loaded(self.tokenizer).ids_in_graph(texts)
            decoded["inputs"] = self._cut(
                keras.ops, ids, tf.cast(splits[1:] - splits[:-1], "int32")
            )
        if self.vocabulary:
            codes = tf.strings.unicode_decode(" " + texts + " ", "UTF-8")
            rows, hashes = ngrams.hashed(
                keras.ops, tf.cast(codes.values, "int64"), codes.value_rowids(), self.letters
            )
            keys = tf.sort(tf.unique(rows * ngrams.HASHES + hashes).y)
            rows, hashes = keys // ngrams.HASHES, keys % ngrams.HASHES
            decoded["ngrams"] = self._known(keras.ops, rows, hashes, tf.size(texts))
        return unnamed(decoded)

    def features(self, xp: Any, encoder: Callable[[Any], Any], inputs: Any) -> Any:
        return windows.mean_features(xp, encoder, inputs) if self.tokenizer else encoder(inputs)

    def cost(self, item: Any) -> tuple[int, int]:
        size, memory = super().cost(item)
        tokens = min(size // _BYTES_PER_TOKEN + 2, windows.MAX_WINDOWS * self.window)
        return size, memory + tokens * self.token_memory

    def shipment(self) -> Shipment:
        named = "decoded" if self.vocabulary else '{"inputs": decoded}'
        code = _EXAMPLE.format(window=self.window, letters=self.letters, named=named)
        files = {"tokenizer.json": self.tokenizer, "ngrams.bin": self.vocabulary}
        return Shipment(_SHIPPING_NOTE, code, files)

    def ngram_hashes(self, items: Items) -> tuple[np.ndarray, np.ndarray]:
        """The row and the hash of each text's distinct n-grams, whatever the vocabulary."""
        return self._hashed(list(map(_cleaned, each(self.as_utf8, items, 0))))

    def _windows(self, texts: list[str]) -> np.ndarray:
        ids = list(map(_loaded(self.tokenizer).ids, texts))
        return self._cut(np, np.concatenate(ids), np.array(list(map(len, ids)), np.int32))

    def _cut(self, xp: Any, ids: Any, lengths: Any) -> Any:
        tokenizer = _loaded(self.tokenizer)
        return windows.cut(xp, ids, lengths, self.window, tokenizer.first, tokenizer.last)

    def _hashed(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        codes = np.frombuffer(f" {'  '.join(texts)} ".encode("utf-32-le"), "<i4").astype(np.int64)
        rows = np.arange(len(texts)).repeat([len(text) + 2 for text in texts])
        rows, hashes = ngrams.hashed(np, codes, rows, self.letters)
        keys = np.sort(rows * ngrams.HASHES + hashes)
        is_new = np.ones(len(keys), bool)
        is_new[1:] = keys[1:] != keys[:-1]
        return np.divmod(keys[is_new], ngrams.HASHES)

    def _known(self, xp: Any, rows: Any, hashes: Any, count: Any) -> Any:
        return ngrams.places(xp, np.frombuffer(self.vocabulary, "<i4"), rows, hashes, count)


@functools.lru_cache(2)
def _loaded(spec: bytes) -> Tokenizer:
    from zoo.kinds.text.tokenizer import Tokenizer  # only some models need its library

    return Tokenizer(spec)


def _cleaned(text: bytes) -> str:
    return re.sub(_BREAK, " ", text[:MAX_BYTES].decode(errors="replace"))
