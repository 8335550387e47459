"""SentencePiece's Unigram tokenizer, in a graph."""

from typing import Any

import numpy as np
import tensorflow as tf

from zoo.kinds.text.tokenizer import charsmap, lattice
from zoo.kinds.text.tokenizer.spec import Json
from zoo.kinds.text.tokenizer.strings import MISSING, characters, previous

WORD_START = "▁"
UNKNOWN_PENALTY = 10.0
# The search takes a round for each character of its longest span, so a longer one is cut. Only
# a run such as "hahaha..." gets this long, and its tokens may then differ from the library's.
MAX_SPAN = 2048


def normalize(texts: Any, normalizer: Json) -> Any:
    return charsmap.apply(texts, normalizer["precompiled_charsmap"])


def split_words(words: Any, model: Json) -> tuple[Any, Any]:
    """The ids of the likeliest pieces, and the word of each."""
    vocabulary = [piece for piece, _ in model["vocab"]]
    scores = np.array([score for _, score in model["vocab"]])
    chars, owners = characters(WORD_START + words)
    pieces = lattice.find_pieces(vocabulary, tf.zeros_like(chars), chars, owners)

    last_lengths = _viterbi(pieces, scores)
    ends = tf.size(chars) - lattice.walk(last_lengths[::-1])[::-1]
    starts = previous(ends, 0)
    ids = lattice.ids_at(pieces, starts, ends - starts)

    # A run of unknown characters is one token.
    unknown = ids == MISSING
    kept = ~(unknown & previous(unknown, False))
    ids = tf.where(unknown, model["unk_id"], ids)
    return tf.boolean_mask(ids, kept), tf.gather(owners, tf.boolean_mask(starts, kept))


def _spans(pieces: Any) -> tuple[Any, Any]:
    """The starts and ends of the stretches that no piece crosses, so each is searched alone."""
    size = tf.shape(pieces)[1]
    reaches = tf.range(size) + lattice.longest_lengths(pieces)
    ended = tf.cumsum(tf.math.unsorted_segment_sum(tf.ones_like(reaches), reaches - 1, size))
    places = tf.range(1, size + 1)
    ends = tf.boolean_mask(places, ended == places)  # all that started before has ended
    _, starts = tf.raw_ops.RaggedRange(starts=previous(ends, 0), limits=ends, deltas=MAX_SPAN)
    return starts, tf.concat([starts, [size]], 0)[1:]


def _viterbi(pieces: Any, scores: Any) -> Any:
    """For each character, the length of the last piece on the best path that ends with it."""
    longest, size = tf.unstack(tf.shape(pieces))
    unknown_score = scores.min() - UNKNOWN_PENALTY
    scores = tf.constant(scores)
    span_starts, span_ends = _spans(pieces)

    def advance(depth: Any, spans: Any, best: Any, last_lengths: Any) -> tuple[Any, ...]:
        ends = tf.gather(span_starts, spans)[:, None] + depth
        lengths = tf.range(tf.minimum(depth, longest), 0, -1)  # the longest wins a tie
        starts = ends - lengths
        ids = lattice.ids_at(pieces, starts, lengths)
        otherwise = tf.where(lengths == 1, unknown_score, np.float64(-np.inf))
        gains = tf.where(ids == MISSING, otherwise, tf.gather(scores, tf.maximum(ids, 0)))
        totals = tf.where(lengths == depth, gains, tf.gather(best, starts) + gains)
        winners = tf.gather(lengths, tf.argmax(totals, axis=1))
        return (
            depth + 1,
            tf.boolean_mask(spans, ends[:, 0] < tf.gather(span_ends, spans)),
            tf.tensor_scatter_nd_update(best, ends, tf.reduce_max(totals, axis=1)),
            tf.tensor_scatter_nd_update(last_lengths, ends - 1, winners),
        )

    vector = tf.TensorShape([None])
    *_, last_lengths = tf.while_loop(
        lambda _, spans, *rest: tf.size(spans) > 0,
        advance,
        (
            1,
            tf.range(tf.size(span_starts)),
            tf.zeros([size + 1], tf.float64),
            tf.ones([size], tf.int32),
        ),
        shape_invariants=(tf.TensorShape([]), vector, vector, vector),
        parallel_iterations=1,
    )
    return last_lengths
