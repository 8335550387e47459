"""`zoo export`: each file, run by its own runtime, answers as the server does."""

import csv
import json
import shutil
import sys

import numpy as np
import pytest
import tensorflow as tf
from kit import DATA, needs_shared, run, samples
from kit.drawings import DRAWINGS
from PIL import Image

import zoo
from zoo.export.runtimes import RUNTIMES

FORMS = pytest.mark.parametrize("form", RUNTIMES)
ALONE = "import runpy, sys; sys.modules.update(tensorflow=None{}); runpy.run_path('example.py')"


def example(folder, *arguments, with_zoo=False):
    script = ALONE.format("" if with_zoo else ", zoo=None")
    return json.loads(run("-c", script, *arguments, program=[sys.executable], cwd=folder).stdout)


def assert_same(answers, model, inputs, tolerance=1e-4):
    expected = [pytest.approx(x["probabilities"], abs=tolerance) for x in model.predict(inputs)]
    assert answers == expected


def share_alike(path, model, tensors, items):
    values = RUNTIMES[path.suffix[1:]].run(path.read_bytes(), tensors)
    return np.mean(values.argmax(1) == model.endpoint().run(items).argmax(1))


@FORMS
def test_digits_are_redrawn_inside_the_file(trained, tmp_path, form):
    model, (digits, _) = trained("mnist"), samples.digits(2000)
    path = zoo.export_model(model, form, tmp_path)
    assert share_alike(path, model, {"inputs": np.float32(digits)[..., None]}, digits) >= 0.998
    Image.fromarray(255 - digits[0]).save(tmp_path / "seven.png")
    assert_same(example(tmp_path, "seven.png"), model, tmp_path / "seven.png", 0.01)


def test_the_example_reads_digits_as_people_send_them(trained, tmp_path):
    zoo.export_model(trained("mnist"), "tflite", tmp_path)
    for style, (digit, label) in zip(DRAWINGS, zip(*samples.digits(6), strict=True), strict=True):
        (tmp_path / "digit").write_bytes(DRAWINGS[style](Image.fromarray(digit)))
        assert example(tmp_path, "digit")[0][str(label)] > 0.9, style


@FORMS
def test_a_photo_model_whose_twin_is_two_files_becomes_one(trained, tmp_path, form):
    zoo.export_model(trained("images"), form, tmp_path)
    photo = samples.shape("disc", 99).convert("RGBA")
    photo.paste((0, 0, 0, 0), (0, 0, 40, 60))
    photo.save(tmp_path / "disc.png")
    assert_same(example(tmp_path, "disc.png"), trained("images"), tmp_path / "disc.png")


@FORMS
def test_a_text_model_comes_with_its_vocabulary(trained, tmp_path, form):
    zoo.export_model(trained("text"), form, tmp_path)
    texts = ["refund my invoice", "the parcel is late " * 300, ""]
    assert_same(example(tmp_path, *texts, with_zoo=True), trained("text"), texts)


@FORMS
def test_a_table_with_dates_and_text_comes_with_its_layout(trained, tmp_path, form):
    zoo.export_model(trained("table"), form, tmp_path)
    rows = samples.customer_rows(50)
    answers = example(tmp_path, samples.records(tmp_path / "t.csv", rows), with_zoo=True)
    assert_same(answers, trained("table"), rows)


@FORMS
def test_the_transformers_activation_converts(form):
    x, runtime = np.float32([[-3, -0.5, 0, 2]]), RUNTIMES[form]
    gelu = tf.function(lambda inputs: {"values": tf.nn.gelu(inputs)}, autograph=False)
    content = runtime.convert(gelu, [tf.TensorSpec([None, 4], name="inputs")], tf.Module())
    np.testing.assert_allclose(runtime.run(content, {"inputs": x}), tf.nn.gelu(x), atol=1e-5)


@needs_shared
def test_a_table_of_numbers_and_categories_needs_no_zoo_at_all(tmp_path):
    table = DATA / "telco.csv"
    zoo.train("table", data=table, target="Churn", epochs=2, models=tmp_path / "m", quiet=True)
    run("export", "table", "--format", "onnx", "-o", tmp_path, "--models", tmp_path / "m")
    with table.open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert_same(example(tmp_path, table), zoo.load("table", tmp_path / "m"), rows)


@pytest.mark.parametrize("written", ["${:,.2f}", "{:.1f}%"])
def test_the_example_reads_numbers_as_the_table_wrote_them(tmp_path, written):
    rows = [{"size": written.format(n * 37.5), "y": "ab"[n > 50]} for n in range(100)]
    table = samples.records(tmp_path / "t.csv", rows)
    version = zoo.train(
        "table", data=table, target="y", epochs=2, models=tmp_path / "m", quiet=True
    )
    zoo.export_model(zoo.Model(version), "tflite", tmp_path)
    answers = example(tmp_path, table, with_zoo=not written.startswith("$"))
    assert_same(answers, zoo.Model(version), rows)


def test_what_cannot_be_exported_is_refused_and_nothing_is_written(trained, tmp_path, monkeypatch):
    model, out = trained("regression"), tmp_path / "out"
    foreign = shutil.copytree(model.version.path, tmp_path / "foreign")
    shutil.rmtree(foreign / "assets.extra")
    with pytest.raises(zoo.ZooError, match="was made elsewhere"):
        zoo.export_model(zoo.Model(zoo.import_model(foreign, "f", tmp_path / "m")), "onnx", out)

    wrong = RUNTIMES["tflite"]._replace(run=lambda content, tensors: tensors["inputs"][:, 0])
    monkeypatch.setitem(RUNTIMES, "tflite", wrong)
    with pytest.raises(zoo.ZooError, match="answers differently as tflite"):
        zoo.export_model(model, "tflite", out)
    assert not out.exists()

    (tmp_path / "example.py").write_text("mine")
    with pytest.raises(zoo.ZooError, match=r"already has example\.py"):
        zoo.export_model(model, "onnx", tmp_path)
