import io
import re
from dataclasses import replace

import numpy as np
import pytest
from kit import DATA, needs_shared, run, samples
from PIL import Image

import zoo
from zoo.plugins import catalogue
from zoo.testing import checks

REAL = ("cats_dogs", "text_reviews")
BUILT_IN = [plugin.name for plugin in catalogue.installed() if plugin.package == "tf-zoo"]


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[needs_shared] * (n in REAL)) for n in BUILT_IN]
)
def test_every_recipe_trains_stands_alone_and_serves(trained, server, name):
    model = trained(name)
    checks.check_alone(model)
    checks.check_served(model, server)
    assert model.version.metrics and str(model.version) in model.version.report.read_text()
    assert next(iter(model.version.manifest.endpoints.values()))["twin"]


def test_mnist_beats_the_published_figure_for_its_sample(trained):
    assert trained("mnist").version.metrics["test_accuracy"] > 0.9705


@needs_shared
def test_cats_dogs_is_accurate_and_its_saved_model_agrees(trained):
    model = trained("cats_dogs")
    test = zoo.read_images(DATA / "cats_and_dogs_filtered.zip", zoo.Image(224)).test
    assert len(test) == 1000 and all("/validation/" in name for name in test.names)
    assert model.version.metrics["test_accuracy"] >= 0.985
    assert model.endpoint().cascade
    files = [file.read_bytes() for file in test.inputs[:400]]
    calls = [("serving_default", {"image_bytes": files[i : i + 20]}) for i in range(0, 400, 20)]
    alone = np.concatenate([out["label"] for out in checks.call_alone(model.version.path, calls)])
    agreement = np.mean(alone == [answer["label"].encode() for answer in model.predict(files)])
    is_in_float = model.endpoint().encoder is model.endpoint("embed").encoder
    assert agreement >= (0.995 if is_in_float else 0.99)


@pytest.mark.parametrize(
    "name, inputs",
    [
        ("text", ["refund my invoice", "invoices and refunds", "the parcel is late"]),
        ("images", [samples.shape("disc", 98), samples.shape("disc", 99), samples.shape("stripe")]),
        ("mnist", samples.digits(6)[0][[2, 5, 3]]),
    ],
)
def test_embed_puts_like_inputs_near_each_other(trained, name, inputs):
    one, like, unlike = (x["embedding"] for x in trained(name).predict(inputs, endpoint="embed"))
    assert np.dot(one, one) == pytest.approx(1, 1e-3) and np.dot(one, like) > np.dot(one, unlike)


def test_a_few_items_are_dealt_to_the_cores_and_keep_their_order(trained, monkeypatch):
    endpoint, digits, sizes = trained("mnist").endpoint(), samples.digits(7)[0], []
    counting = replace(
        endpoint, network=lambda x: sizes.append(len(x["inputs"])) or endpoint.network(x)
    )
    monkeypatch.setattr("zoo.runtime.endpoint.CORES", 2)
    np.testing.assert_allclose(counting.run_on_all_cores(digits), endpoint.run(digits), atol=1e-6)
    assert sorted(sizes) == [3, 4]


def test_twenty_photos_a_class_are_enough(trained):
    answers = trained("images").predict([samples.shape(label, 99) for label in samples.SHAPES])
    assert [answer["label"] for answer in answers] == list(samples.SHAPES)


def test_frozen_layers_see_each_input_once(tmp_path, monkeypatch):
    import keras

    from zoo.runtime.twin import Twin

    data = zoo.read_images(samples.shapes(tmp_path), zoo.Image(8))
    frozen = zoo.Frozen(keras.Sequential([keras.Input((8, 8, 3)), keras.layers.Conv2D(2, 3)]))
    rows, call = [], Twin.__call__
    monkeypatch.setattr(
        Twin, "__call__", lambda twin, x: rows.append(len(x["inputs"])) or call(twin, x)
    )
    first, again = (frozen.images(data.train, data.input, views=2)[0] for _ in range(2))
    assert sum(rows) == len(first) == 2 * len(data.train)
    np.testing.assert_array_equal(first[[0, 9]], again[[0, 9]])


def pixels(predictions):
    return np.array([Image.open(io.BytesIO(each["image"])) for each in predictions]) / 255


