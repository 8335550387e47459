"""Which task the targets are for, and which examples have one."""

import numpy as np

from zoo.data.raw import RawDataset
from zoo.errors import ZooError, listing
from zoo.plugins import components
from zoo.plugins.task import Task


def task_class(name: str | None, written: np.ndarray) -> type[Task]:
    tasks: dict[str, type[Task]] = components.installed(components.TASKS)
    if name is None:
        return max(tasks.values(), key=lambda task: task.suits(written))
    if name not in tasks or not tasks[name].has_targets:
        known = [name for name, task in tasks.items() if task.has_targets]
        raise ZooError(f"there is no task {name!r} to train for. The tasks: {listing(known)}")
    return tasks[name]


def answered(found: RawDataset, task: type[Task] | Task) -> RawDataset:
    """Without the examples whose answer is missing, as is every one in a split that has none."""
    targets = found.examples.targets
    if targets is None or not targets.dtype.hasobject:
        return found
    missing = targets == ""
    if task.blank_is_target:
        missing &= ~np.isin(found.splits, found.splits[~missing])
    column = found.columns.get("label") or found.columns.get("target", "any class")
    for name in found.examples.names[missing]:
        found.skipped.add(name, f"with nothing under {column}")
    return found[~missing]
