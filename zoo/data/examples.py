"""What `zoo_data` gives: examples in three splits, and the kinds that describe them."""

import functools
import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from zoo.data import groups
from zoo.data.streamed import Computed, DiskArray
from zoo.errors import ZooError
from zoo.keys import digest
from zoo.parallel import in_chunks
from zoo.plugins.kind import Kind
from zoo.plugins.task import Task

SPLITS = ("train", "validation", "test")
MAX_IN_MEMORY = 2**27


@dataclass(frozen=True, init=False)
class Examples:
    inputs: np.ndarray
    """As users have them: files, texts, or an array with one row for each."""
    targets: Any
    """As the task encodes them, such as indices into the labels, or None."""
    names: np.ndarray
    """The file or row that each came from."""
    keys: np.ndarray
    """A digest of each input. Duplicates share one."""
    sketches: np.ndarray
    """A row for each input, by which its near-copies are found. The rows may be empty."""
    groups: np.ndarray
    """A digest of the customer, patient or object that each belongs to, or else zero."""
    measures: np.ndarray
    """What `Kind.inspect` measured of each, for `Kind.fitted`."""

    def __init__(
        self,
        inputs: Any,
        targets: Any = None,
        names: Any = None,
        keys: Any = None,
        sketches: Any = None,
        groups: Any = None,
        measures: Any = None,
    ) -> None:
        inputs = column(inputs)
        if targets is not None and len(targets) != len(inputs):
            raise ZooError(f"there are {len(inputs):,} inputs but {len(targets):,} targets")
        if names is None:
            names = [f"example {number + 1}" for number in range(len(inputs))]
        if keys is None:
            keys = np.fromiter(map(digest, inputs), np.uint64, len(inputs))
        vars(self).update(
            inputs=inputs,
            targets=None if targets is None else column(targets),
            names=column(names),
            keys=keys,
            sketches=np.empty((len(inputs), 0)) if sketches is None else sketches,
            groups=np.zeros(len(inputs), np.uint64) if groups is None else groups,
            measures=np.full(len(inputs), None) if measures is None else measures,
        )

    @classmethod
    def joined(cls, parts: Sequence[Examples]) -> Examples:
        if len({part.sketches.shape[1] for part in parts}) > 1:  # tiny images have none
            parts = [replace(part, sketches=part.sketches[:, :0]) for part in parts]
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(None if each[0] is None else _concatenate(each) for each in columns))

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: Any) -> Examples:
        return Examples(*(None if each is None else each[rows] for each in vars(self).values()))

    @property
    def fingerprint(self) -> str:
        """The same for the same examples, whatever their order, names or container."""
        targets = np.zeros(len(self)) if self.targets is None else self.targets.astype(np.float64)
        order = np.lexsort((targets.reshape(len(self), -1)[:, 0], self.keys))
        content = self.keys[order].tobytes() + targets[order].tobytes()
        return hashlib.sha256(content).hexdigest()[:16]


@dataclass(frozen=True)
class Data:
    input: Kind
    output: Task | None
    """The task, where the examples have targets."""
    train: Examples
    validation: Examples
    test: Examples
    notes: Sequence[str] = field(default_factory=list)
    """What was skipped or is odd, for the summary and the report."""
    columns: dict[str, str] = field(default_factory=dict)
    """Which columns of a table were used, so that later tables can be read the same way."""
    reading: frozenset[str] = frozenset()
    """Which of the options in `Options.reading` its reader was given."""
    given: frozenset[str] = frozenset()
    """The splits that came as such. The others were drawn from the examples for training."""

    def __post_init__(self) -> None:
        for name, examples in self.splits.items():
            if not len(examples):
                raise ZooError(f"there are too few examples: none is left for the {name} set")

    @property
    def splits(self) -> dict[str, Examples]:
        return {name: getattr(self, name) for name in SPLITS}

    @functools.cached_property
    def pool(self) -> Examples:
        """All that a model may learn from: the training set, then the validation set."""
        return Examples.joined([self.train, self.validation])

    def folds(self, count: int = 5) -> np.ndarray:
        """The fold of each example in `pool`. They are stratified, and part no copies or groups.

        A validation set that was given is the first fold, since it may differ as new data will.
        """
        strata, end = self.task.strata(self.pool.targets), len(self.train)
        if "validation" not in self.given or count < 3:
            return groups.deal_folds(self._together, strata, count)
        others = 1 + groups.deal_folds(self._together[:end], strata[:end], count - 1)
        return np.pad(others, (0, len(self.validation)))

    @functools.cached_property
    def _together(self) -> np.ndarray:
        copies = groups.of_copies(self.input, self.pool.keys, self.pool.sketches)
        return groups.join(copies, groups.sharing(self.pool.groups))

    @property
    def task(self) -> Task:
        """`output`, for a recipe that needs targets."""
        if self.output is None:
            raise ZooError("these examples have no labels: put them in one folder for each class")
        return self.output

    @property
    def labels(self) -> tuple[str, ...]:
        return self.output.labels if self.output else ()

    @property
    def counts(self) -> np.ndarray:
        """How many training examples each label has."""
        return self.count(self.train)

    def count(self, examples: Examples) -> np.ndarray:
        return self.output.counts(examples.targets) if self.output else np.zeros(0, int)

    def arrays(self, examples: Examples) -> tuple[Any, ...]:
        """The examples as the loop takes them: the decoded inputs, then the targets if any.

        Strings, and inputs of several tensors, are read as batches need them. Others are decoded
        once, to disk if large.
        """
        decoded = _decoded(self.input, examples.inputs)
        return (decoded,) if examples.targets is None else (decoded, examples.targets)


def _decoded(kind: Kind, items: np.ndarray) -> Any:
    if kind.dtype is object or len(kind.tensors) > 1:
        return Computed(kind.decode, items)
    shape, parts = (len(items), *kind.shape), in_chunks(kind.decode, items, kind.chunk, "Decoding")
    if math.prod(shape) * np.dtype(kind.dtype).itemsize > MAX_IN_MEMORY:
        return DiskArray.scratch(parts, shape, kind.dtype)
    return np.concatenate(list(parts))


def column(items: Any) -> np.ndarray:
    """An array of numbers as it is, and texts or files as an array of objects."""
    if isinstance(items, np.ndarray):
        return items.astype(object) if items.dtype.kind in "SU" else items
    if len(items) and isinstance(items[0], int | float | list | tuple | np.ndarray | np.number):
        return np.asarray(items)
    return np.fromiter(items, object, len(items))


def _concatenate(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Images of two sizes, or files beside pixels, become an array of objects."""
    if len({array.shape[1:] for array in arrays}) > 1:
        return np.fromiter((item for array in arrays for item in array), object)
    return np.concatenate(arrays)
