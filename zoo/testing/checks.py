"""Taking a recipe all the way, from training to HTTP, and comparing every answer on the way."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import zoo
from zoo.console import say
from zoo.errors import ZooError
from zoo.plugins import catalogue
from zoo.plugins.encoder import load_encoder
from zoo.plugins.kind import Kind
from zoo.plugins.recipe import Recipe
from zoo.plugins.task import Task
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.model import Model
from zoo.testing import alone, components
from zoo.testing.encoders import check_encoder
from zoo.testing.server import Server, serving

type Tensors = Mapping[str, Any]


def check(recipe: str | os.PathLike[str] | Recipe, **options: Any) -> dict[str, float]:
    """Train briefly in a scratch registry. Give the metrics, or raise a `ZooError` with the fault.

    Export itself refuses untracked variables, randomness and rows that affect each other.
    """
    recipe = recipe if isinstance(recipe, Recipe) else Recipe(recipe)
    check_package(recipe.plugin.package)
    with tempfile.TemporaryDirectory() as scratch:
        brief: dict[str, Any] = {"epochs": 1, "time_limit": 60.0, "name": "checked"}
        version = zoo.train(_Inspected(recipe), models=scratch, **brief | options)
        say("ok  trains, exports, and answers as it did before it was saved")
        model = Model(version)
        for endpoint in model.endpoints.values():
            components.check_predictions(endpoint)
        say("ok  its kinds, tasks and encoders keep to their protocols")
        check_alone(model)
        say("ok  in a process without the plugin: same answers, every time, in any batch")
        with serving(scratch, "--workers", "1") as server:
            check_served(model, server)
        say("ok  over HTTP: same answers")
        return version.metrics


def check_package(package: str) -> None:
    """Check a third party's kinds, tasks and encoders, whether or not its recipe uses them."""
    if package == "tf-zoo":  # its encoders would download their weights
        return
    components.check_entry_points(package)
    for plugin in catalogue.installed(catalogue.ENCODERS):
        if plugin.package == package:
            check_encoder(load_encoder(plugin))


class _Inspected(Recipe):
    """A recipe whose kinds and tasks are checked as it gives them, before the run trips on one."""

    def __init__(self, recipe: Recipe) -> None:
        vars(self).update(vars(recipe))

    def require(self, hook: str, kind: type, **arguments: Any) -> Any:
        result = super().require(hook, kind, **arguments)
        if hook == "zoo_data":
            _check_pair(result.input, result.output)
        elif hook == "zoo_export":
            for endpoint in result.values():
                if isinstance(endpoint, Endpoint):  # export refuses anything else
                    _check_pair(endpoint.input, endpoint.output)
        return result


def _check_pair(kind: Kind, task: Task | None) -> None:
    if not _is_built_in(kind):
        components.check_kind(kind)
    if task is not None and not _is_built_in(task):
        components.check_task(task)


def _is_built_in(component: Kind | Task) -> bool:
    return type(component).__module__.startswith("zoo.")


def check_alone(model: Model) -> None:
    calls = []
    for name, endpoint in model.endpoints.items():
        rows = endpoint.input.samples()
        calls += [(name, endpoint.input.to_tensors(batch)) for batch in (rows, rows, rows[-1:])]
    answers = iter(call_alone(model.version.path, calls))
    for name, endpoint in model.endpoints.items():
        first, again, lone = (endpoint.output.from_tensors(next(answers)) for _ in range(3))
        _require(name, first, _expected(endpoint.in_full), "answers differently in a new process")
        _require(name, again, first, "gives different answers to equal calls", 1e-4)
        _require(name, lone, first[-1:], "lets a batch's rows affect each other", 1e-3)


def check_served(model: Model, server: Server) -> None:
    for name, endpoint in model.endpoints.items():
        columns = endpoint.input.to_tensors(endpoint.input.samples())
        body = {
            "signature_name": name,
            "inputs": {k: np.array(v, object) for k, v in columns.items()},
        }
        reply = server.ask(f"/v1/models/{model.version.name}:predict", body)
        if reply.status != 200:
            raise ZooError(f"endpoint {name} fails over HTTP: {reply.json['error']}")
        outputs = reply.json["outputs"]
        named = outputs if isinstance(outputs, dict) else {endpoint.output.tensor: outputs}
        _require(
            name, endpoint.output.from_tensors(named), _expected(endpoint), "differs over HTTP"
        )


def call_alone(folder: Path, calls: Sequence[tuple[str, Tensors]]) -> list[Tensors]:
    """Each signature's outputs, from a new process that imports nothing but TensorFlow."""
    with tempfile.TemporaryDirectory() as scratch:
        exchange = Path(scratch, "calls")
        exchange.write_bytes(pickle.dumps(calls))
        command = [sys.executable, "-P", alone.__file__, str(folder), str(exchange)]
        quiet = os.environ | {"TF_ENABLE_ONEDNN_OPTS": "0"}
        done = subprocess.run(command, capture_output=True, text=True, env=quiet)
        if done.returncode:
            reason = next((x for x in done.stderr.splitlines()[::-1] if "Error" in x), done.stderr)
            raise ZooError(
                "the SavedModel does not run without the plugin, as when it uses tf.py_function: "
                + reason[:300]
            )
        return list(pickle.loads(exchange.read_bytes()))


def _expected(endpoint: Endpoint) -> np.ndarray:
    return endpoint.run(endpoint.input.samples())


def _require(name: str, got: Any, wanted: Any, fault: str, tolerance: float = 0.02) -> None:
    """Pictures are whole numbers up to 255, so rounding alone can move them by one."""
    scale = np.abs(wanted).max()
    slack = max(tolerance * scale, float(np.ndim(wanted) > 2)) + 1e-6
    if np.size(got) != np.size(wanted) or np.abs(np.ravel(got) - np.ravel(wanted)).max() > slack:
        raise ZooError(f"endpoint {name} {fault}")
