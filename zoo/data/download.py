"""Fetching data sets and pretrained weights, once, into the user's cache."""

import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from zoo.cache import DATA, cache_folder, record_download
from zoo.console import progress, say
from zoo.errors import DISK_FULL, ZooError, os_errors_explained

TIMEOUT = 30
"""The seconds for which a server may send nothing."""


@dataclass(frozen=True)
class Download:
    name: str
    urls: tuple[str, ...]
    """The address, then its mirrors."""
    sha256: str | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    """For a zip with no published hash: how many files each of these folders must hold."""

    def fetch(self) -> Path:
        """The file from `ZOO_DATA`, else from the cache, else from the network."""
        if own := _in_zoo_data(self.name):
            return own
        path = cache_folder(DATA) / self.name
        if path.exists():
            return path
        failures = []
        for url in self.urls:
            try:
                self._retrieve(url, path)
            except (OSError, ValueError, zipfile.BadZipFile) as error:
                if getattr(error, "errno", None) in DISK_FULL:  # no mirror would help
                    with os_errors_explained(path.parent):
                        raise
                failures.append(brief(error))
            else:
                record_download(self.name)
                return path
        raise ZooError(
            f"could not download {self.name} ({'; '.join(failures)}). Fetch it from "
            f"{' or '.join(self.urls)} and put it in {path.parent}, or in the folder ZOO_DATA names"
        )

    def _retrieve(self, url: str, path: Path) -> None:
        import pooch

        def download(url: str, partial: str, _: Any) -> None:
            with open(partial, "wb") as file:
                stream(url, file, self.name)
            if self.counts:
                self._check_layout(partial)

        pooch.get_logger().setLevel("ERROR")
        pooch.retrieve(url, self.sha256, path.name, path.parent, downloader=download)

    def _check_layout(self, path: str) -> None:
        with zipfile.ZipFile(path) as archive:
            folders = [f"/{n}".rpartition("/")[0] for n in archive.namelist() if _is_content(n)]
        for folder, expected in self.counts.items():
            count = sum(name.endswith(f"/{folder}") for name in folders)
            if count != expected:
                raise ValueError(f"{folder} has {count:,} files instead of {expected:,}")


def stream(url: str, file: IO[bytes], label: str) -> None:
    """Write what is at an address into a file, under a progress bar."""
    import requests

    say(f"Downloading {url}")
    with requests.get(url, stream=True, timeout=TIMEOUT) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        with progress(label, size) as advance:
            for chunk in response.iter_content(2**18):
                advance(file.write(chunk))


def pretrained(repository: str, name: str, revision: str | None = None) -> Path:
    """A file of a model on huggingface.co, or `<ZOO_DATA>/<repository>/<name>` if that exists.

    `revision` is a commit's hash, which keeps the file the same whatever its owner uploads later.
    """
    if own := _in_zoo_data(f"{repository}/{name}"):
        return own
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(repository, name, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    url = huggingface_hub.hf_hub_url(repository, name, revision=revision)
    say(f"Downloading {url}")
    try:
        return Path(huggingface_hub.hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # the client passes on whatever its transport raises
        raise ZooError(
            f"could not download the pretrained {name} ({brief(error)}). Fetch it from {url}, "
            f"set ZOO_DATA to a folder, and put it there as {repository}/{name}"
        ) from None


def _in_zoo_data(name: str) -> Path | None:
    folder = os.environ.get("ZOO_DATA")
    return path if folder and (path := Path(folder, name).expanduser()).exists() else None


def _is_content(name: str) -> bool:
    return not (name.endswith("/") or name.startswith("__MACOSX") or "/." in name)


def brief(error: Exception) -> str:
    """The innermost cause: HTTP clients wrap it in several lines of their own."""
    cause: BaseException = error
    while inner := cause.__cause__ or cause.__context__:
        cause = inner
    return str(cause).partition("\n")[0].partition(". Deleted")[0]
