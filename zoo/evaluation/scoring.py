"""Scoring a loaded version. Published metrics and those on new data both come from here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from zoo.data.examples import Examples
from zoo.plugins.kind import Items, Kind
from zoo.plugins.task import Evaluation
from zoo.runtime.endpoint import Endpoint, run_together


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
        if (each.input, each.encoder, each.cascade)
        == (default.input, default.encoder, default.cascade)
        and _has_same_labels(each, default)
    }
    if len(sharing) < 2 or not default.input.accepts(kind):
        return dict(endpoints)
    answers = zip(sharing.items(), run_together([*sharing.values()], examples.inputs), strict=True)
    return {**endpoints} | {name: _Answered(**vars(each), values=v) for (name, each), v in answers}


def _has_same_labels(one: Endpoint, other: Endpoint) -> bool:
    own, theirs = one.output, other.output
    return bool(own.labels) and (own.noun, own.labels) == (theirs.noun, theirs.labels)
