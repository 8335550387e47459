"""The kind `Tokens`: its windows and n-grams, which a graph must find as NumPy does."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import zoo
from zoo.kinds.text import windows

TEXTS = [
    "I don't want it.<br />REFUND my 25 €!",
    "",
    " \n ",
    "Ünïcödé 文字 🙂 re\u0301sume\u0301 \0",
    "one two three four five " * 40,
]


@pytest.fixture(scope="module")
def kind():
    own = zoo.find_encoder("minilm", "text").takes(zoo.Text())
    own = replace(own, window=12, letters=True)
    hashes = np.unique(own.ngram_hashes([*TEXTS, "a b ab ba é 文"])[1])
    return replace(own, vocabulary=hashes[::2].astype("<i4").tobytes())


@pytest.fixture(scope="module")
def assert_decoded_alike(kind):
    import tensorflow as tf

    from zoo.export.signatures import decoder

    def check(texts):
        in_graph = decoder(kind)(tf.constant(texts))
        for name, tensor in kind.decode(texts).items():
            np.testing.assert_array_equal(in_graph[name], tensor)

    return check


@pytest.mark.parametrize("texts", [TEXTS, [""], ["a"], ["", ""]])
def test_the_graph_decodes_as_numpy_does(assert_decoded_alike, texts):
    assert_decoded_alike(texts)


@given(st.lists(st.text("ab É'1文🙂\u0301.\n", max_size=40), min_size=1, max_size=4))
def test_they_agree_on_any_batch(assert_decoded_alike, texts):
    assert_decoded_alike(texts)


def test_a_row_is_the_same_in_any_batch_but_for_its_padding(kind):
    together = kind.decode(TEXTS)
    for row, text in enumerate(TEXTS):
        for name, alone in kind.decode([text]).items():
            assert (
                together[name][row][together[name][row] > 0].tolist() == alone[alone > 0].tolist()
            )


def ngrams(text, letters=False):
    return set(zoo.Tokens(letters=letters).ngram_hashes([text])[1].tolist())


def test_the_ngrams_are_of_one_to_three_words_in_their_order():
    assert len(ngrams("a b c d")) == 4 + 3 + 2
    assert ngrams("ab cd") & ngrams("cd ab") == ngrams("ab") | ngrams("cd")
    assert not ngrams("ab") & ngrams("ba")
    assert len(ngrams("文字🙂")) == 3 + 2 + 1


def test_ngrams_ignore_case_accents_spacing_and_breaks():
    assert ngrams("Don\u2019t  WA\u0301IT<br />là", True) == ngrams("don't wait la", True)


def test_the_hashes_that_published_models_know_stay_as_they_are():
    assert sorted(ngrams("It's 文")) == [99225579, 105290550, 112353935]


def cut(lengths, window=6):
    lengths = np.array(lengths, np.int32)
    return windows.cut(np, np.arange(lengths.sum(), dtype=np.int32) + 10, lengths, window, 1, 2) - 1


def test_a_long_text_is_cut_into_even_windows():
    assert cut([5, 0]).tolist() == [
        [[1, 10, 11, 12, 2], [1, 13, 14, 2, -1]],
        [[1, 2, -1, -1, -1], [-1] * 5],
    ]


def test_a_very_long_text_is_read_from_its_start_to_its_end():
    (read,) = cut([4000])
    assert len(read) == windows.MAX_WINDOWS and (read[0, 1], read[-1, -2]) == (10, 4009)
