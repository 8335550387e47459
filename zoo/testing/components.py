"""Checking kinds and tasks: their entry points, their records, and what they decode and answer."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import MISSING, fields
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from zoo import wire
from zoo.errors import ZooError, glimpse, listing
from zoo.plugins import components
from zoo.plugins.components import KINDS, TASKS
from zoo.plugins.kind import Kind, by_name
from zoo.plugins.task import Task
from zoo.runtime.endpoint import Endpoint

ODD_INPUTS: list[Any] = [b"", b"\x00\xff no known format", "a word", -1.5, [], [["a"], 1], {"a": 1}]
"""What any client can send. A kind may take some of them."""


def check_kind(kind: Kind) -> None:
    """Raise a `ZooError` with the fault of a kind."""
    with _faults_of(f"the kind {type(kind).__name__}"):
        _check_record(KINDS, kind)
        _require_json("bodies() and widget()", [kind.bodies(), kind.widget()])
        _check_samples(kind)
        for item in ODD_INPUTS:
            _accepts(kind, item)
        if _accepts(kind, None):
            raise ZooError("it takes null as an input: raise a zoo.ZooError for what is not one")


def check_task(task: Task) -> None:
    """Raise a `ZooError` with the fault of a task, as far as it shows without a network."""
    with _faults_of(f"the task {type(task).__name__}"):
        _check_record(TASKS, task)
        _require_json("schema() and display()", [task.schema(), task.display()])


def check_predictions(endpoint: Endpoint) -> None:
    task, values = endpoint.output, endpoint.run(endpoint.input.samples())
    with _faults_of(f"the task {type(task).__name__}"):
        predictions = task.present(values)
        if len(predictions) != len(values) or not all(isinstance(p, dict) for p in predictions):
            raise ZooError("present() must give a dictionary for each row")
        _require_json("present()", predictions)


def check_entry_points(package: str) -> None:
    """Check a package's kinds and tasks, as made with their defaults where they have them."""
    for group, base, check in ((KINDS, Kind, check_kind), (TASKS, Task, check_task)):
        for point in metadata.entry_points(group=group):
            if not (point.dist and point.dist.name == package):
                continue
            with _faults_of(f"the entry point {point.name} in {group}"):
                found = point.load()
                if not (isinstance(found, type) and issubclass(found, base)):
                    raise ZooError(f"it must name a subclass of zoo.{base.__name__}")
                if point.name != found.__name__.lower():
                    raise ZooError(f"it must be called {found.__name__.lower()}, after its class")
                component: Any = None if required_fields(found) else found()
            if component is not None:
                check(component)


def required_fields(component: Any) -> list[str]:
    return [
        field.name
        for field in fields(component)
        if field.default is MISSING and field.default_factory is MISSING
    ]


@contextmanager
def _faults_of(subject: str) -> Iterator[None]:
    try:
        yield
    except ZooError as error:
        raise ZooError(f"{subject} is faulty: {error}") from error
    except Exception as error:  # it is the author's code that runs
        raise ZooError(f"{subject} is broken: {type(error).__name__}: {error}") from error


def _check_record(group: str, component: Kind | Task) -> None:
    own = type(component)
    name = own.__name__.lower()
    components.require_named(group, component)
    if components.find(group, name) is None:
        raise ZooError(
            f'it has no entry point. Add {name} = "{own.__module__}:{own.__name__}" to the group '
            f"{group}, and install its package"
        )
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "assets.extra").mkdir()
        record = _require_json("its fields", components.to_record(component, Path(scratch)))
        if components.from_record(group, record, Path(scratch)) != component:
            raise ZooError(
                "it does not come back equal from its record. Its fields must hold bytes or JSON "
                "values, with tuples for lists"
            )


def _require_json(source: str, value: Any) -> Any:
    """The value as a reader of its JSON gets it."""
    try:
        return orjson.loads(wire.dumps(value))
    except TypeError, ValueError:
        raise ZooError(f"{source} must give JSON values, not {glimpse(value)}") from None


def _check_samples(kind: Kind) -> None:
    items = kind.samples()
    if not len(items):
        raise ZooError("samples() must give a few items")
    batch = by_name(kind.decode(items))
    if batch.keys() != kind.tensors.keys():
        raise ZooError(f"it declares {listing(kind.tensors)}, but decodes to {listing(batch)}")
    for name, (shape, dtype) in kind.tensors.items():
        got = np.asarray(batch[name])
        if dtype == "string":
            has_type = got.dtype.kind in "OSU"
        else:
            has_type = np.can_cast(got.dtype, dtype, "same_kind")
        wanted = (len(items), *shape)
        fits = got.ndim == len(wanted) and all(
            length in (None, own) for length, own in zip(wanted, got.shape, strict=True)
        )
        if not (fits and has_type):
            raise ZooError(
                f"it declares {name} as {dtype} of shape {list(shape)}, but its samples decode to "
                f"{got.dtype} of shape {list(got.shape[1:])}"
            )


def _accepts(kind: Kind, item: Any) -> bool:
    """Take an item as a server would. Any refusal must be a `ZooError`."""
    try:
        kind.cost(item)
        kind.decode(kind.rows([item], None, None))
    except ZooError:
        return False
    except Exception as error:
        raise ZooError(
            f"the input {item!r} must get a zoo.ZooError, not {type(error).__name__}: {error}"
        ) from error
    return True
