"""MiniLM's table of English words: a text is the scaled sum of its words' vectors."""

import keras

import zoo
from zoo_plugins.encoders.embeddings import minilm
from zoo_plugins.encoders.hub import HubEmbedding


class MiniLMWords(zoo.Encoder):
    kind = "text"
    licence = "Apache-2.0"

    def build(self, input: zoo.Text) -> keras.Model:
        texts = keras.Input((), dtype="string")
        return keras.Model(texts, HubEmbedding(minilm(), trainable=True)(texts), name="embedding")
