"""Answering with a cheap network where it has no doubt, and else with the endpoint's own."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo.plugins.kind import Decoded, Items, each
from zoo.runtime.twin import Twin

if TYPE_CHECKING:
    from zoo.runtime.endpoint import Endpoint


@dataclass(frozen=True)
class Cascade:
    encoder: Twin
    head: Twin
    """It gives the task's values, and last its confidence in them."""
    threshold: float
    """The confidence above which their answer stands."""

    def run(self, endpoint: Endpoint, items: Items, first: int, spread: bool) -> np.ndarray:
        def read(content: Any) -> tuple[np.ndarray, Any]:
            small, whole = endpoint.input.read_small(content, self.encoder.row_shape)
            return small, content if whole is None else Decoded(whole)

        rows, wholes = zip(*each(read, items, first), strict=True)
        features = self.encoder({"inputs": np.stack(rows)}, spread)["values"]
        answers: np.ndarray = self.head({"inputs": features})["values"]
        values, confidences = answers[:, :-1].copy(), answers[:, -1]
        for row in np.flatnonzero(confidences <= self.threshold).tolist():
            (values[row],) = endpoint.in_full.run([wholes[row]], first + row, spread)
        return values
