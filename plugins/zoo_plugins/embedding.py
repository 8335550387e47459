"""The endpoint `embed`: an input as a vector of length 1, for search and clustering."""

from collections.abc import Callable
from typing import Any

import keras

import zoo


def embed(
    kind: zoo.Kind, features: Callable[[Any], Any], encoder: zoo.Frozen | None = None
) -> dict[str, zoo.Endpoint]:
    def network(batch: Any) -> Any:
        vectors = features(batch)
        return vectors * keras.ops.rsqrt(keras.ops.sum(vectors**2, 1, keepdims=True) + 1e-12)

    return {"embed": zoo.Endpoint(kind, zoo.Values("embedding"), network, encoder)}
