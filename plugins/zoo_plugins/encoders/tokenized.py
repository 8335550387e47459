"""A network of token ids as a model of either kind of text."""

import keras
import tensorflow as tf

import zoo


class FromStrings(keras.Layer):
    def __init__(self, network: keras.Layer, kind: zoo.Tokens) -> None:
        super().__init__(name="from_strings")
        self.network, self.kind, self.built = network, kind, True

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        return self.kind.features(keras.ops, self.network, self.kind.decode_in_graph(texts))

    def compute_output_spec(self, texts: keras.KerasTensor) -> keras.KerasTensor:
        return self.network.compute_output_spec(texts)


def on_tokens(
    network: keras.Layer, own: zoo.Tokens, input: zoo.Text
) -> tuple[keras.Model, keras.Model]:
    """An `Encoder.split` for `input`, with an empty trunk. The network takes the kind `own`."""
    if input.tensors["inputs"].dtype == "string":
        inputs, network = keras.Input((), dtype="string"), FromStrings(network, own)
    else:
        inputs = keras.Input((None,), dtype="int32")
    trunk = keras.Model(inputs, keras.layers.Identity()(inputs), name="trunk")
    return trunk, keras.Model(inputs, network(inputs), name="embedding")
