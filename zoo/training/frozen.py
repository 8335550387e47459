"""Running a frozen network once over the data, and training on what it gave."""

import hashlib
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import keras
import numpy as np
import PIL.Image

from zoo import devices
from zoo.cache import FEATURES, cache_folder, trim
from zoo.data.examples import Examples
from zoo.data.streamed import DiskArray
from zoo.export import signatures
from zoo.export.encoders import Converted
from zoo.parallel import in_chunks
from zoo.plugins import components
from zoo.plugins.kind import Items, Kind, Tensors, by_name
from zoo.storage import replacing

_REMEMBERED = 2**22
"""How many values a call may give and still have them stay in memory."""


class Frozen:
    """A model as it is now, converted for speed. What it gives is kept for later runs too.

    With `int8` its matrix products take whole numbers, which is several times faster. With
    `calibrate`, the export tries a convolutional one in int8 too, fitted to the training set.
    """

    def __init__(self, model: keras.Model, int8: bool = False, calibrate: bool = False) -> None:
        # A new thread is outside the strategy's scope, where mirrored variables act as plain ones.
        with ThreadPoolExecutor(1) as outside:
            self.converted = outside.submit(Converted, model, int8, calibrate).result()
        self._network: Callable[[Tensors], Tensors] = self.converted
        self._key = self.converted.key.encode()
        if devices.gpus():  # LiteRT would leave them idle
            self._network = signatures.in_numpy(self.converted.traced)
            self._key += b"gpu"
        self._earlier: dict[tuple[Kind, int], np.ndarray] = {}

    def features(self, examples: Examples, kind: Kind) -> DiskArray:
        """A row for each example. Those of an earlier, small sample are not run again."""

        def work(rows: range) -> np.ndarray:
            return self._plain(examples[rows.start : rows.stop], kind)

        kept = self._keep(_key(examples, kind), len(examples), work, kind.chunk)
        if math.prod(kept.shape) <= _REMEMBERED:
            rows = zip(examples.keys.tolist(), kept[range(len(kept))], strict=True)
            self._earlier |= {(kind, key): row for key, row in rows}
        return kept

    def images(
        self, examples: Examples, kind: Kind, views: int = 1, noise: float = 0.0
    ) -> tuple[DiskArray, Any]:
        """Features and targets of `views` rows for each image: itself, then crops of it.

        Odd views are mirrored. Each gets Gaussian noise of the deviation `noise`, in grey levels.
        """
        if views == 1 and not noise:
            return self.features(examples, kind), examples.targets

        def work(rows: range) -> np.ndarray:
            own = examples[rows.start // views : rows.stop // views]
            images = list(zip(kind.decode(own.inputs), own.keys.tolist(), strict=True))
            parts = [] if noise else [self._plain(own, kind)]
            for view in range(len(parts), views):
                parts.append(self._run(np.stack([_view(x, view, key, noise) for x, key in images])))
            return np.stack(parts, axis=1).reshape(-1, *parts[0].shape[1:])

        key = _key(examples, kind) + repr((views, noise)).encode()
        kept = self._keep(key, len(examples) * views, work, kind.chunk * views)
        return kept, np.repeat(examples.targets, views, axis=0)

    def __call__(self, inputs: Any, targets: Any) -> tuple[DiskArray, Any]:
        """The same for the loop's arrays, such as what an earlier frozen network gave."""

        def work(rows: range) -> np.ndarray:
            return self._run(inputs[np.array(rows)])

        return self._keep(getattr(inputs, "key", "").encode(), len(inputs), work, 128), targets

    def run(self, items: Items, kind: Kind) -> np.ndarray:
        """The features of a few items, which are not kept."""
        return kind.features(np, self._run, by_name(kind.decode(items))["inputs"])

    def _run(self, batch: np.ndarray) -> np.ndarray:
        return self._network({"inputs": batch})["values"]

    def _plain(self, examples: Examples, kind: Kind) -> np.ndarray:
        features = np.empty((len(examples), *self._shape), np.float32)
        earlier = [self._earlier.get((kind, key)) for key in examples.keys.tolist()]
        if new := [row for row, found in enumerate(earlier) if found is None]:
            features[new] = self.run(examples.inputs[new], kind)
        for row, found in enumerate(earlier):
            if found is not None:
                features[row] = found
        return features

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(self.converted.model.output_shape[1:])

    def _keep(
        self, key: bytes, count: int, work: Callable[[range], np.ndarray], chunk: int
    ) -> DiskArray:
        parts = in_chunks(work, range(count), chunk, f"Running {self.converted.model.name}")
        shape = (count, *self._shape)
        if not (self.converted.twin and key):  # a later run could not tell that it is the same
            return DiskArray.scratch(parts, shape, np.float16)
        name = hashlib.sha256(self._key + key).hexdigest()[:32]
        path, size = cache_folder(FEATURES) / name, math.prod(shape) * np.dtype(np.float16).itemsize
        if not (path.exists() and path.stat().st_size == size):
            with replacing(path) as file:
                file.writelines(part.astype(np.float16).data for part in parts)
        path.touch()
        kept = DiskArray(path.open("rb"), shape, np.float16, path.name)
        trim(FEATURES)
        return kept


def _key(examples: Examples, kind: Kind) -> bytes:
    return examples.keys.tobytes() + repr(components.to_record(kind)).encode()


def _view(pixels: np.ndarray, view: int, key: int, noise: float) -> np.ndarray:
    """It depends on the image and the view's number alone."""
    random = np.random.default_rng([key, view])
    if view:
        pixels = _crop(pixels, random)
    if view % 2:
        pixels = pixels[:, ::-1]
    if noise:
        pixels = np.clip(pixels + noise * random.standard_normal(pixels.shape, np.float32), 0, 255)
    return pixels


def _crop(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    size = np.array(pixels.shape[1::-1])
    extent = size * random.uniform(0.65, 1, 2)
    corner = (size - extent) * random.random(2)
    image = PIL.Image.fromarray(pixels.squeeze())
    crop = image.resize(image.size, PIL.Image.Resampling.BICUBIC, (*corner, *(corner + extent)))
    return np.asarray(crop).reshape(pixels.shape)
