"""A kind of input, such as images or texts: everything that the zoo needs to know about one."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from zoo.console import cell
from zoo.errors import ZooError
from zoo.keys import digest
from zoo.plugins import schemas
from zoo.plugins.occlusion import Occlusion, by_stretches
from zoo.plugins.schemas import Schema
from zoo.plugins.shipment import Shipment

if TYPE_CHECKING:
    from pathlib import Path

    from zoo.data.examples import Examples
    from zoo.data.files import File
    from zoo.data.query import Query
    from zoo.data.raw import RawDataset
    from zoo.data.tables import Table
    from zoo.plugins.blocks import Section
    from zoo.plugins.task import Evaluation
    from zoo.runtime.endpoint import Endpoint

type Items = Sequence[Any] | np.ndarray
type Tensors = Mapping[str, Any]


class Tensor(NamedTuple):
    """One row of a tensor."""

    shape: tuple[int | None, ...]
    """An axis of None is as long as the batch needs, and is padded with zeros."""
    dtype: str

    @property
    def size(self) -> int:
        """How many values it has, at least."""
        return math.prod(length or 1 for length in self.shape)


class Inspection(NamedTuple):
    key: int
    """A digest that its exact duplicates share."""
    sketch: np.ndarray = np.empty(0, np.uint8)
    """A row of numbers, from which `Kind.group` finds its near-copies."""
    measure: Any = None
    """Whatever `Kind.fitted` needs to know of it."""


class Decoded(NamedTuple):
    """An item that came as the network takes it, and so is not for `Kind.read`."""

    row: Any


class Preview(NamedTuple):
    text: str = ""
    jpeg: bytes = b""


@dataclass(frozen=True)
class Kind:
    """Subclass it as a frozen dataclass, named in lower case by an entry point in `zoo.kinds`.

    A version records the fields, which hold JSON values, or bytes for an asset such as a
    vocabulary. Only `decode_in_graph` may import TensorFlow.
    """

    tensor: ClassVar[str] = "inputs"
    """Its name in a SavedModel's signature."""
    dtype: ClassVar[type] = np.float32
    chunk: ClassVar[int] = 256
    """How many rows to decode and run at a time."""
    suffixes: ClassVar[frozenset[str]] = frozenset()
    """The endings of the files that hold one each."""
    takes_files: ClassVar[bool] = False
    """Whether an item is a file, so that a word or a table's cell is its path, not its content."""
    generates: ClassVar[bool] = False
    """Whether a request needs no inputs."""
    is_sequence: ClassVar[bool] = False
    """Whether a request's rows are steps, which a sheet shows side by side."""
    unit: ClassVar[str] = "bytes"
    request_limit: ClassVar[int] = 100_000_000
    """How many of that unit one request to a server may hold."""

    # Decoding, in NumPy

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one decoded row."""
        raise NotImplementedError

    @property
    def tensors(self) -> dict[str, Tensor]:
        """What the network takes. With several, `read` gives a dictionary, and so it gets one."""
        names: dict[type, str] = {object: "string", np.int32: "int32", np.int64: "int64"}
        return {"inputs": Tensor(self.shape, names.get(self.dtype, "float32"))}

    def read(self, item: Any) -> Any:
        """One decoded row, or a `ZooError` that says what is wrong. A file comes as its bytes."""
        raise NotImplementedError

    def samples(self) -> Items:
        """A few made-up items, to warm a model up or to check an endpoint that has no data."""
        raise NotImplementedError

    def decode(self, items: Items, first: int = 0) -> Any:
        """The batch for these items. An error names the file, or the place counted from `first`."""
        rows, tensors = each(self._row, items, first), self.tensors
        if len(tensors) > 1:
            every = list(rows)
            return {name: np.array([row[name] for row in every]) for name in tensors}
        batch: np.ndarray = np.empty((len(items), *self.shape), self.dtype)
        for index, row in enumerate(rows):
            batch[index] = row
        return batch

    def _row(self, item: Any) -> Any:
        return item.row if isinstance(item, Decoded) else self.read(item)

    def read_small(self, item: Any, shape: tuple[int, ...]) -> tuple[Any, Any]:
        """A row of that shape for a cascade, and `read`'s if it came cheaply, or else None."""
        raise ZooError(f"{self.noun} cannot be read at a smaller size")

    def features(self, xp: Any, encoder: Callable[[Any], Any], inputs: Any) -> Any:
        """What an encoder makes of the tensor `inputs`. `xp` is NumPy or `keras.ops`."""
        return encoder(inputs)

    def accepts(self, other: Kind) -> bool:
        """Whether examples that were read as that kind can be given to this one."""
        return self == other

    # Decoding, in the SavedModel

    @property
    def signature(self) -> dict[str, Tensor]:
        """What the SavedModel takes: a file's bytes, or else what the network takes."""
        if self.takes_files:
            return {self.tensor: Tensor((), "string")}
        tensors = self.tensors
        return tensors if len(tensors) > 1 else {self.tensor: tensors["inputs"]}

    def decode_in_graph(self, *tensors: Any) -> Any:
        """As `decode`, in TensorFlow, from the signature's tensors."""
        return dict(zip(self.signature, tensors, strict=True)) if len(tensors) > 1 else tensors[0]

    def to_tensors(self, items: Items) -> dict[str, Any]:
        """These items as a client of the signature would send them."""
        if self.takes_files:
            return {self.tensor: [content_of(item) for item in items]}
        batch = self.decode(items)
        return batch if isinstance(batch, dict) else {self.tensor: batch}

    def from_tensors(self, tensors: Tensors) -> Items:
        """The items that a call of its signature stands for."""
        specs, rows = list(self.signature.values()), rows_in(self.signature, tensors)
        if specs != list(self.tensors.values()) or any(s.dtype == "string" for s in specs):
            return rows
        for name, spec in self.signature.items():
            if tensors[name].shape[1:] != spec.shape:
                raise ZooError(f"each row of {name} must have the shape {list(spec.shape)}")
        return list(map(Decoded, rows))

    # Requests

    @property
    def noun(self) -> str:
        """What a client sends. A version that takes something else is held back."""
        return type(self).__name__.lower()

    def bodies(self) -> dict[str, Schema]:
        """A request's JSON Schema for each media type."""
        return schemas.files() if self.takes_files else schemas.inputs({})

    def widget(self) -> dict[str, Any]:
        """The page's control: its `type`, and that type's settings."""
        if self.takes_files:
            accept = ",".join(sorted(self.suffixes))
            return {"type": "file", "accept": accept, "hint": "Drop a file here, or choose one."}
        return {"type": "json"}

    def cost(self, item: Any) -> tuple[int, int]:
        """An item's size in `unit`s, and the bytes of memory that answering for it takes.

        It must be quick, and must leave a bad item for `read` to refuse.
        """
        if isinstance(item, str | bytes):
            return len(item), 8 * len(item)
        size = 4 * sum(tensor.size for tensor in self.tensors.values())
        return size, 25 * size

    def rows(self, inputs: Items | None, count: Any, seed: Any) -> Items:
        """The items that a request stands for."""
        if count is not None or seed is not None:
            raise ZooError("count and seed are for generators: this endpoint takes inputs")
        if inputs is None or not len(inputs):
            raise ZooError(f"no inputs: this endpoint takes {self.noun}")
        return inputs

    def is_one_item(self, array: np.ndarray) -> bool:
        """Whether an array that Python code passes is one item, not a stack of them."""
        return False

    def parse(self, word: str) -> Any:
        """The item for a word of `zoo predict` that is no file: `7`, `1.5,2` or `a=1.5,b=2`."""
        parts = [part.rpartition("=") for part in word.strip("[] ").split(",")]
        try:
            values = [int(value) if value.isdecimal() else float(value) for _, _, value in parts]
        except ValueError:
            with suppress(ZooError):
                self.read(word)
                return word
            raise ZooError(f"{word!r} is neither a file nor numbers with commas between") from None
        if any(name for name, _, _ in parts):
            return {name.strip(): value for (name, _, _), value in zip(parts, values, strict=True)}
        return values if len(values) > 1 else values[0]

    # Explaining

    @property
    def can_hide(self) -> bool:
        """Whether it has `occlusion`."""
        (shape, dtype), *others = self.tensors.values()
        is_array = len(shape) > 0 and None not in shape and dtype != "string"
        return is_array and not (others or self.generates)

    def occlusion(self, item: Any) -> Occlusion:
        """By default, stretches of the decoded row's first axis are set to zero."""
        return by_stretches(self.decode([item])[0])

    # Other runtimes

    def redrawn(self, xp: Any, tensors: Tensors) -> Tensors:
        """The last step of decoding, if an exported file is to take it too."""
        return tensors

    def shipment(self) -> Shipment:
        shapes = {name: [1, *(n or 1 for n in t.shape)] for name, t in self.tensors.items()}
        zeros = (f'"{n}": np.zeros({shapes[n]}, "{t.dtype}")' for n, t in self.tensors.items())
        note = "It takes these tensors, with any number of rows."
        return Shipment(note, f"tensors = {{{', '.join(zeros)}}}")

    # Training data

    @property
    def column_names(self) -> tuple[str, ...]:
        """The columns of a table that make up an item, if it is several."""
        return ()

    def from_table(self, table: Table) -> list[Any]:
        """An item for each row, from those columns."""
        raise NotImplementedError

    def find(self, place: Path, contents: Sequence[File], query: Query) -> RawDataset | None:
        """The examples in a form of its own. None leaves folders and tables to the zoo."""
        return None

    def inspect(self, item: Any) -> Inspection:
        """Open an example before training, or raise the reason to skip it."""
        self.read(item)
        return Inspection(digest(item))

    def inspect_all(self, examples: Examples) -> Examples:
        """The same for examples that came in memory, which keep their keys."""
        _, sketches, measures = zip(*each(self.inspect, examples.inputs, 0), strict=True)
        return replace(examples, sketches=np.array(sketches), measures=objects(measures))

    def group(self, sketches: np.ndarray) -> np.ndarray:
        """For each sketch, the place of the first of its near-copies."""
        return np.arange(len(sketches))

    def fitted(self, measures: Sequence[Any]) -> Self:
        """The kind for a training set with these `Inspection.measure`s."""
        return self

    def preview(self, item: Any) -> Preview:
        """How the report shows an example, beside its name."""
        return Preview() if self.takes_files else Preview(cell(np.asarray(item).tolist()))

    def sections(self, endpoint: Endpoint, scored: Evaluation) -> list[Section]:
        """What the report says of how the default endpoint uses its inputs."""
        return []


