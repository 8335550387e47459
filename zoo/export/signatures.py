"""Tracing an endpoint, so that a SavedModel takes and gives what users have."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import keras
import tensorflow as tf

from zoo.plugins.kind import Kind, Tensor, Tensors, by_name, unnamed
from zoo.plugins.task import Task


def trace_network(network: Any, tensors: Mapping[str, Tensor], rows: int | None = None) -> Any:
    """From named tensors to `values`, with dropout and augmentation switched off."""

    def call(**inputs: tf.Tensor) -> Tensors:
        batch = unnamed(inputs)
        is_layer = isinstance(network, keras.Layer)
        return {"values": network(batch, training=False) if is_layer else network(batch)}

    return tf.function(call, autograph=False).get_concrete_function(**specs(tensors, rows))


def trace_on_encoder(encoder: Any, network: Any, kind: Kind) -> Any:
    """Two traced networks as one, of which the second takes the features that the first gives."""

    def call(batch: Any) -> tf.Tensor:
        tensors = by_name(batch)
        features = kind.features(
            keras.ops, lambda x: encoder(inputs=x)["values"], tensors["inputs"]
        )
        return network(**{**tensors, "inputs": features})["values"]

    return trace_network(call, kind.tensors)


def trace_signature(network: Any, kind: Kind, task: Task) -> Any:
    def serve(*inputs: tf.Tensor) -> Tensors:
        return task.to_tensors_in_graph(network(**decoder(kind)(*inputs))["values"])

    return tf.function(serve, autograph=False).get_concrete_function(
        *specs(kind.signature).values()
    )


@functools.lru_cache(8)
def decoder(kind: Kind) -> Callable[..., Tensors]:
    """From a signature's inputs to the network's. It is traced once."""

    def decode(*inputs: tf.Tensor) -> Tensors:
        decoded = by_name(kind.decode_in_graph(*inputs))
        return {name: tf.cast(decoded[name], spec.dtype) for name, spec in kind.tensors.items()}

    traced: Callable[..., Tensors] = tf.function(
        decode, list(specs(kind.signature).values()), autograph=False
    )
    return traced


def specs(tensors: Mapping[str, Tensor], rows: int | None = None) -> dict[str, tf.TensorSpec]:
    return {name: tf.TensorSpec([rows, *t.shape], t.dtype, name) for name, t in tensors.items()}


def in_numpy(traced: Any) -> Callable[[Tensors], Tensors]:
    """A traced network, called as a twin is."""
    wanted = traced.structured_input_signature[1]

    def network(inputs: Tensors) -> Tensors:
        tensors = {name: tf.cast(tf.constant(inputs[name]), wanted[name].dtype) for name in wanted}
        return {name: output.numpy() for name, output in traced(**tensors).items()}

    return network
