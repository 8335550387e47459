"""From labels as people write them to classes."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from zoo.errors import ZooError, listing

MAX_CLASSES = 5_000


def distinct(written: np.ndarray, names: np.ndarray) -> tuple[str, ...]:
    """The labels of a training set. `names` says where each was written."""
    labels = sorted(set(written))
    _refuse_slips(written, names)
    if len(labels) < 2:
        raise ZooError(
            f"a classifier needs training examples of two or more classes. Found: {listing(labels)}"
        )
    if len(labels) > min(MAX_CLASSES, len(written) / 2):
        raise ZooError(
            f"there are too few examples for their classes ({len(written):,} for {len(labels):,}, "
            f"and at most {MAX_CLASSES:,} classes are allowed): {listing(labels, 5)}"
        )
    return tuple(labels)


def indices(written: Any, labels: Sequence[str]) -> np.ndarray:
    """Each label's place among `labels`. `Cats` finds `cats`, unless both are labels."""
    known = _places(written, labels)
    if strangers := sorted(label for label, index in known.items() if index is None):
        raise ZooError(
            f"the model has no training examples of {listing(strangers)}, so it cannot be scored "
            f"on them. Its labels: {listing(labels)}"
        )
    return np.array([known[label] for label in written], np.int32)


def unknown(written: Any, labels: Sequence[str]) -> tuple[str, ...]:
    """Those that are not among `labels`. Several with none that is are the wrong column."""
    places = _places(written, labels)
    strangers = tuple(sorted(label for label, index in places.items() if index is None))
    return strangers if len(strangers) < max(2, len(places)) else ()


def _places(written: Any, labels: Sequence[str]) -> dict[str, int | None]:
    places = {label.casefold(): index for index, label in enumerate(labels)}
    places |= {label: index for index, label in enumerate(labels)}
    return {label: places.get(label, places.get(label.casefold())) for label in set(written)}


def _refuse_slips(written: np.ndarray, names: np.ndarray) -> None:
    """A rare `Billing.` beside a common `billing` is likelier a slip than a class of its own."""
    counts, usual = Counter(written), dict[str, str]()
    for label, count in counts.most_common():
        bare = unicodedata.normalize("NFKC", label).casefold().strip(". ")
        other = usual.setdefault(bare, label)
        if len(bare) > 1 and 5 * count <= counts[other]:
            places = listing(names[written == label], 5)
            raise ZooError(
                f"the label {label!r} ({places}) looks like another spelling of {other!r}: "
                "write them alike, or give it a name of its own"
            )
