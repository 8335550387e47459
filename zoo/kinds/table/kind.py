"""The kind `TableRow`."""

import difflib
import functools
import itertools
import keyword
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import orjson

from zoo.console import cell
from zoo.errors import ZooError, glimpse, listing
from zoo.kinds.table.categories import Categories
from zoo.kinds.table.column import Column
from zoo.kinds.table.dates import Dates
from zoo.kinds.table.numbers import Numbers
from zoo.kinds.table.texts import Texts
from zoo.notation import loose
from zoo.plugins import schemas
from zoo.plugins.kind import Items, Kind, Preview, Tensor, Tensors, each
from zoo.plugins.occlusion import Occlusion, by_columns

if TYPE_CHECKING:
    from pathlib import Path

    from zoo.data.files import File
    from zoo.data.query import Query
    from zoo.data.raw import RawDataset
    from zoo.data.tables import Table
    from zoo.plugins.blocks import Section
    from zoo.plugins.shipment import Shipment
    from zoo.plugins.task import Evaluation
    from zoo.runtime.endpoint import Endpoint

TYPES: dict[str, type[Column]] = {each.holds: each for each in (Numbers, Dates, Categories, Texts)}
MAX_FITTED = 200_000
"""How many training rows a vocabulary or a range is taken from."""
_PREVIEWED = 60


class Span(NamedTuple):
    """Where a column is in a decoded row."""

    places: range
    size: int
    """Zero for numbers, with NaN for a gap. Otherwise indices are below this, and 0 is none."""


