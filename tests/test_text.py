import json
import random
import sys

import pytest
from kit import DATA, needs_shared, samples

import zoo

KEYWORDS = f"""
import keras, tensorflow as tf, zoo

TOPICS = {list(samples.TOPICS.values())}

def mentions(texts):
    patterns = [".*(" + words.replace(" ", "|") + ").*" for words in TOPICS]
    found = [tf.strings.regex_full_match(texts, pattern) for pattern in patterns]
    return tf.cast(tf.stack(found, axis=1), tf.float32)

class Keywords(zoo.Encoder):
    kind = "text"
    licence = "MIT"

    def build(self, input):
        texts = keras.Input((), dtype="string")
        return keras.Model(texts, keras.layers.Lambda(mentions, output_shape=(3,))(texts))
"""


@pytest.fixture
def keywords(tmp_path, monkeypatch):
    """The name of another package's text encoder, which has no weights."""
    (info := tmp_path / "site" / "zoo_keywords-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: zoo_keywords\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[zoo.encoders]\nkeywords = zoo_keywords\n")
    (info.parent / "zoo_keywords.py").write_text(KEYWORDS)
    monkeypatch.syspath_prepend(info.parent)
    yield "keywords"
    sys.modules.pop("zoo_keywords", None)


def test_another_packages_encoder_takes_the_embeddings_place(keywords, tmp_path):
    version = zoo.train("text", data=samples.tickets(tmp_path), encoder=keywords, models=tmp_path)
    assert version.manifest.facts == {"encoder": "keywords", "encoder_licence": "MIT"}
    assert version.metrics["test_embedding_accuracy"] == 1
    assert version.manifest.endpoints["predict"]["no_twin"] == "LiteRT has no operations on text"


def test_auto_stays_with_the_word_table_where_that_makes_no_mistake(trained):
    facts = trained("text").version.manifest.facts
    assert (facts["encoder"], facts["encoder_chosen_as"]) == ("minilm_words", "it makes no mistake")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"embedding": "folder"}, "--encoder and --embedding .* pass one"),
        ({"fine_tune_epochs": 1}, "keywords has no trainable weights"),
        ({"encoder": "mobilenet_v2"}, "takes the kind image, not text"),
    ],
)
def test_an_encoder_that_does_not_suit_the_run_is_refused(keywords, tmp_path, options, message):
    options = {"data": samples.tickets(tmp_path), "encoder": keywords} | options
    with pytest.raises(zoo.ZooError, match=message):
        zoo.train("text", models=tmp_path, **options)


@pytest.mark.parametrize(
    "text",
    [
        "MY REFUND IS LÂTE",
        "my re\u0301fund is late",
        "my refund<br /><br />is late",
        " my refund\nis late",
    ],
)
def test_capitals_accents_and_breaks_make_no_difference(trained, text):
    one, other = trained("text").predict([text, "my refund is late"])
    assert one["probabilities"] == pytest.approx(other["probabilities"], abs=0.02)


def test_any_text_gets_an_answer_up_to_the_limit(trained):
    texts = ["", " ", "Ошибка 请退款 🙂", "\0", "invoice refund " * 70_000]
    answers = trained("text").predict(texts)
    assert [sum(a["probabilities"].values()) for a in answers] == pytest.approx([1] * 5)
    assert answers[-1]["label"] == "billing"
    with pytest.raises(zoo.TooLarge):
        trained("text").predict("a" * 5_000_000)


def test_the_embedding_knows_words_that_training_never_saw(trained):
    (answer,) = trained("text").predict("money fee cost payments", endpoint="embedding")
    assert answer["label"] == "billing"


def test_scripts_without_spaces_and_emoji_can_be_learnt(tmp_path):
    marks = {"good": ("很好看", "😍"), "bad": ("太差了", "🤮")}
    rows = [(f"这部电影{n}{marks[y][n % 2]}真的", y) for n in range(40) for y in marks]
    table = samples.table(tmp_path / "t.csv", [("text", "label"), *rows])
    zoo.train("text", data=table, encoder="minilm_words", models=tmp_path)
    answers = zoo.load("text", tmp_path).predict(["我觉得很好看", "🤮"])
    assert [answer["label"] for answer in answers] == ["good", "bad"]


@pytest.mark.parametrize("topics", [2, 3])
def test_a_text_gets_each_of_its_labels_or_none(tmp_path, topics):
    """The topics are independent, so one's words say nothing against another."""
    chance = random.Random(0)
    words = {topic: samples.TOPICS[topic].split() for topic in list(samples.TOPICS)[:topics]}

    def row(number):
        labels = [topic for topic in words if chance.random() < 0.4]
        text = [word for topic in labels for word in chance.sample(words[topic], 2)]
        return " ".join([*text, samples.sentence(number, 4)]), json.dumps(labels)

    table = samples.table(tmp_path / "t.csv", [("text", "labels"), *map(row, range(400))])
    metrics = zoo.train("text", data=table, encoder="minilm_words", models=tmp_path).metrics
    for name in ("test_macro_f1", "test_ngrams_macro_f1", "test_embedding_macro_f1"):
        assert metrics[name] >= 0.9
    starts = ["payment price", "payment price crash bug", ""]
    texts = [f"{start} {samples.sentence(999, 4)}" for start in starts]
    answers = zoo.load("text", tmp_path).predict(texts)
    assert [set(a["labels"]) for a in answers] == [{"billing"}, {"billing", "<script>"}, set()]


@needs_shared
def test_text_reviews_beats_nbsvm_and_publishes_each_branch(trained):
    version = trained("text_reviews").version
    assert version.manifest.data["test"]["count"] == 25_000
    assert version.manifest.facts["encoder"] == "minilm_words"
    assert version.metrics["test_accuracy"] >= 0.92
    assert (
        version.metrics["test_ngrams_accuracy"] > version.metrics["test_embedding_accuracy"] > 0.8
    )


@needs_shared
def test_emotions_are_found_several_at_a_time(tmp_path):
    version = zoo.train("text", data=DATA / "goemotions", encoder="minilm_words", models=tmp_path)
    assert version.metrics["test_macro_f1"] >= 0.47


@needs_shared
def test_spam_is_found_though_it_is_rare(tmp_path):
    from zoo.evaluation.scoring import score

    zoo.train("text", data=DATA / "sms_spam.tsv", models=tmp_path)
    scored = score(
        zoo.load("text", tmp_path).endpoints, zoo.read_texts(DATA / "sms_spam.tsv").test, zoo.Text()
    )
    assert scored.details["classes"]["spam"]["f1"] >= 0.95
