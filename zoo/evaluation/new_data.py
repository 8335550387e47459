"""Scoring a published version on data that a user names."""

from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np

from zoo.console import say
from zoo.data.examples import Examples
from zoo.data.layouts import find
from zoo.data.query import Query
from zoo.data.raw import RawDataset
from zoo.data.seen import learnt_by
from zoo.data.sources import Source, existing, held_out
from zoo.data.targets import answered
from zoo.errors import ZooError, listing
from zoo.evaluation.scoring import score
from zoo.plugins import components
from zoo.plugins.kind import Kind, Tensors
from zoo.plugins.task import Evaluation, Task
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.model import Model, loaded


class Columns(TypedDict, total=False):
    """A table's columns are those that the version was trained on, unless they are named here."""

    text: str | None
    path: str | None
    label: str | None
    encoding: str | None


def evaluate(model: Model | str, data: Source, **columns: Unpack[Columns]) -> Evaluation:
    """Score a version on a path's test split, or on all of it if it has no splits."""
    model = loaded(model)
    kind, query = reader_of(model, columns)
    examples = held_out(read(data, kind, query, model.endpoint().output), "test").examples
    if seen := int(learnt_by(model.version, examples, kind).sum()):
        say(f"{model.version} has learnt from {seen:,} of these, or copies: the score flatters it.")
    _, scored = score_as_written(model, examples, kind)
    return replace(scored, details=scored.details | {"seen_in_training": seen})


def reader_of(model: Model, named: Columns) -> tuple[Kind, Query]:
    """How to read data as the version's own was read."""
    version, task = model.version, model.endpoint().output
    if unknown := named.keys() - Columns.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    if not (trained := version.manifest.data):
        raise ZooError(f"{version} was imported, so nothing says what its outputs mean")
    if (kind := components.from_record(components.KINDS, trained["input"], version.path)) is None:
        raise ZooError(f"install the plugin with the kind {trained['input']['kind']!r} first")
    columns = trained["columns"]
    label = named.get("label") or columns.get("label") or columns.get("target")
    return kind, Query(
        text=named.get("text") or columns.get("text"),
        path=named.get("path") or columns.get("path"),
        label=label,
        target=label or getattr(task, "name", None),
        group=columns.get("group"),
        task=type(task).__name__.lower(),
        labelled=task.has_targets,
        known_labels=task.labels,
        encoding=named.get("encoding"),
        is_repeat=True,
    )


def read(data: Source, kind: Kind, query: Query, task: Task) -> RawDataset:
    found = answered(find(existing(data), kind, query), task)
    for note in found.skipped.notes():
        say(note)
    return found


def score_as_written(model: Model, examples: Examples, kind: Kind) -> tuple[Task, Evaluation]:
    """The scores, and the task that they are by. Labels that the model lacks are its errors."""
    endpoints, own = model.endpoints, model.endpoint().output
    task = own
    if own.has_targets:
        task = own.with_labels_of(examples.targets)
        if lacking := task.labels[len(own.labels) :]:
            say(f"{model.version} lacks {listing(lacking)}, so it gets all of those wrong.")
            endpoints = {name: _widened(x, examples.targets) for name, x in endpoints.items()}
        try:
            examples = replace(examples, targets=task.encode(examples.targets))
        except ZooError as error:
            raise ZooError(f"{model.version}: {error}") from None
    return task, score(endpoints, examples, kind)


def _widened(endpoint: Endpoint, written: np.ndarray) -> Endpoint:
    """One that gives no probability to each label that it lacks."""
    task = endpoint.output.with_labels_of(written)
    padding = [(0, 0), (0, len(task.labels) - len(endpoint.output.labels))]

    def network(inputs: Tensors, **options: Any) -> Tensors:
        return {"values": np.pad(endpoint.network(inputs, **options)["values"], padding)}

    return replace(endpoint, output=task, network=network) if task.labels else endpoint
