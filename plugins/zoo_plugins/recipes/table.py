"""Predict a class, several labels or a number from a table's other columns, whatever they hold."""

import math
from typing import Any, Literal, cast

import numpy as np
import tensorflow as tf
from pydantic import PositiveFloat, PositiveInt

import zoo
from zoo_plugins.tabular import MEMBERS, Ensemble

SAMPLE = 30_000
"""How many rows place the knots."""
WATCHED = 5_000
"""How many rows' out-of-fold loss picks the epoch. They include the validation set."""


class Options(zoo.Options):
    target: str | None = None
    """The column to predict."""
    task: str | None = None
    """`classes`, `labels` or `number`. By default, as the target is written."""
    features: tuple[str, ...] = ()
    """A column to predict it from. Repeat for more. By default, all but identifiers."""
    ignore: tuple[str, ...] = ()
    """A column to leave out. Repeat for more."""
    numbers: tuple[str, ...] = ()
    """A column to read as numbers, whatever it looks like. Repeat for more."""
    dates: tuple[str, ...] = ()
    """The same for dates."""
    categories: tuple[str, ...] = ()
    """The same for categories."""
    texts: tuple[str, ...] = ()
    """The same for free text."""
    width: PositiveInt = 64
    """The units in each hidden layer."""
    epochs: PositiveInt | None = None  # type: ignore[assignment]
    """Passes over the rows. By default 20, or fewer for large tables and more for tiny ones."""
    batch_size: PositiveInt | None = None  # type: ignore[assignment]
    """Rows in each step. By default from 32 to 256, by the size of the table."""
    optimizer: zoo.OptimizerName = "adamw"
    learning_rate: PositiveFloat = 0.01
    noise: Literal[0] = 0
    """Rows take no noise."""


@zoo.hookimpl
def zoo_data(options: Options) -> zoo.Data:
    named = {"target", "features", "ignore", "numbers", "dates", "categories", "texts"}
    return zoo.read_rows(options.data, **options.model_dump(include=named), **options.reading)


@zoo.hookimpl
def zoo_build(data: zoo.Data, options: Options) -> Ensemble:
    kind, targets = cast(zoo.TableRow, data.input), data.train.targets
    sample = kind.decode(data.train.inputs[:SAMPLE])
    if data.labels:
        return Ensemble(kind, sample, options.width, len(data.labels))
    return Ensemble(
        kind, sample, options.width, 1, float(targets.std()) or 1, float(targets.mean())
    )


@zoo.hookimpl
def zoo_train(model: Ensemble, data: zoo.Data, loop: zoo.Loop, options: Options) -> zoo.OutOfFold:
    if loop.inherits:
        raise zoo.ZooError("a table's categories and folds are new in each run: leave out --from")
    (rows, targets), folds = data.arrays(data.pool), data.folds(MEMBERS)
    counts, size = data.count(data.pool), len(data.pool)
    # Adding the prior in training takes it out of the logits, as class weights do with more noise.
    prior = np.float32(np.log(counts / size)) if data.task.exclusive else 0.0
    if not data.labels:
        targets = (targets - model.offset) / model.scale

    def objective(rows: Any, targets: Any, folds: Any, training: bool) -> dict[str, Any]:
        """In training each row counts for the other folds' members, and else for its own."""
        outputs, own = model.each(rows), tf.one_hot(folds, MEMBERS, axis=0)
        shares = (1 - own) / (MEMBERS - 1) if training else own
        flat = tf.reshape(outputs, [-1, outputs.shape[2]]) + prior
        losses = data.task.losses(flat, tf.concat([targets] * MEMBERS, 0), np.ones_like(counts))
        named = {
            name: tf.reduce_sum(shares * tf.reshape(tf.cast(each, tf.float32), [MEMBERS, -1]), 0)
            for name, each in losses.items()
        }
        return named | {"penalty": model.penalty(size)} if training else named

    watched = np.arange(size)[-max(WATCHED, len(data.validation)) :]
    batch_size = options.batch_size or int(np.clip(size // 16, 32, 256))
    steps = math.ceil(size / batch_size)
    loop.fit(
        model,
        (rows, targets, folds),
        (rows[watched], targets[watched], folds[watched]),
        loss=objective,
        batch_size=batch_size,
        epochs=options.epochs or max(int(np.clip(1500 // steps, 5, 20)), 300 // steps),
    )
    answer = tf.function(model.each, [tf.TensorSpec([None, *data.input.shape])], autograph=False)
    parts = np.array_split(np.arange(size), math.ceil(size / 2048))
    held_out = [answer(rows[part]).numpy()[folds[part], range(len(part))] for part in parts]
    return zoo.OutOfFold({"predict": np.concatenate(held_out) * model.scale + model.offset})
