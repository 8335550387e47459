"""`zoo serve` beside Flask + gunicorn, LitServe and BentoML.

Those call the same network in ONNX Runtime or PyTorch, or the same SavedModel in TensorFlow. Each
runtime is tried in several settings. Its fastest then takes turns with the zoo, since a machine's
speed drifts.
"""

import functools
import operator
import re
import statistics
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from measure import CACHE, HERE, PEERS, main, report, run
from samples import inputs, phone_photo
from traffic import ZOO_SERVE, Requests, megabytes, registry_of, started
from user_data import USER_DATA, write_splits

import zoo
from zoo.testing import Server

TRIAL_SECONDS, TURN_SECONDS, TURNS = 2, 2, 5
COMMANDS = {
    "gunicorn": ["-m", "gunicorn", "flask_app:app", "--bind", "127.0.0.1:{port}"],
    "litserve": ["litserve_app.py"],
    "bentoml": ["-m", "bentoml", "serve", "bento_app:Service", "--host=127.0.0.1", "--port={port}"],
}


@dataclass(frozen=True)
class Peer:
    runtime: str
    """One of `RUNTIMES` in `peers/model.py`."""
    server: str
    workers: int = 2
    threads: int = 1
    """How many requests a gunicorn worker takes at once."""
    batch: int = 1
    onednn: bool = False

    def __str__(self) -> str:
        settings = f"w{self.workers} t{self.threads} b{self.batch}"
        return f"{self.runtime}, {self.server} {settings}" + (" oneDNN" if self.onednn else "")

    @property
    def command(self) -> list[str]:
        flags = [f"--workers={self.workers}", f"--threads={self.threads}"]
        return [PEERS, *COMMANDS[self.server], *(flags if self.server == "gunicorn" else [])]

    @property
    def environment(self) -> dict[str, object]:
        return {
            "RUNTIME": self.runtime,
            "WORKERS": self.workers,
            "BATCH": self.batch,
            "TF_ENABLE_ONEDNN_OPTS": int(self.onednn),
            "TOKENIZERS_PARALLELISM": "false",
            "BENTOML_DO_NOT_TRACK": True,
        }


def settings_of(*runtimes: str, batch: int) -> list[Peer]:
    return [
        peer
        for runtime in runtimes
        for peer in (
            Peer(runtime, "gunicorn"),
            Peer(runtime, "gunicorn", threads=2),
            Peer(runtime, "litserve", batch=batch),
            Peer(runtime, "litserve", workers=1, batch=batch),
        )
    ]


TENSORFLOW = [
    *settings_of("tensorflow", batch=16),
    Peer("tensorflow", "gunicorn", onednn=True),
    Peer("tensorflow", "bentoml", batch=16),
]
MOBILENET = settings_of("onnx", "onnx_int8", batch=4)
# For each model, the encoder that `peers/export.py` makes for its peers, and all its peers.
COMPARISONS = {
    "cats_dogs": ("mobilenet_v2", MOBILENET),
    "mnist": (None, settings_of("onnx_digits", batch=16) + TENSORFLOW),
    "text_reviews": (None, TENSORFLOW),
    "banking77": ("minilm", settings_of("pytorch", "onnx", "onnx_int8", batch=8)),
    "trashnet": ("dinov2_small", settings_of("pytorch", "onnx", "onnx_int8", batch=2)),
}
VARIANTS = {"cats_dogs": ["cats_dogs_float", "cats_dogs_plain"]}
"""The same model without int8, and without the cascade too."""


@dataclass(frozen=True)
class Contender:
    name: str
    command: list[Any]
    requests: Requests
    settings: dict[str, object]

    def start(self) -> AbstractContextManager[tuple[Server, float]]:
        return started(self.command, self.requests, **self.settings)


