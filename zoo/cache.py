"""The user's cache: downloads, converted networks, and what those made of earlier data.

`ZOO_CACHE` may name a folder with the user's own `data/` or `features/` in it. So all but
downloads go in a subfolder that bears our name, and each download leaves a receipt.
"""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from zoo.errors import ZooError
from zoo.storage import replacing

FEATURES = "features/tf-zoo"
DATA = "data"
HUB = "hub/tf-zoo"
TWINS = "twins/tf-zoo"
PARTS = (FEATURES, DATA, HUB, TWINS)
DEFAULT_LIMIT_GB = 10
_RECEIPTS = ".tf-zoo"


def cache_root() -> Path:
    return Path(os.environ.get("ZOO_CACHE") or platformdirs.user_cache_path("tf-zoo")).expanduser()


def cache_folder(part: str = "") -> Path:
    folder = cache_root() / part
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def record_download(name: str) -> None:
    folder = cache_folder(DATA)
    with replacing(folder / _RECEIPTS / name) as file:
        file.write(_stamp(folder / name))


def size(part: str) -> int:
    """How many bytes the zoo has written there."""
    paths = _downloads() if part == DATA else (cache_root() / part).rglob("*")
    return sum(path.stat().st_size for path in paths if path.is_file())


def clear(part: str) -> None:
    """Delete what the zoo has written there."""
    folder = cache_root() / part
    if part == DATA:
        for path in _downloads():
            path.unlink()
        folder /= _RECEIPTS
    if folder.exists():
        shutil.rmtree(folder)


def trim(part: str) -> None:
    """Delete the files used longest ago, down to the limit. A run keeps those it has open."""
    try:
        room = float(os.environ.get("ZOO_CACHE_GB", DEFAULT_LIMIT_GB)) * 1e9
    except ValueError:
        raise ZooError("ZOO_CACHE_GB must be a number of gigabytes") from None
    with suppress(FileNotFoundError):  # another run is trimming too
        files = [(path.stat(), path) for path in cache_folder(part).iterdir()]
        for status, path in sorted(files, key=lambda file: file[0].st_mtime, reverse=True):
            room -= status.st_size
            if room < 0 and not (path.suffix == ".partial" and _is_fresh(status)):
                path.unlink()


def _is_fresh(status: os.stat_result) -> bool:
    return time.time() - status.st_mtime < 3600


def _downloads() -> list[Path]:
    """The files that are still as they were downloaded."""
    folder, paths = cache_root() / DATA, []
    for receipt in filter(Path.is_file, (folder / _RECEIPTS).rglob("*")):
        path = folder / receipt.relative_to(folder / _RECEIPTS)
        if path.is_file() and receipt.read_bytes() == _stamp(path):
            paths.append(path)
    return paths


def _stamp(path: Path) -> bytes:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}".encode()
