"""The task `Picture`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo import wire
from zoo.kinds.image import codec
from zoo.plugins import schemas
from zoo.plugins.blocks import Section, Sheet
from zoo.plugins.kind import Kind, Tensors, by_name
from zoo.plugins.task import Evaluation, Prediction, Task

if TYPE_CHECKING:
    from zoo.data.examples import Data, Examples
    from zoo.runtime.endpoint import Endpoint

COMPARED = 2_000
"""How many real images, and as many generated ones, the Fréchet distance is taken from."""


@dataclass(frozen=True)
class Picture(Task):
    """An image [h, w, 1 or 3] with values from 0 to 1, answered as a PNG."""

    tensor = "image_bytes"
    resolution = 1.0
    draws, has_targets = True, False

    def finish(self, xp: Any, raw: Any) -> Any:
        return xp.round(xp.clip(raw, 0.0, 1.0) * 255)

    def fault(self, raw: np.ndarray) -> str | None:
        return None if raw.ndim == 4 and raw.shape[3] in (1, 3) else "images with 1 or 3 channels"

    def present(self, values: np.ndarray) -> list[Prediction]:
        return [{"image": codec.png(pixels)} for pixels in values.astype(np.uint8)]

    def sheet(self, values: np.ndarray, columns: int | None = None) -> bytes:
        return codec.sheet(values.astype(np.uint8), columns)

    def schema(self) -> schemas.Schema:
        return schemas.record("image", image=schemas.BYTES)

    def display(self) -> dict[str, Any]:
        return {"type": "pictures"}

    def to_tensors(self, values: np.ndarray) -> dict[str, Any]:
        return {self.tensor: np.array([each["image"] for each in self.present(values)], object)}

    def to_tensors_in_graph(self, values: Any) -> dict[str, Any]:
        import tensorflow as tf

        return {self.tensor: tf.io.encode_png(tf.cast(values, tf.uint8))}

    def from_tensors(self, outputs: Tensors) -> np.ndarray:
        images = (codec.decode(wire.unwrapped(png), 1) for png in outputs[self.tensor])
        return np.array([np.atleast_3d(np.asarray(image)) for image in images], np.float32)

    def evaluate(self, endpoint: Endpoint, examples: Examples, kind: Kind) -> Evaluation | None:
        if not endpoint.input.generates:
            return None
        real = _pixels(kind, examples.inputs[:COMPARED])
        made = endpoint.run(endpoint.input.rows(None, len(real), 0))
        if made.shape != real.shape or len(real) < 2:
            return None
        return Evaluation(examples, {"pixel_frechet": _frechet(real, made)})

    def note(self, metric: str, scored: Evaluation) -> str:
        if metric != "pixel_frechet":
            return ""
        count = min(COMPARED, len(scored.examples))
        return f"lower is better; between {count:,} generated and {count:,} test images"

    def showcase(self, name: str, endpoint: Endpoint, data: Data) -> list[Section]:
        if endpoint.input.generates:
            made = endpoint.run(endpoint.input.rows(None, 96, 0))
            return [
                Section("Samples", [Sheet(f"{name}: 96 samples from seed 0", self.sheet(made, 16))])
            ]
        if endpoint.input.noun != data.input.noun:
            return []
        shown = data.test.inputs[:16]
        given, made = _pixels(data.input, shown), endpoint.run(shown)
        if made.shape != given.shape:
            return []
        sheet = self.sheet(np.concatenate([given, made]), len(given))
        return [
            Section("Samples", [Sheet(f"{name}: test images, and below them the answers", sheet)])
        ]


def _pixels(kind: Kind, items: np.ndarray) -> np.ndarray:
    return next(iter(by_name(kind.decode(items)).values()))


def _frechet(real: np.ndarray, made: np.ndarray) -> float:
    """Fréchet distance between Gaussians fitted to each set's 7 by 7 thumbnails."""

    def moments(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cells = images.astype(np.float64) / 255
        for axis in (1, 2):
            bands = np.array_split(cells, min(7, cells.shape[axis]), axis)
            cells = np.stack([band.mean(axis) for band in bands], axis)
        flat = cells.reshape(len(images), -1)
        return flat.mean(0), np.cov(flat, rowvar=False)

    (mean, spread), (other_mean, other_spread) = moments(real), moments(made)
    overlap = np.sqrt(np.linalg.eigvals(spread @ other_spread).real.clip(0)).sum()
    return float(np.sum((mean - other_mean) ** 2) + np.trace(spread + other_spread) - 2 * overlap)
