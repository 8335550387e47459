"""The server over time: swaps under load, many requests, overload, bad clients and crashes."""

import functools
import itertools
import os
import shutil
import signal
import socket
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from costly import COSTLY
from measure import main, report, train
from traffic import ZOO_SERVE, Requests, megabytes, peak_megabytes, registry_of, started, workers
from user_data import USER_DATA

import zoo
from zoo.testing import Server


def swaps(model: str, other: str, like: str) -> None:
    """Odd versions are one model and even ones another, so the labels show which one answered."""
    sources = [zoo.Registry().resolve(name) for name in (other, model)]
    labels = [set(zoo.load(str(source)).endpoint().output.labels) for source in sources]
    requests, done = Requests.of(like, "/predict/m"), threading.Event()
    outcomes, seen, memory = Counter(), Counter(), []

    def publish(number: int) -> None:
        with registry.draft("m") as draft:
            shutil.copytree(sources[number % 2].path, draft, dirs_exist_ok=True)
            registry.publish("m", draft)

    def client(start: int) -> None:
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count(start)):
            try:
                answer = requests.send(server, number).json
                given = set(answer["predictions"][0]["probabilities"])
                outcomes["right" if given == labels[answer["version"] % 2] else "mislabelled"] += 1
                seen[answer["version"]] += 1
            except OSError, KeyError:
                outcomes["failed"] += 1

    with tempfile.TemporaryDirectory() as folder:
        registry = zoo.Registry(folder)
        publish(1)
        with (
            started(ZOO_SERVE, requests, ZOO_MODELS=folder) as (server, _),
            ThreadPoolExecutor() as pool,
        ):
            pool.map(client, range(0, 400, 100))
            for number in range(2, 52):
                publish(number)
                while not seen[number] or seen[number - 1] != _after_a_while(seen, number - 1):
                    time.sleep(0.05)
                if number % 10 == 1:
                    memory.append(megabytes(server))
            done.set()
    report(f"50 swaps of {model}", **outcomes, mb_after_each_ten=memory)


def tensorflow_swaps() -> None:
    """A model on a Hub module that is given by its address has no twin."""
    module = zoo.find_encoder("minilm_words", "text").module()
    for name in ("sms", "banking77_10"):
        train(*USER_DATA[name].arguments(), "--embedding", module, "--name", f"{name}_hub")
    swaps("sms_hub", "banking77_10_hub", like="banking77")


def _after_a_while(seen: Counter, number: int) -> int:
    time.sleep(0.2)
    return seen[number]


def memory() -> None:
    for model in ("mnist", "text_reviews"):
        requests, count, sizes = Requests.of(model, f"/predict/{model}"), 0, {}
        with serving(model) as server:
            while count < 150_000:
                count += requests.wrk(server, 32, 5)["count"]
                sizes[count] = megabytes(server)
        report(f"{model}, MB by requests", mb=sizes)


def overload(pause_ms: int) -> None:
    """512 clients, where two workers take on 128. Pausing 500 ms, they still ask too often."""
    requests = Requests.of("cats_dogs", "/predict/cats_dogs")
    with serving("cats_dogs") as server, ThreadPoolExecutor() as pool:
        requests.wrk(server, 32, 2)
        before = requests.wrk(server, 32, 5)["rps"]
        load = pool.submit(requests.wrk, server, 512, 10, pause_ms)
        probes = _meanwhile(load, lambda: server.ask("/healthz"), 0.1)
        usual = (before + requests.wrk(server, 32, 5)["rps"]) / 2
    result = load.result()
    useful = result["rps"] * (1 - result["refused"] / result["count"])
    figures = {"useful_rps": useful, "of_usual": useful / usual, "slowest_healthz_s": max(probes)}
    report(f"overload, pausing {pause_ms} ms", **result, **figures)


def costly() -> None:
    """Each costly request, while another client sends small ones to the same worker."""
    for model, cases in COSTLY.items():
        requests = Requests.of(model, f"/predict/{model}")
        with serving(model, "--workers", 1) as server, ThreadPoolExecutor() as pool:
            (worker,) = workers(server)
            for name, make in cases.items():
                body, began = make(), time.perf_counter()
                reply = pool.submit(server.ask, requests.path, *body)
                small = _meanwhile(reply, functools.partial(requests.send, server, 0), 0.01)
                seconds, status = time.perf_counter() - began, reply.result().status
                figures = {"slowest_small_ms": 1000 * max(small), "peak_mb": peak_megabytes(worker)}
                report(name, status=status, seconds=seconds, **figures)


def stalled() -> None:
    requests, head = (
        Requests.of("mnist", "/predict/mnist"),
        "Host: localhost\r\nContent-Length: 9999",
    )
    with serving("mnist") as server, ExitStack() as stack:
        for _ in range(500):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            connection.sendall(f"POST {requests.path} HTTP/1.1\r\n{head}\r\n\r\nhalf".encode())
        probes = {path: server.ask(path).status for path in ("/healthz", "/readyz")}
        report("500 stalled uploads", **requests.wrk(server, 32, 5), **probes)


def crashes() -> None:
    requests, outcomes = Requests.of("mnist", "/predict/mnist"), Counter()
    with serving("mnist") as server:
        for second in range(60):
            end, running = time.monotonic() + 1, workers(server)
            os.kill(running[second % len(running)], signal.SIGKILL)
            while time.monotonic() < end:
                try:
                    outcomes[f"status_{requests.send(server, second).status}"] += 1
                except OSError as error:
                    outcomes[type(error).__name__] += 1
        report("a kill a second for a minute", **outcomes, is_up=server.process.poll() is None)


@contextmanager
def serving(model: str, *flags: object) -> Iterator[Server]:
    first = Requests.of(model, f"/predict/{model}")
    with (
        registry_of(model) as folder,
        started([*ZOO_SERVE, *flags], first, ZOO_MODELS=folder) as (server, _),
    ):
        yield server


def _meanwhile(work: Future, ask: Callable, pause: float) -> list[float]:
    """How long each answer took, of those asked for until the work was done."""
    seconds = []
    while not (work.done() and seconds):
        began = time.perf_counter()
        assert ask().status == 200
        seconds.append(time.perf_counter() - began)
        time.sleep(pause)
    return seconds


if __name__ == "__main__":
    main(
        {
            "twin_swaps": lambda: swaps("cats_dogs", "rare", like="cats_dogs"),
            "tensorflow_swaps": tensorflow_swaps,
            "memory": memory,
            "overload": lambda: overload(500),
            "flood": lambda: overload(0),
            "costly": costly,
            "stalled": stalled,
            "crashes": crashes,
        }
    )
