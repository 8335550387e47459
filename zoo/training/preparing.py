"""The first step of a run: read the data, and describe what is about to be trained."""

import os
import platform
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.console import say
from zoo.data.examples import Data
from zoo.errors import ZooError, listing
from zoo.plugins import components
from zoo.plugins.options import Options, flag
from zoo.plugins.recipe import Recipe
from zoo.registry import Version
from zoo.registry.manifest import Manifest, now
from zoo.training import lineage


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    options: Options
    data: Data
    parent: Version | None
    manifest: Manifest
    """What is known of the version before it is trained."""

    def build(self) -> keras.Model:
        return self.recipe.require("zoo_build", keras.Model, data=self.data, options=self.options)


def prepare(recipe: Recipe, options: Options, parent: Version | None) -> Job:
    if parent:
        options = lineage.with_same_encoder(options, parent)
    data = recipe.require("zoo_data", Data, options=options)
    _require_read(recipe, options, data)
    if options.min_precision and not (data.output and data.output.abstains):
        raise ZooError("--min-precision is for answers that are right or wrong, such as labels")
    data = lineage.without_seen(data, parent) if parent else data
    _summarise(data)
    return Job(recipe, options, data, parent, _describe(recipe, options, data, parent))


def _require_read(recipe: Recipe, options: Options, data: Data) -> None:
    """A test set or a group that was named and then ignored would make the score false."""
    for name in options.reading.keys() - data.reading - {"seed"}:
        if getattr(options, name) and not options.redefines(name):
            raise ZooError(
                f"{recipe.plugin} does not use {flag(name)} for this data. To use it, a recipe "
                "passes **options.reading to zoo.read_examples or another reader"
            )


def _summarise(data: Data) -> None:
    say("Data: " + ", ".join(f"{len(part):,} {split}" for split, part in data.splits.items()))
    if data.columns:
        say("  Columns: " + listing(f"{role} = {column}" for role, column in data.columns.items()))
    if data.output:
        say(f"  Task: {data.output.noun}")
    if data.labels:
        counts = np.sum([data.count(part) for part in data.splits.values()], axis=0)
        pairs = zip(data.labels, counts, strict=True)
        say("  " + listing((f"{label} ({count:,})" for label, count in pairs), 50))
    for note in data.notes:
        say(f"  {note}")


def _describe(recipe: Recipe, options: Options, data: Data, parent: Version | None) -> Manifest:
    plugin = recipe.plugin
    splits = {
        split: {"count": len(part), "fingerprint": part.fingerprint}
        for split, part in data.splits.items()
    }
    libraries = {name: metadata.version(name) for name in ("tf-zoo", "ai-edge-litert", "pillow")}
    libraries |= {"tensorflow": tf.__version__, "keras": keras.__version__}
    return Manifest(
        created=now(),
        recipe={
            "name": plugin.name,
            "summary": recipe.summary,
            "package": plugin.package,
            "version": plugin.version,
        },
        options={name: _unrooted(value) for name, value in options.model_dump(mode="json").items()},
        seed=options.seed,
        parent=str(parent) if parent else None,
        data=splits | {"input": components.to_record(data.input), "columns": data.columns},
        libraries=libraries | {"python": platform.python_version()},
    )


def _unrooted(value: Any) -> Any:
    """A version travels, so of a path on this machine it keeps only the last part."""
    is_path = isinstance(value, str) and "/" in value and os.path.exists(os.path.expanduser(value))
    return Path(value).name if is_path else value
