"""Everything in which a version of format 1 differs from one of today's."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.keys import digest
from zoo.plugins import records
from zoo.plugins.kind import Tensors
from zoo.plugins.task import Task
from zoo.registry.manifest import EndpointRecord, Manifest

type Network = Callable[..., Tensors]


def endpoint_records(manifest: Manifest, folder: Path) -> dict[str, EndpointRecord]:
    """Those of any format, in today's form. Format 1 gave only the names and fields."""
    if manifest.format > 1:
        return manifest.endpoints
    described = {}
    for name, record in manifest.endpoints.items():
        if (kind := records.kind_of(record, folder)) is None:
            raise ZooError(f"its endpoint {name} takes an unknown kind")
        described[name] = records.describe(kind, records.task_of(record, folder))
        described[name]["twin"] = record["twin"]
    return described


def adapted(manifest: Manifest, network: Network, task: Task) -> Network:
    """A network of any format, as one of today's."""
    return network if manifest.format > 1 else _Network(network, task)


def seen_keys(manifest: Manifest, content: bytes) -> np.ndarray | None:
    """The record of what a version has learnt, if it is no more than a list of keys."""
    return np.frombuffer(content, np.uint64) if manifest.format == 1 or not content else None


def knows_rows(keys: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Format 1 knew a row of numbers by its features alone."""
    if inputs.ndim != 2:
        return np.zeros(len(inputs), bool)
    return np.isin(np.fromiter(map(digest, inputs), np.uint64, len(inputs)), keys)


@dataclass(frozen=True)
class _Network:
    """It took one tensor, and stopped at the raw values, such as logits."""

    raw: Network
    task: Task

    @property
    def is_heavy(self) -> bool:
        return getattr(self.raw, "is_heavy", False)

    def __call__(self, inputs: Tensors, **options: Any) -> Tensors:
        if "position" in inputs:  # which travelled as a third image
            start, position = inputs["start"], inputs["position"][..., None, None]
            third = np.broadcast_to(position, start.shape)
            inputs = {"inputs": np.stack([start, inputs["end"], third], axis=1)}
        (values,) = self.raw(inputs, **options).values()
        return {"values": self.task.finish(np, values)}
