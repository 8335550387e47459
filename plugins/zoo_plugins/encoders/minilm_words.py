"""MiniLM's table of English word pieces as a Hub module: a text is the sum of their vectors."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from safetensors import safe_open

import zoo
from zoo_plugins.encoders.hub import MODULES
from zoo_plugins.encoders.minilm import MiniLM
from zoo_plugins.encoders.tokenized import on_tokens

WIDTH = 384


class MiniLMWords(zoo.Encoder):
    kind = "text"
    licence = "Apache-2.0"
    blocks = 1

    def takes(self, input: zoo.Text) -> zoo.Tokens:
        return replace(MiniLM(self.plugin).takes(input), window=1024, token_memory=4 * WIDTH)

    def build(self, input: zoo.Text) -> keras.Model:
        return self.split(input, 1)[1]

    def split(self, input: zoo.Text, last_blocks: int) -> tuple[keras.Model, keras.Model]:
        return on_tokens(WordTable(self.module(), bool(last_blocks)), self.takes(input), input)

    def module(self) -> str:
        """The folder of the Hub module, which is packed on first use."""
        folder = zoo.cache_folder(MODULES) / "minilm-words-3"
        if not folder.exists():
            path = zoo.pretrained(MiniLM.repository, "model.safetensors", MiniLM.revision)
            with safe_open(path, "np") as weights:
                table = weights.get_tensor("embeddings.word_embeddings.weight")
            _pack(table, self.takes(zoo.Text()), folder)
        return str(folder)


class WordTable(keras.Layer):
    """It calls the module with token ids, as LiteRT can."""

    def __init__(self, handle: str, trainable: bool) -> None:
        super().__init__(name="word_table", trainable=trainable)
        self.module = zoo.hub_module(handle)
        self.table = keras.Variable(self.module.table, trainable=trainable, name="table")
        self.built = True

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        return self.module.from_tokens(tokens)

    def compute_output_spec(self, tokens: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((None, WIDTH))


def _pack(table: np.ndarray, kind: zoo.Tokens, folder: Path) -> None:
    module = tf.train.Checkpoint()
    module.table = tf.Variable(np.pad(table, [(1, 0), (0, 0)]))
    module.variables = module.trainable_variables = [module.table]

    def from_tokens(tokens: tf.Tensor) -> tf.Tensor:
        is_present = tf.cast(tokens[:, None] > 0, tf.float32)
        return tf.math.l2_normalize(tf.matmul(is_present, tf.gather(module.table, tokens))[:, 0], 1)

    def from_texts(texts: tf.Tensor) -> tf.Tensor:
        return kind.features(keras.ops, from_tokens, kind.decode_in_graph(texts))

    ids, texts = tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None], tf.string)
    module.from_tokens = tf.function(from_tokens, [ids], autograph=False)
    module.__call__ = tf.function(from_texts, [texts], autograph=False)
    partial = Path(tempfile.mkdtemp(dir=folder.parent))
    try:
        tf.saved_model.save(module, str(partial))
        partial.rename(folder)
    except OSError:
        if not folder.exists():  # or else another run has just packed it
            raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)
