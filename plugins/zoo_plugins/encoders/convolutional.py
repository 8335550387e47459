"""Convolutions with timm's weights, as Keras layers.

Each batch norm is folded into the convolution before it. That freezes its statistics for good, as
fine-tuning wants, and spares a third of the work.
"""

from typing import Any

import numpy as np
from keras import layers

from zoo_plugins.encoders.transformer import Weights

MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
"""Those of ImageNet's pixels, from 0 to 1."""


def convolve(
    weights: Weights, x: Any, name: str, norm: str, activation: str | None, stride: int = 1
) -> Any:
    scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
    kernel = weights[f"{name}.weight"] * scale[:, None, None, None]
    bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale
    outputs, inputs, side, _ = kernel.shape
    common = {
        "kernel_size": side,
        "strides": stride,
        "padding": "same" if stride == 1 else "valid",
        "activation": activation,
        "name": name.replace(".", "_"),
    }
    if inputs == 1:
        layer = layers.DepthwiseConv2D(depthwise_initializer="zeros", **common)
        kernel = kernel.transpose(2, 3, 0, 1)
    else:
        layer = layers.Conv2D(outputs, kernel_initializer="zeros", **common)
        kernel = kernel.transpose(2, 3, 1, 0)
    # At stride 2 these weights expect equal padding on all sides, which "same" does not give.
    x = layer(layers.ZeroPadding2D(side // 2)(x) if stride == 2 else x)
    layer.set_weights([kernel, bias])
    return x


def stem(weights: Weights, pixels: Any, activation: str) -> Any:
    """The first convolution, whose kernel takes over the scaling of the pixels."""
    kernel = weights["conv_stem.weight"] / (255 * DEVIATION[:, None, None])
    # The mean is a whole row, as LiteRT is slow to broadcast three values.
    centred = pixels - np.tile(np.float32(255 * MEAN), (pixels.shape[2], 1))
    scaled = {**weights, "conv_stem.weight": kernel}
    return convolve(scaled, centred, "conv_stem", "bn1", activation, stride=2)
