"""Serving a convolutional encoder in calibrated int8, where that is faster and the answers stay."""

from dataclasses import replace
from functools import partial
from timeit import timeit

import keras
import numpy as np

from zoo.console import say
from zoo.data.examples import Data, Examples
from zoo.export import checks
from zoo.export.encoders import Converted
from zoo.plugins.kind import by_name
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.twin import Twin

_CALIBRATION = 16
"""How many training examples set the range of each activation."""
_FEWEST, _MOST = 100, 300
"""How many validation examples it takes to tell whether the answers stay."""
_DRIFT = 0.02
"""How far they may move, as a share of their size. For classes, that is a point of probability."""
_GAIN = 1.3
"""With int8 dot products a processor gains 2 or more, and without them it gains nothing."""


def faster_twin(endpoint: Endpoint, data: Data) -> Twin | None:
    """The encoder in int8, for an endpoint that runs on float twins, unless those are better."""
    kind, encoder = endpoint.input, endpoint.encoder
    examples = _spread(data.validation, _MOST)
    can_check = checks.can_score(endpoint, data) and len(examples) >= _FEWEST
    if not (encoder.calibrate and can_check and int8_gain() >= _GAIN):
        return None
    rows = by_name(kind.decode(_spread(data.train, _CALIBRATION).inputs))["inputs"]
    if twin := encoder.calibrated(rows):
        values, exact = (replace(endpoint, encoder=e).run(examples.inputs) for e in (twin, encoder))
        if checks.holds_up(endpoint.output, values, exact, examples, _DRIFT):
            say("  The encoder's twin is in int8, which is faster on this processor")
            return twin
    say(checks.STAYS_IN_FLOAT)
    return None


def int8_gain() -> float:
    """How many times as fast this processor convolves in int8 as in float."""
    inputs = {"inputs": np.ones((1, 16, 16, 128), np.float32)}
    convolution = keras.layers.Conv2D(128, 3, kernel_initializer="ones")
    exact = Converted(keras.Sequential([keras.Input((16, 16, 128)), convolution]), int8=False)
    calls = [partial(twin, inputs) for twin in (exact, exact.calibrated(inputs["inputs"]) or exact)]
    # They take turns, and each counts its best, so that other work does not decide it.
    slow, fast = np.min([[timeit(call, number=1) for call in calls] for _ in range(30)], axis=0)
    return float(slow / fast)


def _spread(examples: Examples, count: int) -> Examples:
    """So many of them, from first to last, since they may be in the order of their labels."""
    return examples[np.unique(np.linspace(0, len(examples) - 1, count, dtype=int))]
