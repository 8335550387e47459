"""The layers that BERT and the vision transformer share, made from pretrained weights."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

type Weights = Mapping[str, np.ndarray]


def variable(layer: keras.Layer, name: str, value: np.ndarray) -> keras.Variable:
    """A weight of the layer that starts at this value."""
    return layer.add_weight(value.shape, lambda shape, dtype: np.float32(value), name=name)


class Linear(keras.Layer):
    """A dense layer with PyTorch's weights. It takes [rows, features], as LiteRT likes best."""

    def __init__(self, weights: Weights, name: str) -> None:
        super().__init__(name=name.rpartition(".")[2])
        self.kernel = variable(self, "kernel", weights[f"{name}.weight"].T)
        self.bias = variable(self, "bias", weights[f"{name}.bias"])
        self.built = True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return tf.nn.bias_add(tf.matmul(x, self.kernel), self.bias)


class LayerNorm(keras.Layer):
    """Keras' own reshapes its input in ways that keep LiteRT from its fast kernels."""

    def __init__(self, weights: Weights, name: str, epsilon: float) -> None:
        super().__init__(name=name.rpartition(".")[2])
        self.gain = variable(self, "gain", weights[f"{name}.weight"])
        self.bias = variable(self, "bias", weights[f"{name}.bias"])
        self.epsilon, self.built = epsilon, True

    def call(self, x: tf.Tensor) -> tf.Tensor:
        x -= tf.reduce_mean(x, -1, keepdims=True)
        variance = tf.reduce_mean(x * x, -1, keepdims=True)
        return x * tf.math.rsqrt(variance + self.epsilon) * self.gain + self.bias


class SelfAttention(keras.Layer):
    def __init__(self, weights: Weights, name: str, output: str, heads: int) -> None:
        super().__init__(name=name.rpartition(".")[2])
        self.query, self.key, self.value = (
            Linear(weights, f"{name}.{part}") for part in ("query", "key", "value")
        )
        self.merge = Linear(weights, output)
        self.heads, self.built = heads, True

    def call(self, x: tf.Tensor, sequences: Any, padding: tf.Tensor | None = None) -> tf.Tensor:
        """`x` has a row for each token of that many sequences. `padding` is added to the scores."""
        width = x.shape[1]
        size = width // self.heads

        def by_head(rows: tf.Tensor) -> tf.Tensor:
            return tf.transpose(tf.reshape(rows, [sequences, -1, self.heads, size]), [0, 2, 1, 3])

        query = by_head(self.query(x) * size**-0.5)
        scores = tf.matmul(query, by_head(self.key(x)), transpose_b=True)
        shares = tf.nn.softmax(scores if padding is None else scores + padding)
        mixed = tf.transpose(tf.matmul(shares, by_head(self.value(x))), [0, 2, 1, 3])
        return self.merge(tf.reshape(mixed, [-1, width]))


def batch_size(x: tf.Tensor) -> Any:
    """A plain number where it is known, as in a twin, whose shapes then need no computing."""
    return x.shape[0] or tf.shape(x)[0]
