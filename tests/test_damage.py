"""One model's fault stays with that model, and is told."""

import json
import os
import sys
import threading

import pytest
from kit import eventually, run, run_json, samples

import zoo
import zoo_serving
from zoo_serving.models.deployment import Deployment
from zoo_serving.models.served import Served

HOUSE = {"inputs": [[100, 10]]}


@pytest.fixture
def publish(trained, tmp_path):
    return lambda name: samples.republish(trained("regression").version, tmp_path, name)


@pytest.fixture
def client(tmp_path):
    return zoo_serving.create_app(tmp_path, log=False).test_client()


def listed(client):
    return {model["name"]: model for model in client.get("/v1/models").json["models"]}


def edit_state(change):
    def damage(folder):
        state = json.loads((folder / "state.json").read_text())
        change(state["aliases"]["production"])
        (folder / "state.json").write_text(json.dumps(state))

    return damage


def link_to_itself(folder):
    folder.rename(folder.with_name(".away"))
    folder.symlink_to(folder)


def pipe_as_state(folder):
    (folder / "state.json").unlink()
    os.mkfifo(folder / "state.json")


DAMAGE = {
    "unreadable folder": link_to_itself,
    "earlier is null": edit_state(lambda alias: alias.update(earlier=None)),
    "version is a list": edit_state(lambda alias: alias.update(version=[1])),
    "share is text": edit_state(lambda alias: alias.update(canary=1, share="half")),
    "state is a pipe": pipe_as_state,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_listed_and_counted_and_the_others_still_go_live(
    publish, client, tmp_path, damage
):
    publish("good"), zoo.Registry(tmp_path).promote(str(publish("bad")))
    DAMAGE[damage](tmp_path / "bad")
    assert listed(client)["bad"]["error"] and not listed(client)["good"]["error"]
    assert str(tmp_path) not in client.get("/v1/models").text
    counts = client.get("/metrics").text
    assert 'zoo_model_errors{model="bad"} 1' in counts and 'errors{model="good"} 0' in counts
    assert client.post("/predict/bad", json=HOUSE).status_code == 503
    publish("good")
    eventually(lambda: client.post("/predict/good", json=HOUSE).json["version"] == 2)
    assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    assert {row["name"]: "error" in row for row in run_json("models", "--models", tmp_path)} == {
        "bad": True,
        "good": False,
    }


def test_a_server_on_which_no_model_loads_is_not_ready(publish, client):
    (publish("bad").path / "saved_model.pb").write_bytes(b"junk")
    listed(client)
    assert client.get("/readyz").status_code == 503
    publish("bad")
    eventually(lambda: client.get("/readyz").status_code == 200)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_dead_watcher_fails_the_health_check(publish, client, monkeypatch):
    publish("m")
    listed(client)
    assert client.get("/healthz").status_code == 200
    monkeypatch.setattr(Deployment, "_read", lambda self: sys.exit())
    eventually(lambda: client.get("/healthz").status_code == 503)


def test_a_load_that_hangs_holds_up_no_other_model(publish, client, monkeypatch):
    publish("good")
    listed(client)
    load, stuck, go = Served.__init__, threading.Event(), threading.Event()

    def hang(self, version, *rest):
        if version.name == "bad":
            stuck.set(), go.wait()
        load(self, version, *rest)

    monkeypatch.setattr(Served, "__init__", hang)
    publish("bad")
    assert stuck.wait(30)
    publish("good")
    eventually(lambda: listed(client)["good"]["default"] == 2)
    go.set()


def imported(folder, function):
    import tensorflow as tf

    module = tf.Module()
    module.count = tf.Variable(0.0)
    traced = tf.function(lambda x: {"y": function(tf, module, x)}, autograph=False)
    signature = traced.get_concrete_function(tf.TensorSpec([None], tf.float32, "x"))
    tf.saved_model.save(module, str(folder / "m" / "1"), signature)


def test_an_imported_model_that_cannot_answer_is_not_loaded(client, tmp_path):
    def uninitialised(tf, module, x):
        handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name="never_set")
        return x * tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)

    imported(tmp_path, uninitialised)
    (version,) = listed(client)["m"]["versions"]
    assert not version["loaded"] and "cannot answer" in version["error"]


def test_warming_up_leaves_an_imported_models_state_alone(client, tmp_path):
    imported(tmp_path, lambda tf, module, x: x + module.count.assign_add(1.0))
    assert client.post("/v1/models/m:predict", json={"inputs": [0]}).json == {"outputs": [1]}


def test_a_canary_is_listed_beside_a_steady_default(publish, client, tmp_path):
    registry = zoo.Registry(tmp_path)
    registry.promote(str(publish("m")))
    registry.promote(str(publish("m")), share=0.5)
    seen = [listed(client)["m"] for _ in range(20)]
    assert {model["default"] for model in seen} == {1}
    assert seen[0]["canary"] == {"version": 2, "share": 0.5}


FREEING = """
import gc, sys, time, zoo_serving, zoo

def sessions():
    from tensorflow.python.client.session import BaseSession
    return sum(type(each).__mro__.count(BaseSession) for each in gc.get_objects())

gc.disable()
client = zoo_serving.create_app(sys.argv[1], log=False).test_client()
assert client.post("/predict/m", json={"inputs": [[9, 2]]}).status_code == 200 and sessions() == 1
zoo.Registry(sys.argv[1]).remove("m@1", force=True)
while sessions():
    time.sleep(0.2)
assert not gc.get_freeze_count()
"""


def test_the_first_tensorflow_model_is_freed_once_it_is_removed(trained, tmp_path):
    samples.republish(trained("regression").version, tmp_path, "m")
    manifest = tmp_path / "m" / "1" / "assets.extra" / "zoo.json"
    manifest.write_text(manifest.read_text().replace('"assets.extra/predict.tflite",', "null,"))
    run(tmp_path, program=[sys.executable, "-c", FREEING], timeout=60)
