"""Whether a new version may take the bare name over from the one that answers to it.

Each function gives the reason to hold the new version back, or None.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from zoo import format1
from zoo.console import say
from zoo.data.examples import Data, Examples
from zoo.data.seen import learnt_by
from zoo.errors import ZooError, listing
from zoo.evaluation import comparison
from zoo.plugins.task import Errors
from zoo.registry import Version
from zoo.runtime.bundle import Bundle
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.model import Model

FEW = 30
"""On fewer examples than this, a paired test misses all but the largest gaps."""

type Record = dict[str, Any]


def objection(new: Bundle, data: Data | None, answering: Sequence[Version]) -> str | None:
    """`answering` is in the order that a server tries: the next answers if one cannot load."""
    for version in answering:
        try:
            # The manifest comes first: a server may still run a version whose files are damaged.
            if reason := changed_interface(new, version):
                return reason
            old = Model(version)
            return lower_score(new, old, data) if data else None
        except ZooError as error:
            say(f"Could not compare the scores with those of {version}: {error}")
        except Exception as error:  # an odd old version must not cost anyone a trained model
            return f"it could not be compared with {version} ({error!r})"
    return None


def changed_interface(new: Bundle, old: Version) -> str | None:
    """What a client of `old` would find broken."""
    before, after = format1.endpoint_records(old.manifest, old.path), new.manifest.endpoints
    if not (before and after):
        return _changed_signatures(new, Model(old))
    if dropped := [name for name in before if name not in after]:
        return f"it lacks the endpoint {listing(dropped)}, which {old} has"
    default, old_default = next(iter(after)), next(iter(before))
    if default != old_default:
        return f"its default endpoint is {default}, and that of {old} is {old_default}"
    for name, was in before.items():
        now, subject = after[name], "it" if name == default else f"its endpoint {name}"
        for verb, nouns in (
            ("takes", (now["takes"]["noun"], was["takes"]["noun"])),
            ("gives", (now["gives"]["noun"], was["gives"]["noun"])),
        ):
            if nouns[0] != nouns[1]:
                return f"{subject} {verb} {nouns[0]}, and {old} {verb} {nouns[1]}"
        keys, old_keys = (each["gives"]["schema"].get("required", ()) for each in (now, was))
        if lost := set(old_keys) - set(keys):
            return f"{subject} does not answer with {listing(sorted(lost))}, as {old} does"
        if lost := set(was["gives"]["labels"]) - set(now["gives"]["labels"]):
            return f"{subject} lacks labels that {old} has: {listing(sorted(lost))}"
    return None


def _changed_signatures(new: Bundle, old: Model) -> str | None:
    """Of a SavedModel that was made elsewhere, only the signatures are known."""
    if new.manifest.endpoints or old.version.manifest.endpoints:
        elsewhere = old.version if new.manifest.endpoints else "it"
        return f"it answers in another form than {old.version}, as {elsewhere} was made elsewhere"
    for name in old.endpoints:
        if name not in new.endpoints:
            return f"it lacks the signature {name}, which {old.version} has"
        was, now = old.signatures[name], new.signatures[name]
        if _tensors(now["inputs"]) != _tensors(was["inputs"]):
            return f"its signature {name} takes other tensors than that of {old.version}"
        if not _tensors(was["outputs"]) <= _tensors(now["outputs"]):
            return f"its signature {name} gives other tensors than that of {old.version}"
    return None


def _tensors(specs: Record) -> set[tuple[object, ...]]:
    return {
        (
            name,
            spec["dtype"],
            *(axis["size"] for axis in spec.get("tensor_shape", {}).get("dim", ())),
        )
        for name, spec in specs.items()
    }


def lower_score(new: Bundle, old: Model, data: Data) -> str | None:
    """Where `new`, which was trained on `data` and has all of `old`'s interface, is worse."""
    test = data.test
    if data.output:  # two versions may number their labels differently
        test = replace(test, targets=data.output.written(test.targets))
    fresh = test[~_perhaps_learnt(old.version, data)]
    # Under another seed the old version has learnt most of the test set, and little may be left.
    is_mostly_learnt = len(fresh) < min(FEW, len(test) / 2)
    for name in _scored_endpoints(new, old, data):
        endpoint = new.endpoints[name]
        ours, theirs = _errors(endpoint, fresh), _errors(old.endpoints[name], fresh)
        if ours and theirs and comparison.is_clearly_worse(ours, theirs):
            return (
                f"its {ours.metric} is {ours.mean:.3g} against {theirs.mean:.3g} for "
                f"{old.version}, on {len(fresh):,} test examples that neither has learnt"
            )
        if is_mostly_learnt and (reason := _below_published_score(endpoint, test, old.version)):
            return reason
    return None


def _errors(endpoint: Endpoint, examples: Examples) -> Errors | None:
    if not len(examples):
        return None
    return endpoint.output.errors(endpoint.run(examples.inputs), examples.targets)


def _perhaps_learnt(version: Version, data: Data) -> np.ndarray:
    if version.seen_keys():
        return learnt_by(version, data.test, data.input)
    # It came without its record, so only its own test set is known to be new to it.
    is_own_test_set = version.manifest.data["test"]["fingerprint"] == data.test.fingerprint
    return np.full(len(data.test), not is_own_test_set)


def _scored_endpoints(new: Bundle, old: Model, data: Data) -> list[str]:
    """The default endpoint if there are targets to check it against, and those that are metrics."""
    names = []
    for place, name in enumerate(old.endpoints):
        kind, task = new.endpoints[name].input, new.endpoints[name].output
        estimates = place == 0 and task.has_targets and data.test.targets is not None
        if kind.accepts(data.input) and (estimates or task.is_metric):
            names.append(name)
    return names


def _below_published_score(endpoint: Endpoint, test: Examples, old: Version) -> str | None:
    """Each version is scored on its own test set."""
    if (ours := _errors(endpoint, test)) is None:
        return None
    if (published := endpoint.output.published_error(old.metrics, ours.metric)) is None:
        return None
    count, macro_f1 = old.manifest.data["test"]["count"], old.metrics.get("test_macro_f1")
    if comparison.is_clearly_above(ours, published, count, macro_f1):
        return (
            f"its {ours.metric} is {ours.mean:.3g} against {published:.3g} for {old}, each on its "
            "own test set, since too few examples are new to both"
        )
    return None
