"""Arrays that the loop reads a batch at a time, so that memory does not grow with the data."""

import math
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from zoo.cache import cache_folder
from zoo.errors import ZooError
from zoo.storage import SharedFile


class DiskArray:
    """Rows of one shape and type in an open file."""

    def __init__(self, file: IO[bytes], shape: tuple[int, ...], dtype: Any, key: str = "") -> None:
        self.shape, self.dtype, self.key = shape, dtype, key
        self._shared = SharedFile(file)

    @classmethod
    def scratch(cls, parts: Iterable[np.ndarray], shape: tuple[int, ...], dtype: Any) -> DiskArray:
        """Keep rows in a file without a name, which goes with the process however that ends."""
        file = tempfile.TemporaryFile(dir=cache_folder())  # noqa: SIM115 - `DiskArray` closes it
        file.writelines(np.ascontiguousarray(part, dtype).data for part in parts)
        file.flush()
        return cls(file, shape, dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> np.ndarray:
        size = math.prod(self.shape[1:]) * np.dtype(self.dtype).itemsize
        content = bytearray().join(self._shared.read(int(row) * size, size) for row in rows)
        if len(content) < size * len(rows):
            raise ZooError(f"{self._shared.file.name} was cut short while in use: run this again")
        return np.frombuffer(content, self.dtype).reshape(len(rows), *self.shape[1:])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[range(len(self))], dtype)

    def select(self, rows: np.ndarray) -> Computed:
        """Some of the rows, still on disk."""
        return Computed(self.__getitem__, rows)


@dataclass(frozen=True)
class Computed:
    """Rows that are so cheap to make that they are made again for each batch."""

    make: Callable[[Any], Any]
    sources: Any

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, rows: Any) -> Any:
        return self.make(self.sources[rows])

    def select(self, rows: np.ndarray) -> Computed:
        return Computed(self.make, self.sources[rows])
