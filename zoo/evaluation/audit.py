"""Which of a version's examples are likeliest to be labelled wrongly."""

from typing import Any

import numpy as np

from zoo.data import seen
from zoo.data.seen import HeldOut
from zoo.errors import ZooError
from zoo.plugins.task import Task
from zoo.runtime.model import Model, loaded

MAX_SUSPECTS = 1_000
_MAX_NAMED = 10
_OUTLYING = 20
"""Every estimate is a little off. This many times the median squared error is three deviations."""

type Suspect = dict[str, Any]


def audit(model: Model | str, count: int = MAX_SUSPECTS) -> list[Suspect]:
    """The examples whose held-out answers speak most against their labels, the likeliest first."""
    model = loaded(model)
    if count < 1:
        raise ZooError(f"the count must be 1 or more, not {count}")
    if (held := seen.held_out(model.version)) is None:
        raise ZooError(
            f"{model.version} has no out-of-fold answers to audit by. The recipes images, text and "
            "table keep them: train one of those on the same data"
        )
    task = model.endpoint().output
    return [describe(task, held, row) for row in ranking(task, held)[:count].tolist()]


def ranking(task: Task, held: HeldOut) -> np.ndarray:
    """The doubtful rows. Duplicates whose labels conflict come first, each beside its others."""
    doubts = task.doubts(held.values, held.targets)
    _, first, group = np.unique(held.keys, return_index=True, return_inverse=True)
    differs = (held.targets != held.targets[first[group]]).reshape(len(group), -1).any(axis=1)
    is_torn = np.isin(group, group[differs])
    worst = np.zeros(len(first))
    np.maximum.at(worst, group, doubts)
    order = np.lexsort((-doubts, group, -worst[group], ~is_torn))
    usual = 0 if task.labels else _OUTLYING * np.median(doubts)
    return order[(is_torn | (doubts > usual))[order]]


def describe(task: Task, held: HeldOut, row: int) -> Suspect:
    copies = np.flatnonzero(held.keys == held.keys[row])
    differs = (held.targets[copies] != held.targets[row]).reshape(len(copies), -1).any(axis=1)
    name, among = str(held.names[row]), held.targets[copies] if differs.any() else None
    return {
        "example": name,
        "label": task.written(held.targets[[row]]).tolist()[0],
        **task.suggest(held.values[row], among),
        "conflicts_with": held.names[copies[differs]][:_MAX_NAMED].tolist(),
        "in_test_set": bool(row >= len(held.keys) - held.tested),
        "input": held.excerpts.get(name),
    }
