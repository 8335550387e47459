"""The files in a folder, a zip or a tar. Archives are never unpacked by name, so no entry in one
can reach the disk outside a scratch file of ours.
"""

import os
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from zoo.errors import TooLarge, ZooError
from zoo.storage import SharedFile

MAX_FILE_BYTES = 2**30
MAX_INFLATION = 200
ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


@dataclass(frozen=True, slots=True)
class File:
    name: str
    """Its path inside the folder or archive, with forward slashes."""
    read_bytes: Callable[[], bytes]

    def __str__(self) -> str:
        return self.name


def at(path: Path, name: str) -> File:
    return File(name, partial(_read, str(path)))


def is_container(path: Path) -> bool:
    return path.is_dir() or path.name.lower().endswith(ARCHIVES)


def walk(path: Path) -> list[File]:
    """Every file by name, but for hidden ones and those that operating systems leave about."""
    try:
        reader = _folder if path.is_dir() else _zip if path.suffix.lower() == ".zip" else _tar
        found = [File(unicodedata.normalize("NFC", name), read) for name, read in reader(path)]
    except _DAMAGE as error:
        reason = str(error).partition(":")[0]
        raise ZooError(f"{path} is damaged or is not an archive ({reason})") from None
    return sorted((file for file in found if _is_wanted(file.name)), key=str)


def _is_wanted(name: str) -> bool:
    return not any(part[:1] == "." or part in _CLUTTER for part in name.lower().split("/"))


Entries = Iterator[tuple[str, Callable[[], bytes]]]


def _folder(root: Path, prefix: str = "", above: tuple[Path, ...] = ()) -> Entries:
    real = root.resolve()
    if real in above:  # a link back up the tree
        return
    with os.scandir(root) as entries:
        for entry in entries:
            if entry.is_dir() and _is_wanted(entry.name):
                yield from _folder(Path(entry), f"{prefix}{entry.name}/", (*above, real))
            elif entry.is_file() or entry.is_symlink():
                yield prefix + entry.name, partial(_read, entry.path)


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            raise TooLarge(f"the file is larger than {MAX_FILE_BYTES:,} bytes")
        return file.read()


def _zip(path: Path) -> Entries:
    archive = zipfile.ZipFile(path)

    def read(entry: zipfile.ZipInfo) -> bytes:
        try:
            return archive.read(entry)
        except _DAMAGE as error:
            raise ZooError(f"the archive is damaged here ({error})") from None

    admit = _Admission(path)
    for entry in archive.infolist():
        if entry.flag_bits & 1:
            raise ZooError(f"{path} is protected by a password: unpack it first")
        if not entry.is_dir():
            yield admit(_zip_name(entry), entry.file_size), partial(read, entry)


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 names without setting the flag that says so."""
    if entry.flag_bits & 0x800 or entry.extra.startswith(b"up"):
        return entry.filename
    return entry.filename.encode("cp437", "replace").decode(errors="backslashreplace")


def _tar(path: Path) -> Entries:
    """A tar can only be read from its start, so its files are copied to one nameless file."""
    spool = SharedFile(tempfile.TemporaryFile())  # noqa: SIM115 - it lives as long as its files
    admit = _Admission(path)
    with tarfile.open(path) as archive:
        for entry in archive:
            if entry.isfile() and (content := archive.extractfile(entry)):
                name = admit(entry.name, entry.size)
                yield name, partial(spool.read, spool.file.tell(), entry.size)
                spool.file.write(content.read())
    spool.file.flush()


class _Admission:
    """Refuses an archive whose entries point outside it or would unpack to a huge size."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._room = MAX_FILE_BYTES + MAX_INFLATION * path.stat().st_size

    def __call__(self, name: str, size: int) -> str:
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
        if ".." in parts:
            raise ZooError(f"{self._path} has an entry that points outside it: {name}")
        self._room -= size
        if size > MAX_FILE_BYTES or self._room < 0:
            raise TooLarge(f"{self._path} unpacks to too much at {name}: unpack it yourself first")
        return "/".join(parts)
