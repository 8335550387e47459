"""The model as every peer calls it. The environment holds the settings.

`MODEL` is a SavedModel's folder for the runtime `tensorflow`, and one from `export.py` for others.
"""

import functools
import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from inputs import decoder, photos

MODEL, RUNTIME = Path(os.environ["MODEL"]), os.environ["RUNTIME"]
WORKERS, BATCH = int(os.environ["WORKERS"]), int(os.environ["BATCH"])
THREADS = max(1, len(os.sched_getaffinity(0)) // WORKERS)

type Network = Callable[[dict[str, np.ndarray]], np.ndarray]
type Classify = Callable[[list[bytes]], Iterable[tuple[str, np.ndarray]]]
"""Gives each item's label and probabilities."""


def tensorflow() -> Classify:
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(THREADS)
    tf.config.threading.set_inter_op_parallelism_threads(THREADS)
    model = tf.saved_model.load(MODEL)
    (name,) = model.signatures["serving_default"].structured_input_signature[1]

    def classify(items: list[bytes]) -> Iterable[tuple[str, np.ndarray]]:
        outputs = model.signatures["serving_default"](**{name: tf.constant(items)})
        labels = [label.decode() for label in outputs["label"].numpy()]
        return zip(labels, outputs["probabilities"].numpy(), strict=True)

    return classify


def pytorch() -> Classify:
    import torch

    torch.set_num_threads(THREADS)
    model = torch.export.load(MODEL / "model.pt2").module()

    @torch.inference_mode()
    def network(tensors: dict[str, np.ndarray]) -> np.ndarray:
        return model(*map(torch.from_numpy, tensors.values())).numpy()

    return _exported(network)


def onnx(file: str) -> Classify:
    return _exported(_session(file))


def onnx_digits() -> Classify:
    """`MODEL` is a folder from `zoo export`."""
    network, decode = _session("model.onnx"), photos(28, "L")

    def classify(items: list[bytes]) -> Iterable[tuple[str, np.ndarray]]:
        rows = network({"inputs": np.float32(decode(items)["pixels"])})
        return [(str(row.argmax()), row) for row in rows]

    return classify


def _session(file: str) -> Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(MODEL / file, options)
    return lambda tensors: session.run(None, tensors)[0]


def _exported(network: Network) -> Classify:
    config = json.loads((MODEL / "config.json").read_text())
    decode, labels = decoder(MODEL, config["size"]), config["labels"]
    return lambda items: [(labels[row.argmax()], row) for row in network(decode(items))]


RUNTIMES = {
    "tensorflow": tensorflow,
    "pytorch": pytorch,
    "onnx": functools.partial(onnx, "float.onnx"),
    "onnx_int8": functools.partial(onnx, "int8.onnx"),
    "onnx_digits": onnx_digits,
}


def load() -> Callable[[list[bytes]], list[dict]]:
    classify = RUNTIMES[RUNTIME]()

    def predict(items: list[bytes]) -> list[dict]:
        rows = classify(items)
        return [{"predictions": [{"label": k, "probabilities": p.tolist()}]} for k, p in rows]

    return predict
