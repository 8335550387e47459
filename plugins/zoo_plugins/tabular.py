"""The network of the recipe `table`: small perceptrons side by side, one for each fold.

A number is embedded as a piecewise-linear function of itself (Gorishniy et al., 2022), and a
category or a word by a vector of its own. No member sees its own fold, so their answers there are
out-of-fold ones, and their mean has learnt from every row.
"""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras.initializers import RandomNormal

import zoo

MEMBERS, EMBEDDING = 5, 6
RAMPS, MAX_RAMPS = 48, 128
"""A column with no more values than the second gets a ramp between each two: any may be special."""
GATE_SPEED = 5.0
"""How much faster than other weights a column's gate opens or shuts."""
ROUGHNESS, SPARSITY = 10.0, 0.1
"""The penalties on bends and vectors, and on open gates."""


class Ramps(keras.Layer):
    """From numbers to [numbers, rows, width]. It starts as each one's rank, and learns to bend."""

    def __init__(self, sample: np.ndarray, count: int, width: int) -> None:
        super().__init__(name=f"ramps_{count}")
        starts, slopes = np.zeros((2, sample.shape[1], 1, count), np.float32)
        for place, values in enumerate(sample.T):
            knots = _knots(values[~np.isnan(values)], count)
            starts[place, 0, : len(knots) - 1] = knots[:-1]
            slopes[place, 0, : len(knots) - 1] = 1 / np.maximum(np.diff(knots), 1e-30)
        self.starts, self.slopes = self._fixed(starts, "starts"), self._fixed(slopes, "slopes")

        # Each ramp is centred, and their sum has unit variance.
        centres, scales = np.zeros_like(starts), np.ones_like(starts[..., :1])
        for place, values in enumerate(sample.T):
            if len(present := values[~np.isnan(values), None]):
                ramps = np.clip((present - starts[place]) * slopes[place], 0, 1)
                centres[place], scales[place] = ramps.mean(0), 1 / (ramps.sum(1).std() or 1)
        self.centres, self.scales = self._fixed(centres, "centres"), self._fixed(scales, "scales")
        self.trend = self.add_weight((len(starts), 1, width), RandomNormal(0, 0.3), name="trend")
        self.bends = self.add_weight((len(starts), count, width), "zeros", name="bends")
        self.gap = self.add_weight((len(starts), 1, width), "zeros", name="gap")
        self.built = True

    def call(self, numbers: tf.Tensor) -> tf.Tensor:
        x = tf.transpose(numbers)[:, :, None]
        is_gap = tf.math.is_nan(x)
        x, gaps = tf.where(is_gap, 0.0, x), tf.cast(is_gap, tf.float32)
        ramps = tf.clip_by_value((x - self.starts) * self.slopes, 0.0, 1.0) - self.centres
        embedded = tf.matmul(ramps, self.bends + self.trend * self.scales)
        return (1 - gaps) * embedded + gaps * self.gap

    def roughness(self) -> tf.Tensor:
        return 2 * (tf.nn.l2_loss(self.bends) + tf.nn.l2_loss(self.gap))

    def _fixed(self, value: np.ndarray, name: str) -> keras.Variable:
        return self.add_weight(value.shape, lambda *_, **__: value, trainable=False, name=name)


class Bags(keras.Layer):
    """From indices to [columns, rows, width]: each column's is the sum of its indices' vectors."""

    def __init__(self, widths: Sequence[int], sizes: Sequence[int], width: int) -> None:
        super().__init__(name="categories")
        self._offsets = np.repeat(np.cumsum([0, *sizes[:-1]]), widths).astype(np.int32)[:, None]
        self._sums = np.repeat(np.eye(len(widths), dtype=np.float32), widths, axis=1)
        self.vectors = self.add_weight((sum(sizes), width), RandomNormal(0, 0.05), name="vectors")
        self.built = True

    def call(self, indices: tf.Tensor) -> tf.Tensor:
        indices = tf.transpose(indices)
        vectors = tf.gather(self.vectors, tf.cast(indices, tf.int32) + self._offsets)
        vectors *= tf.minimum(indices, 1.0)[:, :, None]
        sums = tf.matmul(self._sums, tf.reshape(vectors, [len(self._offsets), -1]))
        return tf.reshape(sums, [len(self._sums), -1, self.vectors.shape[1]])

    def roughness(self) -> tf.Tensor:
        return 2 * tf.nn.l2_loss(self.vectors)


