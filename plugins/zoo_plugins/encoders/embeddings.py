"""MiniLM's word table, packed as a TensorFlow Hub text embedding."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from safetensors import safe_open

import zoo
from zoo_plugins import tokens
from zoo_plugins.encoders.hub import MODULES

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"


def minilm() -> str:
    """The folder of a module with MiniLM's word table, which is packed on first use."""
    folder = zoo.cache_folder(MODULES) / "minilm-words-2"
    if not folder.exists():
        pieces = zoo.pretrained(MINILM, "vocab.txt", REVISION).read_text("utf-8").split("\n")
        with safe_open(zoo.pretrained(MINILM, "model.safetensors", REVISION), "np") as weights:
            table = weights.get_tensor("embeddings.word_embeddings.weight")
        whole = [i for i, piece in enumerate(pieces) if piece[:2] not in ("", "##", "[u")]
        pack([pieces[i] for i in whole], table[whole], folder)
    return str(folder)


def pack(words: list[str], vectors: np.ndarray, folder: Path) -> None:
    """Write word vectors as a Hub text embedding. Like nnlm, it sums them and divides by √n."""
    module = tf.train.Checkpoint()
    rows = tf.lookup.KeyValueTensorInitializer(words, tf.range(1, len(words) + 1))
    module.rows = tf.lookup.StaticHashTable(rows, default_value=0)
    module.table = tf.Variable(np.pad(vectors, [(1, 0), (0, 0)]), dtype=tf.float32)
    module.variables = module.trainable_variables = [module.table]

    def embed(texts: tf.Tensor) -> tf.Tensor:
        found = tokens.words(texts)
        return tf.sparse.segment_sqrt_n(
            module.table, module.rows.lookup(found.values), found.rows, tf.size(texts)
        )

    module.__call__ = tf.function(embed, [tf.TensorSpec([None], tf.string)], autograph=False)
    partial = Path(tempfile.mkdtemp(dir=folder.parent))
    try:
        tf.saved_model.save(module, str(partial))
        partial.rename(folder)
    except OSError:
        if not folder.exists():  # or else another run has just packed it
            raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)
