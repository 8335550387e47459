"""Every piece of a vocabulary that occurs in a run of characters, and a path through them."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from zoo.kinds.text.tokenizer.strings import MISSING, Index


def find_pieces(vocabulary: Sequence[str], prefixes: Any, chars: Any, words: Any) -> Any:
    """At [length - 1, start], the id of the piece that is there after its prefix, or `MISSING`.

    `words` numbers the word of each character. No piece spans two.
    """
    index = Index(vocabulary)
    longest = max(map(len, vocabulary))
    size = tf.size(chars)
    chars = tf.concat([chars, tf.fill([longest], "")], 0)
    later_words = tf.concat([words, tf.fill([longest], -1)], 0)

    # One length at a time, since strings take several times the memory of ids.
    def lengthen(offset: Any, strings: Any, pieces: Any) -> tuple[Any, Any, Any]:
        strings = tf.strings.join([strings, tf.slice(chars, [offset], [size])])
        inside = tf.slice(later_words, [offset], [size]) == words
        ids = tf.where(inside, index.find(strings), MISSING)
        return offset + 1, strings, pieces.write(offset, ids)

    _, _, pieces = tf.while_loop(
        lambda offset, *_: offset < longest,
        lengthen,
        (0, prefixes, tf.TensorArray(tf.int32, longest)),
        shape_invariants=(tf.TensorShape([]), tf.TensorShape([None]), tf.TensorShape(None)),
        parallel_iterations=1,
    )
    return pieces.stack()


def longest_lengths(pieces: Any) -> Any:
    """The length of the longest piece at each start, or 1 where there is none."""
    lengths = tf.range(1, tf.shape(pieces)[0] + 1)[:, None]
    return tf.reduce_max(tf.where(pieces == MISSING, 1, lengths), axis=0)


def ids_at(pieces: Any, starts: Any, lengths: Any) -> Any:
    return tf.gather(tf.reshape(pieces, [-1]), (lengths - 1) * tf.shape(pieces)[1] + starts)


def walk(steps: Any) -> Any:
    """The places visited from place 0, where `steps` says how far to go on from each.

    By pointer doubling, so a million steps take twenty rounds.
    """
    end = tf.size(steps)
    jumps = tf.concat([tf.range(end) + steps, [end]], 0)
    path, _ = tf.while_loop(
        lambda path, _: path[-1] < end,
        lambda path, jumps: (tf.concat([path, tf.gather(jumps, path)], 0), tf.gather(jumps, jumps)),
        (tf.constant([0]), jumps),
        shape_invariants=(tf.TensorShape([None]), tf.TensorShape([None])),
    )
    return path[: tf.math.count_nonzero(path < end)]
