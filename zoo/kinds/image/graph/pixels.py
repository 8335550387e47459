"""Decoding images inside a SavedModel, to the pixels that the runtime's decoder gives."""

from collections.abc import Callable

import tensorflow as tf

from zoo.kinds.image import depths
from zoo.kinds.image.graph import formats, orientation

_LUMA = [[0.299], [0.587], [0.114]]

type Shape = tuple[int, ...]


def decode(
    files: tf.Tensor,
    shape: Shape,
    ranges: depths.Ranges,
    fit: Callable[[tf.Tensor, tf.Tensor, Shape], tf.Tensor],
) -> tf.Tensor:
    """`fit` makes an image of that shape from one's colour and opacity."""

    def one(file: tf.Tensor) -> tf.Tensor:
        colour, alpha = _colour_and_alpha(file, ranges)
        if shape[2] == 1:
            colour = tf.tensordot(colour, _LUMA, 1)
        return fit(colour, alpha, shape)

    return tf.map_fn(one, files, fn_output_signature=tf.TensorSpec(shape), parallel_iterations=8)


def stretched(colour: tf.Tensor, alpha: tf.Tensor, shape: Shape) -> tf.Tensor:
    flat = colour * alpha + 255 * (1 - alpha)
    return tf.round(tf.image.resize(flat, shape[:2], antialias=True))


def on_contrasting_ground(colour: tf.Tensor, alpha: tf.Tensor) -> tf.Tensor:
    is_light = tf.reduce_sum(colour * alpha) > tf.reduce_sum(alpha * 127.5)
    return tf.round(colour * alpha + tf.where(is_light, 0.0, 255.0) * (1 - alpha))


def _colour_and_alpha(file: tf.Tensor, ranges: depths.Ranges) -> tuple[tf.Tensor, tf.Tensor]:
    """Upright RGB from 0 to 255, and opacity from 0 to 1."""
    image = formats.decode(file, ranges)
    image = tf.cast(orientation.upright(image, file), tf.float32)
    channels = tf.shape(image)[2]
    colour = tf.cond(
        channels > 2, lambda: image[:, :, :3], lambda: tf.image.grayscale_to_rgb(image[:, :, :1])
    )
    alpha = tf.cond(
        channels % 2 == 0, lambda: image[:, :, -1:] / 255, lambda: tf.ones_like(image[:, :, :1])
    )
    return tf.ensure_shape(colour, [None, None, 3]), tf.ensure_shape(alpha, [None, None, 1])
