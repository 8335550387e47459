"""Finding the examples at a path, however they are laid out there."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from zoo import texts
from zoo.data import columns, files, folders, tables
from zoo.data.files import File
from zoo.data.paths import Paths
from zoo.data.query import Query, Unlabelled
from zoo.data.raw import RawDataset, Skipped, joined
from zoo.data.screening import screen
from zoo.data.tables import Table, is_table, read_table
from zoo.errors import ZooError, listing
from zoo.plugins.kind import Kind

type Tables = dict[str, Table]
"""By their paths in a folder or archive."""


def find(place: Path, kind: Kind, query: Query) -> RawDataset:
    contents = files.walk(place) if files.is_container(place) else []
    if found := kind.find(place, contents, query):
        return found
    if not (is_table(place) or files.is_container(place)):
        raise ZooError(f"{place} is not a folder, a zip, a tar, or a table")
    return (_find_files if kind.takes_files else _find_texts)(place, contents, kind, query)


def from_tables(
    place: Path, contents: Sequence[File], query: Query, read: Callable[[Table, Query], RawDataset]
) -> RawDataset:
    """For a kind whose items are whole rows: those of a table, or of a folder's tables."""
    if is_table(place):
        return read(read_table(place, query.names, query.encoding), query)
    every = tables_in(place, contents, query)
    if (found := join(place, every, query, lambda name, query: read(every[name], query))) is None:
        raise ZooError(f"{place} is not a table: give a .csv, .tsv, .json or .xlsx file")
    return found


def _find_files(place: Path, contents: Sequence[File], kind: Kind, query: Query) -> RawDataset:
    """For a kind whose cells in a table are paths."""

    def from_table(table: Table, query: Query, paths: Paths) -> RawDataset:
        column = paths.column(query.path)
        placed, used = columns.placed(table, column, paths.files(column), query)
        placed = [row._replace(name=str(row.item)) for row in placed]
        return screen(table.path, placed, kind, table.skipped, {"path": column} | used)

    def tabulated() -> RawDataset | None:
        every = tables_in(place, contents, query)
        paths = {name: Paths(table, kind.suffixes, contents, name) for name, table in every.items()}
        lists = {name: table for name, table in every.items() if paths[name].has_column()}
        return join(place, lists, query, lambda name, q: from_table(lists[name], q, paths[name]))

    if is_table(place):
        table = read_table(place, query.names, query.encoding)
        return from_table(table, query, Paths(table, kind.suffixes))
    return _from_files(place, contents, query, kind, tabulated)


def _find_texts(place: Path, contents: Sequence[File], kind: Kind, query: Query) -> RawDataset:
    """For a kind whose cells in a table are its items."""

    def from_table(table: Table, query: Query) -> RawDataset:
        column = columns.text_column(table, query.text, query.label)
        placed, used = columns.placed(table, column, table.columns[column], query)
        return screen(table.path, placed, kind, table.skipped, {"text": column} | used)

    def tabulated() -> RawDataset | None:
        every = tables_in(place, contents, query)
        return join(place, every, query, lambda name, query: from_table(every[name], query))

    if is_table(place):
        return from_table(read_table(place, query.names, query.encoding), query)
    documents = [in_utf8(file, query.encoding) for file in contents]
    return _from_files(place, documents, query, kind, tabulated)


def in_utf8(file: File, encoding: str | None) -> File:
    return File(file.name, partial(_recoded, file, encoding)) if encoding else file


def _recoded(file: File, encoding: str) -> bytes:
    return texts.decode(file.read_bytes(), encoding).encode()


def _from_files(
    place: Path,
    contents: Sequence[File],
    query: Query,
    kind: Kind,
    tabulated: Callable[[], RawDataset | None],
) -> RawDataset:
    """Labels come from class folders, or else from tables, or else from the files' names."""
    skipped = Skipped()
    placed = list(folders.by_folder(contents, query.labelled, skipped))
    if query.labelled and not folders.has_classes(placed):
        if found := tabulated():
            return found
        nameless = Skipped()
        named = list(folders.by_name(contents, nameless))
        in_folders = {row.label for row in placed if not folders.split_of(row.label)}
        if folders.has_classes(named) and len(in_folders) < 2:
            placed, skipped = named, nameless
    return screen(place, placed, kind, skipped)


def tables_in(place: Path, contents: Sequence[File], query: Query) -> Tables:
    """Those that are named for a split or, if none is, all. A `.txt` file is seldom a table."""
    found = []
    for file in contents:
        path = PurePosixPath(file.name.lower())
        is_document = path.suffix == ".txt" and path.stem not in folders.SPLIT_NAMES
        if path.suffix in tables.SUFFIXES and not is_document and "submission" not in path.stem:
            found.append(file)
    if not any(folders.split_of(file.name) == "train" for file in found):
        return {file.name: _read(place, file, query) for file in found}
    read = {file.name: _read(place, file, query) for file in found if folders.split_of(file.name)}
    training = next(table for name, table in read.items() if folders.split_of(name) == "train")
    for file in found:
        if file.name not in read:
            training.skipped.add(file, "tables that are named for no split")
    return read


def _read(place: Path, file: File, query: Query) -> Table:
    if place.is_dir():
        return read_table(place / file.name, query.names, query.encoding)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "table" + PurePosixPath(file.name).suffix)
        copy.write_bytes(file.read_bytes())
        try:
            return replace(read_table(copy, query.names, query.encoding), path=place / file.name)
        except ZooError as error:
            raise type(error)(str(error).replace(str(copy), str(place / file.name))) from None


def join(
    place: Path, every: Tables, query: Query, read: Callable[[str, Query], RawDataset]
) -> RawDataset | None:
    """The tables as one set, each in the split that its path names. Training sets the columns."""
    if len(every) > 1 and not all(map(folders.split_of, every)):
        raise ZooError(
            f"{place} has several tables ({listing(every)}): give one of them, or name them "
            "train, validation and test"
        )
    parts: dict[str, RawDataset] = {}
    unlabelled = []
    for name in sorted(every, key=lambda name: folders.split_of(name) != "train"):
        try:
            parts[f"{name}, "] = found = read(name, query).within(folders.split_of(name))
        except Unlabelled:
            if not parts:
                raise
            unlabelled.append(name)
        else:
            query = query.like(found)
    if not parts:
        return None
    whole = joined(parts) if len(parts) > 1 else found
    for name in unlabelled:
        whole.skipped.add(name, "tables with no answers")
    return whole
