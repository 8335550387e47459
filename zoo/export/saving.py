"""Writing a version's SavedModel and twins, then reloading them to check what was written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo import wire
from zoo.console import say
from zoo.data.examples import Data
from zoo.errors import ZooError, listing
from zoo.evaluation.comparison import is_clearly_worse
from zoo.export import signatures, twins
from zoo.export.encoders import Converted
from zoo.plugins import components, records
from zoo.plugins.kind import Items, Tensors, by_name
from zoo.plugins.task import Task
from zoo.registry.manifest import EndpointRecord
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.graph import SIGNATURES, WEIGHTS, Graph, network_signature
from zoo.runtime.twin import Twin

Calibration = Callable[[str, Callable[[], np.ndarray]], Task]
"""The task to publish for an endpoint, given a way to run it on the validation set."""

_EXAMPLES = 4
_INT8_CHUNKS = 2
"""How many chunks of validation examples an int8 twin is tried on."""
_INT8_DRIFT = 0.05
"""How far its answers may be from the SavedModel's, as a share of their size."""


@dataclass(frozen=True)
class _Prepared:
    whole: Endpoint
    """With its network traced, and giving finished values: for classes, calibrated ones."""
    rows: Items
    conversion: twins.Conversion
    encoder: Converted | None
    """What gives the twin its features."""


def export(
    model: keras.Model,
    endpoints: Mapping[str, Endpoint],
    data: Data,
    folder: Path,
    fit: Calibration,
) -> tuple[dict[str, EndpointRecord], Graph]:
    """Give the manifest's record of the endpoints, and the reloaded SavedModel."""
    prepared = {name: _prepare(name, model, each, data, fit) for name, each in endpoints.items()}
    encoders = {each.encoder: name for name, each in reversed(prepared.items()) if each.encoder}
    for encoder in encoders:
        if encoder.int8:
            encoder.round_kernels()
    _save(model, prepared, folder)
    graph = Graph(folder, inline=not encoders, optimise=not encoders)
    (folder / SIGNATURES).parent.mkdir(exist_ok=True)
    (folder / SIGNATURES).write_bytes(wire.dumps(graph.signatures))

    described = {name: _record(name, each, folder) for name, each in prepared.items()}
    for name, each in prepared.items():
        if each.encoder is None:
            _check_reloaded(name, each, graph)
    for encoder, first in encoders.items():
        path = f"assets.extra/{first}.encoder.tflite"
        (folder / path).write_bytes(_checked_twin(first, prepared[first], encoder, data, graph))
        for name, each in prepared.items():
            if each.encoder is encoder:
                described[name]["encoder_twin"] = path
    return described, graph


def _record(name: str, prepared: _Prepared, folder: Path) -> EndpointRecord:
    """Write an endpoint's twin and assets, and describe it."""
    record = records.describe(prepared.whole.input, prepared.whole.output, folder)
    twin, record["no_twin"] = prepared.conversion
    if twin:
        record["twin"] = path = f"assets.extra/{name}{'.head' if prepared.encoder else ''}.tflite"
        (folder / path).write_bytes(twin)
    else:
        say(f"  {name} will run in TensorFlow. {record['no_twin']}")
    return record


def _prepare(
    name: str, model: keras.Model, endpoint: Endpoint, data: Data, fit: Calibration
) -> _Prepared:
    if not (isinstance(endpoint, Endpoint) and name.isascii() and name.isidentifier()):
        raise ZooError(
            f"zoo_export must give a zoo.Endpoint under each plain name, but see {name!r}"
        )
    kind, task = endpoint.input, endpoint.output
    components.require_named(components.KINDS, kind)
    components.require_named(components.TASKS, task)
    encoder: Converted | None = endpoint.encoder and endpoint.encoder.converted
    tensors = kind.tensors | ({"inputs": encoder.output} if encoder else {})
    traced = signatures.trace_network(endpoint.network, tensors)
    unfinished = Endpoint(kind, task, signatures.in_numpy(traced), encoder)
    rows = data.validation.inputs[:_EXAMPLES] if kind.accepts(data.input) else kind.samples()
    inputs = unfinished.encode(by_name(kind.decode(rows)))
    _require_tracked(name, model, traced)
    expected = _sound_answer(name, task, traced, inputs)

    def raw_validation_values() -> np.ndarray:
        twin = None if encoder else twins.convert(traced, inputs, expected).twin
        fastest = replace(unfinished, network=Twin(twin)) if twin else unfinished
        return fastest.run(data.validation.inputs)

    if kind.accepts(data.input) and task == data.output:
        task = fit(name, raw_validation_values)
    # Calibration goes inside the network, so that every published form of it answers alike.
    finished = signatures.trace_network(
        lambda batch: task.finish(keras.ops, traced(**by_name(batch))["values"]), tensors
    )
    if encoder and not encoder.twin:
        conversion = twins.Conversion(None, encoder.failure)
    else:
        conversion = twins.convert(finished, inputs, task.finish(np, expected), task.resolution)
    if encoder:
        _require_tracked(name, model, encoder.traced)
        finished = signatures.trace_on_encoder(encoder.traced, finished, kind)
    whole = Endpoint(kind, task, finished)
    return _Prepared(whole, rows, conversion, encoder if conversion.twin else None)


