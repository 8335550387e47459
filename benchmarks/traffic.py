"""Starting a server, sending it real inputs, and weighing it."""

import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any

from measure import HERE, ZOO, run
from samples import TEXT_MODELS, inputs

from zoo import Registry, wire
from zoo.testing import Server

ZOO_SERVE = [ZOO, "serve", "--port", "{port}"]


@dataclass(frozen=True)
class Requests:
    path: str
    bodies: list[bytes]
    kind: str

    @classmethod
    def of(
        cls, model: str, path: str, field: str | None = None, given: list[bytes] | None = None
    ) -> Requests:
        """A model's inputs, or those given, as raw bodies or as JSON under `field`."""
        given = given or inputs(model)
        if field is None:
            return cls(path, given, "application/octet-stream")
        items = [item.decode() if model in TEXT_MODELS else item for item in given]
        return cls(path, [wire.dumps({field: [item]}) for item in items], "application/json")

    def send(self, server: Server, number: int) -> Any:
        body = self.bodies[number % len(self.bodies)]
        return server.ask(self.path, body, {"Content-Type": self.kind})

    def wrk(
        self, server: Server, clients: int, seconds: int, pause_ms: int = 0
    ) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as folder:
            for number, body in enumerate(self.bodies, 1):
                Path(folder, str(number)).write_bytes(body)
            flags = ["-t1", f"-c{clients}", f"-d{seconds}", "--timeout", 30]
            script = ["-s", HERE / "requests.lua", server.url + self.path]
            arguments = [folder, len(self.bodies), self.kind, pause_ms]
            done = run("wrk", *flags, *script, "--", *arguments)
        return json.loads(done.output.splitlines()[-1])


@contextmanager
def started(command: list[Any], first: Requests, **settings: Any) -> Iterator[tuple[Server, float]]:
    """Give the server, on a port that nothing else had, and the seconds to its first answer."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    began = time.perf_counter()
    process = subprocess.Popen(
        [str(word).format(port=port) for word in command],
        cwd=HERE / "peers",
        env=os.environ
        | {name: str(value) for name, value in settings.items()}
        | {"PORT": f"{port}"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        server = Server(process, port)
        while not _answers(server, first):
            if process.poll() is not None or time.perf_counter() > began + 90:
                raise RuntimeError(f"{command} did not start")
            time.sleep(0.01)
        yield server, time.perf_counter() - began
    finally:
        for pid in _family(process.pid):  # some peers' workers would outlive their parent
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        process.wait()


def registry_of(model: str) -> tempfile.TemporaryDirectory:
    """A registry with that model alone, as each peer has."""
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, model).symlink_to(Registry().folder(model))
    return folder


def megabytes(server: Server) -> int:
    """The proportional set size of all its processes, which counts a shared page once."""
    files = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in _family(server.process.pid))
    return sum(int(text.partition("\nPss:")[2].split()[0]) for text in files) // 1024


def workers(server: Server) -> list[int]:
    family = _family(server.process.pid)
    return [pid for pid in family if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def peak_megabytes(pid: int) -> int:
    """The most that a process has had resident since this was last called."""
    peak = int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return peak // 1024


def _answers(server: Server, requests: Requests) -> bool:
    with suppress(OSError, HTTPException):
        return requests.send(server, 0).status == 200
    return False


def _family(pid: int) -> list[int]:
    table = run("ps", "-eo", "pid=,ppid=,stat=").output.splitlines()
    rows = [(int(own), int(parent)) for own, parent, state in map(str.split, table) if state != "Z"]
    family = [pid]
    for member in family:
        family += [own for own, parent in rows if parent == member]
    return family
