"""MiniLM for sentences in some 50 languages, with 12 blocks and 470 MB of weights."""

from zoo_plugins.encoders.bert import SentenceBert


class MultilingualMiniLM(SentenceBert):
    kind = "text"
    licence = "Apache-2.0"
    repository = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    revision = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    blocks = 12