def _require_tracked(name: str, model: keras.Model, traced: Any) -> None:
    known = {id(variable.value) for variable in model.variables}
    if strays := [v.name for v in traced.variables if id(v) not in known]:
        raise ZooError(
            f"endpoint {name} uses an untracked variable, which is neither trained nor "
            f"checkpointed: {listing(strays)}. Make it with a layer's add_weight, inside the model"
        )


def _sound_answer(name: str, task: Task, traced: Any, inputs: Tensors) -> np.ndarray:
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


def _save(model: keras.Model, prepared: Mapping[str, _Prepared], folder: Path) -> None:
    # Saving the Keras objects themselves would trace every layer again, for nothing that serves.
    module = tf.Module()
    # Nor is what no endpoint uses published, such as a discriminator. The keys serve `--from`.
    used = {id(v) for each in prepared.values() for v in each.whole.network.variables}
    places = {id(weight): f"weight_{place}" for place, weight in enumerate(model.weights)}
    variables = {
        places.get(id(variable), f"state_{place}"): variable.value
        for place, variable in enumerate(model.variables)
        if id(variable.value) in used
    }
    setattr(module, WEIGHTS, variables)
    module.resources = [
        part
        for part in tf.train.TrackableView(model).descendants()
        if isinstance(part, tf.saved_model.experimental.TrackableResource | tf.saved_model.Asset)
    ]
    named = {}
    for name, each in prepared.items():
        endpoint = each.whole
        named[name] = signatures.trace_signature(endpoint.network, endpoint.input, endpoint.output)
        named.setdefault("serving_default", named[name])
        if each.encoder is None:  # one on an encoder's twin never runs in TensorFlow
            named[network_signature(name)] = endpoint.network
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    try:
        tf.saved_model.save(module, str(folder), named, options)
    except tf.errors.OpError as error:  # how TensorFlow reports a full disk
        raise ZooError(f"could not write the SavedModel: {error.message}") from None


def _check_reloaded(name: str, prepared: _Prepared, graph: Graph) -> None:
    """The signature, fed as a client would feed it, must answer as the trained model does."""
    decoded, answer = _ask(name, prepared.whole, prepared.rows, graph)
    expected = signatures.in_numpy(prepared.whole.network)(decoded)["values"]
    if not twins.agree(answer, expected, prepared.whole.output.resolution):
        raise ZooError(f"endpoint {name} answers differently once saved and reloaded")


def _checked_twin(
    name: str, prepared: _Prepared, encoder: Converted, data: Data, graph: Graph
) -> bytes:
    """The encoder's twin, which under the endpoint's must answer as the SavedModel does.

    One in int8 that falls short of that on validation data gives way to one in float.
    """
    kind, task = prepared.whole.input, prepared.whole.output
    examples = data.validation[: _INT8_CHUNKS * kind.chunk]
    has_targets = kind.accepts(data.input) and task.has_targets and examples.targets is not None
    rows = examples.inputs if encoder.int8 and has_targets else prepared.rows
    decoded, expected = _ask(name, prepared.whole, rows, graph)

    def answer(encoder: Converted) -> np.ndarray:
        endpoint = Endpoint(kind, task, Twin(prepared.conversion.twin or b""), encoder)
        return endpoint.network(endpoint.encode(decoded))["values"]

    if encoder.int8:
        values = answer(encoder)
        is_close = np.abs(values - expected).sum() <= _INT8_DRIFT * np.abs(expected).sum()
        if is_close and has_targets:
            own, theirs = (
                task.errors(v, task.written(examples.targets)) for v in (values, expected)
            )
            is_close = not (own and theirs and is_clearly_worse(own, theirs))
        if is_close and encoder.twin:
            return encoder.twin.content
        say("  The encoder's twin is in float, as int8 changes its answers on validation data")
        encoder = Converted(encoder.model, int8=False)
    if not (encoder.twin and twins.agree(answer(encoder), expected, task.resolution)):
        raise ZooError(f"endpoint {name} answers differently once saved and reloaded")
    return encoder.twin.content


def _ask(name: str, endpoint: Endpoint, rows: Items, graph: Graph) -> tuple[Tensors, np.ndarray]:
    """What the SavedModel decodes these items to, and its answer."""
    kind = endpoint.input
    given, specs = kind.to_tensors(rows), signatures.specs(kind.signature)
    feeds = {key: tf.constant(given[key], spec.dtype) for key, spec in specs.items()}
    decoded = signatures.decoder(kind)(*feeds.values())
    answer = graph.run(name, {key: feed.numpy() for key, feed in feeds.items()})
    return {key: x.numpy() for key, x in decoded.items()}, endpoint.output.from_tensors(answer)
