"""Cutting texts' tokens into the windows that an encoder reads, and joining what it gives.

Each function takes its array library, `xp`: NumPy in the runtime, `keras.ops` in a graph.
"""

from collections.abc import Callable
from typing import Any

MAX_WINDOWS = 8
"""A text with more has this many read, evenly spaced from its first to its last."""


def cut(xp: Any, ids: Any, lengths: Any, window: int, first: int, last: int) -> Any:
    """[texts, windows, tokens] from all the texts' ids in a row. A text's windows are equally long.

    Each opens with `first` and closes with `last`. Every id is one higher, so that 0 is padding.
    """
    starts, lengths = (each[:, None, None] for each in (xp.cumsum(lengths) - lengths, lengths))
    count = xp.maximum(_divided_up(lengths, window - 2), 1)
    size, read = _divided_up(lengths, count), xp.minimum(count, MAX_WINDOWS)
    number = xp.arange(xp.max(read, initial=1), dtype="int32")[None, :, None]
    place = xp.arange(xp.max(size, initial=0) + 2, dtype="int32")[None, None, :]

    offset = number * (count - 1) // xp.maximum(read - 1, 1) * size
    own_size = xp.minimum(size, lengths - offset)
    is_text = (place > 0) & (place <= own_size) & (number < read)
    padded = xp.concatenate([xp.array([first], dtype="int32"), ids])
    tokens = xp.take(padded, xp.where(is_text, starts + offset + place, 0))
    tokens = xp.where(place == own_size + 1, last, tokens)
    return xp.where((place <= own_size + 1) & (number < read), tokens + 1, 0)


def mean_features(xp: Any, encoder: Callable[[Any], Any], windows: Any) -> Any:
    """For each text, the mean of what the encoder gives for its windows."""
    present = xp.minimum(windows[:, :, 0], 1)
    flat = xp.reshape(present, (-1,))
    every = xp.reshape(windows, (-1, xp.shape(windows)[2]))
    # Sorting finds the windows that are there in a way that LiteRT and ONNX both convert.
    count = xp.shape(flat)[0]
    there = xp.argsort(xp.arange(count, dtype="int32") + count * (1 - flat))[: xp.sum(flat)]
    features = encoder(xp.take(every, there, axis=0))
    placed = xp.take(features, xp.reshape(xp.cumsum(flat) - 1, xp.shape(present)), axis=0)
    weights = xp.expand_dims(xp.array(present, dtype="float32"), 2)
    return xp.sum(placed * weights, axis=1) / xp.sum(weights, axis=1)


def _divided_up(number: Any, divisor: Any) -> Any:
    return (number + divisor - 1) // divisor
