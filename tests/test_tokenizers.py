"""Tokenizers: the ids of the original models, in Python and in a graph."""

import functools
import json
import sys

import numpy as np
import pytest
from kit import run

import zoo
from zoo.kinds.text.tokenizer import Tokenizer

MODELS = {
    "wordpiece": ("all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    "unigram": (
        "paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ),
}
UNKNOWN = {"wordpiece": 100, "unigram": 3}
each_model = pytest.mark.parametrize("model", MODELS)


def spec_file(model):
    name, revision = MODELS[model]
    return zoo.pretrained(f"sentence-transformers/{name}", "tokenizer.json", revision)


@functools.cache
def tokenizer(model):
    return Tokenizer(spec_file(model).read_bytes())


@pytest.mark.parametrize(
    ("model", "expected"),
    [("wordpiece", [101, 2123, 1005, 1056, 102]), ("unigram", [0, 2301, 25, 18, 2])],
)
def test_a_word_with_an_apostrophe_has_known_tokens(model, expected):
    ids = tokenizer(model).ids("don't")
    assert ids.dtype == np.int32
    assert [tokenizer(model).first, *ids, tokenizer(model).last] == expected


@each_model
def test_a_long_text_is_not_cut_and_an_empty_one_is_not_padded(model):
    assert len(tokenizer(model).ids("the " * 1000)) == 1000
    assert len(tokenizer(model).ids("")) == 0


@each_model
def test_a_text_that_spells_a_special_token_stays_plain_text(model):
    special = json.loads(spec_file(model).read_bytes())["added_tokens"]
    ids = tokenizer(model).ids(" ".join(token["content"] for token in special))
    assert len(ids) > len(special)
    assert not set(ids) & {token["id"] for token in special}


@each_model
def test_half_of_a_surrogate_pair_is_a_replacement_character(model):
    assert list(tokenizer(model).ids("a\ud83d b")) == list(tokenizer(model).ids("a\ufffd b"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": {"type": "BPE"}}, "model, BPE, of this tokenizer.json is not supported"),
        ({"normalizer": None}, "normalizer .* not supported"),
        ({"pre_tokenizer": {"type": "ByteLevel"}}, "pre_tokenizer .* not supported"),
        ({"post_processor": None}, "post_processor .* not supported"),
        ({"added_tokens": [{"special": False}]}, "added_tokens .* not supported"),
        ({"model": None}, "damaged"),
    ],
)
def test_another_type_of_tokenizer_is_refused(change, message):
    spec = json.loads(spec_file("wordpiece").read_bytes()) | change
    with pytest.raises(zoo.ZooError, match=message):
        Tokenizer(json.dumps(spec).encode())


WITHOUT_TENSORFLOW = """
import sys
from zoo.kinds.text.tokenizer import Tokenizer
print(Tokenizer(open(sys.argv[1], "rb").read()).ids("hello"), "tensorflow" in sys.modules)
"""


def test_ids_need_no_tensorflow():
    done = run("-c", WITHOUT_TENSORFLOW, spec_file("wordpiece"), program=[sys.executable])
    assert done.stdout.strip() == "[7592] False"
