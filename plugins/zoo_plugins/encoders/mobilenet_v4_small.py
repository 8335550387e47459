"""MobileNetV4-Conv-S with timm's ImageNet weights: the fastest, for easy photos."""

from typing import Any

import keras
from keras import layers
from safetensors.numpy import load_file

import zoo
from zoo_plugins.encoders.convolutional import convolve, stem
from zoo_plugins.encoders.transformer import Weights

REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
REVISION = "331fb803779522b685cf942e15f914fb6741c1eb"
STAGES = ((2, 2), (2, 2), (6, 2), (6, 2), (1, 1))
"""For each stage, how many blocks it has and the stride of its first."""
PARTS = {"dw_start": None, "pw_exp": "relu", "dw_mid": "relu", "pw_proj": None}
"""The convolutions that an inverted bottleneck may have, with their activations."""


class MobileNetV4Small(zoo.Encoder):
    kind = "image"
    licence = "Apache-2.0"

    def build(self, input: zoo.Image) -> keras.Model:
        weights = load_file(zoo.pretrained(REPOSITORY, "model.safetensors", REVISION))
        pixels = keras.Input((input.size, input.size, 3))
        x = stem(weights, pixels, "relu")
        for stage, (count, stride) in enumerate(STAGES):
            for index in range(count):
                x = block(weights, x, f"blocks.{stage}.{index}", 1 if index else stride)
        # The original's wide head would add half to the weights, for features that probe no better.
        return keras.Model(pixels, layers.GlobalAveragePooling2D()(x), name="mobilenet_v4_small")


def block(weights: Weights, x: Any, name: str, stride: int) -> Any:
    if f"{name}.conv.weight" in weights:
        return convolve(weights, x, f"{name}.conv", f"{name}.bn1", "relu", stride)
    y = x
    for part, relu in PARTS.items():
        if f"{name}.{part}.conv.weight" in weights:
            step = stride if part == "dw_mid" else 1
            y = convolve(weights, y, f"{name}.{part}.conv", f"{name}.{part}.bn", relu, step)
    return x + y if x.shape == y.shape else y
