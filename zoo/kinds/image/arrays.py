"""Images that come as arrays: an `.npz` file, or MNIST's IDX files."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zoo.data.examples import Examples
from zoo.data.files import File
from zoo.data.folders import SPLIT_NAMES
from zoo.data.raw import RawDataset
from zoo.errors import ZooError, listing
from zoo.kinds.image import codec

_IDX = re.compile(r"idx[13][-.]ubyte(\.gz)?$")
_INPUTS = {"x", "images", "image", "inputs", "data"}
_TARGETS = {"y", "labels", "label", "targets", "target"}


def find(place: Path, contents: Sequence[File], labelled: bool) -> RawDataset | None:
    if place.suffix.lower() == ".npz":
        return read_npz(place, labelled)
    if idx := [file for file in contents if _IDX.search(file.name)]:
        return read_idx(place, idx, labelled)
    return None


def read_npz(path: Path, labelled: bool) -> RawDataset:
    try:
        with np.load(path) as archive:
            return _pair(path, dict(archive), labelled)
    except ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error:
        raise ZooError(f"{path} is damaged, or is not an .npz file of plain arrays") from None


def read_idx(path: Path, files: Sequence[File], labelled: bool) -> RawDataset:
    return _pair(path, {file.name.rpartition("/")[2]: _parse_idx(file) for file in files}, labelled)


def _parse_idx(file: File) -> np.ndarray:
    try:
        content = file.read_bytes()
        content = gzip.decompress(content) if file.name.endswith(".gz") else content
        if content[:3] != b"\0\0\x08":
            raise ValueError("it does not start as a file of unsigned bytes does")
        shape = np.frombuffer(content, ">u4", content[3], offset=4)
        return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)
    except (ValueError, IndexError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ZooError(f"{file} is not a whole IDX file: {error}") from None


def _pair(path: Path, arrays: dict[str, np.ndarray], labelled: bool) -> RawDataset:
    """Match images with labels by their names, such as `x_train` or `t10k-labels-idx1-ubyte`."""
    inputs, targets = {}, {}
    for name, array in sorted(arrays.items()):
        words = re.split(r"[-_.]", name.lower().replace("t10k", "test"))
        split = next((SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES), "")
        if _TARGETS.intersection(words) or name == "arr_1":
            targets[split] = array
        elif _INPUTS.intersection(words) or name == "arr_0":
            inputs[split] = name, array
    if not inputs or (labelled and inputs.keys() - targets.keys()):
        raise ZooError(
            f"{path} must hold images and labels, named like x and y, or x_train, y_train, x_test "
            f"and y_test. It holds: {listing(arrays)}"
        )
    try:
        pixels = np.concatenate([_pixels(_squared(x)) for _, x in inputs.values()])
    except (ZooError, ValueError) as error:
        raise ZooError(f"{path}: {error}") from None
    labels = [_labels(path, targets[s], len(x)) for s, (_, x) in inputs.items() if labelled]
    names = [f"{name}[{row}]" for name, x in inputs.values() for row in range(len(x))]
    splits = np.repeat(list(inputs), [len(x) for _, x in inputs.values()])
    return RawDataset(Examples(pixels, np.concatenate(labels) if labelled else None, names), splits)


def _pixels(array: np.ndarray) -> np.ndarray:
    """Bytes where they lose nothing. Deeper values wait for the training set's range."""
    as_bytes = codec.as_pixels(array)
    return as_bytes if array.max() <= 255 else array


def _squared(array: np.ndarray) -> np.ndarray:
    """Flattened square images, such as rows of 784, get their shape back."""
    side = round(array.shape[-1] ** 0.5) if array.ndim == 2 else 0
    return array.reshape(-1, side, side) if side and side**2 == array.shape[1] else array


def _labels(path: Path, array: np.ndarray, count: int) -> np.ndarray:
    if array.ndim == 2:
        array = array[:, 0] if array.shape[1] == 1 else array.argmax(1)
    if array.shape != (count,):
        raise ZooError(f"{path} has {count:,} images but {array.size:,} labels for them")
    if array.dtype.kind == "f" and (array % 1 == 0).all():
        array = array.astype(int)
    return array.astype(str)
