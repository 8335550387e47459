"""The one training loop."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.errors import ZooError, listing
from zoo.plugins.options import Options
from zoo.plugins.task import Task
from zoo.training import objectives
from zoo.training.layers import GaussianNoise
from zoo.training.objectives import Objective
from zoo.training.optimizers import Group
from zoo.training.stage import Logs, Run, Stage
from zoo.training.step import Step

type Arrays = Sequence[Any]
"""Inputs, then whatever else the objective takes. Each has a length and can be indexed by rows."""


class Loop:
    """Recipes are handed one. On its own, it takes options by name: `Loop(epochs=5).fit(...)`."""

    def __init__(
        self,
        options: Options | None = None,
        output: Task | None = None,
        run: Run | None = None,
        **changes: Any,
    ) -> None:
        self.options = _changed(options or Options(), changes)
        self._output = output
        self._run = run or Run()

    @property
    def inherits(self) -> bool:
        """Whether the run starts from a version, whose weights may know the training set."""
        return self._run.inherits

    def fit(
        self,
        model: keras.Model,
        train: Arrays,
        validation: Arrays | None = None,
        *,
        loss: keras.losses.Loss | Objective | None = None,
        weights: Mapping[str, float] | None = None,
        groups: Sequence[Group] | None = None,
        augment: Sequence[keras.Layer] = (),
        callbacks: Sequence[keras.callbacks.Callback] = (),
        name: str = "train",
        keep_best: bool = True,
        **changes: Any,
    ) -> list[Logs]:
        """Train one stage, with `changes` to the options, and give each epoch's logs.

        The loop minimises the sum of the named losses times their `weights`. The model's own
        losses are named `layers`, and the L2 penalty `l2`.
        """
        options = _changed(self.options, changes)
        objective = self._objective(model, loss, train)
        groups = _checked(model, groups)
        size = _length(train)
        steps = math.ceil(size / options.batch_size)
        optimizers = [(group, group.build(options, steps * options.epochs)) for group in groups]
        if options.noise:
            augment = [*augment, GaussianNoise(options.noise)]
        learn = Step(model, objective, weights or {}, options, optimizers, augment)
        measure = Step(model, objective, weights or {}, options)

        def validate(arrays: Arrays) -> Logs:
            batches = _batches(arrays, np.arange(_length(arrays)), 4 * options.batch_size)
            return _mean([(rows, measure(batch)) for rows, batch in batches], "val_")

        follows_another = bool(self._run.stages)
        stateful = [*(optimizer for _, optimizer in optimizers), *augment]
        stage = Stage(self._run, name, model, options, stateful, keep_best)
        events = keras.callbacks.CallbackList(
            [*callbacks, stage], model=model, steps=steps, epochs=options.epochs, verbose=0
        )
        model.optimizer = optimizers[0][1]  # where Keras' callbacks look for it
        with closing(stage), objectives.assertions_as_errors():
            events.on_train_begin()
            if follows_another and validation and 0 in stage.remaining:
                stage.consider(validate(validation)["val_loss"])  # it must improve on that stage
            for epoch in stage.remaining:
                events.on_epoch_begin(epoch)
                order = np.random.default_rng([options.seed, epoch]).permutation(size)
                seen = []
                for step, (rows, batch) in enumerate(_batches(train, order, options.batch_size)):
                    events.on_train_batch_begin(step)
                    seen.append((rows, learn(batch)))
                    events.on_train_batch_end(step, seen[-1][1])
                    if model.stop_training:
                        break
                events.on_epoch_end(
                    epoch, _mean(seen) | (validate(validation) if validation else {})
                )
                if model.stop_training:
                    break
            events.on_train_end()
        return stage.history

    def stage(
        self,
        model: keras.Model,
        *optimizers: keras.Optimizer,
        name: str = "train",
        keep_best: bool = True,
        **changes: Any,
    ) -> Stage:
        """A stage for Keras' `fit` or for your own loop. Compile the model first, if at all."""
        for optimizer in optimizers or filter(None, [getattr(model, "optimizer", None)]):
            if not optimizer.built:
                optimizer.build(model.trainable_variables)
        options = _changed(self.options, changes)
        return Stage(self._run, name, model, options, optimizers, keep_best)

    def _objective(self, model: keras.Model, loss: Any, train: Arrays) -> Objective:
        if isinstance(loss, keras.losses.Loss):
            return objectives.supervised(model, loss)
        objective: Objective = loss or objectives.usual(model, self._output, train[-1])
        return objective


def _changed(options: Options, changes: dict[str, Any]) -> Options:
    return type(options).parse(dict(options) | changes, "the loop") if changes else options


def _checked(model: keras.Model, groups: Sequence[Group] | None) -> Sequence[Group]:
    if not model.trainable_variables:
        raise ZooError("the model has nothing to train: start it with a keras.Input, or build it")
    groups = groups or [Group(model.trainable_variables)]
    owners = [id(variable) for group in groups for variable in group.variables]
    if wrong := [v.path for v in model.trainable_variables if owners.count(id(v)) != 1]:
        raise ZooError(f"each trainable variable must be in exactly one group: {listing(wrong)}")
    return groups


def _length(arrays: Arrays) -> int:
    lengths = {len(a) if hasattr(a, "__len__") else a.shape[0] for a in arrays}
    if len(lengths) != 1 or 0 in lengths:
        raise ZooError(
            f"the arrays must have one length above zero, not {listing(sorted(lengths))}"
        )
    return int(lengths.pop())


def _batches(arrays: Arrays, order: np.ndarray, size: int) -> Iterator[tuple[int, list[Any]]]:
    """Batches of nearly equal size, so that no step learns from a few leftover rows."""
    for rows in np.array_split(order, math.ceil(len(order) / size)):
        yield len(rows), [_take(array, rows) for array in arrays]


def _take(array: Any, rows: np.ndarray) -> Any:
    batch = tf.gather(array, rows) if tf.is_tensor(array) else array[rows]
    return tf.nest.map_structure(
        lambda x: x.astype(np.float32) if x.dtype == np.float64 else x, batch
    )


def _mean(seen: list[tuple[int, Logs]], prefix: str = "") -> Logs:
    total = sum(rows for rows, _ in seen)
    return {prefix + k: sum(rows * logs[k] for rows, logs in seen) / total for k in seen[0][1]}
