"""The kind `Digit`."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageStat

from zoo.kinds.image import codec, shipping
from zoo.kinds.image.centring import centre_digits
from zoo.kinds.image.kind import Image, is_bytes
from zoo.plugins.kind import Items, Tensors, each
from zoo.plugins.shipment import Shipment


@dataclass(frozen=True)
class Digit(Image):
    """One written character, of any size, colours and place, redrawn the way MNIST draws them."""

    size: int = 28
    channels: int = 1
    boxed: bool = False
    """Scale by the box around the ink, which leaves MNIST's own digits much as they are. Scaling
    by the ink's spread is steadier, and so better for a network that is trained on the result.
    """
    chunk = 128

    def read(self, item: Any) -> np.ndarray:
        return self._centred(self._grey(item)[None])[0]

    def decode(self, items: Items, first: int = 0) -> np.ndarray:
        if is_bytes(items) and (grey := codec.as_pixels(items)).ndim == 3:
            return self._centred(grey)
        # Small images of one size are redrawn together, in little more time than one takes.
        greys = each(self._grey, items, first)
        runs = itertools.groupby(greys, lambda grey: grey.shape if grey.size < 10**4 else object())
        return np.concatenate([self._centred(list(run)) for _, run in runs])

    def decode_in_graph(self, *tensors: Any) -> Any:
        import keras

        from zoo.kinds.image.graph import pixels

        def redrawn(colour: Any, alpha: Any, _: Any) -> Any:
            grey = pixels.on_contrasting_ground(colour, alpha)[None, :, :, 0]
            return centre_digits(keras.ops, grey, self.size, self.boxed)[0]

        return pixels.decode(tensors[0], self.shape, self.ranges, redrawn)

    def redrawn(self, xp: Any, tensors: Tensors) -> Tensors:
        return {"inputs": centre_digits(xp, tensors["inputs"][..., 0], self.size, self.boxed)}

    def shipment(self) -> Shipment:
        return shipping.digit(self.size)

    def widget(self) -> dict[str, Any]:
        return super().widget() | {"type": "drawing", "hint": "Or drop an image."}

    def thumbnail(self, item: Any, side: int) -> PIL.Image.Image:
        return PIL.Image.fromarray(self.read(item)[..., 0]).resize((side, side)).convert("RGB")

    def _grey(self, item: Any) -> np.ndarray:
        image = codec.decode(item, 16 * self.size, self.ranges)
        light = image.mode == "RGBA" and _is_light(image)
        grey = codec.flatten(image, "L", "black" if light else "white")
        return np.frombuffer(grey.tobytes(), np.uint8).reshape(grey.height, grey.width)

    def _centred(self, greys: Any) -> np.ndarray:
        stack = np.array(greys, np.float32)
        return centre_digits(np, stack, self.size, self.boxed).astype(np.uint8)


def _is_light(image: PIL.Image.Image) -> bool:
    """Whether what shows of a transparent image is nearer white than black."""
    on_black = PIL.ImageStat.Stat(codec.flatten(image, "L", "black")).sum[0]
    return on_black > PIL.ImageStat.Stat(image.getchannel("A")).sum[0] / 2
