"""TensorFlow Serving's REST API, for its own models and for ours."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from kit import SHARED, needs_shared, run, run_json, samples
from kit.servers import SERVERS, started

import zoo
from zoo import wire
from zoo.runtime import tensors

UPSTREAM = SHARED / "tf-serving"


def same(got, expected):
    """Equal as parsed JSON, where NaN equals NaN and 7 equals 7.0."""
    options = {"parse_int": float, "parse_constant": str}
    return json.loads(got, **options) == json.loads(expected, **options)


@needs_shared
@pytest.mark.parametrize("kind", SERVERS)
def test_the_upstream_cases_pass(tmp_path, kind):
    suite = json.loads((UPSTREAM / "cases.json").read_text())
    for name, model in suite["models"].items():
        for folder in (UPSTREAM / model["dir"]).iterdir():
            if int(folder.name) in model.get("versions", [int(folder.name)]):
                shutil.copytree(folder, tmp_path / name / folder.name)
        for label, number in model.get("labels", {}).items():
            zoo.Registry(tmp_path).promote(f"{name}@{number}", label)
    failures = {}
    with started(kind, tmp_path) as server:
        for case in suite["cases"]:
            reply = server.ask(case["path"], case["body"], method=case["method"])
            expected = case.get("expected_raw") or json.dumps(case.get("expected"))
            right = (
                list(reply.json) == ["error"] if expected == "null" else same(reply.body, expected)
            )
            if reply.status != case["status"] or not right:
                failures[case["id"]] = reply.status, reply.body[:300]
    assert failures == {} and len(suite["cases"]) > 20


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    """A SavedModel that knows nothing of the zoo."""
    import tensorflow as tf

    def signature(function, **specs):
        named = [tf.TensorSpec(shape, dtype, name) for name, (shape, dtype) in specs.items()]
        return tf.function(function, autograph=False).get_concrete_function(*named)

    def from_examples(inputs):
        spec = {
            "n": tf.io.FixedLenFeature([], tf.int64),
            "w": tf.io.FixedLenFeature([], tf.float32),
        }
        parsed = tf.io.parse_example(inputs, spec)
        return {"outputs": tf.cast(parsed["n"], tf.float32) * parsed["w"]}

    floats, texts = ([None], tf.float32), ([None], tf.string)
    signatures = {
        "serving_default": signature(
            lambda x: {"y": 2 * x, "n": tf.size(x) + 0 * tf.cast(x, tf.int32)}, x=floats
        ),
        "echo": signature(lambda a, b: {"a": a, "b_bytes": b}, a=texts, b=texts),
        "total": signature(lambda x: {"sum": tf.reduce_sum(x)}, x=([None], tf.int64)),
        "half": signature(lambda x: {"y": x}, x=([None], tf.float16)),
        "examples": signature(from_examples, inputs=texts),
    }
    folder = tmp_path_factory.mktemp("foreign")
    tf.saved_model.save(tf.Module(), str(folder), signatures)
    return folder


@pytest.fixture(scope="module", params=SERVERS)
def running(request, foreign, trained, tmp_path_factory):
    root = tmp_path_factory.mktemp("registry")
    for name in ("plain", "batched", "broken"):
        shutil.copytree(foreign, root / name / "1")
    (root / "broken" / "1" / "saved_model.pb").write_bytes(b"junk")
    for name in ("mnist", "vae", "text", "regression"):
        samples.republish(trained(name).version, root, name)
    with started(request.param, root, batch=["batched"]) as server:
        yield server


RAW = {"b64": "/wA="}


@pytest.mark.parametrize(
    ("action", "body", "answer"),
    [
        ("predict", {"instances": [0.1]}, {"predictions": [{"y": 0.2, "n": 1}]}),
        ("predict", {"inputs": {"x": [1, 2], "extra": 0}}, {"outputs": {"y": [2, 4], "n": [2, 2]}}),
        ("predict", {"signature_name": "total", "inputs": [2**60, 1]}, {"outputs": 2**60 + 1}),
        (
            "predict",
            {"signature_name": "echo", "instances": [{"a": {"b64": "w6k"}, "b": {"b64": "_wA="}}]},
            {"predictions": [{"a": "é", "b_bytes": RAW}]},
        ),
        (
            "regress",
            {
                "signature_name": "examples",
                "context": {"w": 0.5},
                "examples": [{"n": 3}, {"n": True}],
            },
            {"results": [1.5, 0.5]},
        ),
        ("predict", {"signature_name": "total", "instances": [1]}, 400),
        ("predict", {"signature_name": "total", "inputs": [1.0]}, 400),
        ("predict", {"signature_name": "echo", "instances": ["a"]}, 400),
        ("predict", {"signature_name": "echo", "instances": [{"a": "", "b": "", "c": ""}]}, 400),
        ("predict", {"signature_name": "half", "instances": [1]}, 501),
        ("predict", {"signature_name": 1, "instances": [1]}, 400),
        ("predict", {"instances": []}, 400),
        ("predict", {"instances": [True]}, 400),
        ("regress", {"signature_name": "examples", "examples": [{"n": 1, "w": 2}]}, 400),
        (
            "regress",
            {"signature_name": "examples", "context": {"n": 1}, "examples": [{"n": 1}]},
            400,
        ),
        ("classify", {"signature_name": "examples", "examples": [{"n": 1, "w": 2.0}]}, 400),
    ],
)
def test_the_protocols_rules(running, action, body, answer):
    reply = running.ask(f"/v1/models/plain:{action}", json.dumps(body) + " trailing bytes")
    assert (reply.status if isinstance(answer, int) else reply.json) == answer


@pytest.mark.parametrize(
    "path", ["/v1/models/plain:Predict", "/V1/Models/plain/Versions/1:PREDICT"]
)
def test_the_protocols_own_words_may_be_in_any_case(running, path):
    assert running.ask(path, {"instances": [1]}).json == {"predictions": [{"y": 2, "n": 1}]}


def test_a_model_that_cannot_load_is_reported_and_the_others_go_on(running):
    (status,) = running.ask("/v1/models/broken").json["model_version_status"]
    assert status["state"] == "END" and "cannot load" in status["status"]["error_message"]
    assert running.ask("/v1/models/broken:predict", {"instances": [1]}).status == 503
    listed = {each["name"]: each["default"] for each in running.ask("/v1/models").json["models"]}
    assert (listed["broken"], listed["plain"]) == (None, 1)


@pytest.mark.parametrize("name", ["plain", "batched"])
def test_a_foreign_model_is_batched_only_if_asked(running, name):
    def ask(n):
        return running.ask(f"/v1/models/{name}:predict", {"instances": [n]}).json["predictions"][0]

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(ask, range(300)))
    assert [answer["y"] for answer in answers] == list(range(0, 600, 2))
    assert name == "batched" or {answer["n"] for answer in answers} == {1}
    sizes = running.ask(f"/v1/models/{name}:predict", {"inputs": [0] * 300}).json["outputs"]["n"]
    assert sizes == ([300] * 300 if name == "plain" else [256] * 256 + [44] * 44)


def test_our_models_answer_as_their_saved_models_do(running, trained):
    files = np.array(zoo.Digit().samples(), object)
    expected = trained("mnist").bundle.graph.run("serving_default", {"image_bytes": files})
    answers = running.ask("/v1/models/mnist/versions/1:predict", {"instances": files}).json
    assert [row["label"].encode() for row in answers["predictions"]] == list(expected["label"])
    signatures = running.ask("/v1/models/mnist/metadata").json["metadata"]["signature_def"]
    assert signatures["signature_def"] == trained("mnist").bundle.graph.signatures


def test_an_imported_model_works_through_every_interface(foreign, running, tmp_path):
    run("import", foreign, "--name", "theirs", "--models", tmp_path)
    expected = [{"y": 3.0, "n": 1}]
    assert zoo.load("theirs", tmp_path).predict([1.5]) == expected
    assert run_json("predict", "theirs", "1.5", "--models", tmp_path)["predictions"] == expected
    assert running.ask("/predict/plain", {"inputs": [1.5]}).json["predictions"] == expected


def test_schemathesis_finds_no_fault_against_our_own_description(running, tmp_path):
    checks = "not_a_server_error,content_type_conformance,response_schema_conformance"
    # Its coverage phase spends many minutes making lists of 10,001 rows.
    options = ["--checks", checks, "--max-examples", 12, "--seed", 1, "--phases", "fuzzing"]
    (tmp_path / "schemathesis.toml").write_text(
        '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "4xx", 501]\n'
    )
    program = [sys.executable, "-m", "schemathesis.cli"]
    address = f"{running.url}/openapi.json"
    done = run("run", address, *options, program=program, cwd=tmp_path, timeout=180)
    assert "generated" in done.stdout


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["x", "b64"]), inner)
    ),
    max_leaves=8,
)
DTYPES = {"DT_FLOAT": "f4", "DT_DOUBLE": "f8", "DT_INT8": "i1", "DT_UINT64": "u8", "DT_BOOL": "?"}


@given(
    JSON, st.sampled_from([*DTYPES, "DT_STRING"]), st.sampled_from(["from_rows", "from_columns"])
)
def test_any_json_gives_a_tensor_or_our_own_error(value, dtype, form):
    try:
        tensor = getattr(tensors, form)(value, {"x": {"dtype": dtype}})["x"]
    except zoo.ZooError as error:
        assert str(error)
    else:
        assert tensor.dtype == DTYPES.get(dtype, object)


@given(st.sampled_from(list(DTYPES)), st.data())
def test_a_tensor_survives_the_round_trip(dtype, data):
    tensor = data.draw(arrays.arrays(DTYPES[dtype], arrays.array_shapes(min_dims=0, max_side=3)))
    sent = json.loads(wire.dumps(tensors.to_columns({"x": tensor})))
    np.testing.assert_array_equal(tensors.read(sent, dtype, "x"), tensor, strict=True)


@given(st.sampled_from(["mnist", "vae", "text", "regression", "plain"]), st.data())
def test_no_json_gives_a_500(running, name, data):
    field = data.draw(st.sampled_from(["instances", "inputs", "examples"]))
    action = ":regress" if field == "examples" else ":predict"
    path = data.draw(st.sampled_from([f"/v1/models/{name}{action}", f"/predict/{name}"]))
    assert running.ask(path, json.dumps({field: data.draw(JSON)})).status in (200, 400)
