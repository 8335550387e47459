"""The kind `Image`."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import PIL.Image

from zoo.keys import digest
from zoo.kinds.image import codec, copies, costs, depths, heat_map, shipping
from zoo.kinds.image.depths import BYTES, PixelRange, Ranges
from zoo.plugins.kind import Inspection, Items, Kind, Preview, content_of, objects
from zoo.plugins.occlusion import Occlusion
from zoo.plugins.shipment import Shipment

if TYPE_CHECKING:
    from pathlib import Path

    from zoo.data.examples import Examples
    from zoo.data.files import File
    from zoo.data.query import Query
    from zoo.data.raw import RawDataset

MIN_SIDE = 32
"""In an array of smaller images, such as MNIST's, a copy is no closer than the next one is."""
_MARGIN = 1.5
"""A JPEG's own scaling is coarse, so it stops short. 12 megapixels still decode at an eighth."""
_MIDDLE = 0.8
"""The share of each side that a cascade sees first. Shrunk whole, a subject is too small."""


@dataclass(frozen=True)
class Image(Kind):
    """An image, stretched to `size` by `size`, as pixels from 0 to 255. Transparency is white."""

    size: int
    channels: int = 3
    ranges: Ranges = ()
    """Which values are black and white in images deeper than 8 bits. See `fitted`."""
    tensor = "image_bytes"
    dtype = np.uint8
    chunk = 8
    suffixes, takes_files = codec.SUFFIXES, True
    unit, request_limit = "pixels", 1_000_000_000

    @property
    def shape(self) -> tuple[int, ...]:
        return self.size, self.size, self.channels

    def read(self, item: Any) -> np.ndarray:
        return _stretched(self._opened(item, self.size, _MARGIN), self.shape)

    def read_small(self, item: Any, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray | None]:
        image = self._opened(item, shape[0], margin=1)
        left, top = ((1 - _MIDDLE) / 2 * side for side in image.size)
        middle = left, top, image.width - left, image.height - top
        is_as_read_opens_it = min(image.size) > _MARGIN * self.size
        whole = _stretched(image, self.shape) if is_as_read_opens_it else None
        return _stretched(image, shape, middle), whole

    def _opened(self, item: Any, at_least: int, margin: float) -> PIL.Image.Image:
        mode = "RGB" if self.channels == 3 else "L"
        return codec.flatten(codec.decode(item, at_least, self.ranges, margin), mode, "white")

    def decode(self, items: Items, first: int = 0) -> np.ndarray:
        fitting = [self.shape, self.shape[:2]] if self.channels == 1 else [self.shape]
        if is_bytes(items) and np.shape(items)[1:] in fitting:
            return codec.as_pixels(items).reshape(-1, *self.shape)
        return super().decode(items, first)

    def samples(self) -> Items:
        noise = np.random.default_rng(0).integers(256, size=(4, *self.shape), dtype=np.uint8)
        return [codec.png(pixels) for pixels in noise]

    def decode_in_graph(self, *tensors: Any) -> Any:
        from zoo.kinds.image.graph import pixels

        return pixels.decode(tensors[0], self.shape, self.ranges, pixels.stretched)

    def to_tensors(self, items: Items) -> dict[str, Any]:
        decoded = (codec.decode(content_of(item), 256, self.ranges) for item in items)
        return {self.tensor: [codec.png(np.asarray(image)) for image in decoded]}

    @property
    def noun(self) -> str:
        return "images"

    def widget(self) -> dict[str, Any]:
        hint = "Drop a photo here, or choose one."
        return {"type": "file", "accept": "image/*,.heic", "hint": hint, "example": "image.jpg"}

    def cost(self, item: Any) -> tuple[int, int]:
        if isinstance(item, bytes):
            return costs.measure(item)
        is_rows = isinstance(item, list) and item and isinstance(item[0], list)
        pixels = len(item) * len(item[0]) if is_rows else 0
        return pixels, 100 * pixels

    def is_one_item(self, array: np.ndarray) -> bool:
        return array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))

    def occlusion(self, item: Any) -> Occlusion:
        (pixels,) = self.decode([item])
        return heat_map.occlusion(pixels, lambda: self.thumbnail(item, heat_map.SHOWN))

    def shipment(self) -> Shipment:
        return shipping.photo(self.size, self.channels)

    def thumbnail(self, item: Any, side: int) -> PIL.Image.Image:
        """All that the network sees of it, in colour, with its longer side this long."""
        image = codec.flatten(codec.decode(item, side, self.ranges), "RGB", "white")
        scale = side / max(image.size)
        return image.resize([max(1, round(length * scale)) for length in image.size])

    def find(self, place: Path, contents: Sequence[File], query: Query) -> RawDataset | None:
        from zoo.kinds.image import arrays  # a server has no use for it

        found = arrays.find(place, contents, query.labelled)
        return found and replace(found, examples=self.inspect_all(found.examples))

    def inspect(self, item: Any) -> Inspection:
        """The key is a digest of the pixels, which sees through metadata."""
        image = codec.decode(item, MIN_SIDE)
        measured = codec.pixel_range(image)
        if measured != BYTES:  # at its usual depth, a narrow band of values would have no detail
            image = codec.decode(item, MIN_SIDE, depths.fit([measured]))
        return Inspection(digest(image.tobytes()), copies.sketch(image), measured)

    def inspect_all(self, examples: Examples) -> Examples:
        if min(examples.inputs.shape[1:3], default=MIN_SIDE) >= MIN_SIDE:
            return super().inspect_all(examples)
        if is_bytes(examples.inputs):
            return examples
        measures = [PixelRange.without_outliers(image) for image in examples.inputs]
        return replace(examples, measures=objects(measures))

    def group(self, sketches: np.ndarray) -> np.ndarray:
        return copies.group(sketches)

    def fitted(self, measures: Sequence[Any]) -> Self:
        fitted = depths.fit(measure or BYTES for measure in measures)
        ranges = tuple((dtype, low, high) for dtype, low, high in fitted)  # as JSON gives them back
        return replace(self, ranges=ranges) if ranges else self

    def preview(self, item: Any) -> Preview:
        file = io.BytesIO()
        self.thumbnail(item, 160).save(file, "JPEG", quality=85)
        return Preview(jpeg=file.getvalue())


def _stretched(
    image: PIL.Image.Image,
    shape: tuple[int, ...],
    box: tuple[float, float, float, float] | None = None,
) -> np.ndarray:
    resized = image.resize((shape[1], shape[0]), PIL.Image.Resampling.BILINEAR, box)
    return np.asarray(resized).reshape(shape)


def is_bytes(items: Any) -> bool:
    """Other stacks are scaled image by image, so that none depends on the rest of its batch."""
    return isinstance(items, np.ndarray) and items.dtype == np.uint8
