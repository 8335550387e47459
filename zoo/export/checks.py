"""What an endpoint must satisfy: before it is saved, once reloaded, and as a twin."""

from dataclasses import dataclass, replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.errors import ZooError, listing
from zoo.export import signatures, twins
from zoo.export.encoders import Converted
from zoo.plugins.kind import Items, Tensors
from zoo.plugins.task import Task
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.graph import Graph
from zoo.runtime.twin import Twin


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


def checked_twin(name: str, prepared: Prepared, encoder: Converted, graph: Graph) -> Twin:
    """The encoder's twin in float, under which the endpoint must answer as the SavedModel does."""
    answer, expected = twin_and_saved(name, prepared.on(encoder), prepared.rows, graph)
    if not (encoder.twin and twins.agree(answer, expected, prepared.whole.output.resolution)):
        raise ZooError(f"endpoint {name} answers differently once saved and reloaded")
    return encoder.twin


def twin_and_saved(
    name: str, served: Endpoint, rows: Items, graph: Graph
) -> tuple[np.ndarray, np.ndarray]:
    """The answers of the twins and of the SavedModel, from the same decoded inputs."""
    decoded, expected = _ask(name, served, rows, graph)
    return served.network(served.encode(decoded))["values"], expected


def _ask(name: str, endpoint: Endpoint, rows: Items, graph: Graph) -> tuple[Tensors, np.ndarray]:
    """What the SavedModel decodes these items to, and its answer."""
    kind = endpoint.input
    given, specs = kind.to_tensors(rows), signatures.specs(kind.signature)
    feeds = {key: tf.constant(given[key], spec.dtype) for key, spec in specs.items()}
    decoded = signatures.decoder(kind)(*feeds.values())
    answer = graph.run(name, {key: feed.numpy() for key, feed in feeds.items()})
    return {key: x.numpy() for key, x in decoded.items()}, endpoint.output.from_tensors(answer)
