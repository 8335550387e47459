"""Spreading work that releases the GIL, such as Pillow's and LiteRT's, over the cores."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from zoo.console import progress


def cpu_quota(root: Path = Path("/")) -> float:
    """How many cores' worth of time a container's control groups allow, at the tightest level."""
    quotas = [math.inf]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            # Version 2 has one tree and one file. A container sees its own group as the root.
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            for level in (Path(group), *Path(group).parents):
                folder = root / "sys/fs/cgroup" / controllers / level.relative_to("/")
                with suppress(OSError, ValueError):  # no limit is written as `max`, or as -1
                    quota, period = " ".join((folder / n).read_text() for n in names).split()
                    quotas.append(int(quota) / int(period))
    return min(quota for quota in quotas if quota > 0)


ALLOWED = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
"""The cores that the process started with, on systems that say."""
CORES = math.ceil(min(len(ALLOWED) or os.cpu_count() or 1, cpu_quota()))


def confine(cores: set[int]) -> None:
    """Keep this thread, and those that it starts from now on, to these cores."""
    with suppress(AttributeError, OSError):  # it is only ever for speed
        os.sched_setaffinity(0, cores)


@contextmanager
def unconfined() -> Iterator[None]:
    """Threads that are started in here may use every core."""
    before = ALLOWED and os.sched_getaffinity(0)
    confine(ALLOWED)
    try:
        yield
    finally:
        confine(before)


def in_chunks[T](work: Callable[[Any], T], items: Any, size: int, label: str) -> Iterator[T]:
    """Give `work(chunk)` for each chunk in order, holding only a few results at a time."""
    pending: deque[Future[T]] = deque()
    starts = range(0, len(items), size)
    pool = ThreadPoolExecutor(CORES, initializer=confine, initargs=(ALLOWED,))
    with pool, progress(label, len(starts)) as advance:
        for start in starts:
            pending.append(pool.submit(work, items[start : start + size]))
            while pending and (len(pending) > 2 * CORES or start == starts[-1]):
                yield pending.popleft().result()
                advance(1)
