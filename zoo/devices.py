"""What a GPU changes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import tensorflow as tf

from zoo.parallel import CORES


def gpus() -> list[str]:
    """Their names."""
    details = map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))
    return [each.get("device_name", "a GPU") for each in details]


def describe() -> str:
    """TensorFlow's own warning that it lacks CUDA is muted with the rest of its noise."""
    if found := gpus():
        return ", ".join(found)
    cpu = f"the CPU, with {CORES} core{'s' if CORES > 1 else ''}"
    if not shutil.which("nvidia-smi"):
        return cpu
    wanted = f"tensorflow[and-cuda]=={tf.__version__}"
    return f"{cpu}. For TensorFlow to find the NVIDIA card, run `pip install '{wanted}'`"


@contextmanager
def full_precision() -> Iterator[None]:
    """Recent GPUs multiply in TF32, whose error is more than our checks of an export allow."""
    before = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(before)
