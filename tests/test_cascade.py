"""A cheap first stage answers where it has no doubt, and only where the examples show no loss."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import keras
import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

import zoo
from zoo import cli
from zoo.export import cascades, quantising
from zoo.kinds.image import codec

# The endpoint weighs all of a picture's red against its blue, and so is never wrong.
RECIPE = """
import keras, numpy as np, zoo
from test_cascade import first_stage, tinted

def logits(pixels):
    colour = keras.ops.mean(keras.ops.cast(pixels, "float32"), (1, 2))
    return keras.ops.stack([colour[:, 2], colour[:, 0]], 1)

@zoo.hookimpl
def zoo_data():
    return zoo.split(*tinted(1500), zoo.Image(20))

@zoo.hookimpl
def zoo_build():
    return keras.Sequential([keras.Input((20, 20, 3)), keras.layers.Identity()])

@zoo.hookimpl
def zoo_train(data):
    return zoo.OutOfFold({"predict": np.array(logits(data.pool.inputs))})

@zoo.hookimpl
def zoo_export(data):
    return {"predict": zoo.Endpoint(data.input, data.task, logits, first_stage=first_stage)}
"""


def tinted(count, hard=0.2, seed=0, red=0.5):
    """Grey noise with a tint. The first ones are hard: only their rim has it."""
    random = np.random.default_rng(seed)
    is_red = random.random(count) < red
    tints = (
        np.where(is_red[:, None], [40, 0, 0], [0, 0, 40])[:, None, None].repeat(20, 1).repeat(20, 2)
    )
    tints[: int(hard * count), 1:-1, 1:-1] = 0
    pixels = random.integers(100, 140, (count, 20, 20, 3)) + tints
    return pixels.astype(np.uint8), np.where(is_red, "red", "blue")


def first_stage(calibrate=False):
    layers = [keras.layers.Conv2D(3, 1, use_bias=False), keras.layers.GlobalAveragePooling2D()]
    network = keras.Sequential([keras.Input((8, 8, 3)), *layers])
    network.set_weights([np.eye(3)[None, None]])
    return zoo.Frozen(network, calibrate=calibrate)


def train(folder, recipe=RECIPE, **options):
    (folder / "tints.py").write_text(recipe)
    return zoo.Model(zoo.train(folder / "tints.py", models=folder, **options))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train(tmp_path_factory.mktemp("cascade"))


@pytest.fixture
def fit(model):
    """Fit one to these pictures, beside an endpoint that answers `answers`, or else rightly."""

    def go(pixels, labels, answers=None, first_stage=first_stage):
        data = zoo.split(pixels, labels, zoo.Image(20))
        answers = labels if answers is None else answers
        by_picture = {x.tobytes(): answer for x, answer in zip(pixels, answers, strict=True)}
        is_red = np.array([by_picture[x.tobytes()] == "red" for x in data.pool.inputs])
        values = 10 * np.float32([~is_red, is_red]).T
        return cascades.fit(model.endpoint().in_full, lambda: first_stage().converted, data, values)

    return go


def with_changed(labels, count):
    return np.r_[np.where(labels[:count] == "red", "blue", "red"), labels[count:]]


def test_the_hard_pictures_reach_the_whole_network_and_few_others_do(model):
    (pixels, labels), endpoint, seen = tinted(100, seed=1), model.endpoint(), []
    watched = replace(endpoint, network=lambda x: seen.extend(x["inputs"]) or endpoint.network(x))
    values = watched.run(pixels)
    assert {x.tobytes() for x in pixels[:20]} <= {x.tobytes() for x in seen} and len(seen) < 24
    assert list(endpoint.output.written(values.argmax(1))) == list(labels)
    np.testing.assert_allclose(values[:20], endpoint.in_full.run(pixels[:20]), atol=1e-6)


def test_a_large_picture_that_is_passed_on_gets_the_whole_networks_answer(model):
    large, endpoint = tinted(5, hard=1)[0].repeat(4, axis=1).repeat(4, axis=2), model.endpoint()
    np.testing.assert_allclose(endpoint.run(large), endpoint.in_full.run(large), atol=1e-6)


def test_the_published_score_is_the_cascades(model):
    test, endpoint = zoo.split(*tinted(1500), zoo.Image(20)).test, model.endpoint()
    own, whole = (
        -np.log(each.run(test.inputs)[np.arange(len(test)), test.targets]).mean()
        for each in (endpoint, endpoint.in_full)
    )
    assert model.version.metrics["test_log_loss"] == pytest.approx(own, 1e-4)
    assert own != pytest.approx(whole, 0.01)


def test_an_explanation_has_the_cascades_answer_and_the_whole_networks_reasons(model):
    picture, endpoint = tinted(1, hard=0, seed=2)[0][0], model.endpoint()
    (explained,), (predicted,) = model.explain(picture), model.predict(picture)
    assert explained == predicted | {
        "explanation": endpoint.in_full.explain(picture)["explanation"]
    }


def test_a_crowd_gets_the_answers_that_each_would_get_alone(model):
    files = [codec.png(x) for x in tinted(60, seed=3)[0]]
    wanted = [each["probabilities"]["red"] for each in model.predict(files)]
    root = model.version.path.parents[1]
    with zoo.testing.serving(root, "--workers", "1") as server, ThreadPoolExecutor(12) as pool:
        *replies, refused = pool.map(lambda x: server.ask("/predict/tints", x), [*files, b"junk"])
    got = [reply.json["predictions"][0]["probabilities"]["red"] for reply in replies]
    assert got == pytest.approx(wanted, abs=1e-5) and refused.status == 400


def test_a_file_that_is_passed_on_is_read_once_as_a_pipe_must_be(model):
    contents = [codec.png(tinted(1, hard=1)[0][0])]
    wanted = model.predict(contents)
    assert model.predict([SimpleNamespace(read_bytes=contents.pop)]) == wanted


def test_a_bad_input_is_named_by_its_place(model):
    files = [codec.png(x) for x in tinted(10)[0]]
    with pytest.raises(zoo.ZooError, match="input 11: not an image"):
        model.predict([*files, b"junk"])


def test_show_says_that_there_is_one(model):
    shown = CliRunner().invoke(
        cli.zoo, ["show", "tints", "--models", model.version.path.parents[1]]
    )
    assert "through a cascade" in shown.output


def test_a_picture_unlike_all_the_examples_is_passed_on(model):
    endpoint, odd = model.endpoint(), np.full((1, 20, 20, 3), [9, 250, 0], np.uint8)
    np.testing.assert_allclose(endpoint.run(odd), endpoint.in_full.run(odd), atol=1e-6)
    rows = {"inputs": endpoint.cascade.encoder({"inputs": odd[:, :8, :8]})["values"]}
    assert endpoint.cascade.head(rows)["values"][0, -1] == 0


@pytest.mark.parametrize(
    "old, new, options, reason",
    [
        ("", "", {"min_precision": 0.9}, "--min-precision is set"),
        ("=first_stage", "=first_stage()", {}, "first_stage must be a function"),
        ("=first_stage", "=lambda: zoo.find_encoder('no', 'image')", {}, "no encoder"),
        ("return zoo.OutOfFold", "zoo.OutOfFold", {}, "zoo_train gave no out-of-fold values"),
    ],
)
def test_what_stands_in_its_way_is_said_and_costs_no_model(
    tmp_path, capsys, old, new, options, reason
):
    assert train(tmp_path, RECIPE.replace(old, new), **options).endpoint().cascade is None
    assert reason in capsys.readouterr().err.partition("There is no cascade: ")[2]


@pytest.mark.parametrize(
    "settings, reason",
    [
        ({"count": 900}, "needs 1,000 examples"),
        ({"count": 1500, "red": 0.05}, "100 of each label"),
        ({"count": 1500, "hard": 0.7}, "too few answers"),
    ],
)
def test_there_is_none_for_few_or_hard_examples(fit, settings, reason):
    with pytest.raises(zoo.ZooError, match=reason):
        fit(*tinted(**settings))


def test_it_is_not_tried_where_the_endpoint_is_often_wrong(fit):
    pixels, labels = tinted(1500)
    with pytest.raises(zoo.ZooError, match="right on less than 95%"):
        fit(pixels, labels, with_changed(labels, 150), first_stage=pytest.fail)


@pytest.mark.parametrize("endpoint_sees_it", [True, False])
def test_there_is_none_where_a_rare_cue_escapes_it(fit, endpoint_sees_it):
    pixels, labels = tinted(1500, hard=0)
    assert fit(pixels, labels)
    with pytest.raises(zoo.ZooError, match="too few answers"):
        fit(pixels, with_changed(labels, 12), None if endpoint_sees_it else labels)


def test_there_is_none_where_it_would_often_contradict_the_saved_model(fit):
    pixels, labels = tinted(1500, hard=0)
    with pytest.raises(zoo.ZooError, match="too few answers"):
        fit(pixels, labels, with_changed(labels, 60))


def test_it_is_in_int8_where_that_is_faster(fit, model, monkeypatch):
    monkeypatch.setattr(quantising, "int8_gain", lambda: 2.0)
    cascade = fit(*tinted(1500), first_stage=lambda: first_stage(calibrate=True))
    assert cascade.encoder.content != model.endpoint().cascade.encoder.content
    pixels, labels = tinted(50, seed=4)
    values = replace(model.endpoint(), cascade=cascade).run(pixels)
    assert list(model.endpoint().output.written(values.argmax(1))) == list(labels)


@pytest.mark.parametrize("form", ["JPEG", "PNG"])
@pytest.mark.parametrize("size", [(90, 70), (500, 375), (671, 900), (3000, 2800)])
def test_a_photo_that_is_decoded_once_for_both_stages_has_its_usual_pixels(form, size):
    exif, file, kind = PIL.Image.Exif(), io.BytesIO(), zoo.Image(224)
    exif[0x0112] = 6
    PIL.Image.fromarray(tinted(1)[0][0]).resize(size).save(file, form, exif=exif, compress_level=0)
    small, whole = kind.read_small(file.getvalue(), (160, 160, 3))
    assert small.shape == (160, 160, 3)
    assert (whole is not None) == (min(size) > (336 if form == "PNG" else 2700))
    if whole is not None:
        np.testing.assert_array_equal(whole, kind.read(file.getvalue()))


@pytest.mark.parametrize(
    "options, offered",
    [
        ({}, True),
        ({"cascade": False}, False),
        ({"size": 128}, False),
        ({"noise": 10}, False),
        ({"encoder": "mobilenet_v4_small"}, False),
    ],
)
def test_the_images_recipe_offers_one_only_before_a_dearer_encoder(options, offered):
    from zoo_plugins.recipes import images

    options = images.Options(**{"encoder": "dinov2_small"} | options)
    model = SimpleNamespace(encoder=SimpleNamespace(facts={"encoder": options.encoder}))
    assert images.may_cascade(model, zoo.Image(options.size), options) == offered