def exported(model: str, encoder: str, size: int | None) -> Path:
    """The folder of the peers' models, which is made once. Delete it to export them again."""
    sized = [size] if size else []
    folder = CACHE.joinpath("peers", "_".join(map(str, [model, encoder, *sized])))
    if not (folder / "config.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            splits = write_splits(USER_DATA[model].read(), Path(scratch), per_class=20)
            run(PEERS, HERE / "peers" / "export.py", encoder, splits, folder, *sized)
    return folder


def as_contender(peer: Peer, model: str, items: list[bytes]) -> Contender:
    ours, encoder = zoo.load(model), COMPARISONS[model][0]
    folder = ours.version.path
    if peer.runtime == "onnx_digits":
        folder = CACHE / "peers" / str(ours.version)
        if not folder.exists():
            zoo.export_model(ours, "onnx", folder)
    elif encoder:
        folder = exported(model, encoder, getattr(ours.endpoint().input, "size", None))
    requests = Requests.of(
        model, "/predict", None if peer.server == "gunicorn" else "inputs", items
    )
    return Contender(str(peer), peer.command, requests, peer.environment | {"MODEL": folder})


def labels(contender: Contender, server: Server, seconds: float) -> list[bytes]:
    """Those of as many inputs as it answers in that time, which also warms it up."""
    deadline = time.monotonic() + seconds

    def ask(number: int) -> bytes | None:
        if time.monotonic() > deadline:
            return None
        return re.search(rb'"label": ?("[^"]*")', contender.requests.send(server, number).body)[1]

    with ThreadPoolExecutor(8) as pool:
        return list(takewhile(bool, pool.map(ask, range(len(contender.requests.bodies)))))


def trial(contender: Contender) -> float:
    with contender.start() as (server, _):
        labels(contender, server, 5 if contender.settings["RUNTIME"] == "tensorflow" else 1)
        rate = contender.requests.wrk(server, 32, TRIAL_SECONDS)["rps"]
    report(f"  {contender.name}", rps=rate)
    return rate


def take_turns(title: str, contenders: list[Contender]) -> None:
    """Report each one's medians, and how it compares with the first."""
    with ExitStack() as stack:
        servers, first_answers = zip(
            *(stack.enter_context(c.start()) for c in contenders), strict=True
        )
        pairs = list(zip(contenders, servers, strict=True))
        given = [labels(*pair, 5) for pair in pairs]
        lone = [each.requests.wrk(server, 1, TURN_SECONDS) for each, server in pairs]
        turns = zip(*([loaded(*pair) for pair in pairs] for _ in range(TURNS)), strict=True)
        rates = []
        for place, own in enumerate(turns):
            rates.append(statistics.median(turn["rps"] for turn in own))
            report(
                f"{title}: {contenders[place].name}",
                rps=rates[place],
                zoo_times=rates[0] / rates[place],
                p99_ms=statistics.median(turn["p99_ms"] for turn in own),
                lone_ms=lone[place]["median_ms"],
                mb=megabytes(servers[place]),
                first_s=first_answers[place],
                same_label=statistics.fmean(map(operator.eq, given[0], given[place], strict=False)),
                failed=sum(turn["refused"] + turn["lost"] for turn in own),
            )


def loaded(contender: Contender, server: Server) -> dict[str, float]:
    figures = contender.requests.wrk(server, 32, TURN_SECONDS)
    contender.requests.send(server, 0)  # it waits for what is queued, which would slow the next
    return figures


def compare(model: str, items: list[bytes] | None = None, peers: list[Peer] | None = None) -> None:
    items, by_runtime = items or inputs(model), defaultdict(list)
    for peer in peers or COMPARISONS[model][1]:
        by_runtime[peer.runtime].append(as_contender(peer, model, items))
    fastest = [max(settings, key=trial) for settings in by_runtime.values()]

    with ExitStack() as stack:
        ours = []
        for name in [model, *VARIANTS.get(model, [])]:
            requests = Requests.of(model, f"/predict/{name}", given=items)
            settings = {"ZOO_MODELS": stack.enter_context(registry_of(name))}
            ours.append(Contender(f"zoo, {zoo.load(name).version}", ZOO_SERVE, requests, settings))
        take_turns(model, ours + fastest)


def phone() -> None:
    compare("cats_dogs", [phone_photo(seed) for seed in range(16)], MOBILENET[::4])


if __name__ == "__main__":
    main({model: functools.partial(compare, model) for model in COMPARISONS} | {"phone": phone})
