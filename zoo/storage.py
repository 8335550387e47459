"""Files that a crash leaves old or new but never in part, and files that threads share."""

import os
import secrets
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO

from zoo.errors import DISK_FULL

_IS_POSIX = hasattr(os, "O_DIRECTORY")
"""Windows opens no folder, and flushes only a file that is open for writing."""


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` once it is whole and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        flush(partial)
        partial.replace(path)
        flush(path.parent)
    except OSError as error:
        if error.errno in DISK_FULL:
            error.filename = str(path.parent)
        raise
    finally:
        partial.unlink(missing_ok=True)


def flush(*paths: Path) -> None:
    """Wait until these files, or these folders' listings, are on the disk."""
    for path in paths:
        if not _IS_POSIX and path.is_dir():
            continue
        descriptor = os.open(path, os.O_RDONLY if _IS_POSIX else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class SharedFile:
    """An open file that threads read at any offset. It is closed when nothing refers to it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self._lock = file, threading.Lock()
        weakref.finalize(self, file.close)

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self.file.seek(offset)
            return self.file.read(size)
