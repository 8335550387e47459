"""A frozen network in LiteRT. Converting one takes seconds, so the result is kept in the cache."""

import hashlib
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo import cache, devices
from zoo.console import say
from zoo.export import signatures, twins
from zoo.plugins.kind import Tensor, Tensors
from zoo.runtime import twin
from zoo.storage import replacing

_INT8_SLACK = 0.25
"""How far int8 may move a feature, as a share of the largest, before it counts as broken."""


class Converted:
    """A model as it is now, from one tensor to features. Call it as a twin is called."""

    def __init__(self, model: keras.Model, int8: bool, calibrate: bool = False) -> None:
        self.model, self.int8, self.calibrate = model, int8, calibrate and not int8
        self.input = Tensor(tuple(model.input_shape[1:]), model.inputs[0].dtype)
        self.output = Tensor(tuple(model.output_shape[1:]), "float32")
        self.traced = signatures.trace_network(model, {"inputs": self.input})
        self.key = _fingerprint(self.traced, int8)
        content, self.failure = self._kept() if self.input.dtype != "string" else twins.NO_TEXT
        self.twin = twin.Twin(content) if content else None
        self._network = self.twin or signatures.in_numpy(self.traced)

    def __call__(self, inputs: Tensors) -> Tensors:
        return self._network(inputs)

    def round_kernels(self) -> None:
        """Give the model the weights that its int8 twin has, so that the two differ less."""
        for weight in self.model.weights:
            if weight.name == "kernel" and len(weight.shape) == 2:
                kernel = weight.numpy()
                step = np.maximum(np.abs(kernel).max(axis=0), 1e-30) / 127
                weight.assign(np.round(kernel / step) * step)

    def calibrated(self, rows: np.ndarray) -> twin.Twin | None:
        """A twin all in int8, as convolutions want it, with the ranges that these rows need."""
        sample = {"inputs": rows.astype(self.input.dtype)}
        expected = self(sample)["values"]
        traced = signatures.trace_network(self.model, {"inputs": self.input}, rows=1)
        slack = _INT8_SLACK * np.abs(expected).max()
        content = twins.convert(traced, sample, expected, slack, int8=True, calibrated=True).twin
        return twin.Twin(content) if content else None

    def _kept(self) -> twins.Conversion:
        path = cache.cache_folder(cache.TWINS) / self.key
        if content := _read_whole(path.read_bytes() if path.exists() else b""):
            path.touch()
            return twins.Conversion(content)
        conversion = self._convert()
        if conversion.twin:
            with replacing(path) as file:
                file.writelines([hashlib.sha256(conversion.twin).digest(), conversion.twin])
            cache.trim(cache.TWINS)
        else:
            say(f"  {self.model.name} will run in TensorFlow. {conversion.failure}")
        return conversion

    @devices.full_precision()
    def _convert(self) -> twins.Conversion:
        shape = [2, *(length or 8 for length in self.input.shape)]
        sample = {"inputs": np.random.default_rng(0).uniform(1, 2, shape).astype(self.input.dtype)}
        expected = signatures.in_numpy(self.traced)(sample)["values"]
        # With one row at a time, LiteRT knows every shape, and a short row needs no padding.
        is_one_by_one = twin.is_heavy(self.input.size) or None in self.input.shape
        traced = self.traced
        if is_one_by_one:
            traced = signatures.trace_network(self.model, {"inputs": self.input}, rows=1)
        slack = _INT8_SLACK * np.abs(expected).max() if self.int8 else 0.0
        return twins.convert(traced, sample, expected, slack, self.int8)


def _read_whole(kept: bytes) -> bytes | None:
    """What follows a checksum, if it matches."""
    checksum, content = kept[:32], kept[32:]
    return content if hashlib.sha256(content).digest() == checksum else None


def _fingerprint(traced: Any, int8: bool) -> str:
    """Of a traced network's operations and weights. Their names vary from run to run."""
    digest = hashlib.sha256(f"{tf.__version__} {int8}".encode())
    graph = traced.graph.as_graph_def()
    places = {node.name: place for place, node in enumerate(graph.node)}
    for node in graph.node:
        sources = [name.partition(":") for name in node.input if not name.startswith("^")]
        node.input[:] = [f"{places[name]}:{output}" for name, _, output in sources]
        node.ClearField("name")
        node.ClearField("experimental_debug_info")
        for name in [name for name in node.attr if name.startswith("_")]:
            del node.attr[name]
    digest.update(graph.SerializeToString(deterministic=True))
    variables = {id(variable.handle): variable for variable in traced.variables}
    for captured in traced.captured_inputs:  # unlike the variables, these are in order
        if (value := variables.get(id(captured), captured)).dtype.is_numeric:
            digest.update(np.ascontiguousarray(value.numpy()).data)
    return digest.hexdigest()[:32]
