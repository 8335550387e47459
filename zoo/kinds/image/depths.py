"""Deep images, whose pixels are not bytes: which of their values are black and white.

A file does not say. A 12-bit camera fills a sixteenth of a 16-bit PNG, and floats have any unit.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

USUAL_WHITES = tuple(2.0**bits - 1 for bits in (8, 10, 12, 14, 16, 20, 24, 32))
_OVERSHOOT = 0.2  # filtering and resampling push floats a little past black and white
_OUTLIER = 4  # times the span of the other values
_NO_DATA = 1e30  # some instruments mark a gap with the largest float, in place of NaN


class PixelRange(NamedTuple):
    """From the lowest value to the highest, among pixels stored as one type of number."""

    dtype: str
    low: float
    high: float

    @classmethod
    def of(cls, values: np.ndarray) -> PixelRange:
        if values.dtype == np.uint8:
            return BYTES
        known = _known(values)
        dtype = "float" if values.dtype.kind == "f" else values.dtype.name
        return cls(dtype, float(known.min()), float(known.max()))

    @classmethod
    def without_outliers(cls, values: np.ndarray) -> PixelRange:
        """A lone value far from all others is a hot pixel, or a mark for no data such as -9999."""
        whole = cls.of(values)
        if whole == BYTES:
            return whole
        known = _known(values)
        inner = known[(known > whole.low) & (known < whole.high)]
        if not inner.size or (span := float(inner.max()) - float(inner.min())) == 0:
            return whole
        low, high = float(inner.min()), float(inner.max())
        return cls(
            whole.dtype,
            low if low - whole.low > _OUTLIER * span else whole.low,
            high if whole.high - high > _OUTLIER * span else whole.high,
        )

    @property
    def usual(self) -> PixelRange:
        """The smallest usual depth that holds it. If it is signed, zero is mid-grey."""
        reach = max(self.high, -self.low)
        whites, slack = USUAL_WHITES, 1.0
        if self.dtype == "float":
            whites, slack = (1.0, *USUAL_WHITES), 1 + _OVERSHOOT
        white = next((white for white in whites if reach <= slack * white), reach)
        is_signed = self.low < -_OVERSHOOT * self.high
        return PixelRange(self.dtype, -white if is_signed else 0.0, white)

    @property
    def greatest_mean(self) -> float:
        """An image that is brighter than this on average is not overexposed, but deeper."""
        return 2 * self.usual.high


type Ranges = tuple[tuple[str, float, float], ...]
"""A training set's `PixelRange`s, as the plain tuples that a manifest can hold."""
BYTES = PixelRange("uint8", 0.0, 255.0)


def fit(measured: Iterable[PixelRange]) -> Ranges:
    """From each training image's range, one for each type of number, the commonest first."""
    by_type = defaultdict(list)
    for each in measured:
        by_type[each.dtype].append(each)
    ranges = tuple(_spanning(group) for group in sorted(by_type.values(), key=len, reverse=True))
    return () if ranges == (BYTES,) else ranges


def recorded(ranges: Ranges, dtype: str) -> PixelRange | None:
    """The range for a type. One that training never saw is taken to be in the same units."""
    known = [PixelRange(*row) for row in ranges]
    for each in known:
        if each.dtype == dtype:
            return each
    return known[0] if known and known[0].usual.high > BYTES.high else None


def to_bytes(values: np.ndarray, ranges: Ranges = ()) -> np.ndarray:
    """Pixels from 0 to 255. Values beyond the range are clipped, and missing ones are black."""
    if values.dtype == np.uint8:
        return values
    _, low, high = _range_for(values, ranges)
    with np.errstate(over="ignore"):
        levels = (values.astype(np.float32) - low) * (256 / (high - low))
    return np.nan_to_num(levels, copy=False).clip(0, 255).astype(np.uint8)


def _range_for(values: np.ndarray, ranges: Ranges) -> PixelRange:
    """The recorded range, unless the values are plainly on another scale."""
    own = PixelRange.of(values).usual
    trained = recorded(ranges, own.dtype)
    if trained is None:
        return own
    is_normalised = own.high == 1 and trained.high > BYTES.high / 2
    is_deeper = _known(values).mean(dtype=float) > trained.greatest_mean
    return own if is_normalised or is_deeper else trained


def _spanning(group: Sequence[PixelRange]) -> PixelRange:
    # One image in a hundred may stick out, so that a hot pixel does not darken all the others.
    low = float(np.quantile([each.low for each in group], 0.01, method="nearest"))
    high = float(np.quantile([each.high for each in group], 0.99, method="nearest"))
    span = PixelRange(group[0].dtype, low, high)
    # A usual depth agrees with 8-bit exports, but would leave a narrow band few shades of grey.
    usual = span.usual
    fills_it = usual.low == 0 and high - low > usual.high / 4
    return usual if fills_it or low == high else span


def _known(values: np.ndarray) -> np.ndarray:
    """The values that are not missing, or a zero if all are."""
    if values.dtype.kind != "f":
        return values
    known = values[np.abs(values) < np.float64(_NO_DATA)]
    return known if known.size else np.zeros(1)
