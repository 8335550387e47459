"""Which columns matter: to the target before training, and to a model after it."""

from collections.abc import Iterator

import numpy as np

from zoo.console import amount
from zoo.data.examples import Data
from zoo.kinds.table.kind import TableRow
from zoo.plugins.blocks import Bars, Section
from zoo.plugins.task import Evaluation
from zoo.runtime.endpoint import Endpoint

LABELS_EXPLAINED, RANKS_EXPLAINED = 0.8, 0.97
"""How much of the target's variance one column must explain to be named."""
_LEARNT, _SHUFFLED, _MAX_BINS = 10_000, 1_000, 64


def giveaways(kind: TableRow, data: Data) -> Iterator[str]:
    """A warning for each column from which alone the validation set's targets can be told."""
    if len(kind.columns) < 2:
        return
    parts = data.train[:_LEARNT], data.validation[:_LEARNT]
    rows = np.concatenate([kind.decode(part.inputs) for part in parts])
    targets, learnt = np.concatenate([part.targets for part in parts]), len(parts[0])
    if data.labels:
        truth, enough = data.task.membership(targets), LABELS_EXPLAINED
    else:
        truth, enough = np.searchsorted(np.sort(targets), targets)[:, None], RANKS_EXPLAINED
    truth = truth - truth[:learnt].mean(axis=0)
    for name, span in kind.spans.items():
        values = rows[:, span.places.start]
        bins = values.astype(int) if span.size else _binned(values, min(_MAX_BINS, learnt // 8))
        sums = np.zeros((bins.max() + 1, truth.shape[1]))
        np.add.at(sums, bins[:learnt], truth[:learnt])
        means = sums / np.bincount(bins[:learnt], minlength=len(sums)).clip(1)[:, None]
        left = np.square(truth[learnt:] - means[bins[learnt:]]).sum()
        if left < (1 - enough) * np.square(truth[learnt:] - truth[learnt:].mean(axis=0)).sum():
            yield (
                f"Warning: {name} alone all but gives {data.columns['target']} away. If it is not "
                "known when you predict, the score is false: leave it out with --ignore"
            )


def _binned(values: np.ndarray, count: int) -> np.ndarray:
    """Gaps have a bin of their own, as has each value that is an edge."""
    present = np.sort(values[~np.isnan(values)])
    edges = np.unique(present[:: 1 + len(present) // max(count, 1)])
    bins = np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
    is_lone = np.bincount(bins)[bins] < 3
    return np.where(np.isnan(values), 0, 1 + np.where(is_lone, bins + bins % 2, bins))


def section(kind: TableRow, endpoint: Endpoint, scored: Evaluation) -> Section:
    """Permutation importance, as the distance that the answers move."""
    rows = kind.decode(scored.examples.inputs[:_SHUFFLED])
    answers, order = scored.values[: len(rows)], np.random.default_rng(0).permutation(len(rows))
    moves = {}
    for name, span in kind.spans.items():
        shuffled = rows.copy()
        shuffled[:, span.places] = rows[order][:, span.places]
        distances = np.abs(endpoint.network({"inputs": shuffled})["values"] - answers)
        moves[name] = float(distances.reshape(len(rows), -1).max(axis=1).mean())
    written = "{:.1%}".format if endpoint.output.labels else amount
    bars = [(name, moves[name], written(moves[name])) for name in moves]
    subject = "a probability" if endpoint.output.labels else "the estimate"
    caption = f"How far {subject} moves, on average, when the column is shuffled."
    return Section("Which columns matter", [Bars(caption, sorted(bars, key=lambda bar: -bar[1]))])
