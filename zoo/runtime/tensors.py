"""Tensors as JSON, by the rules of TensorFlow Serving's REST API."""

import reprlib
from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from zoo import wire
from zoo.errors import Unsupported, ZooError, listing

MAX_DEPTH = 32
type Specs = Mapping[str, Mapping[str, Any]]
"""A signature's inputs by name, as the metadata route describes them."""

DTYPES = {"DT_FLOAT": "float32", "DT_DOUBLE": "float64", "DT_BOOL": "bool", "DT_STRING": "object"}
DTYPES |= {f"DT_INT{bits}": f"int{bits}" for bits in (8, 16, 32, 64)}
DTYPES |= {f"DT_UINT{bits}": f"uint{bits}" for bits in (8, 32, 64)}
_LEAVES: dict[str, set[type]] = {
    "f": {int, float},
    "i": {int},
    "u": {int},
    "b": {bool},
    "O": {str, bytes, dict},
}


def from_rows(rows: Any, specs: Specs) -> dict[str, np.ndarray]:
    """Rows are objects with exactly the inputs' names or, for a single input, bare values."""
    if not (isinstance(rows, list) and rows):
        raise ZooError("the instances must be a list of one or more")
    if not _is_named(rows[0]):
        return from_columns(rows, specs)
    if not all(_is_named(row) and row.keys() == specs.keys() for row in rows):
        raise ZooError(f"every instance must have exactly these inputs: {listing(specs)}")
    return from_columns({name: [row[name] for row in rows] for name in specs}, specs)


def from_columns(columns: Any, specs: Specs) -> dict[str, np.ndarray]:
    if not specs:
        raise ZooError("this signature has no inputs, so it cannot be called")
    if not _is_named(columns):
        if len(specs) > 1:
            raise ZooError(f"this signature has several inputs, so name them: {listing(specs)}")
        columns = dict.fromkeys(specs, columns)
    if missing := specs.keys() - columns.keys():
        raise ZooError(f"no value for the input {listing(sorted(missing))}")
    return {name: read(columns[name], spec["dtype"], name) for name, spec in specs.items()}


def read(value: Any, dtype: str, name: str) -> np.ndarray:
    if dtype not in DTYPES:
        raise Unsupported(f"the input {name} is of type {dtype}, which JSON cannot carry")
    kind, shape, leaves = np.dtype(DTYPES[dtype]), [], [value]
    while leaves and type(leaves[0]) is list:
        shape.append(len(leaves[0]))
        if len(shape) > MAX_DEPTH:
            raise ZooError(f"the input {name} is nested more than {MAX_DEPTH} deep")
        if any(type(row) is not list or len(row) != shape[-1] for row in leaves):
            raise ZooError(f"the rows of the input {name} differ in shape")
        leaves = list(chain.from_iterable(leaves))
    if wrong := set(map(type, leaves)) - _LEAVES[kind.kind]:
        example = reprlib.repr(next(leaf for leaf in leaves if type(leaf) in wrong))
        raise ZooError(f"the input {name} is of type {dtype}, which {example} is not")
    if kind.hasobject:
        return np.array(list(map(as_bytes, leaves)), kind).reshape(shape)
    try:
        with np.errstate(over="ignore"):  # float32 overflows to infinity, as it does upstream
            return np.array(leaves, kind).reshape(shape)
    except OverflowError:
        raise ZooError(f"the input {name} has a number that {dtype} cannot hold") from None


def as_bytes(leaf: Any) -> bytes:
    leaf = wire.unwrapped(leaf)
    try:
        return leaf if isinstance(leaf, bytes) else bytes(leaf.encode())
    except AttributeError, UnicodeError:
        raise ZooError(f'{reprlib.repr(leaf)} is neither a text nor {{"b64": ...}}') from None


def to_rows(outputs: Mapping[str, np.ndarray]) -> list[Any]:
    """One value for each row. With a single output, its name is left out."""
    lengths = {np.shape(tensor)[:1] for tensor in outputs.values()}
    if len(lengths) != 1 or () in lengths:
        raise ZooError('the outputs do not have one row for each instance: send "inputs" instead')
    columns = to_columns(outputs)
    if len(outputs) == 1:
        return list(columns)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def to_columns(outputs: Mapping[str, np.ndarray]) -> Any:
    columns = {name: _plain(name, tensor) for name, tensor in outputs.items()}
    return columns if len(columns) != 1 else next(iter(columns.values()))


def _plain(name: str, tensor: Any) -> Any:
    tensor = np.asarray(tensor, object if isinstance(tensor, bytes) else None)
    if tensor.dtype.hasobject and not name.endswith("_bytes"):
        texts = [leaf.decode(errors="replace") for leaf in tensor.flat]
        return texts if tensor.ndim == 1 else np.array(texts, object).reshape(tensor.shape).tolist()
    if tensor.dtype.kind not in "fiubO":
        raise ZooError(f"the output {name} is of type {tensor.dtype}, which JSON cannot carry")
    return wire.floats(tensor) if tensor.dtype.kind == "f" else tensor.tolist()


def _is_named(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() != {"b64"}
