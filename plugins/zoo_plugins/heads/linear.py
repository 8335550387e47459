"""Logistic regression on an encoder's features."""

from typing import Any

import keras
import numpy as np
from scipy.optimize import minimize

from zoo_plugins.heads.targets import Targets
from zoo_plugins.heads.threads import one_thread

CURVATURE = 0.03
"""About how sharply the loss bends along a direction of unit variance, near its minimum."""
_CHUNK = 4096


class Head(keras.Layer):
    """Features in, logits out. They are standardised, so that one learning rate suits all."""

    def __init__(self, features: int, labels: int) -> None:
        super().__init__(name="head")
        self.centre = self.add_weight((features,), "zeros", trainable=False, name="centre")
        self.scale = self.add_weight((), "ones", trainable=False, name="scale")
        self.kernel = self.add_weight((features, labels), "zeros", name="kernel")
        self.bias = self.add_weight((labels,), "zeros", name="bias")
        self.dropout, self.built = keras.layers.Dropout(0.3), True

    def call(self, features: Any, training: bool = False) -> Any:
        standard = self.dropout((features - self.centre) * self.scale, training=training)
        return keras.ops.matmul(standard, self.kernel) + self.bias


class LogisticRegression:
    """Solved by L-BFGS along the features' principal axes, where it needs few steps.

    Each example has `views` rows of features in a row, of which the first is the example itself.
    """

    settings = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003)
    """The L2 penalties, for features whose variances sum to one."""

    def __init__(self, features: Any, targets: Targets, views: int = 1) -> None:
        self.targets, self.views = targets[np.arange(len(targets)).repeat(views)], views
        chunks = np.array_split(np.arange(len(features)), len(features) // _CHUNK + 1)
        self.centre = np.sum([features[rows].sum(0, float) for rows in chunks], 0) / len(features)

        def centred(rows: np.ndarray) -> np.ndarray:
            return features[rows] - np.float32(self.centre)

        covariance = sum(part.T @ part for part in map(centred, chunks)) / len(features)
        variances, axes = np.linalg.eigh(covariance)
        self.spread = float(np.sqrt(np.trace(covariance))) or 1.0
        kept = variances > 1e-6 * self.spread**2
        self.variances, self.axes = variances[kept] / self.spread**2, axes[:, kept] / self.spread
        self.rotated = np.ones((len(features), kept.sum() + 1), np.float32)  # with the intercept
        for rows in chunks:
            self.rotated[rows, :-1] = centred(rows) @ self.axes

    def fit(self, setting: float, learnt: np.ndarray) -> np.ndarray:
        weights = np.zeros((len(self.targets), 1), np.float32)
        rows = learnt.repeat(self.views)
        weights[rows, 0] = self.targets[rows].weights / max(1, rows.sum())
        penalty = np.append(np.full(len(self.variances), setting / max(1, learnt.sum())), 0.0)
        steps = 1 / np.sqrt(CURVATURE * np.append(self.variances, 1.0) + penalty)
        penalty, steps = (each[:, None].astype(np.float32) for each in (penalty, steps))

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            coefficients = steps * np.float32(flat).reshape(len(steps), -1)
            losses, errors = self.targets.cross_entropy(self.rotated @ coefficients)
            errors -= self.targets.membership
            errors *= weights
            gradient = steps * (self.rotated.T @ errors + penalty * coefficients)
            total = losses @ weights[:, 0] + (penalty * coefficients**2).sum() / 2
            return float(total), gradient.astype(float).ravel()

        start = np.zeros((len(steps), self.targets.membership.shape[1]))
        if not self.targets.exclusive:
            start[-1] = self.targets.log_odds / steps[-1]
        options = {"ftol": 3e-4, "maxiter": 100, "maxcor": 5}
        found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options)
        return steps * found.x.astype(np.float32).reshape(start.shape)

    def scores(self, coefficients: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.rotated[:: self.views][rows] @ coefficients

    def standardise(self, head: Head) -> None:
        head.centre.assign(self.centre)
        head.scale.assign(np.sqrt(len(self.centre)) / self.spread)

    def solve(self, head: Head, setting: float, learnt: np.ndarray) -> None:
        with one_thread():
            coefficients = self.fit(setting, learnt)
        self.standardise(head)
        head.kernel.assign(self.axes @ coefficients[:-1] / head.scale.numpy())
        head.bias.assign(coefficients[-1])
