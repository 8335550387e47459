"""BERT as sentence-transformers uses it: a text is its tokens' mean vector, at length 1."""

from typing import ClassVar

import keras
import tensorflow as tf
from safetensors.numpy import load_file

import zoo
from zoo_plugins.encoders.tokenized import on_tokens
from zoo_plugins.encoders.transformer import (
    LayerNorm,
    Linear,
    SelfAttention,
    Weights,
    batch_size,
)
from zoo_plugins.lookup import Lookup

HEADS, EPSILON = 12, 1e-12
TOKEN_MEMORY = 2**14


class Embeddings(keras.Layer):
    def __init__(self, weights: Weights) -> None:
        super().__init__(name="embeddings")
        positions = weights["embeddings.position_embeddings.weight"]
        first_sentence = weights["embeddings.token_type_embeddings.weight"][0]
        self.words = Lookup.of(weights["embeddings.word_embeddings.weight"], "words")
        self.positions = Lookup.of(positions + first_sentence, "positions")
        self.norm = LayerNorm(weights, "embeddings.LayerNorm", EPSILON)
        self.built = True

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        places = tf.cumsum(tf.minimum(tokens, 1), axis=1) - 1
        x = self.words(tf.maximum(tokens - 1, 0)) + self.positions(places)
        return self.norm(tf.reshape(x, [-1, x.shape[2]]))


class Block(keras.Layer):
    def __init__(self, weights: Weights, number: int) -> None:
        super().__init__(name=f"block_{number}")
        name = f"encoder.layer.{number}"
        self.attention = SelfAttention(
            weights, f"{name}.attention.self", f"{name}.attention.output.dense", HEADS
        )
        self.first_norm = LayerNorm(weights, f"{name}.attention.output.LayerNorm", EPSILON)
        self.widen = Linear(weights, f"{name}.intermediate.dense")
        self.narrow = Linear(weights, f"{name}.output.dense")
        self.second_norm = LayerNorm(weights, f"{name}.output.LayerNorm", EPSILON)
        self.built = True

    def call(self, x: tf.Tensor, padding: tf.Tensor) -> tf.Tensor:
        x = self.first_norm(x + self.attention(x, sequences=batch_size(padding), padding=padding))
        return self.second_norm(x + self.narrow(tf.nn.gelu(self.widen(x))))


class Bert(keras.Layer):
    def __init__(self, weights: Weights, blocks: int) -> None:
        super().__init__(name="bert")
        self.embeddings = Embeddings(weights)
        self.blocks = [Block(weights, number) for number in range(blocks)]
        self.width, self.built = self.embeddings.words.rows.shape[1], True

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        present = tf.cast(tokens > 0, tf.float32)
        padding = tf.reshape((present - 1) * 1e9, [batch_size(tokens), 1, 1, -1])
        x = self.embeddings(tokens)
        for block in self.blocks:
            x = block(x, padding)
        x = tf.reshape(x * tf.reshape(present, [-1, 1]), [batch_size(tokens), -1, self.width])
        return tf.math.l2_normalize(tf.reduce_sum(x, axis=1), axis=1)

    def compute_output_spec(self, tokens: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((None, self.width))


class SentenceBert(zoo.Encoder):
    """A subclass names the model on huggingface.co, and says how many blocks it has."""

    repository: ClassVar[str]
    revision: ClassVar[str]
    fine_tune_rate, int8 = 1e-4, True

    def takes(self, input: zoo.Text) -> zoo.Tokens:
        tokenizer = zoo.pretrained(self.repository, "tokenizer.json", self.revision).read_bytes()
        return zoo.Tokens(tokenizer, token_memory=TOKEN_MEMORY)

    def build(self, input: zoo.Text) -> keras.Model:
        return self.split(input, self.blocks)[1]

    def split(self, input: zoo.Text, last_blocks: int) -> tuple[keras.Model, keras.Model]:
        """Texts differ in length, so nothing is kept for each token: the tail is all of it."""
        weights = load_file(zoo.pretrained(self.repository, "model.safetensors", self.revision))
        bert = Bert(weights, self.blocks)
        bert.embeddings.trainable = False
        for block in bert.blocks[: self.blocks - last_blocks]:
            block.trainable = False
        return on_tokens(bert, self.takes(input), input)
