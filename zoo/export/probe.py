"""A cascade's head: a ridge regression that is only confident of inputs like those it learnt."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import keras
import numpy as np

from zoo.data.examples import Data, Examples
from zoo.errors import ZooError
from zoo.export import signatures, twins
from zoo.plugins.kind import Tensor
from zoo.plugins.task import Task
from zoo.runtime.twin import Twin

_PENALTY = 2.0
"""For features whose variances sum to one."""
_OUTLIERS = 0.01
"""The share of the examples that are too unlike every label's mean to be answered."""


@dataclass(frozen=True)
class Probe:
    kernel: np.ndarray
    bias: np.ndarray
    task: Task
    """Calibrated for it."""
    means: np.ndarray
    """A column of unit length for each label."""
    least_similarity: float

    def __call__(self, xp: Any, features: Any) -> Any:
        unit = _unit(xp, features)
        return self.finish(xp, unit, unit @ self.kernel + self.bias)

    def finish(self, xp: Any, unit: Any, raw: Any) -> Any:
        """The values, and last the confidence. A line extrapolates, so an outlier gets none."""
        values = self.task.finish(xp, raw)
        is_familiar = xp.max(unit @ self.means, axis=1) >= self.least_similarity
        confidence = xp.where(is_familiar, self.task.confidence(xp, values), 0.0)
        return xp.concatenate([values, confidence[:, None]], axis=1)

    def twin(self, features: np.ndarray) -> Twin:
        """Checked on these features."""
        tensors = {"inputs": Tensor(features.shape[1:], "float32")}
        traced = signatures.trace_network(partial(self, keras.ops), tensors)
        content, failure = twins.convert(traced, {"inputs": features}, self(np, features))
        if not content:
            raise ZooError(f"its head has no twin. {failure}")
        return Twin(content)


def fit(
    features: np.ndarray, examples: Examples, folds: np.ndarray, data: Data
) -> tuple[Probe, np.ndarray]:
    """The probe, and what it gives for each example when that one's fold is kept from it."""
    unit, membership = _unit(np, features), data.task.membership(examples.targets)
    targets, raw = 2 * membership - 1, np.empty_like(membership)
    for fold in np.unique(folds):
        kernel, bias = _ridge(unit[folds != fold], targets[folds != fold])
        raw[folds == fold] = unit[folds == fold] @ kernel + bias
    task = data.task.calibrated(lambda: raw, replace(data, validation=examples), None)
    means = _unit(np, membership.T @ unit).T
    least_similarity = float(np.quantile((unit @ means).max(axis=1), _OUTLIERS))
    probe = Probe(*_ridge(unit, targets), task, means, least_similarity)
    return probe, probe.finish(np, unit, raw)


def _unit(xp: Any, rows: Any) -> Any:
    return rows / xp.sqrt(xp.sum(rows**2, axis=1, keepdims=True) + 1e-12)


def _ridge(features: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The kernel and the bias."""
    centre = features.mean(axis=0)
    centred = features - centre
    penalty = _PENALTY * (centred.var(axis=0).sum() or 1) * np.eye(len(centre), dtype=np.float32)
    kernel = np.linalg.solve(centred.T @ centred + penalty, centred.T @ targets)
    return kernel, targets.mean(axis=0) - centre @ kernel
