"""Scoring a loaded version. Published metrics and `zoo evaluate` both come from here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from zoo.console import say
from zoo.data.examples import Examples
from zoo.data.layouts import find
from zoo.data.query import Query
from zoo.data.seen import learnt_by
from zoo.data.sources import Source, existing, held_out
from zoo.data.targets import answered
from zoo.errors import ZooError
from zoo.plugins import components
from zoo.plugins.kind import Items, Kind
from zoo.plugins.task import Evaluation
from zoo.runtime.endpoint import Endpoint, run_together
from zoo.runtime.model import Model


def evaluate(
    model: Model,
    data: Source,
    *,
    text: str | None = None,
    path: str | None = None,
    label: str | None = None,
    encoding: str | None = None,
) -> Evaluation:
    """Score a version on a path's test split, or on all of it if it has no splits.

    A table's columns are those that the version was trained on, unless they are named here.
    """
    version, task = model.version, model.endpoint().output
    if not (trained := version.manifest.data):
        raise ZooError(f"{version} was imported, so nothing says what its outputs mean")
    if (kind := components.from_record(components.KINDS, trained["input"], version.path)) is None:
        raise ZooError(f"install the plugin with the kind {trained['input']['kind']!r} first")
    columns = trained["columns"]
    label = label or columns.get("label") or columns.get("target")
    query = Query(
        text=text or columns.get("text"),
        path=path or columns.get("path"),
        label=label,
        target=label or getattr(task, "name", None),
        group=columns.get("group"),
        task=type(task).__name__.lower(),
        labelled=task.has_targets,
        known_labels=task.labels,
        encoding=encoding,
        is_repeat=True,
    )
    found = answered(find(existing(data), kind, query), task)
    for note in found.skipped.notes():
        say(note)
    examples = held_out(found, "test").examples
    if task.has_targets:
        examples = replace(examples, targets=task.encode(examples.targets))
    if seen := int(learnt_by(version, examples, kind).sum()):
        say(f"{version} has learnt from {seen:,} of these, or copies: the score flatters it.")
    scored = score(model.endpoints, examples, kind)
    return replace(scored, details=scored.details | {"seen_in_training": seen})


def score(endpoints: Mapping[str, Endpoint], examples: Examples, kind: Kind) -> Evaluation:
    """Score the default endpoint, others with the same labels, and those that are metrics."""
    (_, default), *others = _with_shared_work(endpoints, examples, kind).items()
    scored = default.output.evaluate(default, examples, kind) or Evaluation(examples, {})
    # The first metric is the headline, and a generator's own is a rough one.
    metrics = {} if default.input.generates else dict(scored.metrics)
    for name, endpoint in others:
        task = endpoint.output
        is_scored = task.is_metric or _has_same_labels(endpoint, default)
        if is_scored and (other := task.evaluate(endpoint, examples, kind)):
            headline, value = next(iter(other.metrics.items()))
            metrics[headline if task.is_metric else f"{name}_{headline}"] = value
    return replace(scored, metrics=metrics | scored.metrics)


@dataclass(frozen=True)
class _Answered(Endpoint):
    """An endpoint that has been run on the examples already."""

    values: Any = None

    def run(self, rows: Items, first: int = 0, spread: bool = False) -> np.ndarray:
        return self.values


def _with_shared_work(
    endpoints: Mapping[str, Endpoint], examples: Examples, kind: Kind
) -> dict[str, Endpoint]:
    """Those that answer the default one's question on its encoder are run with it."""
    default = next(iter(endpoints.values()))
    sharing = {
        name: each
        for name, each in endpoints.items()
        if (each.input, each.encoder) == (default.input, default.encoder)
        and _has_same_labels(each, default)
    }
    if len(sharing) < 2 or not default.input.accepts(kind):
        return dict(endpoints)
    answers = zip(sharing.items(), run_together([*sharing.values()], examples.inputs), strict=True)
    return {**endpoints} | {name: _Answered(**vars(each), values=v) for (name, each), v in answers}


def _has_same_labels(one: Endpoint, other: Endpoint) -> bool:
    own, theirs = one.output, other.output
    return bool(own.labels) and (own.noun, own.labels) == (theirs.noun, theirs.labels)
