"""A TensorFlow Hub text embedding as a Keras 3 layer."""

import os
import warnings
from typing import Any

import keras
import tensorflow as tf

import zoo

MODULES = "hub/tf-zoo"
"""The part of the cache that `zoo cache --clear --all` empties."""


class HubEmbedding(keras.Layer):
    """Hub's own `KerasLayer` is a Keras 2 layer, so this wraps what `hub.load` gives."""

    def __init__(self, handle: str, trainable: bool) -> None:
        super().__init__(name="embedding")
        self.module = _load(handle)
        try:
            strategy = tf.distribute.get_strategy()  # under one, only replicas may call a module
            vectors = strategy.run(self.call, [tf.constant(["one text", "and another"])])
            (_, self.width) = strategy.experimental_local_results(vectors)[0].shape
        except Exception:  # what is wrong depends on what the module is instead
            raise zoo.ZooError(
                f"{handle} is not a text embedding: that is a TF2 SavedModel which, called with "
                "a batch of texts, gives a vector for each"
            ) from None
        learnt = {id(variable) for variable in getattr(self.module, "trainable_variables", ())}
        self.own = [
            keras.Variable(v, dtype=v.dtype.name, trainable=id(v) in learnt, name=f"hub_{place}")
            for place, v in enumerate(getattr(self.module, "variables", ()))
        ]
        if trainable and not learnt:
            raise zoo.ZooError(f"{handle} has no trainable variables, so it cannot be fine-tuned")
        self.built = True

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        return self.module(texts)

    def compute_output_spec(self, texts: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((None, self.width))


def _load(handle: str) -> Any:
    # Hub's own default is a folder in /tmp, where any user of the machine could plant a module.
    os.environ.setdefault("TFHUB_CACHE_DIR", str(zoo.cache_folder(MODULES)))
    with warnings.catch_warnings(action="ignore"):  # about pkg_resources
        import tensorflow_hub
    try:
        return tensorflow_hub.load(os.path.expanduser(handle))
    except Exception as error:  # it passes on urllib's, tarfile's and TensorFlow's errors
        reason = str(error).strip().partition("\n")[0]
        raise zoo.ZooError(
            f"could not load the embedding {handle} ({reason}). If it is an address, download "
            "the module from there, unpack it, and pass its folder as --embedding"
        ) from None
