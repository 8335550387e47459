"""`zoo export`: one file for another runtime, with all that is needed to call it."""

import logging
import os
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import ZooError, listing, os_errors_explained
from zoo.plugins.kind import Tensors, by_name
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.graph import network_signature
from zoo.runtime.model import Model, loaded
from zoo.startup import muted, start_tensorflow
from zoo.storage import replacing

_INT8_DRIFT = 0.2
"""How far a server's int8 may be from the file's float on made-up inputs, as a share."""

_EXAMPLE = '''"""Run {version} from this folder.

{notes}
"""

import json
from pathlib import Path

import numpy as np
{imports}

{prepare}
{call}
{read}
'''


def export_model(
    model: Model | str,
    form: str,
    folder: str | os.PathLike[str],
    *,
    endpoint: str | None = None,
    force: bool = False,
) -> Path:
    """Write an endpoint as `tflite` or `onnx`, if it answers as the server does. Give the file."""
    model = loaded(model)
    chosen, folder = model.endpoint(endpoint), Path(folder)
    signature = network_signature(endpoint or next(iter(model.endpoints)))
    _require_exportable(model, chosen, signature)
    start_tensorflow()
    from zoo.export import runtimes

    runtime, takes, gives = runtimes.named(form), chosen.input.shipment(), chosen.output.shipment()
    example = _EXAMPLE.format(
        version=model.version,
        notes=f"{gives.note}\n{takes.note}",
        imports=runtime.imports,
        prepare=takes.code,
        call=runtime.call,
        read=gives.code,
    )
    files = {**takes.files, **gives.files, "example.py": example.encode()}
    path = folder / f"model.{form}"
    taken = [name for name in (path.name, *files) if (folder / name).exists()]
    if taken and not force:
        raise ZooError(f"{folder} already has {listing(taken)}: name another, or pass --force")

    files[path.name] = _checked_conversion(model, chosen, signature, runtime, form)
    with os_errors_explained(folder):
        for name, content in files.items():
            with replacing(folder / name) as file:
                file.write(content)
    return path


def _require_exportable(model: Model, endpoint: Endpoint, signature: str) -> None:
    version = model.version
    if not version.manifest.endpoints:
        raise ZooError(f"{version} was made elsewhere, so the zoo has no inputs to check a copy on")
    if not len(endpoint.input.samples()):
        raise ZooError(f"{version} takes a kind whose plugin is not installed: install it first")
    if any(tensor.dtype == "string" for tensor in endpoint.input.tensors.values()):
        raise ZooError(
            f"the network of {version} takes strings, for which other runtimes have no operations: "
            "train on one of the built-in encoders"
        )
    if version.manifest.format == 1 or signature not in model.signatures:
        raise ZooError(f"{version} does not keep its network apart from decoding: train it again")


def _checked_conversion(
    model: Model, endpoint: Endpoint, signature: str, runtime: Any, form: str
) -> bytes:
    import keras
    import tensorflow as tf

    from zoo import devices
    from zoo.export import signatures, twins

    kind, task, saved = endpoint.input, endpoint.output, tf.saved_model.load(model.version.path)
    decoded = by_name(kind.decode(kind.samples()))
    tensors = {name: np.asarray(decoded[name], spec.dtype) for name, spec in kind.tensors.items()}

    @tf.function(autograph=False)  # type: ignore[untyped-decorator]
    def network(*inputs: Any) -> Tensors:
        named = dict(zip(tensors, inputs, strict=True))
        return {
            task.tensor: saved.signatures[signature](**kind.redrawn(keras.ops, named))["values"]
        }

    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)
    try:
        with muted():
            content: bytes = runtime.convert(
                network, [*signatures.specs(kind.tensors).values()], saved
            )
            values = runtime.run(content, tensors)
    except Exception as error:  # neither converter has an error type of its own
        raise ZooError(f"{model.version} cannot run as {form}: {twins.reason(error)}") from None

    with devices.full_precision():
        exact = network(*tensors.values())[task.tensor].numpy()
    served = endpoint.network(endpoint.encode(kind.redrawn(np, tensors)))["values"]
    drift = _INT8_DRIFT * np.abs(served).max() if endpoint.encoder else 0.0
    is_exact = twins.agree(values, exact, task.resolution)
    if not (is_exact and twins.agree(values, served, task.resolution + drift)):
        raise ZooError(f"{model.version} answers differently as {form}, so nothing was written")
    return content
