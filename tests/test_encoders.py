"""Encoders: finding them, a third party's, and what the check catches."""

import os
import re
import sys
import tomllib

import pytest
from kit import ROOT, run, run_json, samples

import zoo
from zoo.testing import check_encoder

GUIDE = (ROOT / "docs" / "encoders.md").read_text()
WITHOUT_TENSORFLOW = """
import sys, zoo.cli
try: zoo.cli.main()
finally: assert "tensorflow" not in sys.modules
"""
TINY = '''
"""The mean of each colour."""
import keras, tensorflow as tf, zoo

class Tiny(zoo.Encoder):
    kind = "image"
    licence = "MIT"

    def build(self, input):
        pixels = keras.Input(input.shape)
        x = keras.layers.GlobalAveragePooling2D()(pixels)
        return keras.Model(pixels, {features})
    {more}
'''


def tiny(features="x", more=""):
    return TINY.format(features=features, more=more)


def from_guide(language):
    return re.search(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a package with one encoder on the path, of this process and of those that it starts."""
    (site := tmp_path / "site").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    packages = []

    def write(code, name="mine", package="zoo_mine"):
        (info := site / f"{package}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[zoo.encoders]\n{name} = {package}\n")
        (site / f"{package}.py").write_text(code)
        monkeypatch.syspath_prepend(site)
        packages.append(package)

    yield write
    for package in packages:
        sys.modules.pop(package, None)


def test_the_guides_encoder_passes_the_check_and_trains_a_model_that_needs_no_plugin(
    install, tmp_path
):
    points = tomllib.loads(from_guide("toml"))["project"]["entry-points"]["zoo.encoders"]
    install(from_guide("python"), "resnet18", points["resnet18"])
    check_encoder("resnet18", zoo.Image(64))

    flags = ["--data", samples.shapes(tmp_path / "photos"), "--size", 64, "--models", tmp_path]
    published = run_json("train", "images", "--encoder", "resnet18", *flags)
    assert published["metrics"]["test_accuracy"] >= 0.9

    (tmp_path / "site" / "zoo_resnet.py").unlink()
    del sys.modules["zoo_resnet"]
    model = zoo.load("images", tmp_path)
    assert model.version.manifest.facts == {"encoder": "resnet18", "encoder_licence": "Apache-2.0"}
    answers = model.predict([samples.shape(label, 99) for label in samples.SHAPES])
    assert [answer["label"] for answer in answers] == list(samples.SHAPES)


def test_a_version_records_the_encoder_that_auto_stood_for(trained):
    facts = trained("images").version.manifest.facts
    assert (facts["encoder"], facts["encoder_licence"]) == ("mobilenet_v2", "Apache-2.0")


def test_the_list_needs_no_tensorflow_and_a_broken_encoder_hides_no_other(install):
    install(tiny())
    install("import not_installed", "shoddy", "shoddy")
    rows = run_json("encoders", program=[sys.executable, "-c", WITHOUT_TENSORFLOW])
    listed = {row.pop("name"): row for row in rows}
    assert listed["mine"] == {
        "package": "zoo_mine",
        "version": "1.0",
        "kind": "image",
        "licence": "MIT",
        "summary": "The mean of each colour.",
    }
    assert (listed["mobilenet_v2"]["kind"], listed["minilm_words"]["kind"]) == ("image", "text")
    assert "shoddy (from shoddy) is broken" in listed["shoddy"]["error"]
    assert re.search(r"mine +zoo_mine +image +MIT +The mean", run("encoders").stdout)


def test_the_list_has_a_kind_and_licence_that_are_inherited(install):
    install("from zoo_plugins.encoders import mobilenet_v2 as m\nclass Mine(m.MobileNetV2): ...")
    (row,) = (row for row in run_json("encoders") if row["name"] == "mine")
    assert (row["kind"], row["licence"]) == ("image", "Apache-2.0")


@pytest.mark.parametrize(
    ("code", "options", "message"),
    [
        (tiny(), {"encoder": "mobilenet"}, "no encoder 'mobilenet'. Give one of: .*mobilenet_v2"),
        (tiny(), {"encoder": "minilm_words"}, "takes the kind text, not image"),
        (tiny(), {"fine_tune_blocks": 1}, "has 0 blocks that can be fine-tuned"),
        (tiny(), {"encoder": "auto", "fine_tune_blocks": 18}, "has 17 blocks"),
        ("1 / 0", {}, r"is broken at zoo_mine\.py, line 1: ZeroDivisionError"),
        ("", {}, "must define one subclass of zoo.Encoder, and defines 0"),
        (tiny(more="licence = None"), {}, "must set `licence` to a string"),
        (tiny(more="del build"), {}, "is broken.*abstract.*build"),
    ],
    ids=["unknown", "kind", "no blocks", "blocks", "crash", "no class", "no licence", "no build"],
)
def test_a_wrong_encoder_is_refused_before_any_data_is_read(
    install, tmp_path, code, options, message
):
    install(code)
    with pytest.raises(zoo.ZooError, match=message):
        zoo.train("images", data="missing", models=tmp_path, **{"encoder": "mine"} | options)


def test_a_name_that_two_packages_use_needs_the_package(install):
    install(tiny(), "mobilenet_v2")
    with pytest.raises(zoo.ZooError, match="say tf-zoo:mobilenet_v2 or zoo_mine:mobilenet_v2"):
        zoo.find_encoder("mobilenet_v2", "image")
    assert zoo.find_encoder("zoo_mine:mobilenet_v2", "image").licence == "MIT"


def test_the_built_in_encoders_pass_the_check_and_have_their_documented_widths():
    for name, kind, input, width in [
        ("mobilenet_v2", "image", zoo.Image(64), 1280),
        ("mobilenet_v4_small", "image", zoo.Image(64), 960),
        ("dinov2_small", "image", zoo.Image(32), 1536),
        ("minilm_words", "text", zoo.Text(), 384),
        ("minilm", "text", zoo.Text(), 384),
    ]:
        encoder = zoo.find_encoder(name, kind)
        check_encoder(encoder, input)
        assert encoder.build(input).output_shape == (None, width)


FAULTS = {
    "feature maps": (tiny("pixels * 2"), r"gives the shape \[4, 8, 8, 3\]"),
    "overflow": (tiny("x * 1e4"), "not finite in float16"),
    "constant": (tiny("x * 0"), "the same features whatever the input"),
    "noise": (
        tiny("keras.layers.Lambda(lambda x: x + tf.random.normal(tf.shape(x)))(x)"),
        "different features to equal calls",
    ),
    "rows that mix": (tiny("x - keras.ops.mean(x, 0)"), "rows affect each other"),
    "weights not loaded": (tiny("keras.layers.Dense(4)(x)"), "each time it is built"),
    "blocks without split": (tiny(more="blocks = 2"), "a tail with nothing to train"),
    "another network when split": (
        tiny(more="def split(self, input, n): return self.build(input), keras.layers.Rescaling(2)"),
        r"other features from split\(input, 0\)",
    ),
    "no model": (tiny(more="def build(self, input): ..."), "a Keras model, not a NoneType"),
    "crash": (tiny("1 / 0"), "is broken.*ZeroDivisionError"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_check_catches(install, fault):
    code, message = FAULTS[fault]
    install(code)
    with pytest.raises(zoo.ZooError, match=message):
        check_encoder("mine", zoo.Image(8))


@pytest.mark.parametrize(
    ("kind", "message"), [("smell", "'smell', which is not installed"), ("row", "needs columns")]
)
def test_the_check_says_why_it_cannot_make_up_an_input(install, kind, message):
    install(tiny(more=f"kind = {kind!r}"))
    with pytest.raises(zoo.ZooError, match=message):
        check_encoder("mine")


def test_a_run_cannot_start_from_a_version_with_another_encoder(tmp_path):
    from zoo.registry.manifest import Manifest

    folder = tmp_path / "pets" / "1"
    folder.mkdir(parents=True)
    (folder / "saved_model.pb").touch()
    Manifest("now", options={"encoder": "resnet"}, facts={"encoder": "resnet"}).write(folder)
    with pytest.raises(zoo.ZooError, match="stands on the encoder resnet: pass --encoder resnet"):
        zoo.train("cats_dogs", data=tmp_path, models=tmp_path, start_from="pets@1")
    with pytest.raises(zoo.ZooError, match="no encoder 'resnet'"):  # auto stands for the parent's
        zoo.train("images", data=tmp_path, models=tmp_path, start_from="pets@1")