class Ensemble(keras.Model):
    """`sample` is decoded training rows. The outputs are times `scale`, plus `offset`."""

    def __init__(
        self,
        kind: zoo.TableRow,
        sample: np.ndarray,
        hidden: int,
        outputs: int,
        scale: float = 1.0,
        offset: float = 0.0,
    ) -> None:
        super().__init__()
        numbers = [place for each in kind.spans.values() if not each.size for place in each.places]
        bags = [each for each in kind.spans.values() if each.size]
        indices = [place for each in bags for place in each.places]
        self.scale, self.offset, self.embeddings, self._places = scale, offset, [], []
        counts = {place: _ramp_count(sample[:, place]) for place in numbers}
        for count in sorted(set(counts.values())):
            places = [place for place in numbers if counts[place] == count]
            self.embeddings.append(Ramps(sample[:, places], count, MEMBERS * EMBEDDING))
            self._places.append(np.array(places, np.int32))
        if bags:
            widths, sizes = [len(each.places) for each in bags], [each.size for each in bags]
            self.embeddings.append(Bags(widths, sizes, MEMBERS * EMBEDDING))
            self._places.append(np.array(indices, np.int32))

        features = len(numbers) + len(bags)
        self.gates = self.add_weight((MEMBERS, 1, features, 1), "zeros", name="gates")
        self.kernels, self.biases = [], []
        shapes = [(features * EMBEDDING, hidden), (hidden, hidden), (hidden, outputs)]
        for (before, after), spread in zip(shapes, (1.0, 1.0, 0.1), strict=True):
            start = RandomNormal(0, spread / np.sqrt(before))
            self.kernels.append(self.add_weight((MEMBERS, before, after), start, name="kernel"))
            self.biases.append(self.add_weight((MEMBERS, 1, after), "zeros", name="bias"))
        self.built = True

    def call(self, rows: tf.Tensor) -> tf.Tensor:
        return tf.reduce_mean(self.each(rows), axis=0) * self.scale + self.offset

    def each(self, rows: Any) -> tf.Tensor:
        """Every member's unscaled outputs, as [members, rows, outputs]."""
        pairs = zip(self.embeddings, self._places, strict=True)
        x = tf.concat([embed(tf.gather(rows, places, axis=1)) for embed, places in pairs], axis=0)
        x = tf.transpose(tf.reshape(x, [x.shape[0], -1, MEMBERS, EMBEDDING]), [2, 1, 0, 3])
        x = tf.reshape(x * self._openings(), [MEMBERS, -1, self.kernels[0].shape[1]])
        for kernel, bias in zip(self.kernels[:-1], self.biases[:-1], strict=True):
            x = tf.nn.relu(tf.matmul(x, kernel) + bias)
        return tf.matmul(x, self.kernels[-1]) + self.biases[-1]

    def penalty(self, rows: int) -> tf.Tensor:
        """A member's, on average. The more rows there are, the less it counts."""
        roughness = tf.add_n([each.roughness() for each in self.embeddings])
        openness = tf.reduce_sum(self._openings())
        return (ROUGHNESS / rows * roughness + SPARSITY / rows**0.5 * openness) / MEMBERS

    def _openings(self) -> tf.Tensor:
        return tf.exp(GATE_SPEED * self.gates)


def _ramp_count(values: np.ndarray) -> int:
    different = len(np.unique(values))
    return MAX_RAMPS if RAMPS < different <= min(MAX_RAMPS, len(values) / 10) else RAMPS


def _knots(values: np.ndarray, ramps: int) -> np.ndarray:
    """Quantiles in which a common value counts for less, so as to leave knots for the others."""
    if not len(values):
        return np.zeros(1)
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= ramps:
        return distinct.astype(np.float64)
    totals = np.cumsum(np.sqrt(counts))
    places = np.searchsorted(totals, np.linspace(0, totals[-1], ramps + 1))
    return np.unique(distinct[places.clip(max=len(distinct) - 1)]).astype(np.float64)
