"""Serving an encoder in int8, where that is faster and its answers on validation data stay."""

from dataclasses import replace
from functools import partial
from timeit import timeit

import keras
import numpy as np

from zoo.console import say
from zoo.data.examples import Data, Examples
from zoo.evaluation.comparison import is_clearly_worse
from zoo.export import checks
from zoo.export.checks import Prepared
from zoo.export.encoders import Converted
from zoo.plugins.kind import Items, by_name
from zoo.plugins.task import Task
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.graph import Graph
from zoo.runtime.twin import Twin

_DYNAMIC_CHUNKS = 2
"""How many chunks of validation examples a transformer's twin is tried on."""
_FEWEST, _MOST = 100, 300
"""How many a calibrated twin is tried on, since its ranges may not hold for all."""
_DYNAMIC_DRIFT, _CALIBRATED_DRIFT = 0.05, 0.02
"""How far the answers may move, as a share of their size. 0.02 is a point of probability."""
_CALIBRATION = 16
"""How many training examples set the range of each activation."""
_GAIN = 1.3
"""With int8 dot products a processor gains 2 or more, and without them it gains nothing."""
_STAYS_IN_FLOAT = "  The encoder's twin is in float, as int8 changes its answers on validation data"


def encoder_twin(
    name: str, prepared: Prepared, encoder: Converted, data: Data, graph: Graph
) -> Twin:
    """The one that its endpoints share, checked under the endpoint `name`."""
    if encoder.int8:
        if encoder.twin and _dynamic_holds_up(name, prepared, encoder, data, graph):
            say("  The encoder's twin is in int8")
            return encoder.twin
        say(_STAYS_IN_FLOAT)
        encoder = Converted(encoder.model, int8=False)
    return checks.checked_twin(name, prepared, encoder, graph)


def int8_gain() -> float:
    """How many times as fast this processor convolves in int8 as in float."""
    inputs = {"inputs": np.ones((1, 16, 16, 128), np.float32)}
    convolution = keras.layers.Conv2D(128, 3, kernel_initializer="ones")
    exact = Converted(keras.Sequential([keras.Input((16, 16, 128)), convolution]), int8=False)
    calls = [partial(twin, inputs) for twin in (exact, exact.calibrated(inputs["inputs"]) or exact)]
    # They take turns, and each counts its best, so that other work does not decide it.
    slow, fast = np.min([[timeit(call, number=1) for call in calls] for _ in range(30)], axis=0)
    return float(slow / fast)


def _dynamic_holds_up(
    name: str, prepared: Prepared, encoder: Converted, data: Data, graph: Graph
) -> bool:
    served = prepared.on(encoder)
    examples = data.validation[: _DYNAMIC_CHUNKS * served.input.chunk]
    scored = examples if _can_score(served, data) else None
    rows = prepared.rows if scored is None else scored.inputs
    values, exact = checks.twin_and_saved(name, served, rows, graph)
    return _holds_up(served.output, values, exact, scored, _DYNAMIC_DRIFT)


def calibrated_twin(served: Endpoint, data: Data) -> Twin | None:
    """A convolutional encoder in int8, for an endpoint on float twins, if that is better."""
    kind, encoder = served.input, served.encoder
    if not (encoder.calibrate and _can_score(served, data)):
        return None
    if len(data.validation) < _FEWEST:
        say(f"  The encoder's twin is in float, as int8 needs {_FEWEST} validation examples")
        return None
    if not is_int8_faster():
        say("  The encoder's twin is in float, as int8 is no faster on this processor")
        return None
    twin: Twin | None = encoder.calibrated(by_name(kind.decode(calibration_items(data)))["inputs"])
    if twin:
        examples = _spread(data.validation, _MOST)
        values, exact = (replace(served, encoder=e).run(examples.inputs) for e in (twin, encoder))
        if _holds_up(served.output, values, exact, examples, _CALIBRATED_DRIFT):
            say("  The encoder's twin is in int8, which is faster on this processor")
            return twin
    say(_STAYS_IN_FLOAT)
    return None


def is_int8_faster() -> bool:
    return int8_gain() >= _GAIN


def calibration_items(data: Data) -> Items:
    return _spread(data.train, _CALIBRATION).inputs


def _can_score(endpoint: Endpoint, data: Data) -> bool:
    has_targets = endpoint.output.has_targets and data.validation.targets is not None
    return has_targets and endpoint.input.accepts(data.input)


def _holds_up(
    task: Task, values: np.ndarray, exact: np.ndarray, examples: Examples | None, drift: float
) -> bool:
    """Whether answers in int8 are near the exact ones, and not clearly worse on the examples."""
    if np.abs(values - exact).sum() > drift * np.abs(exact).sum():
        return False
    if examples is None:
        return True
    own, theirs = (task.errors(each, task.written(examples.targets)) for each in (values, exact))
    return not (own and theirs and is_clearly_worse(own, theirs))


def _spread(examples: Examples, count: int) -> Examples:
    """So many of them, from first to last, since they may be in the order of their labels."""
    return examples[np.unique(np.linspace(0, len(examples) - 1, count, dtype=int))]
