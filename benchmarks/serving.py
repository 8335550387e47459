"""`zoo serve` beside Flask + gunicorn, LitServe and BentoML.

Those call the same SavedModel in TensorFlow, or the same encoder under a linear head in PyTorch or
ONNX Runtime. Each runs in several settings, and is credited with its best figure in each column.
"""

import functools
import json
import math
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import CACHE, HERE, PEERS, main, report, run
from samples import inputs
from traffic import ZOO_SERVE, Requests, megabytes, registry_of, started
from user_data import USER_DATA, write_splits

import zoo

LOAD_SECONDS, LONE_SECONDS = 5, 1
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


def encoder_peers(*runtimes: str, batch: int) -> list[Peer]:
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


TENSORFLOW_PEERS = [
    Peer("tensorflow", "gunicorn"),
    Peer("tensorflow", "gunicorn", onednn=True),
    Peer("tensorflow", "gunicorn", threads=2),
    Peer("tensorflow", "gunicorn", workers=1, threads=2),
    *(
        Peer("tensorflow", server, workers, batch=batch, onednn=onednn)
        for server in ("litserve", "bentoml")
        for workers, batch, onednn in [(2, 1, 0), (1, 1, 0), (2, 16, 0), (1, 32, 0), (2, 16, 1)]
    ),
]
# For each model, the encoder that its peers outside TensorFlow run, and all its peers.
COMPARISONS = {
    "cats_dogs": ("mobilenet_v2", TENSORFLOW_PEERS + encoder_peers("onnx", batch=4)),
    "mnist": (None, TENSORFLOW_PEERS),
    "text_reviews": (None, TENSORFLOW_PEERS),
    "banking77": ("minilm", encoder_peers("pytorch", "onnx", "onnx_int8", batch=8)),
    "trashnet": ("dinov2_small", encoder_peers("pytorch", "onnx", "onnx_int8", batch=2)),
}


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


def measure(
    name: str, command: list[Any], requests: Requests, labels: list[str], **settings: Any
) -> dict[str, float]:
    with started(command, requests, **settings) as (server, first):
        # TensorFlow is slow to warm up: with oneDNN, a lone photo can take seconds.
        deadline = time.monotonic() + (10 if settings.get("RUNTIME") == "tensorflow" else 1.5)

        def agrees(number: int) -> bool | None:
            if time.monotonic() > deadline:
                return None
            given = re.search(rb'"label": ?("[^"]*")', requests.send(server, number).body)
            return bool(given) and json.loads(given[1]) == labels[number]

        with ThreadPoolExecutor(8) as pool:  # this also warms it up
            same = [each for each in pool.map(agrees, range(len(labels))) if each is not None]
        # The load comes last, since the requests that it leaves queued would slow the next trial.
        one, many = requests.wrk(server, 1, LONE_SECONDS), requests.wrk(server, 32, LOAD_SECONDS)
        # wrk gives a latency of 0 where nothing was answered.
        p99, lone = many["p99_ms"] or math.inf, one["median_ms"] or math.inf
        figures = {"rps": many["rps"], "p99_ms": p99, "lone_ms": lone}
        figures |= {"mb": megabytes(server), "first_s": first}
    failed = sum(each["refused"] + each["lost"] for each in (one, many))
    report(name, **figures, same_label=sum(same) / len(same), failed=failed)
    return figures


def report_ratios(name: str, ours: dict[str, float], theirs: dict[Peer, dict[str, float]]) -> None:
    columns = {key: [each[key] for each in theirs.values()] for key in ours}
    best = {key: max(values) if key == "rps" else min(values) for key, values in columns.items()}
    fastest = max(theirs, key=lambda peer: theirs[peer]["rps"])
    for title, figures in (("best in each column", best), (fastest, theirs[fastest])):
        report(f"{name} ({title})", **{key: ours[key] / figures[key] for key in ours})


def compare(model: str) -> None:
    loaded, (encoder, peers) = zoo.load(model), COMPARISONS[model]
    size = getattr(loaded.endpoint().input, "size", None)
    folder = exported(model, encoder, size) if encoder else None
    labels = [prediction["label"] for prediction in loaded.predict(inputs(model))]
    report(str(loaded.version), **loaded.version.manifest.facts, encoder_of_peers=encoder)

    with registry_of(model) as registry:
        routes = {
            "zoo": Requests.of(model, f"/predict/{model}"),
            "zoo, JSON": Requests.of(model, f"/predict/{model}", "inputs"),
            "zoo, /v1": Requests.of(model, f"/v1/models/{model}:predict", "instances"),
        }
        ours, *_ = [
            measure(f"{model}: {name}", ZOO_SERVE, requests, labels, ZOO_MODELS=registry)
            for name, requests in routes.items()
        ]

    by_precision = {}
    for peer in peers:
        requests = Requests.of(model, "/predict", None if peer.server == "gunicorn" else "inputs")
        path = loaded.version.path if peer.runtime == "tensorflow" else folder
        settings = peer.environment | {"MODEL": path}
        figures = measure(f"{model}: {peer}", peer.command, requests, labels, **settings)
        precision = "int8" if peer.runtime == "onnx_int8" else "float"
        by_precision.setdefault(precision, {})[peer] = figures
    for precision, theirs in by_precision.items():
        report_ratios(f"{model}: zoo / {precision}", ours, theirs)


if __name__ == "__main__":
    main({model: functools.partial(compare, model) for model in COMPARISONS})
