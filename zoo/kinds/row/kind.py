"""The kinds `Vector` and `Row`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from zoo import portable
from zoo.console import cell
from zoo.errors import ZooError, glimpse, listing
from zoo.kinds.row import copies
from zoo.notation import LARGEST
from zoo.plugins import schemas
from zoo.plugins.kind import Items, Kind, Preview, Tensors, rows_in
from zoo.plugins.occlusion import Occlusion, by_columns

if TYPE_CHECKING:
    from pathlib import Path

    from zoo.data.examples import Examples
    from zoo.data.files import File
    from zoo.data.query import Query
    from zoo.data.raw import RawDataset
    from zoo.data.tables import Table


@dataclass(frozen=True)
class _Numbers(Kind):
    def samples(self) -> Items:
        return portable.normal(np, np.arange(4), self.shape[0]).tolist()

    def from_tensors(self, tensors: Tensors) -> Items:
        return rows_in(self.signature, tensors)

    def inspect_all(self, examples: Examples) -> Examples:
        features, targets = examples.inputs, examples.targets
        features = self.decode(features) if features.dtype.hasobject else features
        columns = [features.reshape(len(features), -1)]
        if targets is not None and targets.dtype.hasobject:
            columns.append(np.unique(targets, return_inverse=True)[1])
        elif targets is not None:
            columns.append(targets.reshape(len(targets), -1))
        return replace(examples, keys=copies.keys(np.column_stack(columns)), measures=columns[0])

    def _list_schema(self) -> schemas.Schema:
        return schemas.array(schemas.NUMBER, self.shape[0], self.shape[0])

    def _numbers(self, item: Any, names: str = "") -> list[Any]:
        values = item.tolist() if isinstance(item, np.ndarray | np.generic) else item
        values = list(values) if isinstance(values, list | tuple) else [values]
        (size,) = self.shape
        if len(values) != size or not all(map(_is_number, values)):
            noun = "number" if size == 1 else "numbers"
            raise ZooError(f"expected {size} finite {noun}{names}, got {glimpse(item)}")
        return values


@dataclass(frozen=True)
class Vector(_Numbers):
    """A list of `size` numbers, such as a latent."""

    size: int

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.size,)

    def read(self, item: Any) -> Any:
        return self._numbers(item)

    @property
    def noun(self) -> str:
        return f"{self.size} numbers"

    def bodies(self) -> dict[str, schemas.Schema]:
        return schemas.inputs(self._list_schema())

    def widget(self) -> dict[str, Any]:
        return {"type": "slider", "size": self.size}

    def find(self, place: Path, contents: Sequence[File], query: Query) -> RawDataset:
        raise ZooError("a list of numbers with no names cannot be read from files")


@dataclass(frozen=True)
class Row(_Numbers):
    """A table's row: its numbers in the order of `columns`, or by their names."""

    columns: tuple[str, ...]
    usual: tuple[float, ...] = field(default=(), compare=False)
    """Each column's mean in the training set, which stands in for it when it is hidden."""
    chunk = 4096

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.columns),)

    def read(self, item: Any) -> Any:
        if isinstance(item, dict):
            if missing := [name for name in self.columns if name not in item]:
                raise ZooError(f"no value for {listing(missing)}")
            item = [item[name] for name in self.columns]
        return self._numbers(item, f" ({listing(self.columns)})")

    def decode(self, items: Items, first: int = 0) -> np.ndarray:
        is_stack = isinstance(items, np.ndarray) and items.dtype.kind in "buif"
        if is_stack and np.shape(items)[1:] == self.shape and (np.abs(items) <= LARGEST).all():
            return np.asarray(items, np.float32)
        return super().decode(items, first)

    @property
    def noun(self) -> str:
        return f"the columns ({', '.join(self.columns)})"

    def bodies(self) -> dict[str, schemas.Schema]:
        named = schemas.numbers_by(self.columns, required=True)
        return schemas.inputs({"anyOf": [named, self._list_schema()]})

    def widget(self) -> dict[str, Any]:
        return {"type": "fields", "names": self.columns}

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.columns

    def fitted(self, measures: Sequence[Any]) -> Self:
        means = self.decode(np.array(measures)).mean(axis=0, dtype=float)
        return replace(self, usual=tuple(float(f"{mean:.6g}") for mean in means))

    @property
    def can_hide(self) -> bool:
        return bool(self.usual)

    def occlusion(self, item: Any) -> Occlusion:
        return by_columns(
            dict(zip(self.columns, self.read(item), strict=True)), self.usual, self.decode
        )

    def preview(self, item: Any) -> Preview:
        return Preview(cell(dict(zip(self.columns, self.read(item), strict=True))))

    def from_table(self, table: Table) -> list[Any]:
        from zoo.kinds.row import tables  # a server has no use for it

        return tables.rows_of(table, self.columns)

    def find(self, place: Path, contents: Sequence[File], query: Query) -> RawDataset:
        from zoo.kinds.row import tables

        return tables.find(place, contents, replace(query, features=self.columns or query.features))


def _is_number(value: Any) -> bool:
    numeric = isinstance(value, int | float | np.number) and not isinstance(value, bool)
    return numeric and abs(value) <= LARGEST