@dataclass(frozen=True)
class TableRow(Kind):
    """A row by its columns' names, with each cell as a table has it. `zoo.read_rows` makes one."""

    layout: bytes = field(default=b"[]", repr=False)
    """The columns as JSON, in the order of their names."""
    chunk = 1024

    @classmethod
    def of(cls, columns: Sequence[Column]) -> TableRow:
        ordered = sorted(columns, key=lambda column: (loose(column.name), column.name))
        return cls(orjson.dumps([[column.holds, asdict(column)] for column in ordered]))

    @functools.cached_property
    def columns(self) -> list[Column]:
        return [TYPES[holds](**fields) for holds, fields in orjson.loads(self.layout)]

    @functools.cached_property
    def column_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @functools.cached_property
    def spans(self) -> dict[str, Span]:
        ends = itertools.accumulate(column.width for column in self.columns)
        return {
            column.name: Span(range(end - column.width, end), column.size)
            for column, end in zip(self.columns, ends, strict=True)
        }

    @functools.cached_property
    def shape(self) -> tuple[int, ...]:
        return (sum(column.width for column in self.columns),)

    def read(self, item: Any) -> list[Any]:
        return [column.read(x) for column, x in zip(self.columns, self.cells(item), strict=True)]

    def decode(self, items: Items, first: int = 0) -> np.ndarray:
        by_column = zip(self.columns, zip(*each(self.read, items, first), strict=True), strict=True)
        return np.concatenate([column.batch(cells) for column, cells in by_column], axis=1)

    def cells(self, item: Any) -> list[Any]:
        """A row's, in order. One that is left out is a gap, unless its name seems misspelt."""
        if not isinstance(item, Mapping):
            names = listing(self.column_names)
            raise ZooError(f"expected an object with a cell for {names}, got {glimpse(item)}")
        try:
            return [item[name] for name in self.column_names]
        except KeyError:
            given = {loose(str(name)): name for name in item}
        own = {loose(name): name for name in self.column_names}
        if own.keys().isdisjoint(given):
            raise ZooError(f"the row has none of the columns {listing(self.column_names)}")
        extra = [name for name in given if name not in own][:100]
        for absent in sorted(own.keys() - given.keys()):
            if near := difflib.get_close_matches(absent, extra, 1, cutoff=0.8):
                raise ZooError(
                    f"the row has {given[near[0]]!r} but no {own[absent]!r}: mend the name, or "
                    "send null for a gap"
                )
        return [item.get(name, item.get(given.get(loose(name)))) for name in self.column_names]

    def samples(self) -> Items:
        example = {column.name: column.widget().get("example", "") for column in self.columns}
        return [example, dict.fromkeys(self.column_names, "")]

    @functools.cached_property
    def signature(self) -> dict[str, Tensor]:
        """A string for each column, under the nearest name that TensorFlow allows."""
        names: dict[str, str] = {}
        for number, written in enumerate(self.column_names, 1):
            name = re.sub("[^A-Za-z0-9]+", "_", written).strip("_")
            if not name[:1].isalpha() or keyword.iskeyword(name) or name == "self":
                name = f"column_{name or number}"
            while name.lower() in names:
                name += f"_{number}"
            names[name.lower()] = name
        return dict.fromkeys(names.values(), Tensor((), "string"))

    def decode_in_graph(self, *tensors: Any) -> Any:
        from keras import ops

        from zoo.kinds.table.graph import GraphStrings

        pairs = zip(self.columns, tensors, strict=True)
        return ops.concatenate([each.batch_in_graph(GraphStrings(), x) for each, x in pairs], 1)

    def to_tensors(self, items: Items) -> dict[str, Any]:
        by_column = zip(self.signature, zip(*each(self.cells, items, 0), strict=True), strict=True)
        return {name: ["" if x is None else str(x) for x in cells] for name, cells in by_column}

    def from_tensors(self, tensors: Tensors) -> Items:
        if any(tensors[name].ndim != 1 for name in self.signature):
            raise ZooError("each input must have one string for each row")
        columns = ([x.decode(errors="replace") for x in tensors[name]] for name in self.signature)
        return [dict(zip(self.column_names, x, strict=True)) for x in zip(*columns, strict=True)]

    @property
    def noun(self) -> str:
        return f"a row with the columns ({', '.join(self.column_names)})"

    def bodies(self) -> dict[str, schemas.Schema]:
        value = {"type": ["string", "number", "boolean", "null"]}
        row = schemas.record() | {"properties": dict.fromkeys(self.column_names, value)}
        return schemas.inputs(row | {"examples": self.samples()[:1]})

    def widget(self) -> dict[str, Any]:
        return {"type": "row", "columns": [column.widget() for column in self.columns]}

    def cost(self, item: Any) -> tuple[int, int]:
        cells = item.values() if isinstance(item, dict) else ()
        size = sum(len(each) for each in cells if isinstance(each, str))
        return size, 64 * size + 100 * self.shape[0]

    def parse(self, word: str) -> Any:
        """`age=39,job=Sales`, or the same as a JSON object."""
        if word.lstrip().startswith("{"):
            try:
                return orjson.loads(word)
            except orjson.JSONDecodeError as error:
                raise ZooError(f"{glimpse(word)} is not valid JSON: {error}") from None
        if "=" not in word:
            raise ZooError(f"{word!r} is neither a file nor a row such as {self.column_names[0]}=1")
        pairs = (part.partition("=") for part in re.split(",(?=[^,=]*=)", word))
        return {name.strip(): value for name, _, value in pairs}

    def occlusion(self, item: Any) -> Occlusion:
        row = dict(zip(self.column_names, self.cells(item), strict=True))
        return by_columns(row, [column.neutral for column in self.columns], self.decode)

    def shipment(self) -> Shipment:
        from zoo.kinds.table import shipping

        return shipping.shipment(self)

    def from_table(self, table: Table) -> list[Any]:
        from zoo.kinds.table import reading  # a server has no use for it

        return list(reading.rows_of(reading.cells_for(self, table)))

    def find(self, place: Path, contents: Sequence[File], query: Query) -> RawDataset:
        from zoo.kinds.table import reading

        return reading.find(self, place, contents, query)

    def fitted(self, measures: Sequence[Any]) -> TableRow:
        rows = measures[:MAX_FITTED]
        return self.of([each.fitted([row[each.name] for row in rows]) for each in self.columns])

    def preview(self, item: Any) -> Preview:
        cells = zip(self.column_names, self.cells(item), strict=True)
        return Preview(", ".join(f"{name}: {cell(x or None)[:_PREVIEWED]}" for name, x in cells))

    def sections(self, endpoint: Endpoint, scored: Evaluation) -> list[Section]:
        from zoo.kinds.table import relevance

        return [relevance.section(self, endpoint, scored)]

    def summary(self) -> list[str]:
        """How each column is read."""
        by_type = {holds: [each for each in self.columns if each.holds == holds] for holds in TYPES}
        return [
            f"Read as {holds}: {', '.join(column.summary() for column in columns)}"
            for holds, columns in by_type.items()
            if columns
        ]
