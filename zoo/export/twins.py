"""Converting a traced network to LiteRT."""

import re
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from zoo.errors import listing
from zoo.plugins.kind import Tensors
from zoo.runtime.twin import Twin
from zoo.startup import muted


class Conversion(NamedTuple):
    twin: bytes | None
    failure: str | None = None


NO_TEXT = Conversion(None, "LiteRT has no operations on text")


def convert(
    network: Any,
    inputs: Tensors,
    expected: np.ndarray,
    slack: float = 0.0,
    int8: bool = False,
    calibrated: bool = False,
) -> Conversion:
    """The network's twin, provided that it converts and gives `expected` for `inputs`.

    In `int8`, activations get their range as they run, or if `calibrated`, once from `inputs`.
    """
    if any(tensor.dtype == object for tensor in inputs.values()):
        return NO_TEXT
    try:
        converter = tf.lite.TFLiteConverter.from_concrete_functions([network])
        if int8:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        if calibrated:
            converter.representative_dataset = lambda: ([row[None]] for row in inputs["inputs"])
        with muted():
            twin: bytes = converter.convert()
        if agree(Twin(twin)(inputs)["values"], expected, slack):
            return Conversion(twin)
        return Conversion(None, "it answers differently in LiteRT")
    except Exception as error:  # the converter has no error type of its own
        return Conversion(None, f"LiteRT cannot run it: {reason(error)}")


def reason(error: Exception) -> str:
    """A converter's pages of complaint, in a line."""
    operations = sorted(set(re.findall(r"'(tf\.\w+)' op is neither", str(error))))
    return (f"it lacks {listing(operations)}" if operations else " ".join(str(error).split()))[:200]


def agree(one: np.ndarray, other: np.ndarray, slack: float = 0.0) -> bool:
    """Whether two outputs differ by no more than rounding explains."""
    if one.shape != other.shape:
        return False
    return bool(np.abs(one - other).max() <= 1e-3 * np.abs(other).max() + slack + 1e-6)
