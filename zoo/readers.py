"""The readers of the built-in kinds, which recipes call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack, cast

from zoo.data.examples import Data
from zoo.data.query import Query
from zoo.data.sources import Source, gather, read_examples, to_data
from zoo.errors import ZooError
from zoo.kinds.image.kind import Image
from zoo.kinds.row.kind import Row
from zoo.kinds.table.kind import TableRow
from zoo.kinds.table.relevance import giveaways
from zoo.kinds.text.kind import Text
from zoo.plugins.reading import Reading
from zoo.tasks.number import Number


def read_images(
    source: Source | None,
    kind: Image,
    *,
    labelled: bool = True,
    path: str | None = None,
    label: str | None = None,
    **reading: Unpack[Reading],
) -> Data:
    """Images from a folder or archive, an `.npz`, IDX files, `"sample"`, or a table of paths."""
    return read_examples(source, kind, labelled=labelled, path=path, label=label, **reading)


def read_texts(
    source: Source | None,
    *,
    text: str | None = None,
    label: str | None = None,
    **reading: Unpack[Reading],
) -> Data:
    """Texts from a table, or from a folder or archive of tables or of class folders."""
    return read_examples(source, Text(), text=text, label=label, **reading)


def read_numbers(
    source: Source | None,
    *,
    target: str | None = None,
    features: Sequence[str] | None = None,
    **reading: Unpack[Reading],
) -> Data:
    """A table's `target` column, and its `features`: by default, all its other numbers."""
    if reading.get("task") not in (None, "number"):
        raise ZooError("this recipe estimates a number: leave out --task, or use `zoo train table`")
    found = gather(source, Row(()), Query(target=target, features=tuple(features or ())), reading)
    return to_data(found, Row(found.features), Number(found.columns["target"]), reading)


def read_rows(
    source: Source | None,
    *,
    target: str | None = None,
    features: Sequence[str] = (),
    ignore: Sequence[str] = (),
    numbers: Sequence[str] = (),
    dates: Sequence[str] = (),
    categories: Sequence[str] = (),
    texts: Sequence[str] = (),
    **reading: Unpack[Reading],
) -> Data:
    """A table's `target` column, and its others as whatever each seems or is said to hold."""
    said = {"numbers": numbers, "dates": dates, "categories": categories, "texts": texts}
    types = tuple((name, holds) for holds, names in said.items() for name in names)
    query = Query(target=target, features=tuple(features), ignore=tuple(ignore), types=types)
    found = gather(source, TableRow(), query, reading)
    task = None if found.examples.targets.dtype.hasobject else Number(found.columns["target"])
    data = to_data(found, cast(TableRow, found.kind), task, reading)
    kind = cast(TableRow, data.input)
    return replace(data, notes=[*kind.summary(), *data.notes, *giveaways(kind, data)])
