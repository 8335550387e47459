"""A third party's kind and task, as the guide has them, and what the check catches in one."""

import os
import random
import re
import sys
import tomllib

import pytest
from kit import ROOT

import zoo
from zoo.kinds.table.kind import TYPES
from zoo.plugins import components
from zoo.testing import check, check_kind, check_task, serving

GUIDE = (ROOT / "docs" / "kinds.md").read_text()
FILES = dict(re.findall(r"This is `(\w+\.py)`:\n\n```python\n(.*?)```", GUIDE, re.DOTALL))
FILES["entry_points.txt"] = "".join(
    f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in points.items())
    for toml in re.findall(r"```toml\n(.*?)```", GUIDE, re.DOTALL)
    for group, points in tomllib.loads(toml)["project"]["entry-points"].items()
)
VERDICTS = {"awful": 1, "passable": 3, "superb": 5}
FILLER = ["the", "plot", "cast", "music", "was", "film", "quite", "ending", "scene", "story"]
TEXTS = [f"The film was quite {verdict.upper()}" for verdict in VERDICTS]
TEXTS += ["", "Überall  unknown\twords", "superb " * 99]


def forget_plugins():
    components.find.cache_clear()
    for name in FILES:
        sys.modules.pop(name.removesuffix(".py"), None)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put the guide's package on the path, with `old` changed to `new`, and give its folder."""

    def write(old="", new="", files=FILES):
        assert any(old in text for text in files.values())
        site = tmp_path / "site"
        (info := site / "zoo_ratings-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Name: zoo_ratings\nVersion: 1.0\n")
        for name, text in files.items():
            (site if name.endswith(".py") else info).joinpath(name).write_text(
                text.replace(old, new)
            )
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        monkeypatch.syspath_prepend(site)
        forget_plugins()
        return site

    yield write
    forget_plugins()


@pytest.fixture
def reviews(tmp_path):
    draw, lines = random.Random(0), ["text,label"]
    for verdict, stars in list(VERDICTS.items()) * 100:
        words = draw.sample([verdict, *draw.sample(FILLER, 4)], 5)
        lines.append(f"{' '.join(words)},{stars}")
    (tmp_path / "reviews.csv").write_text("\n".join(lines))
    return tmp_path / "reviews.csv"


def test_the_guides_model_answers_alike_with_and_without_its_plugin(install, reviews, tmp_path):
    site, models = install(), tmp_path / "models"
    version = zoo.train("ratings", data=reviews, models=models, quiet=True)
    record = version.manifest.endpoints["predict"]
    assert version.metrics["test_mae"] < 0.2
    assert record["twin"] and list(record["takes"]["tensors"]) == ["ids", "mask"]
    vocabulary = (version.path / record["input"]["vocabulary"]["asset"]).read_text()
    assert set(vocabulary.split()) == {*VERDICTS, *FILLER}

    answers = zoo.load("ratings", models).predict(TEXTS)
    assert [answer["stars"] for answer in answers[:3]] == list(VERDICTS.values())
    values = [{"value": pytest.approx(answer["value"], abs=1e-4)} for answer in answers]

    def served():
        with serving(models, "--workers", "1") as server:
            assert server.ask("/predict/ratings", {"inputs": [7]}).status == 400
            assert b"text/plain" in server.ask("/openapi.json").body
            (listed,) = server.ask("/v1/models").json["models"][0]["versions"]
            shown_as = listed["endpoints"]["predict"]["gives"]["display"]["type"]
            assert shown_as == ("number" if site.exists() else "json")
            return server.ask("/predict/ratings", {"inputs": TEXTS}).json["predictions"]

    assert served() == [answer | value for answer, value in zip(answers, values, strict=True)]
    site.rename(tmp_path / "uninstalled")
    assert served() == values


def test_the_guides_package_passes_the_check(install, reviews):
    install()
    assert list(check("ratings", data=reviews)) == ["test_mae"]


FAULTS = {
    "kind with no entry point": ("words = zoo_words:Words", "", "Words .* has no entry point"),
    "misnamed entry point": ("stars = zoo", "rating = zoo", "must be called stars"),
    "entry point to a module": ("zoo_words:Words", "zoo_words", "a subclass of zoo.Kind"),
    "other shape": ("shape = (self.length,)", "shape = (8,)", r"ids as int32 of shape \[8\]"),
    "other type": ("length, np.int32", "length, np.float32", "decode to float32"),
    "crash on bad input": ("self.as_utf8(item)", "item.encode()", "ZooError, not AttributeError"),
    "takes anything": ("self.as_utf8(item)", "str(item).encode()", "takes null as an input"),
    "list in a field": ("replace(self, ", "replace(self, length=[32], ", "come back equal"),
    "set in a field": ("most: int = 5", "most: object = frozenset()", "fields must give JSON"),
    "prediction": ("round(value),", "{round(value)},", r"present\(\) must give JSON"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_check_catches(install, reviews, fault):
    old, new, message = FAULTS[fault]
    install(old, new)
    with pytest.raises(zoo.ZooError, match=message):
        check("ratings", data=reviews)


def test_the_check_covers_an_encoder_that_the_recipe_does_not_use(install, reviews):
    encoder = "import zoo\nclass E(zoo.Encoder):\n kind, licence = 'text', 'MIT'\n build = print"
    points = FILES["entry_points.txt"] + "[zoo.encoders]\nidle = zoo_idle\n"
    install(files=FILES | {"zoo_idle.py": encoder, "entry_points.txt": points})
    with pytest.raises(zoo.ZooError, match=r"encoder idle .* must build a Keras model"):
        check("ratings", data=reviews)


def test_every_built_in_kind_and_task_passes_the_check():
    kinds = [zoo.Image(8), zoo.Digit(), zoo.Between(8), zoo.Text(), zoo.Seed(2), zoo.Vector(2)]
    kinds += [zoo.Row(("a", "b")), zoo.Tokens(vocabulary=bytes(4))]
    kinds += [zoo.TableRow.of([each(holds) for holds, each in TYPES.items()])]
    tasks = [zoo.Classes(("a", "b")), zoo.Labels(("a", "b")), zoo.Number(), zoo.Score()]
    tasks += [zoo.Values(), zoo.Picture()]
    for kind in kinds:
        check_kind(kind)
    for task in tasks:
        check_task(task)
    every = components.installed(components.KINDS) | components.installed(components.TASKS)
    built_in = {each for each in every.values() if each.__module__.startswith("zoo.")}
    assert built_in == set(map(type, kinds + tasks))


def test_a_kind_with_no_decoder_in_the_graph_takes_its_words_and_its_tensors():
    import numpy as np

    class Colour(zoo.Kind):
        shape = (3,)

        def read(self, item):
            if not isinstance(item, str):
                raise zoo.ZooError("not a colour")
            return list(bytes.fromhex(item[1:]))

    kind = Colour()
    items = [kind.parse("#ff8800")]
    assert kind.decode(kind.from_tensors(kind.to_tensors(items))).tolist() == [[255, 136, 0]]
    with pytest.raises(zoo.ZooError, match=r"must have the shape \[3\]"):
        kind.from_tensors({"inputs": np.zeros((1, 2))})
