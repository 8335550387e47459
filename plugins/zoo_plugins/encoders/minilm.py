"""MiniLM, a transformer of 6 blocks for English sentences."""

from zoo_plugins.encoders.bert import SentenceBert


class MiniLM(SentenceBert):
    kind = "text"
    licence = "Apache-2.0"
    repository = "sentence-transformers/all-MiniLM-L6-v2"
    revision = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
    blocks = 6
