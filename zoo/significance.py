"""Whether a difference between two models' scores could be chance. Each p-value is two-sided."""

import math
from typing import Any

import numpy as np

LEVEL = 0.05
_RESAMPLES = 2_000


def mcnemar(one_is_wrong: np.ndarray, other_is_wrong: np.ndarray) -> float:
    """McNemar's exact test of two classifiers on the same examples."""
    only_one = int(np.sum(one_is_wrong & ~other_is_wrong))
    only_other = int(np.sum(other_is_wrong & ~one_is_wrong))
    count = only_one + only_other
    # The binomial tail is summed in logarithms, since its terms overflow a float.
    steps = np.arange(min(only_one, only_other))
    log_coefficients = np.cumsum([0.0, *np.log((count - steps) / (steps + 1))])
    tail = math.exp(np.logaddexp.reduce(log_coefficients) - count * math.log(2))
    return min(1.0, 2 * tail)


def paired_permutation(one: np.ndarray, other: np.ndarray) -> float:
    """A test of two models' errors on the same examples, which assumes no distribution."""
    differences = (one - other)[one != other]
    # Rounding must not hide a resample that ties with what was observed.
    observed = abs(differences.sum()) * (1 - 1e-9)
    random = np.random.default_rng(0)
    as_extreme = 0
    for _ in range(_RESAMPLES):
        signs = random.choice([-1.0, 1.0], len(differences))
        if abs(np.sum(signs * differences)) >= observed:
            as_extreme += 1
    return (as_extreme + 1) / (_RESAMPLES + 1)


def z_test(difference: float, variance: float, one_count: int, other_count: int) -> float:
    """A test of two means over different examples, given the variance of one example."""
    standard_error = math.sqrt(variance * (1 / one_count + 1 / other_count))
    if not standard_error:
        return 1.0
    return math.erfc(abs(difference) / standard_error / math.sqrt(2))


def wilson(share: Any, count: Any, z: float = 1.959964) -> list[Any]:
    """The 95% interval, which unlike the textbook's stays honest near 100% and on few examples."""
    centre = share + z**2 / (2 * count)
    reach = z * np.sqrt(share * (1 - share) / count + z**2 / (4 * count**2))
    return [np.clip((centre + side) / (1 + z**2 / count), 0, 1) for side in (-reach, reach)]
