"""The files that a table's cells stand for: by path, by file name, or by a bare id."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from zoo.data.files import File, at, walk
from zoo.data.folders import split_of
from zoo.data.tables import Table
from zoo.errors import ZooError, listing


class Paths:
    def __init__(
        self,
        table: Table,
        suffixes: frozenset[str],
        beside: Sequence[File] | None = None,
        name: str = "",
    ) -> None:
        """The table is `name` among the files `beside` it: by default, those of its folder."""
        self._table, self._beside, self._name = table, beside, name or table.path.name
        self._suffixes = suffixes

    def column(self, name: str | None) -> str:
        columns = self._table.columns.values()
        suits = self._has_endings if any(map(self._has_endings, columns)) else self._has_names
        return self._table.choose("path", name, suits)

    def has_column(self) -> bool:
        return any(self._has_endings(c) or self._has_names(c) for c in self._table.columns.values())

    def files(self, column: str) -> list[File]:
        """A path counts from the table's folder. If none leads to a file, they are searched for."""
        cells = [cell.replace("\\", "/") for cell in self._table.columns[column]]
        direct = [self._table.path.parent / cell for cell in cells]
        if any(path.is_file() for path in direct[:100] + direct[-100:]):
            return list(map(at, direct, self._table.columns[column], strict=True))
        return [self._search(c) or at(path, c) for c, path in zip(cells, direct, strict=True)]

    def _has_endings(self, cells: Sequence[str]) -> bool:
        return any(Path(cell).suffix.lower() in self._suffixes for cell in cells[:100])

    def _has_names(self, cells: Sequence[str]) -> bool:
        some = cells[:100]
        return len({cell for cell in some if cell in self._index}) > len(some) / 2

    def _search(self, cell: str) -> File | None:
        found = self._index.get(unicodedata.normalize("NFC", cell.removeprefix("./")), [])
        if len(found) > 1:  # competitions number their training and test images alike
            split = split_of(self._name) or "train"
            found = [file for file in found if split_of(file.name) == split] or found
        if len(found) > 1:
            return File(cell, partial(_refuse, found))
        return found[0] if found else None

    @cached_property
    def _index(self) -> dict[str, list[File]]:
        """The files under each end of their paths: `b/c.jpg`, `b/c`, `c.jpg` and `c`."""
        index = defaultdict(list)
        for file in self._beside or walk(self._table.path.parent):
            path = PurePosixPath(file.name)
            if path.suffix.lower() in self._suffixes:
                for start in range(len(path.parts)):
                    end = "/".join(path.parts[start:])
                    index[end].append(file)
                    index[end.removesuffix(path.suffix)].append(file)
        return dict(index)


def _refuse(candidates: Sequence[File]) -> bytes:
    folders = sorted({file.name.rpartition("/")[0] or "." for file in candidates})
    raise ZooError(f"the name fits several files (in {listing(folders, 5)}): give its whole path")
