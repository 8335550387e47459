"""DINOv2-S, a vision transformer that learnt from photos without labels."""

import keras
import numpy as np
import tensorflow as tf
from safetensors.numpy import load_file

import zoo
from zoo_plugins.encoders.convolutional import DEVIATION, MEAN
from zoo_plugins.encoders.transformer import (
    LayerNorm,
    Linear,
    SelfAttention,
    Weights,
    batch_size,
    variable,
)

REPOSITORY, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
PATCH, WIDTH, HEADS, BLOCKS, EPSILON = 14, 384, 6, 12, 1e-6
MIDDLE = 8
"""What this many blocks give is a feature too. It knows more of texture, and less of objects."""


class Embeddings(keras.Layer):
    """From pixels to the class token and a token for each whole patch."""

    def __init__(self, weights: Weights, size: int) -> None:
        super().__init__(name="embeddings")
        name, self.side = "embeddings.patch_embeddings.projection", size // PATCH
        # The kernel takes over the scaling of the pixels.
        kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0) / (255 * DEVIATION[:, None])
        positions = weights["embeddings.position_embeddings"][0]
        grid = _resized(positions[1:], self.side) + weights[f"{name}.bias"]
        self.kernel = variable(self, "kernel", kernel.reshape(-1, WIDTH))
        self.positions = variable(self, "positions", grid)
        self.first = variable(self, "first", weights["embeddings.cls_token"] + positions[0])
        self.built = True

    def call(self, pixels: tf.Tensor) -> tf.Tensor:
        side, whole = self.side, self.side * PATCH
        rows = tf.reshape(pixels[:, :whole, :whole], [-1, PATCH, side, 3 * PATCH])
        patches = tf.reshape(tf.transpose(rows, [0, 2, 1, 3]), [-1, 3 * PATCH**2])
        patches = tf.matmul(patches - np.tile(np.float32(255 * MEAN), PATCH**2), self.kernel)
        patches = tf.reshape(patches, [-1, side**2, WIDTH]) + self.positions
        return tf.concat([tf.tile(self.first, [batch_size(pixels), 1, 1]), patches], axis=1)

    def compute_output_spec(self, pixels: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((None, 1 + self.side**2, WIDTH))


class Block(keras.Layer):
    def __init__(self, weights: Weights, number: int) -> None:
        super().__init__(name=f"block_{number}")
        name = f"encoder.layer.{number}"
        self.first_norm = LayerNorm(weights, f"{name}.norm1", EPSILON)
        self.attention = SelfAttention(
            weights, f"{name}.attention.attention", f"{name}.attention.output.dense", HEADS
        )
        self.first_scale = variable(self, "first_scale", weights[f"{name}.layer_scale1.lambda1"])
        self.second_norm = LayerNorm(weights, f"{name}.norm2", EPSILON)
        self.widen = Linear(weights, f"{name}.mlp.fc1")
        self.narrow = Linear(weights, f"{name}.mlp.fc2")
        self.second_scale = variable(self, "second_scale", weights[f"{name}.layer_scale2.lambda1"])
        self.built = True

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        x = tf.reshape(tokens, [-1, WIDTH])
        x += self.attention(self.first_norm(x), sequences=batch_size(tokens)) * self.first_scale
        x += self.narrow(tf.nn.gelu(self.widen(self.second_norm(x)))) * self.second_scale
        return tf.reshape(x, [-1, *tokens.shape[1:]])

    def compute_output_spec(self, tokens: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor(tokens.shape)


class Pooling(keras.Layer):
    """The class token beside the mean patch."""

    def __init__(self, weights: Weights) -> None:
        super().__init__(name="pooling")
        self.norm, self.built = LayerNorm(weights, "layernorm", EPSILON), True

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        tokens = self.norm(tokens)
        return tf.concat([tokens[:, 0], tf.reduce_mean(tokens[:, 1:], axis=1)], axis=1)

    def compute_output_spec(self, tokens: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((None, 2 * WIDTH))


class DinoV2Small(zoo.Encoder):
    kind = "image"
    licence = "Apache-2.0"
    blocks = BLOCKS
    fine_tune_rate, int8 = 3e-4, True

    def build(self, input: zoo.Image) -> keras.Model:
        return keras.Sequential(self.split(input, 0))

    def split(self, input: zoo.Image, last_blocks: int) -> tuple[keras.Model, keras.Model]:
        weights = load_file(zoo.pretrained(REPOSITORY, "model.safetensors", REVISION))
        blocks = [Block(weights, number) for number in range(BLOCKS)]
        for block in blocks[: BLOCKS - last_blocks]:
            block.trainable = False
        cut = min(MIDDLE, BLOCKS - last_blocks)
        start = [keras.Input(input.shape), Embeddings(weights, input.size)]
        trunk = keras.Sequential([*start, *blocks[:cut]], name="trunk")

        kept = keras.Input(trunk.output_shape[1:])
        middle = _through(blocks[cut:MIDDLE], kept)
        last, pooling = _through(blocks[MIDDLE:], middle), Pooling(weights)
        pooling.trainable = bool(last_blocks)
        # The middle's features spread half as widely as the last ones.
        features = keras.ops.concatenate([pooling(last), 2 * pooling(middle)], axis=1)
        return trunk, keras.Model(kept, features, name="tail")


def _through(blocks: list[Block], tokens: keras.KerasTensor) -> keras.KerasTensor:
    for block in blocks:
        tokens = block(tokens)
    return tokens


def _resized(positions: np.ndarray, side: int) -> np.ndarray:
    """A square grid of vectors at another size, by PyTorch's bicubic interpolation."""
    old = round(len(positions) ** 0.5)
    centres = (np.arange(side) + 0.5) * old / side - 0.5
    taps = np.floor(centres)[:, None] + np.arange(-1, 3)
    gap = np.abs(taps - centres[:, None])
    near, far = (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2
    sources = np.eye(old)[np.clip(taps, 0, old - 1).astype(int)]
    matrix = np.einsum("nt,nto->no", np.where(gap <= 1, near, far), sources)
    return np.kron(matrix, matrix) @ positions
