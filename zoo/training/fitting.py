"""The second step of a run: train the model. Nothing is published, and the test set is not seen."""

from collections.abc import Mapping
from dataclasses import dataclass

import keras
import numpy as np

from zoo.training import lineage
from zoo.training.loop import Loop
from zoo.training.preparing import Job
from zoo.training.stage import Logs, Run


@dataclass(frozen=True)
class OutOfFold:
    """What `zoo_train` may give: answers for `data.pool` from models that had not seen each one."""

    values: Mapping[str, np.ndarray]
    """The raw values, such as logits, by endpoint."""
    calibrates: bool = True
    """Whether they stand in for the validation set, which the model has then learnt from."""


@dataclass(frozen=True)
class Fitted:
    model: keras.Model
    validation: Logs
    """Those of the last stage's best epoch."""
    out_of_fold: OutOfFold | None = None


def fit(job: Job, progress: Run) -> Fitted:
    data, model = job.data, job.build()
    progress.model, progress.inherits = model, bool(job.parent)
    if job.parent:
        lineage.inherit(model, job.parent)
    loop = Loop(job.options, data.output, progress)
    given = None
    if job.recipe.has("zoo_train"):
        given = job.recipe.call("zoo_train", model=model, data=data, loop=loop, options=job.options)
    else:
        loop.fit(model, data.arrays(data.train), data.arrays(data.validation))
    return Fitted(
        model, _best_validation(progress), given if isinstance(given, OutOfFold) else None
    )


def _best_validation(progress: Run) -> Logs:
    for _, history in reversed(progress.stages):
        if validated := [logs for logs in history if "val_loss" in logs]:
            best = min(validated, key=lambda logs: logs["val_loss"])
            return {name: value for name, value in best.items() if name.startswith("val_")}
    return {}
