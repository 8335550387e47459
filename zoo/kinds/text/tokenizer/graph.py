"""Tokenizing in a graph: texts are split into words, and each distinct word into pieces."""

from typing import Any

import tensorflow as tf

from zoo.kinds.text.tokenizer import unigram, wordpiece
from zoo.kinds.text.tokenizer.spec import read_spec
from zoo.kinds.text.tokenizer.strings import splits_of

MODELS = {"WordPiece": wordpiece, "Unigram": unigram}
WHITESPACE = r"[\t-\r\x{85}\pZ]"


# AutoGraph has nothing to convert here, and would take seconds to find that out.
@tf.autograph.experimental.do_not_convert  # type: ignore[untyped-decorator]
def tokenize(texts: Any, spec: bytes) -> tuple[Any, Any]:
    """The flat ids of `texts`, and their row splits."""
    steps, _, _ = read_spec(spec)
    model = MODELS[steps["model"]["type"]]
    texts = model.normalize(texts, steps["normalizer"])
    texts = tf.strings.regex_replace(texts, WHITESPACE, " ")
    places, words, _ = tf.raw_ops.StringSplitV2(input=texts, sep="")
    distinct, which = tf.unique(words)
    ids, owners = model.split_words(distinct, steps["model"])

    id_splits = splits_of(owners, tf.size(distinct))
    word_splits, indices = tf.raw_ops.RaggedRange(
        starts=tf.gather(id_splits, which), limits=tf.gather(id_splits, which + 1), deltas=1
    )
    text_splits = splits_of(tf.cast(places[:, 0], tf.int32), tf.size(texts))
    return tf.gather(ids, indices), tf.gather(word_splits, text_splits)
