"""A loaded version. Every interface answers through this."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import NotFound, ZooError, listing
from zoo.plugins.kind import Items, Kind
from zoo.plugins.task import Prediction
from zoo.registry import Registry, Version
from zoo.registry.manifest import Manifest
from zoo.runtime.bundle import Bundle
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.exported import Exported
from zoo.runtime.imported import Imported


class Model:
    """A published version, ready to answer. It is safe to share between threads."""

    def __init__(self, version: Version) -> None:
        self.version = version
        try:
            self.bundle = open_bundle(version.path, version.manifest)
        except ZooError as error:
            raise ZooError(f"{version} cannot be loaded: {error}") from None
        self.endpoints, self.signatures = self.bundle.endpoints, self.bundle.signatures

    def endpoint(self, name: str | None = None) -> Endpoint:
        """The endpoint of that name, or the default one."""
        name = name or next(iter(self.endpoints))
        if name not in self.endpoints:
            known = listing(self.endpoints)
            raise NotFound(f"{self.version} has no endpoint {name!r}. Its endpoints: {known}")
        return self.endpoints[name]

    def predict(
        self,
        inputs: Any = None,
        *,
        endpoint: str | None = None,
        count: int | None = None,
        seed: int | None = None,
    ) -> list[Prediction]:
        """One prediction for each input. A generator takes `count` and `seed` instead.

        Images are paths, encoded bytes, Pillow images or arrays. A lone input needs no list.
        """
        chosen = self.endpoint(endpoint)
        items = None if inputs is None else _as_items(inputs, chosen.input)
        return chosen.output.present(chosen.run(chosen.input.rows(items, count, seed)))

    def explain(self, inputs: Any, *, endpoint: str | None = None) -> list[Prediction]:
        """The predictions, each with an `explanation`: the parts of its input that counted."""
        chosen = self.endpoint(endpoint)
        return [chosen.explain(x, n) for n, x in enumerate(_as_items(inputs, chosen.input))]

    def warm_up(self) -> None:
        """Answer once, so that no caller waits for that, or is the first to see it fail."""
        self.bundle.warm_up()

    def answer(self, predictions: list[Prediction]) -> dict[str, Any]:
        """What `zoo predict --json` prints and `/predict` sends."""
        version = self.version
        return {"model": version.name, "version": version.number, "predictions": predictions}


def load(reference: str, models: str | os.PathLike[str] | None = None) -> Model:
    """Load `name`, `name@3` or `name@alias` from the registry."""
    return Model(Registry(models).resolve(reference))


def loaded(model: Model | str) -> Model:
    """A reference stands for that version in the default registry."""
    return model if isinstance(model, Model) else load(str(model))


def open_bundle(folder: Path, manifest: Manifest) -> Bundle:
    manifest.verify(folder)
    return Exported(folder, manifest) if manifest.endpoints else Imported(folder, manifest)


def _as_items(inputs: Any, kind: Kind) -> Items:
    if isinstance(inputs, np.ndarray) and inputs.dtype.kind in "buif":
        return inputs[None] if kind.is_one_item(inputs) else inputs
    if kind.column_names and hasattr(inputs, "to_dict"):  # a data frame, or one row of it
        inputs = inputs.to_dict("records") if inputs.ndim == 2 else inputs.to_dict()
    if isinstance(inputs, str | bytes | Mapping) or not hasattr(inputs, "__iter__"):
        inputs = [inputs]
    return [Path(item) if kind.takes_files and isinstance(item, str) else item for item in inputs]
