"""The labels that a head learns, and its loss, in NumPy."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

import zoo

PLENTY = 5000
"""With this many examples, three folds tell as much as five."""


@dataclass(frozen=True)
class Targets:
    membership: np.ndarray
    """0 and 1, of shape [examples, labels]."""
    exclusive: bool
    folds: np.ndarray

    @classmethod
    def of(cls, data: zoo.Data) -> Targets:
        folds = data.folds((5 if len(data.pool) < PLENTY else 3) + ("validation" in data.given))
        return cls(data.task.membership(data.pool.targets), data.task.exclusive, folds)

    def __len__(self) -> int:
        return len(self.folds)

    def __getitem__(self, rows: Any) -> Targets:
        return Targets(self.membership[rows], self.exclusive, self.folds[rows])

    @functools.cached_property
    def weights(self) -> np.ndarray:
        """Each example's. Classes weigh the same, however few examples they have."""
        if not self.exclusive:
            return np.ones(len(self), np.float32)
        weights = self.membership @ (1 / np.maximum(self.membership.sum(axis=0), 1))
        return weights / weights.mean()

    @property
    def log_odds(self) -> np.ndarray:
        """Each label's logit for an example of which nothing is known."""
        counts = self.membership.sum(axis=0)
        return np.log((counts + 1) / (len(self) - counts + 1))

    def cross_entropy(self, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each example's loss, and the probabilities, which less the targets are its gradient."""
        top = logits.max(axis=1, keepdims=True) if self.exclusive else np.maximum(logits, 0)
        odds = np.exp(logits - top)
        totals = odds.sum(axis=1, keepdims=True) if self.exclusive else odds + np.exp(-top)
        true = np.einsum("nc,nc->n", logits, self.membership)
        return (top + np.log(totals)).sum(axis=1) - true, np.divide(odds, totals, out=odds)

    def losses(self, logits: np.ndarray) -> np.ndarray:
        """Each example's cross entropy, times its weight."""
        return self.cross_entropy(logits)[0] * self.weights

    def are_right(self, logits: np.ndarray) -> np.ndarray:
        if self.exclusive:
            return logits.argmax(axis=1) == self.membership.argmax(axis=1)
        return ((logits > 0) == (self.membership > 0)).all(axis=1)
