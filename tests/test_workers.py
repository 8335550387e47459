"""Several devices, and several processes on loopback."""

import json
import sys

import numpy as np
import pytest
from kit import run, samples
from kit.runs import on_workers, stoppable, weights

import zoo

# Unlike Adam, momentum would show a gradient of the wrong size.
NETWORK = ["--data", "parabola", "--epochs", 3, "--batch-size", 75, "--optimizer", "momentum"]
NETWORK += ["--clip-norm", 1, "--l2", 0.01]
TWO_DEVICES = """
import tensorflow as tf, zoo.cli
halves = [tf.config.LogicalDeviceConfiguration()] * 2
tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], halves)
from zoo.training import strategies
with strategies.cluster() as cluster:
    assert cluster.strategy.num_replicas_in_sync == 2
zoo.cli.main()
"""
EVERY_RECIPE = """
import json, sys, zoo
for recipe, options in json.loads(sys.argv[1]).items():
    assert zoo.train(recipe, models=sys.argv[2], epochs=1, **options).number == 1
"""


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    run("train", "regression", *NETWORK, "--models", folder)
    return weights("regression", folder)


def test_two_devices_give_the_weights_of_one(alone, tmp_path):
    program = [sys.executable, "-c", TWO_DEVICES]
    run("train", "regression", *NETWORK, "--models", tmp_path, program=program)
    np.testing.assert_allclose(weights("regression", tmp_path), alone, atol=1e-4)


def test_two_workers_give_the_weights_of_one_even_if_one_is_killed(alone, tmp_path):
    command = ["train", stoppable("regression", tmp_path), *NETWORK, "--models", tmp_path]
    statuses, said = on_workers(*command, env={"STOP": "SIGKILL train 1"})
    assert statuses == [-9, 1] and "start them all again with --resume" in said[1]
    statuses, said = on_workers(*command, "--resume")
    assert statuses == [0, 0] and all("resuming after epoch 1" in each for each in said)
    assert list(zoo.Registry(tmp_path).history("stoppable").versions) == [1]
    np.testing.assert_allclose(weights("stoppable", tmp_path), alone, atol=1e-4)


def test_every_recipe_trains_on_two_workers(tmp_path):
    digits = {"data": str(samples.few_digits(tmp_path))}
    photos = {"data": str(samples.shapes(tmp_path / "photos")), "size": 32, "views": 1}
    texts = {"data": str(samples.tickets(tmp_path))}
    recipes = dict.fromkeys(["mnist", "vae", "gan"], digits) | {"regression": {"time_limit": 999}}
    recipes |= {"images": photos, "cats_dogs": photos, "text": texts}
    recipes["table"] = {"data": str(samples.customers(tmp_path)), "target": "Left"}
    recipes["text"] = texts | {"fine_tune_epochs": 1, "fine_tune_rate": 0.05}
    program = [sys.executable, "-c", EVERY_RECIPE]
    statuses, said = on_workers(json.dumps(recipes), tmp_path / "models", program=program)
    assert statuses == [0, 0], said[0][-1500:]
    assert zoo.Registry(tmp_path / "models").names() == sorted(recipes)
