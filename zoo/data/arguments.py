"""What the arguments of `zoo predict` stand for: files, folders, tables, texts or numbers."""

import io
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from zoo import texts
from zoo.console import say
from zoo.data import columns, files
from zoo.data.layouts import in_utf8
from zoo.data.paths import Paths
from zoo.data.sources import existing
from zoo.data.tables import SUFFIXES, Table, is_table, read_table
from zoo.errors import ZooError
from zoo.plugins.kind import Kind


class NamedItem(NamedTuple):
    item: Any
    name: str
    cells: dict[str, str]
    """What a table of answers repeats of it."""


def gather(
    argument: str, kind: Kind, named: Mapping[str, str | None], trained: Mapping[str, str]
) -> Iterator[NamedItem]:
    """A table's column is the one `named`, else the one `trained` on, else the sensible one."""
    endings = (*SUFFIXES, *files.ARCHIVES, *(kind.suffixes - {""}), "/")
    looks_like_a_path = " " not in argument and argument.lower().endswith(endings)
    if not (kind.takes_files or os.path.exists(argument) or looks_like_a_path):
        lines = _piped(named.get("encoding")) if argument == "-" else [argument]
        yield from (NamedItem(kind.parse(line), line, {"input": line}) for line in lines)
        return
    path, encoding = existing(argument), None if kind.takes_files else named.get("encoding")
    if files.is_container(path):
        yield from _contents(path, kind.suffixes, encoding)
    elif is_table(path) and path.suffix.lower() not in kind.suffixes:
        role = "path" if kind.takes_files else "text"
        expected = kind.column_names or [named.get(role) or trained.get(role)]
        table = read_table(path, expected, named.get("encoding"))
        items = _column(table, kind, named.get(role) or table.find(trained.get(role, role)))
        for note in table.skipped.notes():
            say(note)
        rows = zip(items, table.names, zip(*table.columns.values(), strict=True), strict=True)
        for item, name, cells in rows:
            yield NamedItem(item, name, dict(zip(table.columns, cells, strict=True)))
    else:
        item = in_utf8(files.at(path, argument), encoding) if encoding else path
        yield NamedItem(item, argument, {"input": argument})


def _piped(encoding: str | None) -> list[str]:
    text = texts.decode(sys.stdin.buffer.read(), encoding)
    return [line.rstrip("\n") for line in io.StringIO(text, newline=None)]


def _contents(path: Path, suffixes: frozenset[str], encoding: str | None) -> Iterator[NamedItem]:
    others = 0
    for file in files.walk(path):
        if Path(file.name).suffix.lower() in suffixes:
            name = str(path / file.name)
            yield NamedItem(
                in_utf8(files.File(name, file.read_bytes), encoding), name, {"input": name}
            )
        else:
            others += 1
    if others:
        say(f"Skipped {others:,} of other types in {path}")


def _column(table: Table, kind: Kind, name: str | None) -> Sequence[Any]:
    if kind.column_names:
        return kind.from_table(table)
    if kind.takes_files:
        paths = Paths(table, kind.suffixes)
        return paths.files(paths.column(name))
    if name is None and len(table.columns) == 1:  # its first text would pass for a header
        raise ZooError(f"head the column of {table.path} with the word text, or name it by --text")
    return table.columns[columns.text_column(table, name)]
