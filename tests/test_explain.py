"""Explanations point at the part of an input that decides its answer."""

import io
import random

import numpy as np
import pytest
from kit import run, run_json, samples
from PIL import Image

import zoo
from zoo import wire
from zoo.plugins.occlusion import by_stretches

PATCH = 40


def patched(label, seed):
    """A scene with a patch somewhere on it, and that patch's box as shares of the sides."""
    chance, image = random.Random(seed), samples.scene(seed, (200, 160))
    x, y = chance.randrange(200 - PATCH), chance.randrange(160 - PATCH)
    stripes = np.indices((PATCH, PATCH)) // 5
    pattern = {"stripes": stripes[0], "checks": stripes.sum(axis=0)}[label] % 2
    image.paste(Image.fromarray(np.uint8(255 * pattern)), (x, y))
    return image, (x / 200, y / 160, (x + PATCH) / 200, (y + PATCH) / 160)


def test_the_heat_maps_peak_is_on_the_patch_that_makes_the_class(tmp_path):
    labels = ["stripes", "checks"] * 40
    photos = {f"{label}/{n}.png": patched(label, n)[0] for n, label in enumerate(labels)}
    options = {"encoder": "mobilenet_v2", "size": 128, "views": 1}
    zoo.train("images", data=samples.saved(tmp_path / "p", photos), models=tmp_path, **options)
    images, boxes = zip(*(patched(x, 100 + n) for n, x in enumerate(labels[:20])), strict=True)
    peaks = [each["explanation"]["peak"] for each in zoo.load("images", tmp_path).explain(images)]
    hits = [
        left <= peak["x"] <= right and top <= peak["y"] <= bottom
        for peak, (left, top, right, bottom) in zip(peaks, boxes, strict=True)
    ]
    assert sum(hits) >= 18


def test_the_weightiest_word_is_the_one_that_makes_the_class(trained):
    words = [(word, team) for team, own in samples.TOPICS.items() for word in own.split()]
    texts = [f"hello  we {word} today, thanks" for word, _ in words]
    hits = 0
    for text, (word, team), each in zip(texts, words, trained("text").explain(texts), strict=True):
        best = max(each["explanation"]["words"], key=lambda part: part["weight"])
        hits += (each["explanation"]["of"], text[best["start"] : best["end"]]) == (team, word)
    assert hits >= 0.9 * len(words)


def test_a_long_text_goes_in_runs_and_an_empty_one_has_no_words(trained):
    long, empty = trained("text").explain(["my " * 500 + "refund " + "we " * 500, ""])
    runs = long["explanation"]["words"]
    assert len(runs) <= 100 and "refund" in max(runs, key=lambda run: run["weight"])["text"]
    assert empty["explanation"]["words"] == []


def test_the_weightiest_column_is_the_one_that_makes_the_class(trained):
    rows = [row for row in samples.customer_rows(900)[600:] if row["Plan"] != "Basic"]
    leavers = trained("table").explain([row for row in rows if row["Left"] == "yes"])
    assert np.mean([each["explanation"]["columns"][0]["name"] == "Note" for each in leavers]) >= 0.9


def test_a_linear_models_weights_are_in_the_targets_units(trained):
    model = trained("regression")
    area, age = model.endpoint().input.usual
    (answer,) = model.explain({"area": area + 10, "age": age + 1})
    weights = [(each["name"], each["weight"]) for each in answer["explanation"]["columns"]]
    assert weights == [("area", pytest.approx(25_000, 0.01)), ("age", pytest.approx(-800, 0.01))]


def test_another_kind_is_hidden_a_stretch_at_a_time():
    occlusion = by_stretches(np.ones(100))
    lost = 1 - occlusion.batch(range(occlusion.hidings))[:, 50:55].mean(axis=1)
    assert occlusion.describe(lost)["summary"] == "50% to 55% (+1)"


def test_the_command_and_the_route_explain_as_python_does(trained, models, server, tmp_path):
    text = "please refund my order"
    expected = trained("text").explain(text)
    assert run_json("explain", "text", text, "--models", models)["predictions"] == expected
    assert (
        "billing, because of  refund (+" in run("explain", "text", text, "--models", models).stdout
    )
    assert server.ask("/explain/text", {"inputs": [text]}).json["predictions"] == expected

    trained("regression")
    answer, why = run("explain", "regression", "100,10", "--models", models).stdout.splitlines()
    assert answer.split() == ["100,10", "272000"] and "area = 100" in why

    trained("mnist")
    Image.fromarray(samples.digits(1)[0][0]).save(tmp_path / "seven.png")
    run("explain", "mnist", "seven.png", "--models", models, cwd=tmp_path)
    (served,) = server.ask("/explain/mnist", (tmp_path / "seven.png").read_bytes()).json[
        "predictions"
    ]
    drawn = wire.unwrapped(served["explanation"]["image"])
    assert drawn == (tmp_path / "seven-why.png").read_bytes()
    assert Image.open(io.BytesIO(drawn)).size == (320, 320)


@pytest.mark.parametrize(
    "path, inputs, status, cause",
    [
        ("text", ["a"] * 101, 413, "up to 100 inputs to explain"),
        ("text", ["a " * 100_001], 413, "up to 200,000 characters to explain"),
        ("text", [], 400, "no inputs"),
        ("text", ["a", 7], 400, "input 2: expected a text"),
        ("text/embed", ["a"], 400, "cannot explain"),
    ],
)
def test_what_cannot_be_explained_is_refused(trained, server, path, inputs, status, cause):
    trained("text")
    reply = server.ask(f"/explain/{path}", {"inputs": inputs})
    assert reply.status == status and cause in reply.json["error"]
