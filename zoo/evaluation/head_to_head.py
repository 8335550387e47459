"""`zoo compare --data`: which of two versions is better, on examples that neither has learnt."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from zoo import significance
from zoo.data import groups
from zoo.data.examples import Examples
from zoo.data.seen import learnt_by
from zoo.data.sources import Source
from zoo.errors import ZooError
from zoo.evaluation import comparison, new_data
from zoo.evaluation.new_data import Columns
from zoo.plugins.kind import Kind
from zoo.plugins.task import Errors, Evaluation
from zoo.runtime.model import Model, loaded


@dataclass(frozen=True)
class Comparison:
    """Each pair is in the order of `versions`."""

    versions: list[str]
    better: str | None
    p_value: float
    level: float
    verdict: str
    count: int
    left_out: int
    """How many examples one of them has learnt."""
    metrics: dict[str, list[float]]
    classes: list[dict[str, Any]]
    """Each `label` whose `f1` differs, from the second version's largest gain to its worst loss."""


def compare(
    one: Model | str, other: Model | str, data: Source, **columns: Unpack[Columns]
) -> Comparison:
    """Score both on the same examples, and tell by a paired test whether one is better."""
    models = loaded(one), loaded(other)
    _require_comparable(*models)
    kinds, parts, left_out = _fresh_examples(models, data, columns)
    errors, scores = [], []
    for model, kind, examples in zip(models, kinds, parts, strict=True):
        task, scored = new_data.score_as_written(model, examples, kind)
        if (own := task.errors(scored.values, task.written(scored.examples.targets))) is None:
            raise ZooError(f"the task of {model.version} does not say how wrong an answer is")
        errors.append(own)
        scores.append(scored)

    copies = groups.of_copies(kinds[0], parts[0].keys, parts[0].sketches)
    together = groups.join(copies, groups.sharing(parts[0].groups))
    p_value = comparison.paired_p_value(errors[0], errors[1], together)
    names, lead = [str(model.version) for model in models], int(errors[1].mean < errors[0].mean)
    better = names[lead] if p_value < significance.LEVEL else None
    shared = [name for name in scores[0].metrics if name in scores[1].metrics]
    return Comparison(
        names,
        better,
        p_value,
        significance.LEVEL,
        _verdict(names, errors, better, p_value, together),
        len(parts[0]),
        left_out,
        {name: [each.metrics[name] for each in scores] for name in shared},
        _changed_classes(scores),
    )


def _require_comparable(one: Model, other: Model) -> None:
    for model in (one, other):
        if not model.endpoint().output.has_targets:
            raise ZooError(f"{model.version} has no right answers to be compared by")
    own, theirs = (model.endpoint().output.noun for model in (one, other))
    if own != theirs:
        raise ZooError(f"{one.version} gives {own}, and {other.version} gives {theirs}")


def _fresh_examples(
    models: tuple[Model, Model], data: Source, columns: Columns
) -> tuple[list[Kind], list[Examples], int]:
    """As each version reads them, and how many others there were."""
    kinds, parts, learnt = [], [], set[str]()
    read: dict[Any, Examples] = {}
    for model in models:
        if not model.version.seen_keys():
            raise ZooError(f"{model.version} came without the record of what it has learnt")
        kind, query = reader = new_data.reader_of(model, columns)
        if reader not in read:
            read[reader] = new_data.read(data, kind, query, model.endpoint().output).examples
        kinds.append(kind)
        parts.append(read[reader])
        learnt |= set(parts[-1].names[learnt_by(model.version, parts[-1], kind)])
    fresh = set(parts[0].names).intersection(parts[1].names) - learnt
    if not fresh:
        raise ZooError(f"one of the two has learnt each example of {data}: give newer ones")
    kept = [part[np.array([name in fresh for name in part.names])] for part in parts]
    return kinds, kept, len(parts[0]) - len(kept[0])


def _verdict(
    names: list[str], errors: list[Errors], better: str | None, p_value: float, together: np.ndarray
) -> str:
    means = " against ".join(f"{e.mean:.3g} for {n}" for n, e in zip(names, errors, strict=True))
    evidence = f"p = {p_value:.2g}" if p_value >= 0.001 else "p < 0.001"
    if (pieces := len(np.unique(together))) < len(together):
        evidence += f", with copies and groups counted once, as {pieces:,}"
    if not better:
        return (
            f"Neither is clearly better: {errors[0].metric} {means} could be chance ({evidence})."
        )
    verdict = f"{better} is better: {errors[0].metric} {means} ({evidence})."
    lower, higher = sorted(errors, key=lambda each: each.mean)
    if (lower.macro_f1 or 0) < (higher.macro_f1 or 0):
        verdict += " But its macro-F1 is lower, so look at the rare classes."
    return verdict


def _changed_classes(scores: list[Evaluation]) -> list[dict[str, Any]]:
    before, after = (each.details.get("classes", {}) for each in scores)
    classes = [
        {"label": label, "f1": [was["f1"], after[label]["f1"]], "count": was["count"]}
        for label, was in before.items()
        if label in after and was["f1"] != after[label]["f1"]
    ]
    return sorted(classes, key=lambda each: each["f1"][0] - each["f1"][1])
