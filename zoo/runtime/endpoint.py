"""One thing that a model does: decode, run the network, present."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.parallel import CORES, in_chunks
from zoo.plugins.kind import Items, Kind, Tensors, by_name, content_of
from zoo.plugins.task import Prediction, Task
from zoo.runtime.cascade import Cascade

_EXPLAINING_MEMORY = 2**24


@dataclass(frozen=True)
class Endpoint:
    """One thing that a model does: `network` takes a batch of `input` and gives one of `output`.

    A recipe's network gives raw values, such as logits. A published one takes and gives named
    tensors, and its values are what users see.
    """

    input: Kind
    output: Task
    network: Any
    encoder: Any = None
    """A `zoo.Frozen` that runs first. The network then gets its features in place of `inputs`."""
    first_stage: Callable[[], Any] | None = None
    """Builds a cheaper `zoo.Frozen`, for smaller images, which the export tries as a cascade."""
    cascade: Cascade | None = None
    """What came of that, in a published endpoint."""

    @property
    def in_full(self) -> Endpoint:
        """As the SavedModel computes it: with no cascade."""
        return replace(self, cascade=None)

    @property
    def is_heavy(self) -> bool:
        return getattr(self.encoder or self.network, "is_heavy", False)

    def run(self, rows: Items, first: int = 0, spread: bool = False) -> np.ndarray:
        """The finished values for these items, whose places in errors count from `first`.

        Many items are spread over the cores. With `spread`, so is each one of a heavy network's.
        """
        return run_together([self], rows, first, spread)[0]

    def run_on_all_cores(self, rows: Items, first: int = 0) -> np.ndarray:
        """The same, spread over the cores even if the items would fit in one chunk."""
        chunk = min(self.input.chunk, math.ceil(len(rows) / CORES))
        return run_together([self], rows, first, chunk=chunk)[0]

    def encode(self, tensors: Tensors, **options: Any) -> Tensors:
        """Decoded tensors as the network takes them."""
        if self.encoder is None:
            return tensors

        def encoder(inputs: np.ndarray) -> np.ndarray:
            return self.encoder({"inputs": inputs}, **options)["values"]

        return {**tensors, "inputs": self.input.features(np, encoder, tensors["inputs"])}

    @property
    def explains(self) -> bool:
        return self.output.has_targets and self.input.can_hide

    def explain(self, item: Any, first: int = 0) -> Prediction:
        """An item's prediction, with the parts of it that counted. Errors count from `first`."""
        if not self.output.has_targets:
            raise ZooError("this endpoint cannot explain itself, as it gives no label or number")
        if not self.input.can_hide:
            raise ZooError(
                "this version cannot explain itself, as it cannot hide a part of its input: "
                "install the plugin of its kind, or train it again"
            )
        answer, content = self.run([item], first), content_of(item)
        unhidden = self.in_full.run([item], first) if self.cascade else answer
        occlusion = self.input.occlusion(content)

        def ask(hidings: range) -> np.ndarray:
            tensors = self.encode(by_name(occlusion.batch(hidings)))
            return self.output.from_network(self.network(tensors))

        size = np.clip(
            _EXPLAINING_MEMORY // max(1, self.input.cost(content)[1]), 1, self.input.chunk
        )
        hidden = in_chunks(ask, range(occlusion.hidings), size, "Explaining")
        label, evidence = self.output.evidence(np.concatenate([unhidden, *hidden]), answer[0])
        explanation = {"of": label} | occlusion.describe(evidence[0] - evidence[1:])
        return self.output.present(answer)[0] | {"explanation": explanation}

    def answer_each(self, rows: Items) -> list[Prediction]:
        """A prediction for each item, or `{"error": ...}`: one bad file must not cost the rest."""

        def part(items: Items) -> list[Prediction]:
            try:
                return self.output.present(self.run(items))
            except ZooError as error:
                if len(items) == 1:
                    return [{"error": str(error.__cause__ or error)}]
                return part(items[: len(items) // 2]) + part(items[len(items) // 2 :])

        return [p for each in in_chunks(part, rows, self.input.chunk, "Predicting") for p in each]


def run_together(
    endpoints: Sequence[Endpoint], rows: Items, first: int = 0, spread: bool = False, chunk: int = 0
) -> list[np.ndarray]:
    """`run` of endpoints that have one kind and one encoder, which then do their work once.

    One with a cascade must come alone.
    """
    lead, options = endpoints[0], {"spread": True} if spread else {}

    def part(places: range) -> list[np.ndarray]:
        items, start = rows[places.start : places.stop], first + places.start
        if lead.cascade:
            return [lead.cascade.run(lead, items, start, spread)]
        tensors = lead.encode(by_name(lead.input.decode(items, start)), **options)
        own = {} if lead.encoder else options
        return [each.output.from_network(each.network(tensors, **own)) for each in endpoints]

    places, chunk = range(len(rows)), chunk or lead.input.chunk
    if len(rows) <= chunk:
        return part(places)
    parts = in_chunks(part, places, chunk, "Predicting")
    return list(map(np.concatenate, zip(*parts, strict=True)))
