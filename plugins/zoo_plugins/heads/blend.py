"""The model of the recipe `text`."""

from typing import Any

import keras
import numpy as np

import zoo
from zoo_plugins.heads import stacking
from zoo_plugins.heads.choice import Candidate
from zoo_plugins.heads.linear import Head
from zoo_plugins.heads.ngrams import NGrams
from zoo_plugins.heads.targets import Targets


class Blend(keras.Model):
    """The weighted sum of two branches: one on the encoder's features, and one on the n-grams."""

    def __init__(self, encoder: Candidate, kind: zoo.Tokens, labels: int) -> None:
        super().__init__()
        self.encoder, self.kind, self.network = encoder, kind, encoder.network
        self.head = Head(encoder.network.output_shape[1], labels)
        self.ngrams = NGrams(kind, labels)
        self.factors = self.add_weight((2,), "ones", trainable=False, name="blend")
        self.bias = self.add_weight((labels,), "zeros", trainable=False, name="blend_bias")
        self.built = True

    def call(self, encoded: Any) -> Any:
        dense, sparse = self.head(encoded["inputs"]), self.ngrams(encoded["ngrams"])
        return self.factors[0] * dense + self.factors[1] * sparse + self.bias

    def weigh(
        self, dense: np.ndarray, sparse: np.ndarray, targets: Targets, judged: np.ndarray
    ) -> np.ndarray:
        """Weigh the branches by their held-out logits for the `judged` examples. Give the blend."""
        scale, bias = stacking.calibration(dense[judged], targets[judged])
        branches = np.stack([scale * dense + bias, sparse])
        weights = stacking.blend_weights(branches[:, judged], targets[judged]).astype(np.float32)
        self.factors.assign(weights * [scale, 1])
        self.bias.assign(weights[0] * bias)
        return np.tensordot(weights, branches, 1)


class Branch(keras.Model):
    """The encoder under its head, as they are fine-tuned."""

    def __init__(self, model: Blend) -> None:
        super().__init__()
        self.network, self.head, self.kind = model.network, model.head, model.kind
        self.built = True

    def call(self, tensors: Any, training: bool = False) -> Any:
        def encoder(inputs: Any) -> Any:
            return self.network(inputs, training=training)

        features = self.kind.features(keras.ops, encoder, tensors["inputs"])
        return self.head(features, training=training)
