"""Which parts of an image an answer rests on, found by covering a square of it at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import PIL.Image

from zoo.kinds.image import codec
from zoo.plugins.occlusion import Occlusion

CELLS = 8
"""Along each side. A square is two by two of them, so four squares cover each, at the edges too."""
SHOWN = 320
_GLOW = np.array([255.0, 60.0, 0.0])


def occlusion(pixels: np.ndarray, picture: Callable[[], PIL.Image.Image]) -> Occlusion:
    """`pixels` are as the network takes them, and `picture` is what the map is drawn on."""
    edges = np.linspace(0, len(pixels), CELLS + 1).astype(int)
    spans = [slice(edges[max(n - 1, 0)], edges[min(n + 1, CELLS)]) for n in range(CELLS + 1)]
    ground = np.median(pixels, axis=(0, 1))

    def batch(hidings: range) -> np.ndarray:
        images = np.repeat(pixels[None], len(hidings), axis=0)
        for image, square in zip(images, hidings, strict=True):
            image[spans[square // len(spans)], spans[square % len(spans)]] = ground
        return images

    def describe(weights: np.ndarray) -> dict[str, Any]:
        squares = np.float32(weights).reshape(len(spans), len(spans))
        cells = (squares[:-1, :-1] + squares[:-1, 1:] + squares[1:, :-1] + squares[1:, 1:]) / 4
        y, x = ((int(place) + 0.5) / CELLS for place in divmod(cells.argmax(), CELLS))
        return {
            "summary": f"strongest at {x:.0%} across and {y:.0%} down",
            "peak": {"x": x, "y": y},
            "heat_map": cells.tolist(),
            "image": codec.png(_overlaid(picture(), cells)),
        }

    return Occlusion(len(spans) ** 2, batch, describe)


def _overlaid(picture: PIL.Image.Image, cells: np.ndarray) -> np.ndarray:
    """What counted glows, and the rest is dimmed."""
    photo = np.asarray(picture)
    heat = np.asarray(PIL.Image.fromarray(cells).resize(picture.size, PIL.Image.Resampling.BICUBIC))
    share = (heat / max(heat.max(), 1e-9)).clip(0)[..., None]
    return (photo * (0.45 + 0.55 * share) * (1 - share / 2) + _GLOW * share / 2).astype(np.uint8)
