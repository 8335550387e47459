"""A request's work is limited before it is done, and a large one lets small ones through."""

import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import eventually, multipart, samples
from kit.servers import SERVERS, started
from PIL import Image

import zoo
from zoo_serving.http import bodies
from zoo_serving.models import limits
from zoo_serving.models.capacity import MAX_HELD_BYTES, Capacity, Unavailable
from zoo_serving.models.served import Served
from zoo_serving.settings import Settings

ZIPPED = {"Content-Encoding": "gzip", "Content-Type": "application/json"}


@pytest.fixture(scope="module", params=SERVERS)
def running(request, trained, tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    for name in ("mnist", "vae", "text"):
        samples.republish(trained(name).version, root, name)
    with started(request.param, root) as server:
        yield server


def many(field, item, count):
    return gzip.compress(b'{"%s":[%s]}' % (field, b",".join([item] * count)), 1), ZIPPED


def blank(side, mode="1", form="PNG", **options):
    return samples.encoded(
        Image.new(mode, side if isinstance(side, tuple) else (side,) * 2), form, **options
    )


COSTLY = {
    "objects": ("/predict/mnist", lambda: many(b"inputs", b"{}", 22_000_000), "100,000 may be obj"),
    "numbers": ("/v1/models/mnist:predict", lambda: many(b"inputs", b"0", 30_000_000), "5,000,000"),
    "parts": ("/predict/text", lambda: multipart(*[b"a"] * 10_010), "10,000 inputs"),
    "pixels": ("/predict/mnist", lambda: multipart(*[blank(10_000)] * 12), "1,000,000,000 pixels"),
    "pixels as tensors": (
        "/v1/models/mnist:predict",
        lambda: ({"instances": [blank(10_000)] * 12},),
        "1,000,000,000 pixels",
    ),
    "characters": (
        "/predict/text",
        lambda: many(b"inputs", b'"%s"' % (b"word " * 800_000), 15),
        "20,000,000 characters",
    ),
    "a costly format": (
        "/predict/vae/interpolate",
        lambda: multipart(blank(9), blank(7000, "I;16", compress_level=1)),
        "input 2 has 49,000,000 pixels",
    ),
    "a long side": ("/predict/mnist", lambda: (blank((1, 10**6)),), "side of more than 65,535"),
}


@pytest.mark.parametrize("case", COSTLY)
def test_a_costly_request_is_refused_with_its_limit(running, case):
    path, make, limit = COSTLY[case]
    reply = running.ask(path, *make())
    assert reply.status == 413 and limit in reply.json["error"]


def test_what_is_in_a_text_does_not_count_as_values(running):
    text = '{{{,,, \\"[ \\\\' * 40_000
    assert running.ask("/predict/text", {"inputs": [text, text]}).status == 200


@given(st.lists(st.text('{[,"\\u\n', max_size=6), min_size=1), st.integers(1, 9))
def test_the_count_of_json_is_exact_wherever_the_body_is_cut(texts, step):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bodies, "SMALL_BYTES", step)
        *_, counts = bodies.count_json(json.dumps([*texts, {}]).encode())
    assert counts == (len(texts) + 1, 1, len("".join(texts)))


def test_a_huge_image_is_read_as_its_small_self_is(running):
    (pixels,), (label,) = samples.digits(1)
    exif = Image.Exif()
    exif[0x0112] = 6
    huge = Image.fromarray(pixels).rotate(90).resize((5001, 4003), Image.Resampling.BILINEAR)
    file = samples.encoded(huge.convert("P"), exif=exif, compress_level=1)
    assert running.ask("/predict/mnist", file).json["predictions"][0]["label"] == str(label)
    gap = zoo.Image(28, 1).decode([file])[0, :, :, 0] - pixels.astype(float)
    assert np.abs(gap).mean() < 8


def test_slices_keep_the_order_and_the_places_of_a_large_requests_inputs(running, trained):
    files = [samples.encoded(Image.fromarray(digit)) for digit in samples.digits(1500)[0]]
    answers = running.ask("/predict/mnist", {"inputs": files}).json["predictions"]
    assert [a["label"] for a in answers] == [a["label"] for a in trained("mnist").predict(files)]
    assert "input 1501" in running.ask("/predict/mnist", {"inputs": [*files, b"x"]}).json["error"]


def test_an_answer_of_too_many_probabilities_is_refused():
    endpoint = zoo.Endpoint(zoo.Text(), zoo.Classes(tuple(map(str, range(5000)))), None)
    assert len(limits.measure(endpoint, ["a"] * 400)) == 400
    with pytest.raises(zoo.TooLarge, match="2,000,000 probabilities"):
        limits.measure(endpoint, ["a"] * 401)


def test_large_requests_take_turns_by_the_slice_and_small_ones_pass_them(trained):
    capacity, go, calls = Capacity(Settings(queue=4)), threading.Event(), []
    served = Served(trained("text").version, Settings(), capacity)

    def network(inputs):
        batch = inputs["inputs"]
        calls.append(batch[0][:1] * len(batch))
        assert len(batch[0]) < 9 or go.wait(30)
        return {"values": np.zeros((len(batch), 3))}

    endpoint = replace(served.model.endpoint(), input=zoo.Text(), network=network, encoder=None)
    with ThreadPoolExecutor() as pool:
        pool.submit(served.run, endpoint, ["a" * 200_000] * 3)
        eventually(lambda: calls)
        pool.submit(served.run, endpoint, ["b" * 200_000] * 2)
        eventually(lambda: capacity.bulk.is_crowded)
        assert served.run(endpoint, ["c", "c"]).shape == (2, 3)
        with pytest.raises(Unavailable, match="long requests"):
            served.run(endpoint, ["d" * 200_000] * 2)
        go.set()
    assert calls[:2] == [b"a", b"cc"] and sorted(calls[2:]) == [b"a", b"a", b"b", b"b"]
    assert b"b" in calls[2:4]


def test_a_large_body_waits_for_memory():
    capacity, entered = Capacity(Settings()), threading.Event()

    def enter():
        with capacity.holding(2):
            entered.set()

    with ThreadPoolExecutor() as pool:
        with capacity.holding(MAX_HELD_BYTES - 1):
            pool.submit(enter)
            assert not entered.wait(0.2)
        assert entered.wait(30)