def test_the_vae_has_not_collapsed_to_the_mean_digit(trained):
    model, (digits, _) = trained("vae"), samples.digits(200)
    redrawn = pixels(model.predict(digits, endpoint="reconstruct"))
    spread = np.mean((digits / 255 - digits.mean(0) / 255) ** 2)
    assert np.mean((redrawn - digits / 255) ** 2) < spread / 2
    assert pixels(model.predict(count=64, seed=0)).std(0).mean() > 0.08


def test_the_published_elbo_is_the_one_that_training_logs(trained, tmp_path):
    """They are computed apart: one through `add_loss`, the other in the exported endpoint."""
    import keras

    from zoo_plugins.recipes import vae

    digits, options = samples.digits(2000)[0][..., None], vae.Options(width=16)
    data = zoo.split(digits, None, zoo.Image(28, 1))
    model = vae.zoo_build(data, options)
    ink = keras.ops.cast(np.random.default_rng(0).random(digits.shape) < digits / 255, "float32")
    logged = np.mean(vae.surprise(ink, model(ink))) + float(sum(model.losses))
    exported = vae.zoo_export(model, data, options)["neg_elbo"].network(np.float32(digits))
    assert np.mean(exported) == pytest.approx(logged, rel=0.002)
    assert 95 < trained("vae").version.metrics["test_neg_elbo"] < 150


def test_the_vaes_endpoints_agree_with_each_other(trained):
    model, (digits, _) = trained("vae"), samples.digits(2)
    latents = [answer["latent"] for answer in model.predict(digits, endpoint="encode")]
    steps = pixels(model.predict(digits, endpoint="interpolate", count=3))
    middle = np.mean(latents, axis=0).tolist()
    decoded = pixels(model.predict([latents[0], middle, latents[1]], endpoint="decode"))
    assert np.shape(latents) == (2, 32)
    np.testing.assert_allclose(steps, decoded, atol=0.01)


@pytest.mark.parametrize("name", ["gan", "vae"])
def test_a_seed_gives_the_same_images_whatever_else_is_in_the_batch(trained, name):
    few, many, other = (
        trained(name).predict(count=n, seed=s) for n, s in ((3, 7), (300, 7), (3, 8))
    )
    np.testing.assert_allclose(pixels(few), pixels(many)[:3], atol=1.1 / 255)
    assert np.abs(pixels(few) - pixels(other)).max() > 0.3


def test_only_the_generator_is_published(trained):
    import tensorflow as tf

    saved = tf.train.list_variables(str(trained("gan").version.path / "variables" / "variables"))
    shapes = [shape for _, shape in saved]
    assert [32, 256] in shapes and not any(len(s) == 2 and s[1] == 1 for s in shapes)


def test_a_linear_model_shows_its_coefficients_in_the_datas_units(trained, models):
    facts = trained("regression").version.manifest.facts
    assert facts["coefficients"] == pytest.approx({"area": 2500, "age": -800}, rel=1e-3)
    assert facts["intercept"] == pytest.approx(30_000, rel=1e-3)
    shown = re.search("area (.*), age (.*)", run("show", "regression", "--models", models).stdout)
    assert list(map(float, shown.groups())) == pytest.approx([2500, -800], rel=1e-3)


def test_regression_bends_for_the_parabola_and_descends_to_the_line(tmp_path):
    curved = zoo.train("regression", data="parabola", models=tmp_path)
    assert curved.metrics["test_mse"] <= 0.015
    straight = zoo.train("regression", optimizer="sgd", epochs=30, models=tmp_path).manifest.facts
    assert (straight["coefficients"]["x"], straight["intercept"]) == pytest.approx(
        (2, -1), abs=0.02
    )


def test_calibration_finds_the_true_temperature_and_prior():
    from zoo.tasks.calibration import calibrate

    chance = np.random.default_rng(0)
    labels = (chance.random(20_000) < 0.1).astype(int)
    ratio = 2 * chance.normal(2.0 * labels - 1)  # the exact log likelihood ratio
    logits = 3 * np.stack([0 * ratio, ratio], axis=1)
    scale, shift = calibrate(logits, labels, np.array([9, 1]), 1.0)
    assert (scale, *shift) == pytest.approx((1 / 3, 0, -np.log(9)), rel=0.1)
