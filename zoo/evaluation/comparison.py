"""Comparing two models' errors."""

import numpy as np

from zoo import significance
from zoo.plugins.task import Errors

MARGIN = 0.05
"""How much larger an error must be to matter. On enough examples, any gap is significant."""


def is_clearly_worse(one: Errors, other: Errors) -> bool:
    """By a paired test, on the same examples."""
    is_behind = _exceeds(one, other.mean, other.macro_f1)
    return is_behind and paired_p_value(one, other) < significance.LEVEL


def paired_p_value(one: Errors, other: Errors, groups: np.ndarray | None = None) -> float:
    """The examples of one group, such as copies or a customer's, are one piece of evidence."""
    own, theirs = one.values, other.values
    if groups is not None and len(np.unique(groups)) < len(groups):
        own, theirs = np.bincount(groups, own), np.bincount(groups, theirs)
    test = significance.mcnemar if own.dtype == bool else significance.paired_permutation
    return test(own, theirs)


def is_clearly_above(one: Errors, mean: float, count: int, macro_f1: float | None) -> bool:
    """By an unpaired test, against a model with those scores on `count` other examples."""
    own_count, variance = len(one.values), float(one.values.var())
    if one.values.dtype == bool:
        pooled = (one.mean * own_count + mean * count) / (own_count + count)
        variance = pooled * (1 - pooled)
    p_value = significance.z_test(one.mean - mean, variance, own_count, count)
    return _exceeds(one, mean, macro_f1) and p_value < significance.LEVEL


def _exceeds(one: Errors, mean: float, macro_f1: float | None) -> bool:
    if one.macro_f1 is not None and macro_f1 is not None and one.macro_f1 > macro_f1:
        return False  # it makes more mistakes so as to find the rare classes
    return one.mean - mean > max(MARGIN * abs(mean), one.negligible)
