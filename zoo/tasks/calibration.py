"""Making a classifier's probabilities mean what they say, without giving its rare classes up."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from zoo import portable

_SCALES, _SHARES = np.geomspace(0.1, 10, 47), np.arange(-10, 11) / 10
_THRESHOLD_LOGITS = np.linspace(-8, 8, 161)
_BANDWIDTH = 0.25
"""How far from a threshold, in logits, an example still counts on both sides."""


def calibrate(
    logits: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
    class_prior: float | None = None,
) -> tuple[float, tuple[float, ...]]:
    """Fit a temperature, and how much of the class prior to restore, on validation logits.

    Training weighs all classes alike, which takes the prior out of the logits. All of it back gives
    the best accuracy, and can leave a rare class unanswered. By default the share is the one
    with the best macro-F1. That can be below zero, where a rare class was learnt by heart.
    """
    prior = np.log(counts / counts.max())
    scale, share = _likeliest(logits, labels, prior)
    if class_prior is None:
        class_prior = _best_share(scale * logits, prior, share)
    return scale, tuple((class_prior * prior).tolist())


def _best_share(logits: np.ndarray, prior: np.ndarray, likeliest: float) -> float:
    """The share with the best macro-F1 that the calibrated probabilities expect.

    Counting actual mistakes would let two or three examples of a rare class decide.
    """
    probabilities = portable.softmax(np, logits + likeliest * prior)
    rows, size = np.arange(len(logits)), len(prior)

    def expected_f1(share: float) -> float:
        answers = (logits + share * prior).argmax(1)
        right = np.bincount(answers, probabilities[rows, answers], size)
        return float(np.mean(2 * right / (np.bincount(answers, None, size) + totals)))

    totals = probabilities.sum(axis=0) + 1e-9
    scores = np.array([expected_f1(share) for share in _SHARES])
    best = _SHARES[scores == scores.max()]
    return float(best[len(best) // 2])  # the middle of a tie has the widest margin


def _likeliest(logits: np.ndarray, labels: np.ndarray, prior: np.ndarray) -> tuple[float, float]:
    """The inverse temperature, and the prior's share, under which the labels are likeliest."""
    # Platt's targets: a validation set with no mistake must not drive the scale to infinity.
    doubt = 1 / (len(labels) + 2)
    by_class = np.ascontiguousarray(logits.T, np.float32)  # NumPy sums long rows fastest

    def wanted(values: np.ndarray) -> float:
        """The sum of these values, weighted by the targets."""
        true = values[np.arange(len(labels)), labels].sum(dtype=float)
        return float((1 - doubt) * true + doubt * values.mean(axis=1).sum(dtype=float))

    wanted_logits, wanted_prior = wanted(logits), wanted(np.broadcast_to(prior, logits.shape))

    def loss(scale: float, share: float) -> float:
        shifted = scale * by_class + np.float32(share * prior[:, None])
        top = shifted.max(axis=0)
        totals = (top + np.log(np.exp(shifted - top).sum(axis=0))).sum(dtype=float)
        return float(totals - scale * wanted_logits - share * wanted_prior)

    scale, share = 1.0, 0.0
    for _ in range(3):  # the loss is convex, so taking turns converges
        scale = _lowest(_SCALES, partial(loss, share=share))
        share = _lowest(_SHARES, partial(loss, scale))
    return scale, share


def _lowest(values: np.ndarray, loss: Callable[[float], float]) -> float:
    """The one of these ordered values at which a convex loss is lowest."""
    ordered, known = values.tolist(), cache(loss)

    def is_rising(place: int) -> bool:
        return known(ordered[place + 1]) >= known(ordered[place])

    return float(ordered[bisect_left(range(len(ordered) - 1), True, key=is_rising)])


def calibrate_each(logits: np.ndarray, truth: np.ndarray) -> tuple[float, tuple[float, ...]]:
    """For several labels: one inverse temperature, and a shift for each label (Platt scaling)."""
    positives = truth.sum(axis=0)
    negatives = len(truth) - positives
    wanted = np.where(truth > 0, (positives + 1) / (positives + 2), 1 / (negatives + 2))

    by_label, wanted = (np.ascontiguousarray(x.T, np.float32) for x in (logits, wanted))
    goal = wanted.mean(axis=1, keepdims=True)

    @cache
    def fit(scale: float) -> tuple[float, np.ndarray]:
        low, high = np.full((2, *goal.shape), [[[-30.0]], [[30.0]]], np.float32)
        for _ in range(14):  # the likeliest shift makes the mean probability that of the targets
            shift = (low + high) / 2
            is_over = portable.sigmoid(np, scale * by_label + shift).mean(1, keepdims=True) > goal
            low, high = np.where(is_over, low, shift), np.where(is_over, shift, high)
        shifted = scale * by_label + shift
        return float((np.logaddexp(0, shifted) - wanted * shifted).sum(dtype=float)), shift[:, 0]

    scale = _lowest(_SCALES[::2], lambda each: fit(each)[0])
    return scale, tuple(fit(scale)[1].tolist())


def best_threshold(logits: np.ndarray, truth: np.ndarray) -> float:
    """The probability from which to answer one label, for the best F1, from calibrated logits.

    An example near a threshold counts as partly chosen. That smooths the F1 curve, whose highest
    spike would be an accident of a few examples.
    """
    if not truth.any():
        return 0.5
    levels, places = np.unique(logits.round(2), return_inverse=True)  # far fewer than the examples
    chosen = portable.sigmoid(np, (levels - _THRESHOLD_LOGITS[:, None]) / _BANDWIDTH)
    right, claimed = chosen @ np.bincount(places, truth), chosen @ np.bincount(places)
    scores = 2 * right / (claimed + truth.sum())
    return float(portable.sigmoid(np, _THRESHOLD_LOGITS[scores.argmax()]))
