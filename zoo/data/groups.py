"""From links between pairs of examples to groups."""

import numpy as np

from zoo.plugins.kind import Kind

MAX_COPIES = 32
"""A longer chain of likenesses is a run of look-alikes, such as parts under one camera."""
MAX_SHARE = 0.05
"""What makes up more of the data than this is a form or a template, which will recur in use."""
MIN_GROUPS = 3
"""With fewer, a class would be all but missing from some fold's model, so folds part them."""


def separate(count: int) -> np.ndarray:
    """Each example in a group of its own. A group is named by its first example."""
    return np.arange(count)


def of_copies(kind: Kind, keys: np.ndarray, sketches: np.ndarray) -> np.ndarray:
    """For each example, the place of the first of its duplicates and near-copies."""
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    duplicates = first[places]
    if not sketches.size:
        return duplicates
    return join(duplicates, np.stack([first, first[kind.group(sketches[first])]], axis=1))


def largest_group(count: int) -> int:
    """How many of `count` examples can be copies of one, however alike they are."""
    return max(MAX_COPIES, int(MAX_SHARE * count))


def join(groups: np.ndarray, links: np.ndarray, most: int | None = None) -> np.ndarray:
    """Merge the groups that the links [n, 2] connect, unless that makes one larger than `most`."""
    merged = groups.copy()
    while len(links := links[merged[links[:, 0]] != merged[links[:, 1]]]):
        ends = merged[links]
        np.minimum.at(merged, ends.max(axis=1), ends.min(axis=1))
        while (merged != merged[merged]).any():
            merged = merged[merged]
    if most is None:
        return merged
    return np.where(np.bincount(merged)[merged] <= most, merged, groups)


def sharing(values: np.ndarray) -> np.ndarray:
    """Links between the examples that have a value in common. Zero stands for no value."""
    table = values.reshape(len(values), -1)
    rows, _ = np.nonzero(table)
    _, first, places = np.unique(table[table != 0], return_index=True, return_inverse=True)
    return np.stack([rows, rows[first[places]]], axis=1)


def deal_folds(groups: np.ndarray, strata: np.ndarray, count: int) -> np.ndarray:
    """Each example's fold. Groups are dealt in turn, by their rarest stratum and then by size."""
    groups_in_stratum = np.bincount(np.unique(np.stack([strata, groups]), axis=1)[0])
    groups = np.where(
        groups_in_stratum[strata] >= MIN_GROUPS, groups, len(groups) + separate(len(groups))
    )
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))[strata]
    rarest = np.full(len(sizes), rarity.max())
    np.minimum.at(rarest, places, rarity)
    return np.argsort(np.lexsort((-sizes, rarest)))[places] % count
