"""Timing whole commands, and printing what was found."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

HERE = Path(__file__).parent
ZOO = Path(sys.executable).with_name("zoo")
DATA = Path(os.environ.get("ZOO_DATA") or sys.exit("Set ZOO_DATA to the folder of data sets"))
PEERS = os.environ.get("PEERS_PYTHON", sys.executable)
# The data sets that are made from others, and the peers' exported models.
CACHE = platformdirs.user_cache_path("tf-zoo-benchmarks")


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    output: str

    @property
    def metrics(self) -> dict[str, float]:
        return json.loads(self.output)["metrics"]

    @property
    def reference(self) -> str:
        return "{name}@{version}".format(**json.loads(self.output))


def run(*command: Any, **environment: str) -> Run:
    """Run a command to its end, which must be a good one."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, status
        output.seek(0), errors.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{errors.read()}")
        return Run(seconds, usage.ru_maxrss / 1024, output.read())


def train(*arguments: Any, **environment: str) -> Run:
    """`zoo train`, with no features kept from an earlier run."""
    run(ZOO, "cache", "--clear", **environment)
    return run(ZOO, "train", *arguments, "--json", **environment)


def report(name: str, **figures: Any) -> None:
    shown = (f"{k} {v:.5g}" if isinstance(v, float) else f"{k} {v}" for k, v in figures.items())
    print(f"{name:<40}", "  ".join(shown), flush=True)


def main(benchmarks: dict[str, Any]) -> None:
    """Run those that the command line names, or else all."""
    if unknown := set(sys.argv[1:]) - benchmarks.keys():
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from: {', '.join(benchmarks)}")
    for name in sys.argv[1:] or benchmarks:
        benchmarks[name]()
