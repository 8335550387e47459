"""Objectives: functions from a batch to named losses, each a scalar or one value an example."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import keras
import tensorflow as tf

from zoo.errors import ZooError
from zoo.plugins.task import Task

type Objective = Callable[..., dict[str, tf.Tensor]]

METRICS = frozenset({"accuracy"})
"""Names that are logged but not minimised, unless they are given a weight."""


def usual(model: keras.Model, task: Task | None, targets: Any) -> Objective:
    if task is None:
        raise ZooError("there is no usual loss for data without targets: pass one to loop.fit")
    return task.objective(model, task.counts(targets))


def supervised(model: keras.Model, loss: keras.losses.Loss) -> Objective:
    """A Keras loss between the model's outputs and the targets."""
    config = loss.get_config()

    def objective(inputs: Any, targets: Any, training: bool) -> dict[str, tf.Tensor]:
        outputs = model(inputs, training=training)
        if config.get("from_logits") is False:
            _require_probabilities(outputs, loss.name)
        value, replica = loss(targets, outputs), tf.distribute.get_replica_context()
        # The loop averages over the replicas, so each must speak for the whole batch.
        if config["reduction"] == "sum":
            rows = tf.cast(tf.shape(outputs)[0], tf.float32)
            value *= replica.all_reduce("sum", rows) / tf.maximum(rows, 1)
        elif value.shape.rank == 0:  # a mean, which Keras has divided among them
            value *= replica.num_replicas_in_sync
        return {loss.name: value}

    return objective


def _require_probabilities(outputs: tf.Tensor, loss: str) -> None:
    message = (
        f"<<{loss} expects probabilities, but the model gives values outside 0 to 1. If they are "
        "logits, pass from_logits=True>>"
    )
    tf.debugging.Assert(~tf.reduce_any((outputs < 0) | (outputs > 1)), [message])


@contextmanager
def assertions_as_errors() -> Iterator[None]:
    """Turn what a graph of ours asserted, between << and >>, into the user's error that it is."""
    try:
        yield
    except tf.errors.InvalidArgumentError as error:
        if ours := re.search(r"\[<<(.*?)>>\]", error.message):
            raise ZooError(ours[1]) from None
        raise
