"""What all of a process's requests share: its places, its memory and its cores."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from zoo import ZooError
from zoo_serving.models.batcher import Batcher
from zoo_serving.models.cores import Cores
from zoo_serving.settings import Settings

MAX_HELD_BYTES = 96 * 2**20
"""Of large inputs, in memory at once. Parsed, they can take several times that."""


class Unavailable(ZooError):
    """The request is fine, but the server is too busy or the model did not load."""


class Places:
    """A bound on how many may be inside a `with`. One too many is refused, and never waits."""

    def __init__(self, count: int, refusal: str) -> None:
        self._free, self._refusal = [None] * count, refusal  # a list's pop needs no lock

    def __enter__(self) -> None:
        try:
            self._free.pop()
        except IndexError:
            raise Unavailable(f"{self._refusal}: try again in a moment") from None

    def __exit__(self, *error: object) -> None:
        self._free.append(None)


class Capacity:
    def __init__(self, settings: Settings) -> None:
        self.queue = Places(settings.queue, "the server is busy")
        self.slow = Places(max(1, settings.queue // 2), "the server is busy with long requests")
        """Requests that are large, or wait for a model to load, leave half of the queue free."""
        self.bulk = Batcher()
        """Large requests take turns here, a slice at a time, and hold up no small one."""
        self.cores = Cores(settings)
        self._free_bytes, self._freed = MAX_HELD_BYTES, threading.Condition()

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        """Wait until that many more bytes of input may be in memory."""
        with self._freed:
            if self._free_bytes < size:
                with self.slow:
                    self._freed.wait_for(lambda: self._free_bytes >= size)
            self._free_bytes -= size
        try:
            yield
        finally:
            with self._freed:
                self._free_bytes += size
                self._freed.notify_all()
