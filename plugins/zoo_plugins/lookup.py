"""A frozen table of vectors."""

from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import tensorflow as tf


class Lookup(keras.Layer):
    """Vectors by id, kept in int16 with a step for each column.

    That is half the size of float32. LiteRT cannot look up float16, and its int8 is too coarse.
    """

    def __init__(self, shape: tuple[int, ...], name: str) -> None:
        super().__init__(name=name)
        # Workers cannot send each other int16, and need not: each fills in the same table. A new
        # thread is outside the strategy's scope, so the variable is a plain one.
        with ThreadPoolExecutor(1) as outside:
            made = outside.submit(
                self.add_weight, shape, "zeros", "int16", trainable=False, name="rows"
            )
        self.rows = made.result()
        self.steps = self.add_weight(shape[1:], "ones", trainable=False, name="steps")
        self.built = True

    @classmethod
    def of(cls, vectors: np.ndarray, name: str) -> Lookup:
        table = cls(vectors.shape, name)
        table.assign(vectors)
        return table

    def assign(self, vectors: np.ndarray) -> None:
        largest = np.maximum(vectors.max(axis=0), -vectors.min(axis=0))
        steps = np.maximum(largest, 1e-30) / np.iinfo(np.int16).max
        whole = vectors / steps
        self.rows.assign(np.rint(whole, out=whole).astype(np.int16))
        self.steps.assign(steps)

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.gather(self.rows.value, ids), tf.float32) * self.steps
