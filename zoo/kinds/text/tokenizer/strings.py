"""Strings in a graph, with no state. Raw operations trace far faster than ragged tensors do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

MISSING = -1


class Index:
    """Finds strings in a list by their sorted 63-bit hashes, since a lookup table is a resource."""

    def __init__(self, keys: Sequence[str] | Sequence[bytes]) -> None:
        with tf.init_scope():
            hashes = _hash(np.array(keys, object)).numpy()
        self._hashes = tf.constant(np.sort(hashes))
        self._places = tf.constant(np.argsort(hashes).astype(np.int32))

    def find(self, strings: Any) -> Any:
        """The place in the list of each of a vector of strings, or `MISSING`."""
        hashes = _hash(strings)
        nearest = tf.minimum(tf.searchsorted(self._hashes, hashes), self._hashes.shape[0] - 1)
        found = tf.gather(self._hashes, nearest) == hashes
        return tf.where(found, tf.gather(self._places, nearest), MISSING)


def _hash(strings: Any) -> Any:
    return tf.strings.to_hash_bucket_fast(strings, np.iinfo(np.int64).max)


def characters(strings: Any) -> tuple[Any, Any]:
    """All the characters of `strings`, and the row of each. A bad byte becomes U+FFFD."""
    splits, codes = tf.raw_ops.UnicodeDecode(
        input=strings, input_encoding="UTF-8", Tsplits=tf.int32
    )
    bounds = tf.range(tf.size(codes) + 1)
    chars = tf.raw_ops.UnicodeEncode(
        input_values=codes, input_splits=bounds, output_encoding="UTF-8"
    )
    return chars, tf.searchsorted(splits[1:], bounds[:-1], side="right")


def starts_row(rows: Any) -> Any:
    """Whether each item is the first of its row."""
    return rows != previous(rows, -1)


def previous(values: Any, first: object) -> Any:
    """The value before each one."""
    return tf.concat([[first], values], 0)[:-1]


def splits_of(rows: Any, count: Any) -> Any:
    """Row splits, from the sorted row of each item."""
    return tf.searchsorted(rows, tf.range(count + 1))
