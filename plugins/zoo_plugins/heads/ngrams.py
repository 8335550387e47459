"""A linear classifier on a text's n-grams, each scaled by its rarity and its naive-Bayes ratios."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy import sparse

import zoo
from zoo_plugins.heads.targets import Targets
from zoo_plugins.lookup import Lookup

BATCH = 128
MAX_NGRAMS, MAX_COEFFICIENTS = 2**21, 2**23
SHORT = 600
"""Texts of fewer bytes than this, on average, need the n-grams of their letters too."""
SMOOTHING = 1.0
"""What is added to each count before its logarithm is taken."""


def with_vocabulary(kind: zoo.Tokens, data: zoo.Data) -> zoo.Tokens:
    """The kind with the commonest n-grams. Among many texts, one that occurs once is left out."""
    texts = data.pool.inputs
    length = np.mean([len(text) for text in data.input.decode(texts[:500])])
    kind = replace(kind, letters=bool(length < SHORT))

    def count(chunk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(kind.ngram_hashes(chunk)[1], return_counts=True)

    counts = np.zeros(kind.hashes, np.uint8)
    for hashes, more in zoo.in_chunks(count, texts, BATCH, "Counting n-grams"):
        counts[hashes] = np.minimum(counts[hashes] + more, 255)
    counts[0] = 255  # so that there is one, even if every text is empty
    hashes = np.flatnonzero(counts >= (2 if len(texts) > 2000 else 1))
    most = min(MAX_NGRAMS, MAX_COEFFICIENTS // len(data.labels))
    commonest = hashes[np.argsort(counts[hashes], kind="stable")[-most:]]
    return replace(kind, vocabulary=np.sort(commonest).astype("<i4").tobytes())


class NGrams(keras.Layer):
    """From the places of a text's n-grams in the vocabulary to logits."""

    def __init__(self, kind: zoo.Tokens, labels: int) -> None:
        super().__init__(name="ngrams")
        # Each n-gram's coefficients, then its part in the text's squared length. Row 0 is padding.
        self.table = Lookup((1 + len(kind.vocabulary) // 4, labels + 1), "ngrams")
        self.bias = self.add_weight((labels,), "zeros", trainable=False, name="bias")
        self.built = True

    def call(self, places: tf.Tensor) -> tf.Tensor:
        sums = tf.reduce_sum(self.table(places), axis=1)
        return sums[:, :-1] * tf.math.rsqrt(sums[:, -1:] + 1) + self.bias


class NGramClassifier:
    """Each label against the rest, by SGD on the modified Huber loss. The texts stay on disk."""

    settings = (0.1, 0.3, 1.0)
    """The learning rates. A lower one fits less closely."""

    def __init__(self, kind: zoo.Tokens, texts: np.ndarray, targets: Targets, epochs: int) -> None:
        self.targets, self.epochs = targets, epochs
        self._size = 1 + len(kind.vocabulary) // 4
        self._batches = _Batches(replace(kind, tokenizer=b""), texts)
        frequencies = np.zeros(self._size, np.float32)
        for _, places, matrix in self._batches.in_order():
            frequencies[places] += np.bincount(matrix.indices)
        self._rarities = np.log((1 + len(texts)) / (1 + frequencies)) + 1
        self._rarities[0] = 0
        self._lengths = np.concatenate(
            [
                np.sqrt(matrix @ self._rarities[places] ** 2 + 1)[:, None]
                for _, places, matrix in self._batches.in_order()
            ]
        )
        self._bias = 2 * targets.membership.mean(axis=0) - 1

    def fit(self, setting: float, learnt: np.ndarray) -> np.ndarray:
        gains, signs = self._gains(learnt), 2 * self.targets.membership - 1
        coefficients = np.zeros((self._size, signs.shape[1]), np.float32)
        random = np.random.default_rng(0)
        order = np.concatenate([random.permutation(len(self._batches)) for _ in range(self.epochs)])
        for step, (rows, places, matrix) in enumerate(self._batches.in_order(order)):
            own = coefficients.take(places, axis=0)
            scores = matrix @ own / self._lengths[rows] + self._bias
            pulls = signs[rows] * np.clip(1 - signs[rows] * scores, 0, 2) * learnt[rows, None]
            rate = setting * (1 - step / len(order))
            matrix.data = gains[places][matrix.indices]
            own += matrix.T @ (rate * pulls / self._lengths[rows])
            coefficients[places] = own
        return coefficients

    def scores(self, coefficients: np.ndarray, rows: np.ndarray) -> np.ndarray:
        sums = [
            matrix[rows[own]] @ coefficients[places]
            for own, places, matrix in self._batches.in_order()
        ]
        return np.concatenate(sums) / self._lengths[rows] + self._bias

    def solve(
        self, layer: NGrams, setting: float, learnt: np.ndarray, scale: float, bias: np.ndarray
    ) -> None:
        """Give the layer these scores, times `scale` and plus `bias`."""
        table = np.column_stack([scale * self.fit(setting, learnt), self._rarities**2])
        layer.table.assign(table)
        layer.bias.assign(scale * self._bias + bias)

    def _gains(self, learnt: np.ndarray) -> np.ndarray:
        """The square of each n-gram's scale. One that labels use unevenly learns faster."""
        membership = self.targets.membership * learnt[:, None]
        counts = np.zeros((self._size, membership.shape[1]), np.float32)
        shares = np.zeros(self._size, np.float32)  # of the texts' squared lengths
        for rows, places, matrix in self._batches.in_order():
            counts[places] += matrix.T @ membership[rows]
            shares[places] += matrix.T @ (learnt[rows] / self._lengths[rows, 0] ** 2)
        totals = counts.sum(axis=0) + 1
        counts *= totals.mean() / totals
        gains = self._rarities**2 * np.log(counts + SMOOTHING).var(axis=1)
        return gains * np.float32(learnt.sum() / (gains @ shares + 1e-9))


class _Batches:
    """Texts as sparse matrices, each with a column for every n-gram that its batch has."""

    def __init__(self, kind: zoo.Tokens, texts: np.ndarray) -> None:
        def encode(chunk: np.ndarray) -> bytes:
            padded = kind.decode(chunk)["ngrams"]
            places, columns = np.unique(padded[padded > 0], return_inverse=True)
            bounds = np.cumsum([0, *np.count_nonzero(padded, axis=1)])
            return pickle.dumps((places, np.int32(columns), np.int32(bounds)))

        self._file = tempfile.TemporaryFile(dir=zoo.cache_folder())  # noqa: SIM115 - it goes with this
        weakref.finalize(self, self._file.close)
        sizes = map(self._file.write, zoo.in_chunks(encode, texts, BATCH, "Finding n-grams"))
        self._ends, self._reading = np.cumsum([0, *sizes]), threading.Lock()

    def __len__(self) -> int:
        return len(self._ends) - 1

    def in_order(self, order: Any = None) -> Iterator[tuple[slice, np.ndarray, sparse.csr_array]]:
        """Each batch's rows among the texts, the places of its n-grams, and its matrix."""
        for number in range(len(self)) if order is None else order:
            with self._reading:
                self._file.seek(self._ends[number])
                places, columns, bounds = pickle.load(self._file)
            ones, shape = np.ones(len(columns), np.float32), (len(bounds) - 1, len(places))
            rows = slice(number * BATCH, number * BATCH + shape[0])
            yield rows, places, sparse.csr_array((ones, columns, bounds), shape)
