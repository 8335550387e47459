"""A version that is loaded, warm and taking traffic."""

import functools
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from zoo import Endpoint, Model, Version, ZooError
from zoo.parallel import CORES
from zoo.plugins.kind import Items
from zoo.plugins.task import Prediction
from zoo_serving.models import limits
from zoo_serving.models.batcher import Batcher
from zoo_serving.models.capacity import Capacity
from zoo_serving.settings import Settings

IMPORTED_BATCH = 256
SLICE_CHUNKS = 4 * CORES
type Tensors = Mapping[str, np.ndarray]


class Served:
    def __init__(self, version: Version, settings: Settings, capacity: Capacity) -> None:
        self.version, self.model, self._capacity = version, Model(version), capacity
        self._may_batch = self.model.bundle.rows_are_independent or version.name in settings.batch
        self._batcher = Batcher(max(1, CORES // settings.workers))
        self.model.warm_up()

    def run(
        self, endpoint: Endpoint, inputs: Items | None, count: Any = None, seed: Any = None
    ) -> np.ndarray:
        """What `endpoint.run` gives for a request, in its turn."""
        return self._run(endpoint, inputs, lambda: endpoint.input.rows(inputs, count, seed))

    def run_rows(self, endpoint: Endpoint, rows: Items) -> np.ndarray:
        """The same for a call of its signature, which names each row."""
        return self._run(endpoint, rows, lambda: rows)

    def explain(self, endpoint: Endpoint, inputs: Items | None) -> list[Prediction]:
        """It is always a large request, in which each input takes a turn."""
        if not inputs:
            raise ZooError("no inputs: send what is to be explained")
        limits.check_explaining(endpoint, inputs)
        with self._capacity.slow:
            turn = self._capacity.bulk.run_alone
            return [turn(endpoint.explain, item, place) for place, item in enumerate(inputs)]

    def _run(
        self, endpoint: Endpoint, inputs: Items | None, make_rows: Callable[[], Items]
    ) -> np.ndarray:
        kind, bulk = endpoint.input, self._capacity.bulk
        memories = limits.measure(endpoint, () if inputs is None else inputs)
        share = sum(memories) / limits.SLICE_MEMORY
        if share <= 1:
            rows = make_rows()
            if len(rows) <= self._batch_size(endpoint):
                return self._run_small(endpoint, rows, share)
        with self._capacity.slow:
            rows = bulk.run_alone(make_rows)
            if rows is not inputs:  # they were made from a seed, or from inputs now decoded
                memories = [0] * len(rows)
            parts = [
                bulk.run_alone(endpoint.run_on_all_cores, rows[part], part.start)
                for part in limits.slices(memories, SLICE_CHUNKS * kind.chunk)
            ]
        return np.concatenate(parts)

    def run_signature(self, signature: str, inputs: Tensors) -> Tensors:
        """A signature of the SavedModel itself, in TensorFlow."""
        run = functools.partial(self.model.bundle.graph.run, signature)
        lengths = {tensor.shape[:1] for tensor in inputs.values()}
        can_split = self._may_batch and len(lengths) == 1 and not lengths & {(), (0,)}
        share = max(sum(length) for length in lengths) / IMPORTED_BATCH
        work = functools.partial(_tensors_together, run)
        if share > 1:
            with self._capacity.slow:
                bulk = self._capacity.bulk
                return bulk.run(work, inputs) if can_split else bulk.run_alone(run, inputs)
        if not can_split:
            return self._batcher.run_alone(run, inputs)
        key = signature, *(tensor.shape[1:] for tensor in inputs.values())
        return self._batcher.run(work, inputs, key, share)

    def _run_small(self, endpoint: Endpoint, rows: Items, share: float) -> np.ndarray:
        # A cascade is so quick that it gains when queued requests go through each step together.
        if endpoint.is_heavy and not (endpoint.cascade and self._batcher.is_crowded):
            return self._batcher.run_alone(self._run_heavy, endpoint, rows)
        if not self._may_batch:
            return self._batcher.run_alone(endpoint.run, rows)
        share = max(share, len(rows) / self._batch_size(endpoint))
        work = functools.partial(_rows_together, endpoint)
        return self._batcher.run(work, rows, id(endpoint), share)

    def _batch_size(self, endpoint: Endpoint) -> int:
        return endpoint.input.chunk if self.model.bundle.rows_are_independent else IMPORTED_BATCH

    def _run_heavy(self, endpoint: Endpoint, rows: Items) -> np.ndarray:
        """A batch would be no faster, but a request that has the machine to itself can spread."""
        with self._capacity.cores.claim() as idle:
            return endpoint.run(rows, spread=idle and not self._batcher.is_crowded)


def _rows_together(endpoint: Endpoint, requests: Sequence[Sequence[Any]]) -> list[np.ndarray]:
    if len(requests) == 1:
        return [endpoint.run(requests[0])]
    values = endpoint.run([row for rows in requests for row in rows])
    return _cut(values, [len(rows) for rows in requests])


def _tensors_together(run: Any, requests: Sequence[Tensors]) -> list[Tensors]:
    joined = {name: np.concatenate([each[name] for each in requests]) for name in requests[0]}
    sizes = [len(next(iter(each.values()))) for each in requests]
    parts = [
        run({name: tensor[start : start + IMPORTED_BATCH] for name, tensor in joined.items()})
        for start in range(0, sum(sizes), IMPORTED_BATCH)
    ]
    if len(parts) == len(requests) == 1:
        return parts
    cut = {name: _cut([part[name] for part in parts], sizes, join=True) for name in parts[0]}
    return [{name: pieces[i] for name, pieces in cut.items()} for i in range(len(requests))]


def _cut(values: Any, sizes: list[int], join: bool = False) -> list[np.ndarray]:
    if join and all(map(np.ndim, values)):
        values = np.concatenate(values)
    if not isinstance(values, np.ndarray) or len(values) != sum(sizes):
        raise ZooError("the model does not give one row for each input, so it cannot be batched")
    return [values[start:end] for start, end in pairwise([0, *accumulate(sizes)])]
