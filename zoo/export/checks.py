"""What an endpoint must satisfy: before it is saved, once reloaded, and as a twin."""

from dataclasses import dataclass, replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.console import say
from zoo.data.examples import Data, Examples
from zoo.errors import ZooError, listing
from zoo.evaluation.comparison import is_clearly_worse
from zoo.export import signatures, twins
from zoo.export.encoders import Converted
from zoo.plugins.kind import Items, Tensors
from zoo.plugins.task import Task
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.graph import Graph
from zoo.runtime.twin import Twin

_INT8_CHUNKS = 2
"""How many chunks of validation examples an int8 twin is tried on."""
_INT8_DRIFT = 0.05
"""How far its answers may be from the SavedModel's, as a share of their size."""
STAYS_IN_FLOAT = "  The encoder's twin is in float, as int8 changes its answers on validation data"


@dataclass(frozen=True)
class Prepared:
    whole: Endpoint
    """With its network traced, and giving finished values: for classes, calibrated ones."""
    rows: Items
    conversion: twins.Conversion
    encoder: Converted | None
    """What gives the twin its features."""

    def on(self, encoder: Converted) -> Endpoint:
        """As a server would run it, with its twin on that encoder's."""
        return replace(self.whole, network=Twin(self.conversion.twin or b""), encoder=encoder)


def require_tracked(name: str, model: keras.Model, traced: Any) -> None:
    known = {id(variable.value) for variable in model.variables}
    if strays := [v.name for v in traced.variables if id(v) not in known]:
        raise ZooError(
            f"endpoint {name} uses an untracked variable, which is neither trained nor "
            f"checkpointed: {listing(strays)}. Make it with a layer's add_weight, inside the model"
        )


def sound_answer(name: str, task: Task, traced: Any, inputs: Tensors) -> np.ndarray:
    """The network's raw values, if they have the task's form, and repeat in any batch."""
    network, count = signatures.in_numpy(traced), len(next(iter(inputs.values())))

    def answer(rows: list[int]) -> np.ndarray:
        return network({key: tensor[rows] for key, tensor in inputs.items()})["values"]

    every = list(range(count))
    is_float32 = getattr(traced.structured_outputs["values"], "dtype", None) == tf.float32
    if not (is_float32 and np.isfinite(raw := answer(every)).all()):
        raise ZooError(f"endpoint {name} must give one tensor of finite float32 values")
    if fault := task.fault(raw) if raw.shape[:1] == (count,) else "one answer for each row":
        raise ZooError(
            f"endpoint {name} must give {fault}. It gives shape {list(raw.shape)} for {count} rows"
        )
    if not twins.agree(answer(every), raw):
        raise ZooError(
            f"endpoint {name} gives different answers to equal calls: dropout, augmentation or "
            "sampling is still on. Call layers with training=False"
        )
    # Each row goes with its own copy, because oneDNN can take seconds over a batch of one.
    if not twins.agree(np.array([answer([row, row])[0] for row in every]), raw):
        raise ZooError(
            f"endpoint {name}'s answer for one row depends on the other rows of its batch: check "
            "batch statistics, and that padding is masked"
        )
    return raw


def check_reloaded(name: str, prepared: Prepared, graph: Graph) -> None:
    """The signature, fed as a client would feed it, must answer as the trained model does."""
    decoded, answer = _ask(name, prepared.whole, prepared.rows, graph)
    expected = signatures.in_numpy(prepared.whole.network)(decoded)["values"]
    if not twins.agree(answer, expected, prepared.whole.output.resolution):
        raise ZooError(f"endpoint {name} answers differently once saved and reloaded")


def checked_twin(
    name: str, prepared: Prepared, encoder: Converted, data: Data, graph: Graph
) -> Twin:
    """The encoder's twin, which under the endpoint's must answer as the SavedModel does.

    One in int8 that falls short of that on validation data gives way to one in float.
    """
    kind, task = prepared.whole.input, prepared.whole.output
    examples = data.validation[: _INT8_CHUNKS * kind.chunk]
    is_scored = encoder.int8 and can_score(prepared.whole, data)
    rows = examples.inputs if is_scored else prepared.rows
    decoded, expected = _ask(name, prepared.whole, rows, graph)

    def answer(encoder: Converted) -> np.ndarray:
        endpoint = prepared.on(encoder)
        return endpoint.network(endpoint.encode(decoded))["values"]

    if encoder.int8:
        truth = examples if is_scored else None
        if encoder.twin and holds_up(task, answer(encoder), expected, truth, _INT8_DRIFT):
            return encoder.twin
        say(STAYS_IN_FLOAT)
        encoder = Converted(encoder.model, int8=False)
    if not (encoder.twin and twins.agree(answer(encoder), expected, task.resolution)):
        raise ZooError(f"endpoint {name} answers differently once saved and reloaded")
    return encoder.twin


def can_score(endpoint: Endpoint, data: Data) -> bool:
    has_targets = endpoint.output.has_targets and data.validation.targets is not None
    return has_targets and endpoint.input.accepts(data.input)


def holds_up(
    task: Task, values: np.ndarray, exact: np.ndarray, examples: Examples | None, drift: float
) -> bool:
    """Whether answers in int8 are near the exact ones, and not clearly worse on the examples."""
    if np.abs(values - exact).sum() > drift * np.abs(exact).sum():
        return False
    if examples is None:
        return True
    own, theirs = (task.errors(each, task.written(examples.targets)) for each in (values, exact))
    return not (own and theirs and is_clearly_worse(own, theirs))


def _ask(name: str, endpoint: Endpoint, rows: Items, graph: Graph) -> tuple[Tensors, np.ndarray]:
    """What the SavedModel decodes these items to, and its answer."""
    kind = endpoint.input
    given, specs = kind.to_tensors(rows), signatures.specs(kind.signature)
    feeds = {key: tf.constant(given[key], spec.dtype) for key, spec in specs.items()}
    decoded = signatures.decoder(kind)(*feeds.values())
    answer = graph.run(name, {key: feed.numpy() for key, feed in feeds.items()})
    return {key: x.numpy() for key, x in decoded.items()}, endpoint.output.from_tensors(answer)
