"""Loading TensorFlow Hub modules.

Hub's own downloader has no timeout, and a lock that outlives a killed run by ten minutes. So we
fill its cache, under its names, and it loads from there.
"""

import hashlib
import os
import tempfile
import warnings
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from zoo.cache import HUB, cache_folder
from zoo.data.download import brief, stream
from zoo.errors import DISK_FULL, ZooError, os_errors_explained
from zoo.startup import register_operations, start_tensorflow

_CHINA = "https://hub.tensorflow.google.cn/"


def hub_module(handle: str) -> Any:
    """What `hub.load` gives for a folder, a tfhub.dev or Kaggle address, or an archive's."""
    start_tensorflow()
    with warnings.catch_warnings(action="ignore"):  # about pkg_resources
        import tensorflow_hub
    # Hub's own default is a folder in /tmp, where any user of the machine could plant a module.
    cache = os.environ.get("TFHUB_CACHE_DIR") or str(cache_folder(HUB))
    os.environ["TFHUB_CACHE_DIR"] = cache
    try:
        if handle.startswith(("http://", "https://")) and "://" not in cache:
            folder = str(_fetch(handle, Path(cache).expanduser()))
        else:  # a folder, or a bucket, which only TensorFlow can reach
            folder = tensorflow_hub.resolve(os.path.expanduser(handle))
        if fault := register_operations(folder):
            raise ZooError(fault)
        return tensorflow_hub.load(folder)
    except ZooError as error:
        raise ZooError(f"could not load the embedding {handle}: {error}") from None
    except Exception as error:  # the HTTP client's, tarfile's and TensorFlow's errors
        if getattr(error, "errno", None) in DISK_FULL:
            with os_errors_explained(Path(cache).expanduser()):
                raise
        raise ZooError(
            f"could not load the embedding {handle} ({brief(error)}). If it is an address, "
            "download the module from there, unpack it, and pass its folder as --embedding"
        ) from None


def _fetch(handle: str, cache: Path) -> Path:
    """A module's folder appears whole or not at all, so runs need no lock."""
    from tensorflow_hub import file_utils

    folder = cache / hashlib.sha1(handle.encode(), usedforsecurity=False).hexdigest()
    if _has_model(folder):
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=cache) as archive:  # nameless, so a kill leaves none of it
        stream(_archive_address(handle), archive, "module")
        archive.seek(0)
        with tempfile.TemporaryDirectory(".partial", dir=cache) as scratch:
            unpacked = Path(scratch, "module")
            unpacked.mkdir()
            # This refuses links, and paths that lead out of the folder.
            file_utils.extract_tarfile_to_destination(archive, str(unpacked))
            if not _has_model(unpacked):
                raise ValueError("the archive has no saved_model.pb at its top")
            try:
                unpacked.rename(folder)
            except OSError:
                if not _has_model(folder):  # or else another run has just fetched it
                    raise
    return folder


def _archive_address(handle: str) -> str:
    """A module's address is a web page, unless the query asks for the archive."""
    if handle.startswith(_CHINA):  # that mirror keeps its archives apart
        name = handle.removeprefix(_CHINA)
        return f"https://gcs.tensorflow.google.cn/tfhub-modules/{name}.tar.gz"
    address = urlsplit(handle)
    query = "&".join(filter(None, [address.query, "tf-hub-format=compressed"]))
    return address._replace(query=query).geturl()


def _has_model(folder: Path) -> bool:
    return any(folder.glob("saved_model.pb*"))
