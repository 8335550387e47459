"""A version's record of what it has learnt from, so that it is never tested on that."""

import io
import json
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from zoo import format1
from zoo.data import groups
from zoo.data.examples import Data, Examples
from zoo.plugins.kind import Kind
from zoo.registry import Version


class _Record(NamedTuple):
    keys: np.ndarray
    groups: np.ndarray
    sketches: np.ndarray
    sketch_keys: np.ndarray
    """Whose sketches those are. A parent's examples may have none."""


class HeldOut(NamedTuple):
    """The examples that a version was given, each answered by a model that had not seen it."""

    names: np.ndarray
    keys: np.ndarray
    targets: np.ndarray
    values: np.ndarray
    tested: int = 0
    """How many, at the end, are those that were drawn for the test set."""
    excerpts: Mapping[str, str] = MappingProxyType({})
    """Of the doubtful ones, by name."""


def record(data: Data, parent: Version | None, held: HeldOut | None = None) -> bytes:
    """What the registry keeps for a version that was trained on `data`, starting from `parent`."""
    parts = [_Record(e.keys, e.groups, e.sketches, e.keys) for e in (data.train, data.validation)]
    if parent:
        parts.append(_read(parent, data.train))
    file, named = io.BytesIO(), dict[str, Any]()
    if held:
        texts = {"names": held.names.tolist(), "excerpts": dict(held.excerpts)}
        named = held._asdict() | {
            name: np.frombuffer(json.dumps(value).encode(), np.uint8)
            for name, value in texts.items()
        }
    np.savez(file, *map(np.concatenate, zip(*parts, strict=True)), **named)
    return file.getvalue()


def held_out(version: Version) -> HeldOut | None:
    content = version.seen_keys()
    if format1.seen_keys(version.manifest, content) is not None:
        return None
    with np.load(io.BytesIO(content)) as arrays:
        fields: dict[str, Any] = {name: arrays[name] for name in HeldOut._fields if name in arrays}
    if not fields:
        return None
    for name in fields.keys() & {"names", "excerpts"}:
        fields[name] = json.loads(fields[name].tobytes())
    fields["names"] = np.array(fields["names"], object)
    return HeldOut(**fields)


def learnt_by(version: Version, examples: Examples, kind: Kind) -> np.ndarray:
    """For each example, whether the version has learnt from it, a copy of it, or its group."""
    seen = _read(version, examples)
    learnt = np.isin(examples.keys, seen.keys)
    learnt |= np.isin(examples.groups, seen.groups[seen.groups != 0])
    learnt |= format1.knows_rows(seen.keys, examples.inputs)
    if seen.sketches.size:
        originals = groups.of_copies(
            kind,
            np.concatenate([seen.sketch_keys, examples.keys]),
            np.concatenate([seen.sketches, examples.sketches]),
        )
        learnt |= originals[len(seen.sketches) :] < len(seen.sketches)
    return learnt


def _read(version: Version, like: Examples) -> _Record:
    """The version's record, without its sketches if they are of another kind than these."""
    content, none = version.seen_keys(), np.empty(0, np.uint64)
    if (keys := format1.seen_keys(version.manifest, content)) is not None:
        return _Record(keys, none, like.sketches[:0], none)
    with np.load(io.BytesIO(content)) as arrays:
        seen = _Record(*(arrays[f"arr_{place}"] for place in range(len(_Record._fields))))
    if seen.sketches.shape[1:] != like.sketches.shape[1:]:
        return seen._replace(sketches=like.sketches[:0], sketch_keys=none)
    return seen
