"""Telling when a request has the machine to itself, and so may use every core."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from zoo_serving.settings import Settings


class Cores:
    """Workers share a file with a flag for each, which is set while that one is predicting."""

    def __init__(self, settings: Settings) -> None:
        self._slot, self._running, self._lock = settings.slot, 0, threading.Lock()
        self._flags: np.ndarray | None = None
        if settings.shared:
            with (settings.shared / "cores").open("a+b") as file:
                file.truncate(settings.workers)
                self._flags = np.asarray(np.memmap(file, np.uint8))
            self._flags[self._slot] = 0  # the last worker here may have crashed with it set

    @contextmanager
    def claim(self) -> Iterator[bool]:
        """Give whether nothing else is running. Under a foreign server, there is no telling."""
        idle = self._count(1)
        try:
            yield idle
        finally:
            self._count(-1)

    def _count(self, change: int) -> bool:
        if self._flags is None:
            return False
        with self._lock:
            was_idle = not self._flags.any()
            self._running += change
            self._flags[self._slot] = self._running > 0
        return was_idle
