"""SentencePiece's table of replacements, applied in a graph as the tokenizers library does it."""

import base64
from typing import Any

import numpy as np
import tensorflow as tf

from zoo.kinds.text.tokenizer.strings import MISSING, Index, characters, previous, starts_row

# A grapheme of up to this many bytes may be replaced whole. Others go a character at a time.
MAX_BYTES = 5
EXTENDS_GRAPHEME = (
    r"[\pM\x{200c}\x{200d}\x{e33}\x{eb3}\x{ff9e}\x{ff9f}\x{1f3fb}-\x{1f3ff}\x{e0020}-\x{e007f}]"
)
ENDS_GRAPHEME = r"[\p{Cc}\p{Zl}\p{Zp}\x{ad}\x{61c}\x{200b}\x{200e}\x{200f}\x{feff}]"


def apply(texts: Any, charsmap: str) -> Any:
    """`texts` with the rules of a `precompiled_charsmap` applied."""
    rules = _read_rules(base64.b64decode(charsmap))
    index = Index(list(rules))
    replacements = tf.constant(np.array(list(rules.values()), object))

    def replace(keys: Any, otherwise: Any) -> Any:
        places = index.find(keys)
        return tf.where(
            places == MISSING, otherwise, tf.gather(replacements, tf.maximum(places, 0))
        )

    chars, rows = characters(texts)
    is_first = _starts_grapheme(chars) | starts_row(rows)
    owners = tf.cumsum(tf.cast(is_first, tf.int32)) - 1
    rows = tf.boolean_mask(rows, is_first)
    graphemes, which = tf.unique(tf.strings.unsorted_segment_join(chars, owners, tf.size(rows)))

    chars, owners = characters(graphemes)
    by_char = tf.strings.unsorted_segment_join(replace(chars, chars), owners, tf.size(graphemes))
    whole = by_char
    for length in range(MAX_BYTES, 0, -1):  # the rule for the shortest prefix wins
        whole = replace(tf.strings.substr(graphemes, 0, length), whole)
    replaced = tf.where(tf.strings.length(graphemes) <= MAX_BYTES, whole, by_char)
    return tf.strings.unsorted_segment_join(tf.gather(replaced, which), rows, tf.size(texts))


def _starts_grapheme(chars: Any) -> Any:
    distinct, which = tf.unique(chars)
    extends = tf.gather(tf.strings.regex_full_match(distinct, EXTENDS_GRAPHEME), which)
    ends = tf.gather(tf.strings.regex_full_match(distinct, ENDS_GRAPHEME), which)
    return ~extends | previous(ends, True)


def _read_rules(charsmap: bytes) -> dict[bytes, bytes]:
    """The rules of up to `MAX_BYTES`, by a breadth-first search of the trie.

    The format is the trie's size, a darts-clone double array, and strings that each end in NUL.
    """
    size = int.from_bytes(charsmap[:4], "little")
    trie = np.frombuffer(charsmap, "<u4", size // 4, offset=4)
    strings = charsmap[4 + size :]
    labels = trie & 0x800000FF
    has_value = (trie & 0x100) != 0
    offsets = (trie >> 10) << ((trie & 0x200) >> 6)
    every_byte = np.arange(1, 256)

    rules = {}
    keys, bases = [b""], offsets[:1]
    for _ in range(MAX_BYTES):
        children = bases[:, None] ^ every_byte
        parents, columns = np.nonzero(labels[children] == every_byte)
        nodes = children[parents, columns]
        bases = nodes ^ offsets[nodes]
        keys = [keys[p] + bytes([b]) for p, b in zip(parents, every_byte[columns], strict=True)]
        for found in np.flatnonzero(has_value[nodes]):
            start = trie[bases[found]] & 0x7FFFFFFF
            rules[keys[found]] = strings[start : strings.index(0, start)]
    return rules
