"""Tokenizers: the ids of the original models, in Python and in a graph."""

import functools
import json
import sys
import unicodedata

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import DATA, needs_shared, run

import zoo
from zoo.kinds.text.tokenizer import Tokenizer

MODELS = {
    "wordpiece": ("all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    "unigram": (
        "paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ),
}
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
import unicodedata
from zoo.kinds.text.tokenizer import Tokenizer
print(Tokenizer(open(sys.argv[1], "rb").read()).ids("hello"), "tensorflow" in sys.modules)
"""


def test_ids_need_no_tensorflow():
    done = run("-c", WITHOUT_TENSORFLOW, spec_file("wordpiece"), program=[sys.executable])
    assert done.stdout.strip() == "[7592] False"


@functools.cache
def traced(model):
    function = tf.function(tokenizer(model).ids_in_graph)
    return function.get_concrete_function(tf.TensorSpec([None], tf.string))


def assert_forms_agree(model, texts):
    encoded = [text if isinstance(text, bytes) else text.encode() for text in texts]
    values, splits = traced(model)(tf.constant(encoded, tf.string))
    assert (values.dtype, splits.dtype) == (tf.int32, tf.int64)
    rows = tf.RaggedTensor.from_row_splits(values, splits).to_list()
    for text, row in zip(encoded, rows, strict=True):
        assert row == tokenizer(model).ids(text.decode(errors="replace")).tolist(), text[:200]


HARD_TEXTS = [
    "",
    "Don't   stop\tme\r\nnow... $5+3=8^2 (e.g. a_b@c.org) ¿qué? «oui» — “so”",
    "[CLS] [SEP] ##ing <s> </s> <unk> <mask> \uff1cs\uff1e ▁a▁▁b",
    "Crème BRÛLÉE, Straße, İstanbul, ΟΔΟΣ, Ёжик, Tiếng Việt rất đẹp",
    "한국어 텍스트 ㅋㅋㅋ 日本語のテキストです。がぎぐ ｶﾞｷﾞ 很快好吃 \uf900 \U00020000",
    "น้ำดื่มสำหรับทุกคน क़िताब हिन्दी مَرْحَبًا ﷺ שָׁלוֹם မြန်မာ می\u200cخواهم",  # noqa: RUF001
    "ﬁne ½ ™ ㌖ ① x² \uff21\uff22 \U0001d400 ª\u0301",
    "a\x00b\x07c\x0bd\x1fe\x7ff\x85g\xa0h\xadi\u200bj\u2028k\u3000l\ufeffm\ufffdn\ue000o",
    "\u0301 starts with a mark\n\u0301 e\u0301\u0302\u0303\u0304",
    "🤷\u200d♀️ so.\u200d♀️ 👍🏽 🇫🇷 1️⃣ \U0001fae8\U0001fae8 ok\U0001fae8ok",
    " \t\n",
    "a" * 100,
    "a" * 101,
    "é" * 100,
    "so" + "o" * 37 + "!" * 41,
    "没有空格的一段很长的话" * 300,
]


@each_model
def test_the_graph_agrees_on_hard_texts(model):
    decomposed = [unicodedata.normalize("NFD", text) for text in HARD_TEXTS]
    assert_forms_agree(model, HARD_TEXTS + decomposed)


@each_model
@pytest.mark.parametrize(
    "texts", [[], [""], ["", " ", "a", ""], [b"a\xffb \xe4\xb8 \xc0\x80c\xf0"]]
)
def test_the_graph_agrees_on_nothing_and_on_bad_bytes(model, texts):
    assert_forms_agree(model, texts)


def is_long_established(char):
    """The libraries each have their own version of Unicode, and differ on newer marks."""
    return unicodedata.ucd_3_2_0.category(char) == unicodedata.category(char) != "Cn"


@each_model
@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_the_graph_agrees_on_any_text(model, data):
    anything = st.characters(codec="utf-8", max_codepoint=0xFFFF).filter(is_long_established)
    chars = anything | st.sampled_from(sorted(set("".join(HARD_TEXTS))))
    texts = st.lists(chars, max_size=40).map("".join)
    assert_forms_agree(model, data.draw(st.lists(texts, max_size=8)))


@needs_shared
@each_model
@pytest.mark.parametrize(
    "name", ["banking77/test.csv", "goemotions/test.csv", "waimai.csv", "sms_spam.tsv"]
)
def test_the_graph_agrees_on_real_texts(model, name):
    assert_forms_agree(model, (DATA / name).read_bytes().splitlines()[:1500])


@each_model
def test_the_graph_takes_half_a_megabyte_with_no_space(model):
    assert_forms_agree(model, ["hello,world" * (512 * 1024 // 11)])


@each_model
def test_a_saved_graph_has_no_state_and_gives_the_same_ids(model, tmp_path):
    assert not traced(model).captured_inputs
    assert not any(op.op_def.is_stateful for op in traced(model).graph.get_operations())
    module = tf.Module()
    module.ids = traced(model)
    tf.saved_model.save(module, tmp_path)
    values, _ = tf.saved_model.load(tmp_path).ids(tf.constant(["Don't go"]))
    assert values.numpy().tolist() == tokenizer(model).ids("Don't go").tolist()
