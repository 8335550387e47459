"""What a GPU would change, with its presence made up."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import zoo
from zoo import devices
from zoo.export import twins
from zoo.runtime.twin import Twin


def test_a_run_names_its_device_and_checks_its_twin_in_full_precision(
    tmp_path, monkeypatch, capsys
):
    agree, precisions = twins.agree, set()

    def watched(*arguments):
        precisions.add(tf.config.experimental.tensor_float_32_execution_enabled())
        return agree(*arguments)

    monkeypatch.setattr(twins, "agree", watched)
    monkeypatch.setattr("shutil.which", lambda name: name == "nvidia-smi")
    zoo.train("regression", models=tmp_path)
    assert precisions == {False} and tf.config.experimental.tensor_float_32_execution_enabled()
    assert "pip install 'tensorflow[and-cuda]==" in capsys.readouterr().err


def test_with_a_gpu_a_frozen_network_runs_in_tensorflow(monkeypatch):
    monkeypatch.setattr(devices, "gpus", lambda: ["A100"])
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])
    frozen, rows = zoo.Frozen(model), np.ones((4, 3), np.float32)
    monkeypatch.setattr(Twin, "__call__", lambda *_: pytest.fail("it ran in LiteRT"))
    np.testing.assert_allclose(frozen.run(rows, zoo.Vector(3)), model(rows), atol=1e-6)
