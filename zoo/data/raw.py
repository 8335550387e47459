"""What a reader finds at a path, before it is split."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from zoo.data.examples import Examples
from zoo.errors import listing
from zoo.plugins.kind import Kind


class Skipped:
    """Everything that was left out, by reason, so that nothing goes missing in silence."""

    def __init__(self) -> None:
        self._names: dict[str, list[str]] = defaultdict(list)

    def add(self, name: object, reason: str) -> None:
        self._names[reason].append(str(name))

    def include(self, other: Skipped, prefix: str = "") -> None:
        for reason, names in other._names.items():
            self._names[reason] += [prefix + name if name[:4] == "row " else name for name in names]

    def notes(self) -> list[str]:
        return [
            f"Skipped {len(names):,}, {reason}: {listing(names, 20)}"
            for reason, names in self._names.items()
        ]


@dataclass(frozen=True)
class RawDataset:
    examples: Examples
    """Their targets are labels as written, or numbers."""
    splits: np.ndarray
    """The split that the files put each example in, or an empty name."""
    skipped: Skipped = field(default_factory=Skipped)
    columns: dict[str, str] = field(default_factory=dict)
    """Which of a table's columns plays which part."""
    features: tuple[str, ...] = ()
    """The names of the columns, where the examples are rows."""
    kind: Kind | None = None
    """That of the examples, where the data settles it."""

    def __getitem__(self, rows: np.ndarray) -> RawDataset:
        return replace(self, examples=self.examples[rows], splits=self.splits[rows])

    def within(self, split: str) -> RawDataset:
        """With the examples that have no split put in this one."""
        return replace(self, splits=np.where(self.splits == "", split, self.splits))


def joined(parts: Mapping[str, RawDataset]) -> RawDataset:
    """Several parts as one, with the first's columns. Each key goes before its part's names."""
    skipped, examples = Skipped(), []
    for prefix, part in parts.items():
        skipped.include(part.skipped, prefix)
        examples.append(replace(part.examples, names=prefix + part.examples.names))
    splits = np.concatenate([part.splits for part in parts.values()])
    first = next(iter(parts.values()))
    return replace(first, examples=Examples.joined(examples), splits=splits, skipped=skipped)
