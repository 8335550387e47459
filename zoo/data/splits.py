"""Dividing what was found into train, validation and test sets that share no example."""

from dataclasses import replace

import numpy as np

from zoo import portable
from zoo.data import groups
from zoo.data.examples import SPLITS, Data, Examples
from zoo.data.raw import RawDataset
from zoo.data.targets import task_class
from zoo.errors import ZooError, listing
from zoo.plugins.kind import Kind
from zoo.plugins.task import Task

HELD_OUT = 0.15
MAX_VALIDATION = 2_000
MAX_TEST = 10_000


def divide(
    found: RawDataset, input: Kind, output: Task | None, seed: int, task: str | None = None
) -> Data:
    """Keep the splits that the files give and make the others, stratified and seeded.

    Examples with labels need no `output`: the `task` of that name, or else the one that suits the
    labels, is fitted to the training set.
    """
    examples, given = found.examples, found.within("train").splits.astype(object)
    strata, labels = np.zeros(len(examples), int), tuple[str, ...]()
    if output is None and examples.targets is not None:
        training = examples[given == "train"]
        output = task_class(task, training.targets).fit(training)
        examples = replace(examples, targets=output.encode(examples.targets))
        strata, labels = output.strata(examples.targets), output.labels

    def absent_from(split: str) -> list[str]:
        counts = output.counts(examples.targets[splits == split]) if output and labels else ()
        return [label for label, count in zip(labels, counts, strict=True) if not count]

    originals = groups.of_copies(input, examples.keys, examples.sketches)
    notes = found.skipped.notes()
    try:
        splits, left_out = _assign(examples, given, originals, strata, seed)
    except ZooError:
        if len(np.unique(originals)) >= len(SPLITS) * max(len(labels), 1):
            raise
        # The whole set is a few templates, filled in over and over.
        originals = groups.of_copies(input, examples.keys, examples.sketches[:, :0])
        splits, left_out = _assign(examples, given, originals, strata, seed)
        notes.append("Nearly all are near-copies: the score holds only for inputs just like them")
    notes += _describe_groups(found, originals, bool(labels)) + left_out
    if lost := absent_from("train"):
        raise ZooError(
            f"every training example of {listing(lost)} has a copy, or its group, in the "
            "validation or test set: add others"
        )
    if untested := absent_from("test"):
        notes.append(f"No test example, so the score says nothing of: {listing(untested, 20)}")

    # Ordered by content, so that the order and the names of the files make no difference.
    order = np.lexsort((strata, examples.keys))
    train, validation, test = (examples[order[splits[order] == name]] for name in SPLITS)
    return Data(
        input,
        output,
        train,
        validation,
        test,
        notes,
        found.columns,
        given=frozenset(given),
    )


def _assign(
    examples: Examples,
    given: np.ndarray,
    originals: np.ndarray,
    strata: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, list[str]]:
    """Each example's split, and notes on those that can be in none."""
    together = groups.join(originals, groups.sharing(examples.groups))
    splits, notes = given.copy(), []
    for held in ("test", "validation"):
        earlier = np.isin(splits, SPLITS[: SPLITS.index(held)])
        leaked = earlier & np.isin(together, together[splits == held])
        if leaked.any():
            names = listing(examples.names[leaked], 5)
            notes.append(
                f"Left out {leaked.sum():,} whose copy or group is in the {held} set: {names}"
            )
            splits[leaked] = ""

    pool = np.flatnonzero(splits == "train")
    shares = {
        name: min(HELD_OUT, most / max(len(pool), 1))
        for name, most in (("test", MAX_TEST), ("validation", MAX_VALIDATION))
        if name not in given
    }
    splits[pool] = _deal(examples.keys[pool], together[pool], strata[pool], shares, seed)
    _require_every_split(splits, together)
    return splits, notes


def _deal(
    keys: np.ndarray, together: np.ndarray, strata: np.ndarray, shares: dict[str, float], seed: int
) -> np.ndarray:
    """Deal out whole groups, class by class, always leaving one to train on.

    The shuffle is a hash of each example, so that adding a few moves few others between splits.
    """
    order = np.argsort(keys, kind="stable")
    _, first, group = np.unique(together[order], return_index=True, return_inverse=True)
    draws = portable.uniform(np, (keys[order][first] >> 1).astype(np.int64) ^ seed, 1)[:, 0]
    turns = np.argsort(np.argsort(draws, kind="stable"))[group][np.argsort(order)]

    # A group may hold several classes. The rare ones choose first, and the rest make do.
    dealt = np.full(len(first), "", object)
    for stratum in np.argsort(np.bincount(strata), kind="stable"):
        hand, sizes = np.unique(turns[strata == stratum], return_counts=True)
        for name, share in shares.items():
            free, has = np.flatnonzero(dealt[hand] == ""), sizes[dealt[hand] == name].sum()
            most = len(free) if "train" in dealt[hand] else len(free) - 1
            taken = _take(sizes[free], has, share * sizes.sum(), most)
            dealt[hand[free[taken]]] = name
        dealt[hand[dealt[hand] == ""]] = "train"
    return dealt[turns]


def _take(sizes: np.ndarray, has: int, wanted: float, most: int) -> list[int]:
    """Up to `most` groups, in turn, until a split is nearest to its size. It gets at least one.

    It does not fill up with small groups, which are the likeliest to be strays from larger ones.
    """
    taken: list[int] = []
    for place in np.flatnonzero(sizes <= 2 * wanted).tolist():
        if has + sizes[place] / 2 > wanted or len(taken) >= most:
            break
        taken.append(place)
        has += sizes[place]
    return [int(sizes.argmin())] if not has and most > 0 else taken


def _require_every_split(splits: np.ndarray, together: np.ndarray) -> None:
    count = len(np.unique(together))
    if count < len(together) and (empty := [name for name in SPLITS if name not in splits]):
        raise ZooError(
            f"the {len(together):,} examples make only {count:,} groups, as copies or by --group, "
            f"and each must stay on one side: none is left for the {empty[0]} set. Add others"
        )


def _describe_groups(found: RawDataset, originals: np.ndarray, has_labels: bool) -> list[str]:
    examples = found.examples
    rows = np.arange(len(examples))
    duplicates = groups.join(rows, groups.sharing(examples.keys))
    findings = {
        "Duplicates": (duplicates != rows, "=", duplicates),
        "Near-copies, kept on one side": (
            (originals != rows) & (duplicates == rows),
            "~",
            originals,
        ),
    }
    if has_labels:
        differ = (examples.targets != examples.targets[duplicates]).reshape(len(rows), -1).any(1)
        findings["Duplicates with conflicting labels"] = (differ, "=", duplicates)
    notes = []
    for finding, (chosen, sign, others) in findings.items():
        if chosen.any():
            pairs = examples.names[chosen] + f" {sign} " + examples.names[others[chosen]]
            notes.append(f"{finding} ({len(pairs):,}): {listing(pairs, 5)}")
    if column := found.columns.get("group"):
        count = len(set(examples.groups) - {0})
        notes.append(f"Groups by {column}, each kept on one side: {count:,}")
        if (nameless := examples.groups == 0).any():
            names = listing(examples.names[nameless], 5)
            notes.append(f"With no {column}, and so on any side ({nameless.sum():,}): {names}")
    return notes
