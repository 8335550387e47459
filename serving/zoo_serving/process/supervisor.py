"""`zoo serve`: keeping a worker on each of the server's sockets.

The sockets outlive the workers, so a connection that comes between two of them waits for the next.
"""

import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from zoo import ZooError
from zoo.console import say
from zoo.parallel import CORES
from zoo_serving.process import worker
from zoo_serving.settings import Settings, is_loopback

DRAIN_SECONDS = 30
TICK_SECONDS = 0.05
MIN_LIFE_SECONDS = 0.5
"""A worker that keeps crashing is replaced no more often than this."""


def serve(
    models: Path, port: int, host: str = "127.0.0.1", workers: int | None = None, **given: Any
) -> None:
    settings = Settings(workers=workers or CORES, **given)
    listeners = _listen(host, port, settings)
    with tempfile.TemporaryDirectory(prefix="zoo-") as shared:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers already fill the cores
        shown = f"[{host}]" if ":" in host else host
        supervisor = _Supervisor(models, replace(settings, shared=Path(shared)), listeners)
        print(f"Serving {models} at http://{shown}:{listeners[0].getsockname()[1]}/", flush=True)
        supervisor.run()


def _listen(host: str, port: int, settings: Settings) -> list[socket.socket]:
    """A socket for each worker. Linux deals connections evenly only if each has its own."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (is_loopback(str(address[0])) or settings.api_key or settings.open):
            raise ZooError(
                f"other machines can reach {host}: set ZOO_API_KEY to a secret for clients to "
                "send, or pass --open to answer anyone"
            )
        # Without `reuse_port`, this fails where an earlier server would quietly share the port.
        first = socket.create_server(address, family=family, backlog=worker.BACKLOG)
        if sys.platform != "linux":
            return [first] * settings.workers
        with first:
            address = first.getsockname()
        return [
            socket.create_server(address, family=family, backlog=worker.BACKLOG, reuse_port=True)
            for _ in range(settings.workers)
        ]
    except OSError as error:
        reason = (error.strerror or "").partition(" (while")[0]
        raise ZooError(f"cannot listen on {host}:{port} ({reason}): try another --port") from None


class _Worker:
    def __init__(self, *arguments: Any) -> None:
        context = multiprocessing.get_context("spawn")
        self._news, theirs = context.Pipe(duplex=False)
        self.process = context.Process(target=worker.run, args=(*arguments, theirs))
        self.process.start()
        self.born = time.monotonic()
        self._theirs = theirs  # while it is open here too, only a message makes the pipe readable

    @property
    def has_started(self) -> bool:
        return self._news.poll()


class _Supervisor:
    def __init__(self, models: Path, settings: Settings, listeners: list[socket.socket]) -> None:
        self._models, self._settings, self._listeners = models, settings, listeners
        self._workers: dict[int, _Worker] = {}
        self._successors: dict[int, _Worker] = {}
        self._leaving: dict[_Worker, float] = {}
        """Those that finish their requests, and when their time is up."""
        self._signals: set[int] = set()
        self._has_served = False
        for number in (signal.SIGINT, signal.SIGTERM, *worker.RELOAD):
            signal.signal(number, lambda number, _: self._signals.add(number))

    def run(self) -> None:
        try:
            while not self._signals - worker.RELOAD:
                is_reloading = bool(self._signals)
                self._signals -= worker.RELOAD
                for slot in range(len(self._listeners)):
                    self._keep_filled(slot)
                    self._hand_over(slot, is_reloading)
                self._reap()
                time.sleep(TICK_SECONDS)
        finally:
            for listener in self._listeners:
                listener.close()
            for each in (*self._workers.values(), *self._successors.values()):
                self._dismiss(each)
            while self._leaving:
                time.sleep(TICK_SECONDS)
                self._reap()

    def _keep_filled(self, slot: int) -> None:
        if current := self._workers.get(slot):
            self._has_served = self._has_served or current.has_started
            status = current.process.exitcode
            if status is None or time.monotonic() < current.born + MIN_LIFE_SECONDS:
                return
            if status > 0 and not self._has_served:
                raise ZooError("a worker could not start: its reason is above")
            say(f"Replacing worker {current.process.pid}, which ended with status {status}")
        self._workers[slot] = self._spawn(slot, warm_first=False)

    def _hand_over(self, slot: int, is_reloading: bool) -> None:
        """After SIGHUP, a worker serves on until its successor is warm and takes connections."""
        if is_reloading and slot not in self._successors:
            self._successors[slot] = self._spawn(slot, warm_first=True)
        successor = self._successors.get(slot)
        if successor and successor.process.exitcode is not None:
            say(f"Keeping worker {self._workers[slot].process.pid}: its successor did not start")
            del self._successors[slot]
        elif successor and successor.has_started:
            self._dismiss(self._workers[slot])
            self._workers[slot] = self._successors.pop(slot)

    def _spawn(self, slot: int, warm_first: bool) -> _Worker:
        settings = replace(self._settings, slot=slot)
        return _Worker(self._models, settings, self._listeners[slot], warm_first)

    def _dismiss(self, each: _Worker) -> None:
        each.process.terminate()
        self._leaving[each] = time.monotonic() + DRAIN_SECONDS

    def _reap(self) -> None:
        for each, deadline in list(self._leaving.items()):
            if each.process.exitcode is not None:
                del self._leaving[each]
            elif time.monotonic() > deadline:
                each.process.kill()
