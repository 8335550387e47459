"""A TensorFlow Hub text embedding as a Keras 3 layer.

It follows https://www.tensorflow.org/hub/reusable_saved_models, by which the `training` argument,
`variables`, `trainable_variables` and `regularization_losses` may each be absent.
"""

from collections.abc import Callable
from contextlib import suppress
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
        self.module = zoo.hub_module(handle)
        try:
            strategy = tf.distribute.get_strategy()  # under one, only replicas may call a module
            vectors = strategy.run(self.call, [tf.constant(["one text", "and another"])])
            (_, self.width) = strategy.experimental_local_results(vectors)[0].shape
        except Exception:  # what is wrong depends on what the module is instead
            raise zoo.ZooError(
                f"{handle} is not a text embedding: that is a TF2 SavedModel which, called with "
                "a batch of texts, gives a vector for each"
            ) from None
        self._has_training_mode = _has_training_mode(self.module)
        learnt = self._ids_with_gradients()
        if trainable and not learnt:
            raise zoo.ZooError(
                f"{handle} lists no trainable variables that a gradient reaches, so it cannot be "
                "fine-tuned: leave out --fine-tune-epochs"
            )
        self.own = [
            keras.Variable(v, dtype=v.dtype.name, trainable=id(v) in learnt, name=f"hub_{place}")
            for place, v in enumerate(self._module_variables())
        ]
        self.trainable = trainable
        self.built = True

    @property
    def weights(self) -> list[keras.Variable]:
        """In the module's order, whichever of them learn: `--from` matches weights by place."""
        return list(self.own)

    def call(self, texts: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not (training and self.trainable):  # frozen, it must keep its batch statistics too
            return self.module(texts)
        for loss in getattr(self.module, "regularization_losses", ()):
            self.add_loss(loss())
        return self._call_in_training(texts)

    def compute_output_spec(
        self, texts: keras.KerasTensor, training: bool = False
    ) -> keras.KerasTensor:
        return keras.KerasTensor((None, self.width))

    def _call_in_training(self, texts: tf.Tensor) -> tf.Tensor:
        return self.module(texts, training=True) if self._has_training_mode else self.module(texts)

    def _ids_with_gradients(self) -> set[int]:
        """Universal Sentence Encoder, for one, calls variables trainable that get no gradient."""
        listed = list(getattr(self.module, "trainable_variables", ()))
        reached: set[int] = set()

        def differentiate(texts: tf.Tensor) -> None:
            with tf.GradientTape() as tape:
                vectors = self._call_in_training(texts)
            pairs = zip(listed, tape.gradient(vectors, listed), strict=True)
            reached.update(id(variable) for variable, gradient in pairs if gradient is not None)

        with suppress(LookupError):  # an operation has no gradient, so it can only be used frozen
            _trace(differentiate)
        return reached

    def _module_variables(self) -> list[tf.Variable]:
        """Those that it lists, then any others that it uses, in the same order on every load."""
        traced = _trace(lambda texts: (self.module(texts), self._call_in_training(texts)))
        used = {id(variable) for variable in traced.variables}
        variables = [
            *getattr(self.module, "trainable_variables", ()),
            *getattr(self.module, "variables", ()),
            *(
                part
                for part in tf.train.TrackableView(self.module).descendants()
                if id(part) in used
            ),
        ]
        return list({id(variable): variable for variable in variables}.values())


def _has_training_mode(module: Any) -> bool:
    # A plain call would not do: given wrong arguments, a tf.function never releases its lock.
    try:
        _trace(lambda texts: module.__call__.get_concrete_function(texts, training=True))
    except AttributeError, TypeError, ValueError:  # no such argument, or saved for False alone
        return False
    return True


def _trace(function: Callable[[tf.Tensor], object]) -> Any:
    """Trace a function of texts without running it, so that no batch statistic moves."""

    def on_replicas(texts: tf.Tensor) -> None:
        tf.distribute.get_strategy().run(function, [texts])

    compiled = tf.function(on_replicas, autograph=False)
    return compiled.get_concrete_function(tf.TensorSpec([None], tf.string))
