"""From a path, or examples in memory, to three splits."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from zoo import texts
from zoo.data.examples import Data, Examples
from zoo.data.layouts import find
from zoo.data.query import Query
from zoo.data.raw import RawDataset, joined
from zoo.data.splits import divide
from zoo.data.targets import answered, task_class
from zoo.errors import ZooError
from zoo.plugins.kind import Kind
from zoo.plugins.reading import Reading
from zoo.plugins.task import Task

type Source = str | os.PathLike[str]

MNIST_SAMPLE = Path(__file__).parents[1] / "kinds" / "image" / "mnist_sample.npz"


def read_examples(
    source: Source | None,
    kind: Kind,
    *,
    labelled: bool = True,
    text: str | None = None,
    path: str | None = None,
    label: str | None = None,
    **reading: Unpack[Reading],
) -> Data:
    """Examples of any kind, from class folders, an archive or a table."""
    query = Query(text=text, path=path, label=label, labelled=labelled)
    return to_data(gather(source, kind, query, reading), kind, None, reading)


def split(
    inputs: Any, targets: Any, input: Kind, output: Task | None = None, *, seed: int = 0
) -> Data:
    """Data from examples in memory. Targets are labels, unless `output` says otherwise."""
    if output is None and targets is not None:
        targets = [str(label) for label in targets]
    examples = input.inspect_all(Examples(inputs, targets))
    return to_data(RawDataset(examples, np.full(len(examples), "")), input, output, {"seed": seed})


def existing(source: Source | None) -> Path:
    if not source:
        raise ZooError("there is nothing to train on: pass --data")
    path = MNIST_SAMPLE if source == "sample" else Path(source).expanduser()
    if not path.exists():
        raise ZooError(f"there is no file or folder {path}")
    return path


def held_out(found: RawDataset, split: str) -> RawDataset:
    """That split of what was found, or else the other held-out one, or else all of it."""
    for name in (split, "test", "validation"):
        if name in found.splits:
            return found[found.splits == name]
    return found


def gather(source: Source | None, kind: Kind, query: Query, reading: Reading) -> RawDataset:
    """What is at `source`, with the sets that `reading` names in place of its own."""
    if unknown := reading.keys() - Reading.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    # An unknown encoding is one mistake, not one for each file.
    texts.decode(b"", reading.get("encoding"))
    query = replace(query, **{name: reading.get(name) for name in ("group", "encoding", "task")})  # type: ignore[arg-type]
    found = find(existing(source), kind, query)
    task = Task if found.examples.targets is None else _task_for(found, reading)
    found = answered(found, task)
    if query.group and "group" not in found.columns:
        raise ZooError(
            f"--group names a column, so give --data the table that has it, not {source}"
        )
    if "test" not in found.splits and not reading.get("test"):
        found = replace(found, splits=np.where(found.splits == "validation", "test", found.splits))
    others, taken = {}, [source]
    for name, path in {
        "validation": reading.get("validation"),
        "test": reading.get("test"),
    }.items():
        if path:
            if any(each and existing(each).samefile(existing(path)) for each in taken):
                raise ZooError(
                    f"--{name} must be other data than the rest, but {path} is given twice"
                )
            taken.append(path)
            other = held_out(answered(find(existing(path), kind, query.like(found)), task), name)
            others[f"--{name} "] = replace(other, splits=np.full(len(other.examples), name))
            for own in found.examples.names[found.splits == name]:
                found.skipped.add(own, f"which --{name} replaces")
            found = found[found.splits != name]
    return joined({"": found} | others) if others else found


def _task_for(found: RawDataset, reading: Reading) -> type[Task]:
    written = found.examples.targets[found.within("train").splits == "train"]
    return task_class(reading.get("task"), written) if written.dtype.hasobject else Task


def to_data(found: RawDataset, kind: Kind, output: Task | None, reading: Reading) -> Data:
    data = divide(found, kind, output, reading.get("seed", 0), reading.get("task"))
    return replace(data, input=kind.fitted(list(data.train.measures)), reading=frozenset(reading))
