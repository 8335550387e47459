"""Serving a convolutional encoder in calibrated int8, where that is faster and the answers stay."""

import functools
import timeit
from dataclasses import replace

import numpy as np

from zoo.console import say
from zoo.data.examples import Data, Examples
from zoo.export import checks
from zoo.plugins.kind import Tensors, by_name
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.twin import Twin

_CALIBRATION = 16
"""How many training examples set the range of each activation."""
_FEWEST, _MOST = 100, 300
"""How many validation examples it takes to tell whether the answers stay."""
_DRIFT = 0.02
"""How far they may move, as a share of their size. For classes, that is a point of probability."""
_GAIN = 1.3
"""With int8 dot products a processor gains about 2, and without them it gains nothing."""


def faster_twin(endpoint: Endpoint, data: Data) -> Twin | None:
    """The encoder in int8, for an endpoint that runs on float twins, unless those are better."""
    kind, encoder = endpoint.input, endpoint.encoder
    examples = _spread(data.validation, _MOST)
    if not (encoder.calibrate and checks.can_score(endpoint, data) and len(examples) >= _FEWEST):
        return None
    rows = by_name(kind.decode(_spread(data.train, _CALIBRATION).inputs))["inputs"]
    twin, one = encoder.calibrated(rows), {"inputs": rows[:1]}
    if twin is None or (gain := speed_up(twin, encoder.twin, one)) < _GAIN:
        return None
    values = replace(endpoint, encoder=twin).run(examples.inputs)
    if not checks.holds_up(
        endpoint.output, values, endpoint.run(examples.inputs), examples, _DRIFT
    ):
        say(checks.STAYS_IN_FLOAT)
        return None
    say(f"  The encoder's twin is in int8, which is {gain:.1f} times as fast on this processor")
    return twin


def speed_up(twin: Twin, other: Twin, inputs: Tensors) -> float:
    """They take turns, and each counts its best, so that other work does not decide it."""
    calls = [functools.partial(each, inputs) for each in (twin, other)]
    own, theirs = np.min([[timeit.timeit(call, number=1) for call in calls] for _ in range(10)], 0)
    return float(theirs / own)


def _spread(examples: Examples, count: int) -> Examples:
    """So many of them, from first to last, since they may be in the order of their labels."""
    return examples[np.unique(np.linspace(0, len(examples) - 1, count, dtype=int))]
