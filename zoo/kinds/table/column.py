"""What each type of column has: a way to turn its cells into numbers, in Python and in a graph."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from zoo.errors import ZooError, glimpse
from zoo.kinds.table.strings import PYTHON, Strings
from zoo.notation import LARGEST

MIN_ROWS = 5
"""A category or a word in fewer training rows is not learnt, and so is not published either."""


@dataclass(frozen=True)
class Column:
    name: str
    holds: ClassVar[str]
    width: ClassVar[int] = 1
    """How many numbers a cell becomes."""

    @property
    def size(self) -> int:
        """If those numbers are places in a vocabulary, how many there are. 0 stands for none."""
        return 0

    @property
    def neutral(self) -> Any:
        """A cell that says as little as can be."""
        return None

    def encode(self, strings: Strings, cell: Any) -> list[Any]:
        raise NotImplementedError

    def read(self, cell: Any) -> Any:
        """What `batch` takes, from a string or another JSON value."""
        return self.encode(PYTHON, self._as_text(cell))

    def batch(self, cells: Sequence[Any]) -> np.ndarray:
        return np.array(cells, np.float32).reshape(-1, self.width)

    def batch_in_graph(self, strings: Strings, cells: Any) -> Any:
        from keras import ops

        return ops.cast(ops.stack(self.encode(strings, cells), axis=1), "float32")

    def identity(self, cell: str) -> float:
        """The same for each way to write the same thing, whatever the column has learnt."""
        return float(self.read(cell)[0])

    def fitted(self, cells: Sequence[str]) -> Self:
        """The column for a training set with these cells."""
        return self

    def summary(self) -> str:
        return self.name

    def widget(self) -> dict[str, Any]:
        return {"name": self.name, "holds": self.holds}

    def _as_text(self, cell: Any) -> str:
        if isinstance(cell, bytes | list | tuple | dict):
            raise ZooError(f"{self.name}: {glimpse(cell)} is not one cell")
        return "" if cell is None else str(cell).encode(errors="replace").decode()


@dataclass(frozen=True)
class Measures(Column):
    """Numbers or dates, where a cell can be wrong."""

    has_strays: bool = False
    """Whether some cells were something else in training, so that such a one counts as a gap."""

    def _checked(self, strings: Strings, cell: Any, text: Any, value: Any, problem: str) -> Any:
        is_sound = abs(value) <= LARGEST
        if not self.has_strays:
            strings.require(is_sound | strings.is_gap(text), self.name, cell, problem)
        return strings.where(is_sound, value, math.nan)
