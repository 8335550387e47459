"""The kind `Between`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from zoo.errors import ZooError, listing
from zoo.kinds.image.depths import Ranges
from zoo.kinds.image.digit import Digit
from zoo.kinds.image.kind import Image
from zoo.kinds.seed import checked_count
from zoo.plugins import schemas
from zoo.plugins.kind import Items, Kind, Tensor, Tensors


@dataclass(frozen=True)
class Between(Kind):
    """Two images, and `count` even steps from the first to the second. See `split`."""

    size: int
    channels: int = 3
    ranges: Ranges = ()
    digits: bool = False
    """Read each image as a boxed `Digit`."""
    suffixes, takes_files, is_sequence = Image.suffixes, True, True
    unit, request_limit = Image.unit, Image.request_limit

    @property
    def image(self) -> Image:
        if self.digits:
            return Digit(self.size, self.channels, self.ranges, boxed=True)
        return Image(self.size, self.channels, self.ranges)

    @property
    def tensors(self) -> dict[str, Tensor]:
        image = self.image.tensors["inputs"]
        return {"start": image, "end": image, "position": Tensor((1,), "float32")}

    @staticmethod
    def split(batch: Tensors) -> tuple[Any, Any, Any]:
        """The start images, the end images, and each row's position [n, 1] from 0 to 1."""
        return batch["start"], batch["end"], batch["position"]

    def read(self, item: Any) -> dict[str, Any]:
        *ends, position = item
        # `rows` has decoded its arrays already, and a digit must not be redrawn twice.
        start, end = (e if isinstance(e, np.ndarray) else self.image.read(e) for e in ends)
        return {"start": start, "end": end, "position": [position]}

    def samples(self) -> Items:
        start, end = self.image.samples()[:2]
        return [(start, end, position) for position in (0.0, 0.25, 0.75, 1.0)]

    @property
    def signature(self) -> dict[str, Tensor]:
        file = Tensor((), "string")
        return {"start_bytes": file, "end_bytes": file, "position": Tensor((), "float32")}

    def decode_in_graph(self, *tensors: Any) -> Any:
        start, end = map(self.image.decode_in_graph, tensors[:2])
        return {"start": start, "end": end, "position": tensors[2][:, None]}

    def to_tensors(self, items: Items) -> dict[str, Any]:
        *ends, positions = zip(*items, strict=True)
        files = [self.image.to_tensors(side)[Image.tensor] for side in ends]
        return dict(zip(self.signature, [*files, positions], strict=True))

    def from_tensors(self, tensors: Tensors) -> Items:
        columns = [tensors[name] for name in self.signature]
        if any(column.ndim != 1 or len(column) != len(columns[0]) for column in columns):
            raise ZooError(f"{listing(self.signature)} must be flat lists of one length")
        return list(zip(*columns, strict=True))

    @property
    def noun(self) -> str:
        return "two images"

    def bodies(self) -> dict[str, schemas.Schema]:
        ends, count = schemas.array(schemas.BYTES, 2, 2), schemas.whole(1, schemas.MAX_ROWS)
        return {"application/json": schemas.record("inputs", inputs=ends, count=count)}

    def widget(self) -> dict[str, Any]:
        return self.image.widget() | {
            "type": "files",
            "hints": ["The first image", "The last image"],
            "drawing": self.digits,
        }

    def cost(self, item: Any) -> tuple[int, int]:
        ends = item[:2] if isinstance(item, tuple) else [item]
        pixels, memories = zip(*map(self.image.cost, ends), strict=True)
        return sum(pixels), max(memories)

    def rows(self, inputs: Items | None, count: Any, seed: Any) -> Items:
        if inputs is None or len(inputs) != 2 or seed is not None:
            raise ZooError("this endpoint takes two images, and a count of steps if you like")
        start, end = self.image.decode(inputs)
        return [(start, end, position) for position in np.linspace(0, 1, checked_count(count, 10))]
