"""One run: prepare, fit, export, publish."""

import math
import os
import tempfile
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import keras

from zoo import devices
from zoo.cache import cache_root
from zoo.console import say
from zoo.data import seen
from zoo.errors import os_errors_explained
from zoo.evaluation.going_live import objection
from zoo.plugins.options import Options
from zoo.plugins.recipe import Observers, Recipe
from zoo.registry import Registry, Version
from zoo.report.page import Report
from zoo.training import recipe_code, strategies
from zoo.training.checkpoints import Checkpoints
from zoo.training.events import event_writer
from zoo.training.exporting import export, held_out
from zoo.training.fitting import fit
from zoo.training.preparing import prepare
from zoo.training.stage import Run


@dataclass(frozen=True)
class Request:
    recipe: Recipe
    name: str
    options: Options
    registry: Registry
    parent: Version | None = None
    resume: bool = False
    deadline: float = math.inf
    tensorboard: str | os.PathLike[str] | None = None


def run(request: Request) -> Version:
    recipe, name, registry = request.recipe, request.name, request.registry
    code, folder = recipe_code.fingerprints(recipe), registry.folder(name)
    # The draft comes first so that a registry that cannot be written costs no training.
    with (
        registry.draft(name) as draft,
        os_errors_explained(folder, cache_root(), Path(tempfile.gettempdir())),
        strategies.cluster() as cluster,
    ):
        keras.utils.set_random_seed(request.options.seed)
        say(f"Training on {devices.describe()}")
        job = prepare(recipe, request.options, request.parent)
        observers = Observers(recipe, name)
        with Checkpoints(
            folder, job.manifest, code, request.resume, cluster.is_chief
        ) as checkpoints:
            progress = Run(checkpoints=checkpoints, deadline=request.deadline)
            if cluster.is_chief:
                _add_listeners(progress, request, observers)
            with cluster.strategy.scope():
                fitted = fit(job, progress)
            if not cluster.is_chief:
                say("Waiting for the chief to publish")
                number = cluster.from_chief(0)
                return Version(name, number, folder / str(number))

            fitted = replace(fitted, model=cluster.local_copy(fitted.model, job.build))
            bundle, scored = export(job, fitted, draft)

            audited = held_out(job.data, fitted, bundle, scored)
            report = Report(bundle, job.data, scored, progress.stages, audited)
            learnt = seen.record(job.data, job.parent, audited[1] if audited else None)
            judge = partial(objection, bundle, job.data)
            version = registry.publish(name, draft, report.render, learnt, judge)
            cluster.from_chief(version.number)
            checkpoints.clear()
        observers.published(version)
        return version


def _add_listeners(progress: Run, request: Request, observers: Observers) -> None:
    progress.listeners.append(observers.epoch_ended)
    if request.tensorboard:
        started = time.strftime("%Y%m%d-%H%M%S")
        progress.listeners.append(event_writer(Path(request.tensorboard, request.name, started)))
