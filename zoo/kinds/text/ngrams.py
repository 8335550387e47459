"""A text's word and letter n-grams, hashed by integer arithmetic on its code points.

Each function takes its array library, `xp`: NumPy in the runtime, `keras.ops` in a graph. Products
and sums wrap around at 64 bits in both. Published models depend on every constant here.
"""

import functools
import re
import unicodedata
from typing import Any

import numpy as np

WORD_WIDTHS, LETTER_WIDTHS = (1, 2, 3), (2, 3, 4, 5)
MAX_LETTERS = 300
"""How many of a text's first characters give letter n-grams."""
HASHES = 2**27
"""How many different hashes there are."""

_ACCENT, _SPACE, _LETTER, _SIGN = range(4)
_LISTED = 0x3100
"""Each code point from here on, such as a Chinese character or an emoji, is a word of its own."""
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff]")  # Thai and kana
_ACCENTS = "".join(map(chr, range(0x300, 0x370)))
_FACTOR = 0x2545F4914F6CDD1D
_PLACES = np.cumprod(np.full(32, _FACTOR))


def hashed(xp: Any, codes: Any, rows: Any, letters: bool) -> tuple[Any, Any]:
    """The row and hash of each n-gram, with repeats.

    `codes` are the int64 code points of texts that each start and end with a space, and `rows`
    says which text each is from.
    """
    offsets, roles = (xp.take(table, xp.minimum(codes, _LISTED)) for table in _tables())
    kept = xp.nonzero(roles != _ACCENT)[0]
    codes, rows, roles = (xp.take(each, kept) for each in (codes + offsets, rows, roles))
    found = _ngrams(xp, *_words(xp, codes, rows, roles), WORD_WIDTHS)
    if letters:
        found += _ngrams(xp, *_letters(xp, codes, rows, roles), LETTER_WIDTHS)
    every_row, every_hash = zip(*found, strict=True)
    return xp.concatenate(every_row), xp.concatenate(every_hash)


def places(xp: Any, vocabulary: np.ndarray, rows: Any, hashes: Any, count: Any) -> Any:
    """[count, n-grams] of places in the sorted vocabulary, from 1. The rows must be in order."""
    rows, hashes = (xp.array(each, dtype="int32") for each in (rows, hashes))
    found = xp.minimum(xp.searchsorted(vocabulary, hashes), len(vocabulary) - 1)
    known = xp.nonzero(xp.take(vocabulary, found) == hashes)[0]
    found = xp.concatenate([xp.array([-1], dtype="int32"), xp.take(found, known)]) + 1
    bounds = xp.searchsorted(xp.take(rows, known), xp.arange(count + 1, dtype="int32"))[:, None]
    bounds = xp.array(bounds, dtype="int32")
    starts, lengths = bounds[:-1], bounds[1:] - bounds[:-1]
    place = xp.arange(xp.max(lengths, initial=1), dtype="int32")
    return xp.take(found, xp.where(place < lengths, starts + place + 1, 0))


def _words(xp: Any, codes: Any, rows: Any, roles: Any) -> tuple[Any, Any]:
    """A word's hash is the sum of its code points, each times a factor for its place."""
    is_start = (roles[1:] != _LETTER) | (roles[:-1] != _LETTER)
    codes, rows, roles = codes[1:], rows[1:], roles[1:]
    starts, places = _runs(xp, is_start)
    terms = codes * xp.take(_PLACES, places & (len(_PLACES) - 1))
    before = xp.take(xp.cumsum(terms) - terms, starts)
    words = xp.nonzero(xp.take(roles, starts[:-1]) != _SPACE)[0]
    return xp.take(rows, xp.take(starts, words)), xp.take(before[1:] - before[:-1], words)


def _letters(xp: Any, codes: Any, rows: Any, roles: Any) -> tuple[Any, Any]:
    """The first characters of each text. All digits are alike, so that numbers show their shape."""
    is_first = xp.concatenate([rows[:1] >= 0, rows[1:] != rows[:-1]])
    is_repeat = xp.concatenate([rows[:1] < 0, (roles[1:] == _SPACE) & (roles[:-1] == _SPACE)])
    _, places = _runs(xp, is_first)
    kept = xp.nonzero((places < MAX_LETTERS) & (is_first | ~is_repeat))[0]
    codes = xp.take(codes, kept)
    is_digit = (codes >= ord("0")) & (codes <= ord("9"))
    return xp.take(rows, kept), xp.where(is_digit, ord("0"), codes)


def _runs(xp: Any, is_start: Any) -> tuple[Any, Any]:
    """Where the runs start, and each element's place in its run."""
    starts, flags = xp.nonzero(is_start)[0], xp.array(is_start, dtype="int32")
    return starts, xp.cumsum(xp.ones_like(flags)) - 1 - xp.take(starts, xp.cumsum(flags) - 1)


def _ngrams(xp: Any, rows: Any, units: Any, widths: tuple[int, ...]) -> list[tuple[Any, Any]]:
    found, runs = [], units
    for width in range(1, max(widths) + 1):
        runs = (runs ^ runs // 2**29) * _FACTOR
        if width in widths:
            last = rows[width - 1 :]
            whole = xp.nonzero(last == rows[: xp.shape(last)[0]])[0]
            found.append((xp.take(last, whole), xp.take(runs, whole) // 2**32 & HASHES - 1))
        runs = runs[:-1] + units[width:]
    return found


@functools.cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    """For each code point: what to add to take its case and accents off, and its role."""
    folded = [_folded(chr(code)) for code in range(_LISTED)]
    offsets = np.array([*map(ord, folded), _LISTED]) - np.arange(_LISTED + 1)
    return offsets, np.array([*map(_role, folded), _SIGN], np.int32)


def _folded(character: str) -> str:
    if character.isspace():
        return " "
    if character == "\N{RIGHT SINGLE QUOTATION MARK}":
        return "'"
    bare = unicodedata.normalize("NFKD", character.lower()).rstrip(_ACCENTS)
    return bare if len(bare) == 1 else character


def _role(character: str) -> int:
    if character == " ":
        return _SPACE
    if "\u0300" <= character < "\u0370":
        return _ACCENT
    is_letter = character == "'" or unicodedata.category(character)[0] in "LNM"
    return _LETTER if is_letter and not _UNSPACED.match(character) else _SIGN
