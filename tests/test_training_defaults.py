"""What a run does unasked must not cost a class, and what it is asked to do, it does."""

import numpy as np
import pytest
from kit import samples
from PIL import ImageOps

import zoo
from zoo.cache import FEATURES
from zoo.kinds.image.codec import png
from zoo.runtime.graph import Graph
from zoo.tasks.calibration import calibrate


def arrows(folder, numbers):
    samples.saved(folder, {f"left/{n}.png": samples.arrow(n) for n in numbers})
    mirrored = {f"right/{n}.png": ImageOps.mirror(samples.arrow(1000 + n)) for n in numbers}
    return samples.saved(folder, mirrored)


def test_classes_that_mirror_each_other_are_learnt(tmp_path, capsys):
    photos = arrows(tmp_path / "old", range(30))
    zoo.train("images", data=photos, size=128, encoder="mobilenet_v2", models=tmp_path)
    assert "Leaving out the mirrored views" in capsys.readouterr().err
    scored = zoo.evaluate(zoo.load("images", tmp_path), arrows(tmp_path / "new", range(50, 80)))
    assert scored.metrics["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("spoilt", "kept"), [((), [0, 1, 2, 3]), ((1, 3), [0, 2]), ((1, 2, 3), [0])]
)
def test_only_the_views_that_do_harm_are_left_out(spoilt, kept):
    from zoo_plugins.views import harmless

    chance, labels = np.random.default_rng(0), np.arange(100) % 2
    features = chance.normal(size=(100, 4, 8)) + 2 * labels[:, None, None] - 1
    features[:, spoilt] *= -1
    membership = np.eye(2, dtype=np.float32)[labels]
    validation = chance.normal(size=(100, 8)) + 2 * labels[:, None] - 1, membership
    rows = harmless((features.reshape(400, 8), membership.repeat(4, axis=0)), validation, views=4)
    assert sorted(set(rows % 4)) == kept and len(rows) == 100 * len(kept)


def test_by_default_a_rare_class_is_found_and_one_option_trades_it_for_accuracy():
    chance = np.random.default_rng(0)
    labels = (chance.random(20_000) < 0.04).astype(int)
    logits = np.stack([0 * labels, 1.2 * chance.normal(1.2 * labels - 0.6)], axis=1)

    def recall_and_accuracy(class_prior):
        kind = zoo.Classes(("a", "b"), *calibrate(logits, labels, np.array([24, 1]), class_prior))
        answers = kind.finish(np, logits).argmax(1)
        return answers[labels == 1].mean(), np.mean(answers == labels)

    none, default, whole = map(recall_and_accuracy, (0.0, None, 1.0))
    assert none[0] > 0.7 > default[0] > 0.15 > whole[0] and none[1] < default[1] < whole[1]


def test_every_published_form_of_a_network_gives_the_same_probabilities(tmp_path):
    from ai_edge_litert.interpreter import Interpreter

    x, y = samples.digits(1200)
    keep = (y == 4) | ((y == 9) & (np.arange(len(y)) < 300))
    np.savez(tmp_path / "d.npz", x=x[keep], y=y[keep])
    version = zoo.train("mnist", data=tmp_path / "d.npz", epochs=3, class_prior=1, models=tmp_path)
    endpoint, digits = zoo.load("mnist", tmp_path).endpoint(), x[~keep][:20]
    served, pixels = endpoint.run(digits), np.float32(endpoint.input.decode(digits))
    assert min(endpoint.output.shift) < -1
    twin = Interpreter(str(version.path / "assets.extra" / "predict.tflite"))
    twin.resize_tensor_input(twin.get_input_details()[0]["index"], pixels.shape)
    twin.allocate_tensors()
    twin.set_tensor(twin.get_input_details()[0]["index"], pixels)
    twin.invoke()
    graph, files = Graph(version.path), np.array([png(d) for d in digits], object)
    for form in (
        twin.get_tensor(twin.get_output_details()[0]["index"]),
        graph.run("predict_network", {"inputs": pixels})["values"],
        graph.run("predict", {"image_bytes": files})["probabilities"],
    ):
        np.testing.assert_allclose(form, served, atol=0.005)


@pytest.fixture
def pixels_as_features(tmp_path):
    import keras

    data = zoo.read_images(samples.saved(tmp_path, SCENES), zoo.Image(16))
    frozen = zoo.Frozen(keras.Sequential([keras.Input((16, 16, 3)), keras.layers.Rescaling(0.5)]))
    return lambda **options: frozen.images(data.train, data.input, **options)[0]


SCENES = {f"{n % 2}/{n}.png": samples.scene(n) for n in range(20)}


def test_noise_is_added_to_the_pixels_in_grey_levels(pixels_as_features):
    clean, noisy = (pixels_as_features(noise=noise)[range(10)] for noise in (0, 12))
    assert np.std(2.0 * (noisy - clean), dtype=float) == pytest.approx(12, rel=0.05)


def test_the_images_recipe_puts_its_noise_nowhere_else(tmp_path, monkeypatch):
    asked, images = [], zoo.Frozen.images
    monkeypatch.setattr("zoo.training.loop.GaussianNoise", None)
    monkeypatch.setattr(zoo.Frozen, "images", lambda *a: asked.append(a[3:]) or images(*a))
    zoo.train(
        "cats_dogs", data=samples.saved(tmp_path / "p", SCENES), size=32, noise=9, models=tmp_path
    )
    assert asked == [(8, 9)]


def test_the_loops_noise_may_be_many_grey_levels(tmp_path):
    version = zoo.train(
        "mnist", data=samples.few_digits(tmp_path), epochs=8, noise=20, models=tmp_path
    )
    assert version.metrics["test_accuracy"] > 0.5


def test_features_that_were_cut_short_are_made_again_or_refused(pixels_as_features):
    kept = pixels_as_features()
    whole, path = kept[range(len(kept))], zoo.cache_folder(FEATURES) / kept.key
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(zoo.ZooError, match="cut short"):
        kept[range(len(kept))]
    np.testing.assert_array_equal(pixels_as_features()[range(len(kept))], whole)


def test_a_recipe_that_would_ignore_a_test_set_is_stopped(tmp_path):
    with pytest.raises(zoo.ZooError, match="does not use --test"):
        zoo.train("regression", data="line", test=samples.houses(tmp_path), models=tmp_path)