def by_name(batch: Any) -> Tensors:
    """What `Kind.decode` gave, as named tensors."""
    return batch if isinstance(batch, Mapping) else {"inputs": batch}


def unnamed(tensors: Tensors) -> Any:
    """The reverse: the batch as a recipe's network takes it."""
    return tensors if len(tensors) > 1 else tensors["inputs"]


def rows_in(signature: Mapping[str, Tensor], tensors: Tensors) -> list[Any]:
    """Each row as plain values: by name, if there are several tensors."""
    columns = [tensors[name].tolist() for name in signature]
    if len(columns) == 1:
        return list(columns[0])
    return [dict(zip(signature, row, strict=True)) for row in zip(*columns, strict=True)]


def each(read: Callable[[Any], Any], items: Items, first: int) -> Iterator[Any]:
    """`read` of each item. An error names the file, or the place counted from `first`."""
    for place, item in enumerate(items, first + 1):
        try:
            yield read(content_of(item))
        except ZooError as error:
            name = item if hasattr(item, "read_bytes") else f"input {place}"
            raise type(error)(f"{name}: {error}") from error


def content_of(item: Any) -> Any:
    """A file's bytes. Anything else stays as it is."""
    try:
        return item.read_bytes() if hasattr(item, "read_bytes") else item
    except OSError as error:
        raise ZooError(error.strerror or str(error)) from None


def objects(items: Sequence[Any]) -> np.ndarray:
    return np.fromiter(items, object, len(items))
