"""Turning out-of-fold scores into logits, and weighing several heads' against each other."""

import numpy as np
from scipy.optimize import minimize

from zoo_plugins.heads.targets import Targets
from zoo_plugins.heads.threads import one_thread

MAX_LOGITS = 100_000
"""How many of each head's logits are looked at, which is plenty for a few weights."""
MIN_SCALE = 0.1
"""The least spread that logits keep: a few unlucky folds must not silence a head."""
MIN_WEIGHT = 0.01
"""At zero, LiteRT's converter would take a head out, and its shape with it."""


def calibration(scores: np.ndarray, targets: Targets) -> tuple[float, np.ndarray]:
    """The scale, and each label's bias, that make the best logits of these scores."""
    mean = scores.mean(axis=0)
    biases = np.stack([mean, targets.log_odds, np.ones_like(mean)], axis=1)
    scale = 1 / (scores.std() + 1e-6)
    rows = _some_rows(scores)
    terms = [scale * scores[rows], *(np.broadcast_to(b, scores[rows].shape) for b in biases.T)]
    bounds = [(MIN_SCALE, None), *[(None, None)] * biases.shape[1]]
    own, *others = _weigh(np.stack(terms), targets[rows], np.zeros(len(terms)), 0.01, bounds)
    return float(own * scale), (biases @ others).astype(np.float32)


def calibrated(scores: np.ndarray, targets: Targets) -> np.ndarray:
    scale, bias = calibration(scores, targets)
    return scale * scores + bias


def blend_weights(logits: np.ndarray, targets: Targets) -> np.ndarray:
    """A weight for each of the calibrated `logits` [heads, examples, labels].

    A few examples leave the weights near equal, and many take them to the best.
    """
    rows, equal = _some_rows(logits[0]), np.full(len(logits), 1 / len(logits))
    return _weigh(logits[:, rows], targets[rows], equal, 8.0, [(MIN_WEIGHT, None)] * len(logits))


def _some_rows(logits: np.ndarray) -> np.ndarray:
    count = max(1500, MAX_LOGITS // logits.shape[1])
    return np.random.default_rng(0).permutation(len(logits))[:count]


def _weigh(
    terms: np.ndarray,
    targets: Targets,
    usual: np.ndarray,
    pull: float,
    bounds: list[tuple[float | None, None]],
) -> np.ndarray:
    """The likeliest weights for a sum of terms, under a Gaussian prior of precision `pull`."""
    flat = np.float32(terms).reshape(len(terms), -1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        losses, odds = targets.cross_entropy((np.float32(weights) @ flat).reshape(terms.shape[1:]))
        errors = (odds - targets.membership) * targets.weights[:, None]
        gaps = weights - usual
        total = losses @ targets.weights + pull * (gaps @ gaps) / 2
        return total / len(targets), (flat @ errors.ravel() + pull * gaps) / len(targets)

    with one_thread():
        return minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5).x
