"""An endpoint's kind and task as a manifest records them, and read back with or without plugins."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import ZooError, glimpse, listing
from zoo.plugins import components
from zoo.plugins.components import KINDS, TASKS
from zoo.plugins.kind import Items, Kind, Tensor, Tensors, each, rows_in
from zoo.plugins.schemas import Schema
from zoo.plugins.task import Task
from zoo.registry.manifest import EndpointRecord, KindRecord, TaskRecord


def describe(kind: Kind, task: Task, folder: Path | None = None) -> EndpointRecord:
    """Their assets are written to the version's `folder`."""
    return {
        "input": components.to_record(kind, folder),
        "output": components.to_record(task, folder),
        "takes": {
            "noun": kind.noun,
            "signature": {name: (t.shape, t.dtype) for name, t in kind.signature.items()},
            "tensors": {name: (t.shape, t.dtype) for name, t in kind.tensors.items()},
            "takes_files": kind.takes_files,
            "suffixes": sorted(kind.suffixes),
            "bodies": kind.bodies(),
            "widget": kind.widget(),
        },
        "gives": {
            "noun": task.noun,
            "labels": list(task.labels),
            "tensor": task.tensor,
            "schema": task.schema(),
            "display": task.display(),
        },
        "twin": None,
        "no_twin": None,
    }


def kind_of(record: EndpointRecord, folder: Path) -> Kind | None:
    kind: Kind | None = components.from_record(KINDS, record["input"], folder)
    return kind


def task_of(record: EndpointRecord, folder: Path) -> Task:
    return components.from_record(TASKS, record["output"], folder) or RecordedTask(record["gives"])


@dataclass(frozen=True)
class RecordedKind(Kind):
    """Stands in for a kind whose plugin is missing. The SavedModel does the decoding."""

    record: KindRecord = field(hash=False)
    chunk, can_hide = 16, False

    def __post_init__(self) -> None:
        record = self.record
        vars(self).update(takes_files=record["takes_files"], suffixes=frozenset(record["suffixes"]))
        vars(self).update(tensor=next(iter(record["signature"])))

    @property
    def signature(self) -> dict[str, Tensor]:
        return _tensors(self.record["signature"])

    @property
    def tensors(self) -> dict[str, Tensor]:
        return _tensors(self.record["tensors"])

    def read(self, item: Any) -> dict[str, Any]:
        named = {self.tensor: item} if len(self.signature) == 1 else item
        if not (isinstance(named, dict) and named.keys() >= self.signature.keys()):
            raise ZooError(f"expected {listing(self.signature)}, got {glimpse(item)}")
        return {name: _as_tensor(named[name], spec) for name, spec in self.signature.items()}

    def decode(self, items: Items, first: int = 0) -> dict[str, np.ndarray]:
        rows = list(each(self.read, items, first))
        return {name: np.stack([row[name] for row in rows]) for name in self.signature}

    def from_tensors(self, tensors: Tensors) -> Items:
        return rows_in(self.signature, tensors)

    def samples(self) -> Items:
        return []

    def parse(self, word: str) -> Any:
        return word if self.signature[self.tensor].dtype == "string" else super().parse(word)

    @property
    def noun(self) -> str:
        return self.record["noun"]

    def bodies(self) -> dict[str, Schema]:
        return self.record["bodies"]

    def widget(self) -> dict[str, Any]:
        return self.record["widget"]


@dataclass(frozen=True)
class RecordedTask(Task):
    """Stands in for a task whose plugin is missing. It answers with the finished values."""

    record: TaskRecord = field(hash=False)
    has_targets = False

    def __post_init__(self) -> None:
        vars(self).update(tensor=self.record["tensor"])


def _tensors(specs: dict[str, tuple[tuple[int | None, ...], str]]) -> dict[str, Tensor]:
    return {name: Tensor(tuple(shape), dtype) for name, (shape, dtype) in specs.items()}


def _as_tensor(value: Any, spec: Tensor) -> np.ndarray:
    try:
        if spec.dtype == "string":
            return np.array(value if isinstance(value, bytes) else value.encode(), object)
        return np.array(value, spec.dtype).reshape([length or -1 for length in spec.shape])
    except AttributeError, TypeError, ValueError, OverflowError:
        wanted = f"{spec.dtype} of shape {list(spec.shape)}"
        raise ZooError(f"expected {wanted}, got {glimpse(value)}") from None
