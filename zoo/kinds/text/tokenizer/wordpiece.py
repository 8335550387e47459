"""Uncased BERT's tokenizer, in a graph."""

import unicodedata
from typing import Any

import numpy as np
import tensorflow as tf

from zoo.kinds.text.tokenizer import lattice
from zoo.kinds.text.tokenizer.spec import Json
from zoo.kinds.text.tokenizer.strings import MISSING, Index, characters, starts_row

CONTROLS = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x{9f}\p{Cf}\p{Co}\x{fffd}]"
# The library's Unicode tables are older, and do not know some rare marks that these do.
ACCENTS = r"\p{Mn}"
PUNCTUATION = r"[[:punct:]\pP]"
CHINESE = (
    r"[\x{3400}-\x{4dbf}\x{4e00}-\x{9fff}\x{f900}-\x{faff}\x{20000}-\x{2a6df}"
    r"\x{2a700}-\x{2b81f}\x{2b920}-\x{2ceaf}\x{2f800}-\x{2fa1f}]"
)
# The code points that hold every character with a decomposition or a lower case.
FOLDED_RANGES = [(0x41, 0x3400), (0xA640, 0xD7A4), (0xF900, 0x1F000), (0x2F800, 0x2FA20)]


def normalize(texts: Any, _: Json) -> Any:
    """Lower case without accents, with spaces around punctuation and Chinese characters."""
    originals, folded = _folds()
    chars, rows = characters(texts)
    distinct, which = tf.unique(chars)
    places = Index(originals).find(distinct)
    distinct = tf.where(places == MISSING, distinct, tf.gather(folded, tf.maximum(places, 0)))
    distinct = tf.strings.regex_replace(distinct, f"{CONTROLS}|{ACCENTS}", "")
    distinct = tf.strings.regex_replace(distinct, f"{PUNCTUATION}|{CHINESE}", r" \0 ")
    return tf.strings.unsorted_segment_join(tf.gather(distinct, which), rows, tf.size(texts))


def _folds() -> tuple[list[str], Any]:
    """Each character that NFD or lower case changes, and its new form. TensorFlow has no NFD."""
    codes = np.concatenate([np.arange(*bounds, dtype="<u4") for bounds in FOLDED_RANGES])
    chars = codes.tobytes().decode("utf-32-le")
    folded = unicodedata.normalize("NFD", "\n".join(chars)).lower().split("\n")
    changes = {old: new for old, new in zip(chars, folded, strict=True) if old != new}
    return list(changes), np.array([new.encode() for new in changes.values()], object)


def split_words(words: Any, model: Json) -> tuple[Any, Any]:
    """The ids of the longest pieces from the left, and the word of each."""
    vocabulary = sorted(model["vocab"], key=model["vocab"].get)
    too_long = tf.strings.length(words, unit="UTF8_CHAR") > model["max_input_chars_per_word"]
    chars, owners = characters(tf.where(too_long, " ", words))  # a space is in no piece
    is_first = starts_row(owners)
    prefixes = tf.where(is_first, "", model["continuing_subword_prefix"])
    pieces = lattice.find_pieces(vocabulary, prefixes, chars, owners)
    lengths = lattice.longest_lengths(pieces)
    starts = lattice.walk(lengths)
    ids = lattice.ids_at(pieces, starts, tf.gather(lengths, starts))
    owners = tf.gather(owners, starts)

    # A word with an unknown part is one unknown token.
    unknown = tf.gather(tf.math.segment_min(ids, owners), owners) == MISSING
    ids = tf.where(unknown, model["vocab"][model["unk_token"]], ids)
    kept = tf.where(~unknown | tf.gather(is_first, starts))[:, 0]
    return tf.gather(ids, kept), tf.gather(owners, kept)
