"""The third step of a run: export the model, score what was exported, and write its manifest."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import keras
import numpy as np

from zoo.console import say
from zoo.data.examples import Data, Examples
from zoo.data.seen import HeldOut
from zoo.errors import ZooError
from zoo.evaluation import audit
from zoo.evaluation.scoring import score
from zoo.export import cascades, saving
from zoo.export.encoders import Converted
from zoo.plugins import components
from zoo.plugins.kind import content_of
from zoo.plugins.task import Evaluation, Task
from zoo.runtime.cascade import Cascade
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.exported import Exported
from zoo.training.fitting import Fitted
from zoo.training.frozen import Frozen
from zoo.training.preparing import Job


def export(job: Job, fitted: Fitted, folder: Path) -> tuple[Exported, Evaluation]:
    say("Exporting and checking")
    data, model = job.data, fitted.model
    arguments = {"model": model, "data": data, "options": job.options}
    endpoints = _endpoints(job, arguments)
    records, graph = saving.export(
        model, endpoints, data, folder, partial(_calibrated, job, fitted)
    )
    components.to_record(data.input, folder)  # its assets, for `zoo evaluate`
    manifest = replace(job.manifest, endpoints=records)
    bundle = Exported(folder, manifest, graph)
    for name, given in endpoints.items():
        if given.first_stage and (cascade := _cascade(job, fitted, name, given, bundle)):
            records[name]["cascade"] = cascades.write(cascade, name, folder)
            bundle = Exported(folder, manifest, graph)
    scored = score(bundle.endpoints, data.test, data.input)
    task = next(iter(bundle.endpoints.values())).output
    bundle.manifest = replace(
        bundle.manifest,
        metrics={f"test_{metric}": value for metric, value in scored.metrics.items()},
        validation=fitted.validation,
        baseline=task.baseline(data, scored) if scored.values.size else {},
        facts=job.recipe.call("zoo_describe", **arguments) or {},
    )
    bundle.manifest.write(folder)
    return bundle, scored


def _cascade(
    job: Job, fitted: Fitted, name: str, given: Endpoint, bundle: Exported
) -> Cascade | None:
    """Nothing that stands in its way, such as a failed download, costs the trained model."""
    held = fitted.out_of_fold.values if fitted.out_of_fold else {}
    try:
        if job.options.min_precision:
            raise ZooError("--min-precision is set for the model's own answers")
        if name not in held:
            raise ZooError(f"zoo_train gave no out-of-fold values for {name}")
        build = partial(_first_stage, given.first_stage)
        return cascades.fit(bundle.endpoints[name], build, job.data, held[name])
    except ZooError as error:
        say(f"  There is no cascade: {error}")
        return None


def _first_stage(build: Any) -> Converted:
    frozen = None if isinstance(build, Frozen | keras.Layer) else build()
    if not (isinstance(frozen, Frozen) and len(frozen.converted.output.shape) == 1):
        raise ZooError("first_stage must be a function that gives a zoo.Frozen, of flat features")
    return frozen.converted


def _calibrated(job: Job, fitted: Fitted, name: str, raw: Callable[[], np.ndarray]) -> Task:
    data, held, raw = job.data, fitted.out_of_fold, cache(raw)
    if held and held.calibrates:
        if name not in held.values:
            raise ZooError(f"zoo_train gave no out-of-fold values for the endpoint {name}")
        data, raw = replace(data, validation=data.pool), lambda: held.values[name]
    task = data.task.calibrated(raw, data, job.options.class_prior)
    if not (wanted := job.options.min_precision):
        return task
    # A validation set that was given stands for the inputs to come better than the folds do.
    rows = slice(-len(job.data.validation) if "validation" in data.given else 0, None)
    values = np.asarray(task.finish(np, raw()[rows]), np.float32)
    return task.with_min_precision(wanted, values, data.validation.targets[rows])


def held_out(
    data: Data, fitted: Fitted, bundle: Exported, scored: Evaluation
) -> tuple[Examples, HeldOut] | None:
    """The examples to audit, with answers from models that had not seen them.

    A test set that the user gave stays out of it, as nothing may be tuned to that.
    """
    name, endpoint = next(iter(bundle.endpoints.items()))
    if fitted.out_of_fold is None or name not in fitted.out_of_fold.values:
        return None
    examples, values = data.pool, endpoint.output.finish(np, fitted.out_of_fold.values[name])
    tested = 0 if "test" in data.given else len(scored.values)
    if tested:
        examples = Examples.joined([examples, data.test])
        values = np.concatenate([values, scored.values])
    held = HeldOut(examples.names, examples.keys, examples.targets, values, tested)
    if data.input.takes_files:  # their names lead to them
        return examples, held
    doubtful = examples[audit.ranking(endpoint.output, held)[: audit.MAX_SUSPECTS]]
    excerpts = (data.input.preview(content_of(item)).text for item in doubtful.inputs)
    return examples, held._replace(excerpts=dict(zip(doubtful.names, excerpts, strict=True)))


def _endpoints(job: Job, arguments: dict[str, Any]) -> dict[str, Endpoint]:
    recipe, data, given = job.recipe, job.data, {}
    if recipe.has("zoo_export"):
        given = recipe.require("zoo_export", dict, **arguments)
    elif data.output:
        given = {"predict": Endpoint(data.input, data.output, arguments["model"])}
    if not given:
        raise ZooError(f"{recipe.plugin} has no endpoint: data without targets needs zoo_export")
    return given
