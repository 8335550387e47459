"""Models on a transformer: choosing one, its int8 twin, and the SavedModel beside that."""

import sys

import numpy as np
import pytest
from kit import DATA, needs_shared, run, samples

import zoo
from zoo.cache import TWINS
from zoo.data import seen
from zoo.export import encoders, quantising, twins
from zoo.testing.checks import call_alone

FILLER = "The weather was mild and we walked along the river for an hour. "


@pytest.fixture(scope="module")
def banking(tmp_path_factory):
    folder = tmp_path_factory.mktemp("banking")
    return zoo.Model(zoo.train("text", data=DATA / "banking77_10_each.csv", models=folder))


@needs_shared
def test_auto_takes_the_transformer_where_it_is_clearly_better(banking):
    manifest = banking.version.manifest
    assert manifest.facts["encoder"] == "minilm"
    assert "clearly better than minilm_words" in manifest.facts["encoder_chosen_as"]
    assert manifest.metrics["test_accuracy"] > 0.85


@needs_shared
def test_the_endpoints_share_one_int8_twin_and_need_no_tensorflow(banking):
    version = banking.version
    (path,) = {record["encoder_twin"] for record in version.manifest.endpoints.values()}
    assert (version.path / path).stat().st_size < 40e6  # in float it has 66 MB
    program = (
        f"import sys, zoo; zoo.load('text', {str(version.path.parents[1])!r}).predict('My card');"
        "print('tensorflow' in sys.modules)"
    )
    assert run("-c", program, program=[sys.executable]).stdout == "False\n"


@needs_shared
def test_the_saved_model_alone_answers_as_the_twin_does_for_short_and_long_texts(banking):
    texts = [*zoo.read_texts(DATA / "banking77_10_each.csv").test.inputs[:300], FILLER * 30]
    calls = [("serving_default", {"text": part}) for part in (texts[:290], texts[290:])]
    alone = np.concatenate(
        [out["probabilities"] for out in call_alone(banking.version.path, calls)]
    )
    served = banking.endpoint().run(texts)
    assert np.mean(alone.argmax(1) == served.argmax(1)) >= 0.98
    assert np.abs(alone - served).sum(axis=1).mean() < 0.04


@needs_shared
def test_the_encoder_reads_the_end_of_a_long_text(banking):
    texts = [FILLER * 18, FILLER * 9 + "I forgot my passcode. " * 20]
    answers = banking.predict(texts, endpoint="embedding")
    assert [answer["label"] == "passcode_forgotten" for answer in answers] == [False, True]


@needs_shared
def test_out_of_fold_predictions_are_kept_outside_the_version(banking):
    held, data = seen.held_out(banking.version), banking.version.manifest.data
    assert len(held.names) == data["train"]["count"] + data["validation"]["count"]
    assert (
        held.tested == 0
        and held.names[0].startswith("row ")
        and np.allclose(held.values.sum(axis=1), 1, atol=1e-4)
    )
    assert 0.75 < np.mean(held.values.argmax(1) == held.targets) < 0.9


def test_the_twin_is_in_float_where_int8_changes_the_answers(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(quantising, "_DYNAMIC_DRIFT", 0.0)
    photos = samples.shapes(tmp_path / "photos")
    options = {"encoder": "dinov2_small", "size": 32, "views": 1, "fine_tune_epochs": 1}
    version = zoo.train("images", data=photos, models=tmp_path, **options)
    said = capsys.readouterr().err
    assert "The encoder's twin is in float" in said and "Stage fine-tune" in said
    twin = version.path / version.manifest.endpoints["predict"]["encoder_twin"]
    assert twin.stat().st_size > 80e6 and version.metrics["test_accuracy"] > 0.6


def test_fine_tuning_a_text_transformer_trains_its_last_blocks_alone():
    from zoo_plugins.recipes import text

    encoder = text.build_encoder("minilm", text.Options(fine_tune_epochs=1, fine_tune_blocks=1))
    tokens, weights = (
        encoder.kind.decode(["a refund", "it will crash"])[:, 0],
        encoder.network.weights,
    )
    before = [weight.numpy() for weight in weights]

    def loss(tokens, training):
        return {"first": encoder.network(tokens, training=training)[:, 0]}

    zoo.Loop(epochs=1).fit(encoder.network, [tokens], loss=loss)
    moved = [
        np.size(old) for old, new in zip(before, weights, strict=True) if (old != new.numpy()).any()
    ]
    assert 1.7e6 < sum(moved) < 1.8e6  # one block's


def test_a_network_is_converted_once_and_again_if_it_changes_or_its_file_is_damaged(monkeypatch):
    import keras

    def converted(scale):
        model = keras.Sequential([keras.Input((7,)), keras.layers.Dense(3), keras.layers.Dense(2)])
        model.set_weights([np.full(weight.shape, scale) for weight in model.weights])
        return encoders.Converted(model, int8=False)

    calls, convert = [], twins.convert
    monkeypatch.setattr(twins, "convert", lambda *given: calls.append(1) or convert(*given))
    first, again, other = map(converted, (1.25, 1.25, 2.5))
    assert len(calls) == 2 and first.key == again.key != other.key
    (zoo.cache_folder(TWINS) / first.key).write_bytes(bytes(99))
    assert converted(1.25).twin and len(calls) == 3


def test_the_examples_that_an_encoder_was_tried_on_are_not_run_again(tmp_path, monkeypatch):
    import keras

    data = zoo.read_images(samples.shapes(tmp_path), zoo.Image(9))
    frozen = zoo.Frozen(keras.Sequential([keras.Input((9, 9, 3)), keras.layers.Conv2D(2, 3)]))
    rows, call = [], encoders.Converted.__call__
    monkeypatch.setattr(
        encoders.Converted, "__call__", lambda own, x: rows.append(len(x["inputs"])) or call(own, x)
    )
    some, every = (frozen.features(part, data.input) for part in (data.pool[5:20], data.pool))
    assert sum(rows) == len(data.pool)
    np.testing.assert_array_equal(some[range(15)], every[range(5, 20)])
    np.testing.assert_array_equal(np.float32(every)[5:20], some[range(15)])
