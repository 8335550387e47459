"""One worker process: the app, under Granian, on a socket that the supervisor owns."""

import gc
import importlib
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from zoo.console import say
from zoo.errors import listing
from zoo.parallel import ALLOWED, confine
from zoo.startup import gc_paused, tune_for_serving
from zoo_serving.models import memory
from zoo_serving.settings import Settings

RELOAD = {signal.SIGHUP} if hasattr(signal, "SIGHUP") else set()
BACKLOG = 4096
SPARE_THREADS = 4
"""Beyond the queue's, to answer probes and to refuse the overflow."""
SWITCH_SECONDS = 0.001
"""How long a large request keeps the GIL from a small one, which needs it many times."""
GRACE_SECONDS = 0.25
"""How long a worker that stops waits for requests on the connections that it has just taken."""


def run(
    models: Path,
    settings: Settings,
    listener: socket.socket,
    warm_first: bool,
    accepting: Connection,
) -> None:
    """With `warm_first`, it takes no connection until its models are loaded."""
    for number in (signal.SIGINT, *RELOAD):  # a terminal sends them to the supervisor too
        signal.signal(number, signal.SIG_IGN)
    with gc_paused():
        from zoo_serving.http.app import create_app
        from zoo_serving.process import handover
        from zoo_serving.process.bridge import Bridge
    gc.freeze()  # before any model is loaded, or that one could never be freed
    _tune()
    slot = settings.slot
    app = create_app(models, **vars(settings))
    app.gate.start()
    assert settings.shared  # the supervisor's folder
    names = settings.shared / f"models-{slot}"
    if warm_first:
        app.fleet.started.wait()
        if lost := handover.lost(app.fleet, names):
            say(f"A new worker cannot load {listing(lost)}, so it does not take over")
            os._exit(1)
    handover.keep_listed(app.fleet, names)
    if settings.workers == len(ALLOWED):
        _pin_to_core(sorted(ALLOWED)[slot])
    bridge = Bridge(app, settings.queue + SPARE_THREADS, listener.getsockname()[:2])
    _serve(bridge.on_request, slot, listener, accepting)


def _tune() -> None:
    tune_for_serving()
    memory.tune()
    sys.setswitchinterval(SWITCH_SECONDS)
    with suppress(ImportError, ValueError, OSError):
        import resource

        # The usual limit of 1,024 open files would let that many stalled clients win.
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _pin_to_core(core: int) -> None:
    """Handing the GIL from core to core is slow."""
    confine({core})
    # A thread that is woken would interrupt the one that has the GIL, only to wait for it.
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _serve(on_request: Any, slot: int, listener: socket.socket, accepting: Connection) -> None:
    """Until SIGTERM, and the end of what is in flight then.

    Granian's public server takes no socket, and gives up on workers that crash twice. So this
    uses its worker directly, which is why `setup.cfg` bounds its version.
    """
    from granian.http import HTTP1Settings

    granian: Any = importlib.import_module("granian._granian")  # whose stubs are not complete
    stop, stopped, descriptor = granian.WorkerSignal(), threading.Event(), listener.detach()
    stop.add_cb(stopped.set)
    signal.signal(signal.SIGTERM, lambda *_: _drain(descriptor, stop))
    threading.Thread(target=_stop_with_parent, args=[stop], daemon=True).start()
    sockets = None, granian.SocketHolder(descriptor, False, BACKLOG)
    threads = 1, 1, 1, 0, False  # one for I/O, which also runs the callbacks
    backpressure = 2**20, 1000, 503  # our own queue refuses first, and says when to come back
    http = "1", HTTP1Settings(), None, False, None
    no_tls: Any = False, None, None, None, "tls1.3", None, None, [], False
    worker = granian.RSGIWorker(
        slot, sockets, None, *threads, backpressure, *http, *no_tls, (None, None)
    )
    worker.serve_str(granian.App(on_request, on_request), None, stop)
    accepting.send(True)
    stopped.wait()


def _drain(listener: int, stop: Any) -> None:
    """Granian's stop drops each connection that has yet to send its request. So first take no more.

    It has no call for that, so its listening socket is swapped for one that nobody knows.
    """
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # later, that number may be another file's
    with socket.create_server(("127.0.0.1", 0)) as unused:
        unused.setblocking(False)
        os.dup2(unused.fileno(), listener)
    time.sleep(GRACE_SECONDS)
    stop.set()


def _stop_with_parent(stop: Any) -> None:
    """Left alone, the workers of a killed server would live on and keep its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        stop.set()
