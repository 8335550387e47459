import functools
import json
import signal

import numpy as np
import pytest
from kit import run, samples
from kit.runs import stoppable, weights

import zoo
from zoo.plugins.options import flag
from zoo.plugins.recipe import Recipe
from zoo.registry.manifest import Manifest
from zoo.training import recipe_code
from zoo.training.checkpoints import Checkpoints

STOPS = [
    ("mnist", "SIGKILL train 1"),
    ("gan", "SIGTERM train 1"),
    ("cats_dogs", "SIGINT head 1"),
    ("cats_dogs", "SIGKILL fine-tune 1"),
]


@pytest.fixture(scope="module")
def left_alone(tmp_path_factory):
    """Give a recipe's flags, and the weights that it ends with."""

    @functools.cache
    def train(name):
        folder, options = tmp_path_factory.mktemp(name), {"epochs": 3, "seed": 3}
        if name == "cats_dogs":
            options |= {"data": samples.shapes(folder / "photos"), "size": 64}
        else:
            options |= {"data": samples.few_digits(folder)}
        flags = [part for option, value in options.items() for part in (flag(option), value)]
        run("train", name, "--models", folder, *flags)
        return flags, weights(name, folder)

    return train


@pytest.mark.parametrize("name, stop", STOPS)
def test_a_resumed_run_ends_where_one_left_alone_does(left_alone, tmp_path, name, stop):
    flags, expected = left_alone(name)
    command = ["train", stoppable(name, tmp_path), "--name", "cut", "--models", tmp_path, *flags]
    killed = "SIGKILL" in stop
    done = run(*command, env={"STOP": stop}, status=-signal.SIGKILL if killed else 130)
    assert killed or "--resume" in done.stderr
    assert zoo.Registry(tmp_path).names() == []

    said = run(*command, "--resume").stderr.partition(f"Stage {stop.split()[1]}")[2]
    assert said.splitlines()[1] == "  resuming after epoch 1" and "epoch 2/" in said.splitlines()[2]
    np.testing.assert_allclose(weights("cut", tmp_path), expected, atol=1e-5)
    assert not list((tmp_path / "cut" / ".runs").iterdir())


def test_resuming_with_other_data_or_options_is_refused_by_name(tmp_path):
    recipe, table = stoppable("regression", tmp_path), samples.houses(tmp_path)
    flags = ["--data", table, "--target", "price", "--epochs", 5, "--models", tmp_path]
    run("train", recipe, *flags, env={"STOP": "SIGINT train 1"}, status=130)
    options = {"data": table, "target": "price", "models": tmp_path, "resume": True}
    with pytest.raises(zoo.ZooError, match="--epochs was 5 and is now 6"):
        zoo.train(recipe, epochs=6, **options)
    table.write_text(table.read_text() + "1,2,3\n")
    with pytest.raises(zoo.ZooError, match="the data changed"):
        zoo.train(recipe, epochs=5, **options)


def test_resuming_an_edited_recipe_is_refused_by_name(tmp_path):
    recipe, neighbour = stoppable("regression", tmp_path), tmp_path / "my_settings.py"
    recipe.write_text(recipe.read_text() + "from my_settings import WIDTH\n")
    neighbour.write_text("WIDTH = 1\n")
    flags = ["--epochs", 5, "--models", tmp_path]
    run("train", recipe, *flags, env={"STOP": "SIGINT train 1"}, status=130)
    for path in (recipe, neighbour):
        original = path.read_text()
        path.write_text(original + "WIDTH = 2\n")
        with pytest.raises(zoo.ZooError, match=rf"the recipe changed \({path.name}\)"):
            zoo.train(recipe, epochs=5, models=tmp_path, resume=True)
        path.write_text(original)
    assert zoo.train(recipe, epochs=5, models=tmp_path, resume=True).number == 1


def test_an_installed_recipes_code_is_its_module_and_what_that_imports_of_its_package():
    files = recipe_code.fingerprints(Recipe("cats_dogs"))
    assert {f"zoo_plugins/recipes/{name}.py" for name in ("cats_dogs", "images")} <= files.keys()
    assert all(name.startswith("zoo_plugins/") for name in files)
    assert "zoo_plugins/recipes/gan.py" not in files


def test_old_checkpoints_are_pruned_but_never_those_of_a_live_run(tmp_path):
    def checkpoints(seed):
        manifest = Manifest("now", recipe={"name": "m"}, options={"seed": seed})
        return Checkpoints(tmp_path, manifest, {}, resume=False, write=True)

    def seeds():
        runs = tmp_path.glob(".runs/*/run.json")
        return sorted(json.loads(run.read_text())["options"]["seed"] for run in runs)

    with checkpoints(0) as live:
        live.save(0, {"weights": np.ones(1)})
        for seed in range(1, 6):
            with checkpoints(seed) as interrupted:
                interrupted.save(0, {"weights": np.ones(1)})
        with checkpoints(0) as same_command:
            same_command.clear()
        assert seeds() == [0, 3, 4, 5]
        live.clear()
    assert seeds() == [3, 4, 5]


def test_a_time_limit_publishes_the_model_so_far_and_events_are_written(tmp_path):
    import tensorflow as tf

    flags = ["--epochs", 10**7, "--time-limit", "3s", "--tensorboard"]
    done = run("train", "regression", "--models", "m", *flags, cwd=tmp_path, timeout=120)
    assert "the time limit is reached" in done.stderr and "Published regression@1" in done.stdout
    (file,) = (tmp_path / "logs" / "regression").glob("*/events.out.tfevents.*")
    events = [tf.compat.v1.Event.FromString(r.numpy()) for r in tf.data.TFRecordDataset(file)]
    assert events[1].step == 1
    assert {"train/loss", "train/val_loss"} <= {value.tag for value in events[1].summary.value}


def test_a_run_starts_from_a_version_and_is_not_tested_on_what_that_learnt(tmp_path):
    options = {"data": samples.houses(tmp_path), "target": "price", "models": tmp_path}
    zoo.train("regression", name="a", **options)
    options |= {"start_from": "a@1", "epochs": 1, "learning_rate": 1e-12}
    child = zoo.train("regression", name="b", **options)
    np.testing.assert_allclose(weights("b", tmp_path), weights("a", tmp_path), atol=1e-6)
    assert (child.manifest.parent, child.manifest.data["test"]["count"]) == ("a@1", 30)
    assert zoo.train("regression", name="b", seed=1, **options).manifest.data["test"]["count"] < 15
    with pytest.raises(zoo.ZooError, match="not the one this recipe builds"):
        zoo.train("gan", data=samples.few_digits(tmp_path), models=tmp_path, start_from="a")
