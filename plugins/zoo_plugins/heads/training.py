"""Giving a head its weights: exactly, or on the loop."""

from typing import Any

import keras
import numpy as np

import zoo
from zoo_plugins.heads import folds, stacking
from zoo_plugins.heads.linear import Head, LogisticRegression
from zoo_plugins.heads.targets import Targets


def train_head(
    head: Head, features: Any, data: zoo.Data, loop: zoo.Loop, learnt: np.ndarray, views: int = 1
) -> np.ndarray:
    """Fit it to the examples of `data.pool` that are `learnt`. Give all their out-of-fold logits.

    It is solved exactly, unless an option of the loop asks for descent.
    """
    targets = Targets.of(data)
    learner = LogisticRegression(features, targets, views)
    validated = folds.cross_validate(learner, targets, "Cross-validating the head")
    model = keras.Sequential([keras.Input(head.centre.shape), head])
    if not loop.options.steers_descent:
        learner.solve(head, validated.setting, learnt)
        log(loop, model, "head", stacking.calibrated(validated.scores, targets), targets)
        return validated.scores

    learner.standardise(head)
    rows, labels = np.arange(len(features)), data.pool.targets.repeat(views, axis=0)
    train, validation = rows[: views * len(data.train)], rows[views * len(data.train) :: views]
    arrays = [(features.select(part), labels[part]) for part in (train, validation)]
    steps = len(train) // loop.options.batch_size + 1
    loop.fit(
        model, *arrays, name="head", epochs=loop.options.epochs or max(10, 300 // steps), noise=0
    )
    return validated.scores


def learnt_rows(data: zoo.Data, loop: zoo.Loop, is_tuned: bool) -> np.ndarray:
    """Which of `data.pool` the final model learns from.

    A stage on the loop needs the validation set, and so does calibrating an inherited encoder,
    from which no fold is hidden if it was fine-tuned.
    """
    needs_validation = is_tuned or loop.options.steers_descent or loop.inherits
    return np.arange(len(data.pool)) < len(data.train if needs_validation else data.pool)


def log(
    loop: zoo.Loop, model: keras.Model, name: str, logits: np.ndarray, targets: Targets
) -> None:
    """Record a model that needed no epochs as a stage of one, with its out-of-fold scores."""
    stage = loop.stage(model, name=name, keep_best=False, epochs=1)
    loss = targets.losses(logits).mean()
    for _ in stage:
        zoo.say(f"  scored out of fold, on {len(targets):,} training and validation examples")
        stage.log(val_loss=loss, val_accuracy=targets.are_right(logits).mean())
