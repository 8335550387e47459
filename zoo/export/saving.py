"""Writing a version's SavedModel and twins, then reloading them to check what was written."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from zoo import devices, wire
from zoo.console import say
from zoo.data.examples import Data
from zoo.errors import ZooError
from zoo.export import checks, quantising, signatures, twins
from zoo.export.checks import Prepared
from zoo.export.encoders import Converted
from zoo.plugins import components, records
from zoo.plugins.kind import by_name
from zoo.plugins.task import Task
from zoo.registry.manifest import EndpointRecord
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.graph import SIGNATURES, WEIGHTS, Graph, network_signature
from zoo.runtime.twin import Twin

type Calibration = Callable[[str, Callable[[], np.ndarray]], Task]
"""The task to publish for an endpoint, given a way to run it on the validation set."""

_EXAMPLES = 4


@devices.full_precision()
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
    graph = Graph(folder, optimise=False)
    (folder / SIGNATURES).parent.mkdir(exist_ok=True)
    (folder / SIGNATURES).write_bytes(wire.dumps(graph.signatures))

    described = {name: _record(name, each, folder) for name, each in prepared.items()}
    for name, each in prepared.items():
        if each.encoder is None:
            checks.check_reloaded(name, each, graph)
    for encoder, first in encoders.items():
        twin = quantising.encoder_twin(first, prepared[first], encoder, data, graph)
        names = [name for name, each in prepared.items() if each.encoder is encoder]
        # A calibrated twin is checked on the first endpoint's answers, so the others do not get it.
        if faster := quantising.calibrated_twin(prepared[first].on(encoder), data):
            described[names.pop(0)]["encoder_twin"] = _write_encoder(faster, first, folder)
        if names:
            path = _write_encoder(twin, names[0], folder)
            for name in names:
                described[name]["encoder_twin"] = path
    return described, graph


def _write_encoder(twin: Twin, endpoint: str, folder: Path) -> str:
    path = f"assets.extra/{endpoint}.encoder.tflite"
    (folder / path).write_bytes(twin.content)
    return path


def _record(name: str, prepared: Prepared, folder: Path) -> EndpointRecord:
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
) -> Prepared:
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
    checks.require_tracked(name, model, traced)
    expected = checks.sound_answer(name, task, traced, inputs)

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
        checks.require_tracked(name, model, encoder.traced)
        finished = signatures.trace_on_encoder(encoder.traced, finished, kind)
    whole = Endpoint(kind, task, finished)
    return Prepared(whole, rows, conversion, encoder if conversion.twin else None)


def _save(model: keras.Model, prepared: Mapping[str, Prepared], folder: Path) -> None:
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
        named[network_signature(name)] = endpoint.network
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    try:
        tf.saved_model.save(module, str(folder), named, options)
    except tf.errors.OpError as error:  # how TensorFlow reports a full disk
        raise ZooError(f"could not write the SavedModel: {error.message}") from None
