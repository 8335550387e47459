"""A convolutional encoder is served in calibrated int8 only where that is faster and as good."""

import numpy as np
import pytest
from kit import samples

import zoo
from zoo.export import quantising
from zoo.export.encoders import Converted
from zoo.runtime.twin import Twin

RECIPE = """
import keras, zoo
from kit import samples

@zoo.hookimpl
def zoo_data(options):
    return zoo.split(*samples.digits(1200), zoo.Image(28, 1))

@zoo.hookimpl
def zoo_build():
    convolutions = [keras.layers.Conv2D(16, 3, 2, activation="relu") for _ in range(2)]
    scaled = [keras.Input((28, 28, 1)), keras.layers.Rescaling(1 / 255)]
    encoder = keras.Sequential([*scaled, *convolutions, keras.layers.Flatten()])
    return keras.Sequential([encoder, keras.layers.Dense(10)])

@zoo.hookimpl
def zoo_export(model, data):
    encoder, head = model.layers
    frozen = zoo.Frozen(encoder, calibrate=True)
    embed = zoo.Endpoint(data.input, zoo.Values("embedding"), lambda x: x * 1.0, frozen)
    return {"predict": zoo.Endpoint(data.input, data.task, head, frozen), "embed": embed}
"""


@pytest.fixture
def train(tmp_path, monkeypatch):
    def go(gain=2.0):
        monkeypatch.setattr(quantising, "int8_gain", lambda: gain)
        (tmp_path / "small.py").write_text(RECIPE)
        options = {"epochs": 3, "batch_size": 16, "learning_rate": 0.01}
        return zoo.Model(zoo.train(tmp_path / "small.py", models=tmp_path, **options))

    return go


def is_in_int8(model, endpoint="predict"):
    from ai_edge_litert.interpreter import Interpreter

    twin = Interpreter(model_content=model.endpoint(endpoint).encoder.content)
    return any(tensor["dtype"] == np.int8 for tensor in twin.get_tensor_details())


def test_it_is_served_scored_and_exported_where_it_is_faster(train, tmp_path, capfd):
    model = train()
    said = capfd.readouterr().err
    assert is_in_int8(model) and "is in int8" in said
    assert "WARNING" not in said and not is_in_int8(model, "embed")
    test = zoo.split(*samples.digits(1200), zoo.Image(28, 1)).test
    served = model.endpoint().run(test.inputs)[np.arange(len(test)), test.targets]
    assert model.version.metrics["test_log_loss"] == pytest.approx(-np.log(served).mean(), 1e-4)
    assert zoo.export_model(model, "tflite", tmp_path / "phone").exists()


def test_the_processor_is_tried_on_a_convolution_in_each_form(monkeypatch):
    def seconds(call, number):
        return 1.0 if isinstance(call.func, Twin) and call()["values"].all() else 3.0

    monkeypatch.setattr(quantising, "timeit", seconds)
    assert quantising.int8_gain() == 3


def test_it_stays_in_float_on_a_processor_that_gains_nothing(train, capsys):
    assert not is_in_int8(train(gain=1.1)) and "int8 is no faster" in capsys.readouterr().err


def test_it_stays_in_float_with_too_few_examples_to_check_it_on(train, monkeypatch):
    monkeypatch.setattr(quantising, "_FEWEST", 1000)
    assert not is_in_int8(train())


def test_it_stays_in_float_where_int8_changes_the_answers(train, monkeypatch, capsys):
    calibrated = Converted.calibrated

    def too_narrow(encoder, rows):
        return calibrated(encoder, rows / 4)

    monkeypatch.setattr(Converted, "calibrated", too_narrow)
    assert not is_in_int8(train()) and "int8 changes its answers" in capsys.readouterr().err


def test_no_int8_keeps_every_encoder_in_float(tmp_path):
    from zoo_plugins.recipes import images

    data = zoo.read_images(samples.shapes(tmp_path), zoo.Image(32))
    for name in images.AUTO:
        encoder = images.zoo_build(data, images.Options(encoder=name, int8=False)).encoder
        assert not (encoder.int8 or encoder.calibrate)
