"""Cross-validation: choosing how hard to fit, and answering each example without having seen it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

import zoo
from zoo_plugins.heads import stacking
from zoo_plugins.heads.targets import Targets
from zoo_plugins.heads.threads import one_thread

ENOUGH = 1000
"""How many held-out examples choose a setting. With fewer in a fold, more folds take part."""


class Learner(Protocol):
    @property
    def settings(self) -> Sequence[float]:
        """From the most cautious to the least."""

    def fit(self, setting: float, learnt: np.ndarray) -> np.ndarray:
        """The coefficients, learnt from the examples where `learnt` is true."""

    def scores(self, coefficients: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Those of the examples where `rows` is true."""


@dataclass(frozen=True)
class CrossValidated:
    setting: float
    scores: np.ndarray
    """Each example's, from the model that its fold was kept from."""


def cross_validate(learner: Learner, targets: Targets, label: str) -> CrossValidated:
    """Try the two middle settings, then go on past the better for as long as that helps."""
    folds, sizes = np.unique(targets.folds, return_counts=True)
    first, others = np.split(folds, [np.searchsorted(np.cumsum(sizes), ENOUGH) + 1])
    judged, settings = np.isin(targets.folds, first), learner.settings
    scores = [np.zeros_like(targets.membership) for _ in settings]
    found: dict[int, float] = {}

    def hold_out(task: list[tuple[int, int]]) -> None:
        ((place, fold),) = task
        rows = targets.folds == fold
        scores[place][rows] = learner.scores(learner.fit(settings[place], ~rows), rows)

    with one_thread():
        middle = (len(settings) - 1) // 2
        untried = [middle, middle + 1]
        while untried:
            list(zoo.in_chunks(hold_out, list(product(untried, first)), 1, label))
            found |= {n: _loss(scores[n][judged], targets[judged]) for n in untried}
            best = min(found, key=found.__getitem__)
            untried = [n for n in (best - 1, best + 1) if 0 <= n < len(settings) and n not in found]
        list(zoo.in_chunks(hold_out, list(product([best], others)), 1, label))
    return CrossValidated(settings[best], scores[best])


def _loss(scores: np.ndarray, targets: Targets) -> float:
    return float(targets.losses(stacking.calibrated(scores, targets)).mean())
