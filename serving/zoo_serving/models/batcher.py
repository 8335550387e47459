"""Taking turns at a model, and sharing a turn where that helps.

There is no timer and no thread. A request that finds the model free runs at once. Those that arrive
meanwhile wait, and the first of them then runs itself and the others as one batch.
"""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from zoo_serving.models import libc

type Work = Callable[[Sequence[Any]], Sequence[Any]]
"""Takes the items of several requests, and gives a result for each."""

_yield_core = libc.function("sched_yield")  # `os.sched_yield` would keep the GIL


@dataclass(slots=True, eq=False)
class _Job:
    key: Hashable
    item: Any
    share: float
    turn: threading.Lock = field(default_factory=threading.Lock)
    done: bool = False
    result: Any = None
    error: Exception | None = None


class Batcher:
    def __init__(self, concurrency: int = 1) -> None:
        self._free = concurrency
        self._waiting: deque[_Job] = deque()
        self._lock = threading.Lock()

    @property
    def is_crowded(self) -> bool:
        return bool(self._waiting)

    def run_alone[T](self, work: Callable[..., T], *arguments: Any) -> T:
        return self.run(lambda _: [work(*arguments)], None)

    def run(self, work: Work, item: Any, key: Hashable = None, share: float = 1.0) -> Any:
        """The result for `item`, which fills that `share` of a batch of items with its `key`."""
        job = _Job(key, item, share)
        with self._lock:
            if waits := not self._free:
                job.turn.acquire()
                self._waiting.append(job)
            else:
                self._free -= 1
        if waits:
            job.turn.acquire()
        if not job.done:
            self._lead(work, job)
        if job.error:
            try:
                raise job.error
            finally:
                job.error = None  # or the traceback and the job would keep each other alive
        return job.result

    def _lead(self, work: Work, first: _Job) -> None:
        jobs, room, seen = [first], 1 - first.share, -1
        # Requests that have arrived may still be waiting for the GIL. Let them join.
        while seen < len(self._waiting) < room / first.share:
            seen = len(self._waiting)
            _yield_core()
        with self._lock:
            while self._waiting and self._waiting[0].key == first.key:
                if (room := room - self._waiting[0].share) < 0:
                    break
                jobs.append(self._waiting.popleft())
        try:
            _run_batch(work, jobs)
        finally:
            with self._lock:
                if self._waiting:
                    self._waiting.popleft().turn.release()
                else:
                    self._free += 1
            for job in jobs[1:]:
                job.turn.release()


def _run_batch(work: Work, jobs: list[_Job]) -> None:
    try:
        for job, result in zip(jobs, work([job.item for job in jobs]), strict=True):
            job.result, job.done = result, True
    except Exception as error:
        if len(jobs) == 1:
            jobs[0].error, jobs[0].done = error, True
            return
    for job in jobs:
        if not job.done:  # one of them spoilt the batch, and only that one must fail
            _run_batch(work, [job])
