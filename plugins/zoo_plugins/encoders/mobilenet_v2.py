"""MobileNetV2 with timm's ImageNet weights, as Keras layers."""

from typing import Any

import keras
from keras import layers
from safetensors.numpy import load_file

import zoo
from zoo_plugins.encoders.convolutional import convolve, stem

REPOSITORY, REVISION = "timm/mobilenetv2_100.ra_in1k", "5afa12513b048c79b9147a5d210e9bdc50035481"
# For each stage, how many blocks it has and the stride of its first.
STAGES = ((1, 1), (2, 2), (3, 2), (4, 2), (3, 1), (3, 2), (1, 1))
BLOCKS = [
    (f"blocks.{stage}.{index}", 1 if index else stride)
    for stage, (count, stride) in enumerate(STAGES)
    for index in range(count)
]


class MobileNetV2(zoo.Encoder):
    kind = "image"
    licence = "Apache-2.0"
    blocks = len(BLOCKS)

    def build(self, input: zoo.Image) -> keras.Model:
        return keras.Sequential(self.split(input, 0))

    def split(self, input: zoo.Image, last_blocks: int) -> tuple[keras.Model, keras.Model]:
        return mobilenet(input.size, last_blocks)


def mobilenet(size: int, last_blocks: int) -> tuple[keras.Model, keras.Model]:
    """The network from pixels to 1,280 features, in two parts: `tail` has the last blocks."""
    weights = load_file(zoo.pretrained(REPOSITORY, "model.safetensors", REVISION))
    cut = len(BLOCKS) - last_blocks

    def blocks(x: Any, chosen: list[tuple[str, int]]) -> Any:
        for name, stride in chosen:
            parts = ["pw", "dw", "pwl"] if f"{name}.conv_pwl.weight" in weights else ["dw", "pw"]
            y = x
            for number, part in enumerate(parts, 1):
                step = stride if part == "dw" else 1
                relu = "relu6" if number < len(parts) else None
                y = convolve(weights, y, f"{name}.conv_{part}", f"{name}.bn{number}", relu, step)
            x = x + y if x.shape == y.shape else y
        return x

    pixels = keras.Input((size, size, 3))
    middle = blocks(stem(weights, pixels, "relu6"), BLOCKS[:cut])
    kept = keras.Input(middle.shape[1:])
    top = convolve(weights, blocks(kept, BLOCKS[cut:]), "conv_head", "bn2", "relu6")
    return (
        keras.Model(pixels, middle, name="trunk"),
        keras.Model(kept, layers.GlobalAveragePooling2D()(top), name="tail"),
    )
