import csv
import json
import os
import re
import sys

import pytest
from kit import hosting, multipart, run, run_json, samples
from PIL import Image

import zoo
from zoo.cache import FEATURES, trim
from zoo_plugins.encoders import hub

HEAVY = "import sys, zoo.cli\ntry: zoo.cli.main()\nfinally: assert 'tensorflow' not in sys.modules"


@pytest.fixture(autouse=True)
def in_scratch(models, tmp_path, monkeypatch):
    monkeypatch.setenv("ZOO_MODELS", str(models))
    monkeypatch.chdir(tmp_path)


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_training_prints_one_json_value_and_no_noise(tmp_path):
    done = run("train", "regression", "--name", "a", "--models", "m", "--json", "--epochs", "2")
    printed = json.loads(done.stdout)
    assert (printed["name"], printed["version"]) == ("a", 1) and "test_mse" in printed["metrics"]
    assert printed["path"] == str(tmp_path / "m" / "a" / "1")
    assert all(
        re.match("Training on|Data|Stage|  |Export", line) for line in done.stderr.splitlines()
    )


@pytest.mark.parametrize(
    "command", ["--help", "recipes", "models", "show mnist", "predict mnist 7.png"]
)
def test_quick_commands_never_import_tensorflow(trained, command):
    trained("mnist")
    Image.fromarray(samples.digits(1)[0][0]).save("7.png")
    done = run(*command.split(), program=[sys.executable, "-c", HEAVY])
    assert done.stdout and not done.stderr


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("train nothing", 1, "there is no recipe 'nothing'"),
        ("train mnist --name ../x", 1, "cannot name a model"),
        ("train mnist --epoch 3", 2, "mnist (from tf-zoo) has no option --epoch"),
        ("train mnist --epochs 0", 1, "check --epochs"),
        ("train images", 1, "pass --data"),
        ("predict nothing x", 1, "there is no model 'nothing'"),
        ("predict regression@9 1,2", 1, "has no version 9"),
        ("predict regression 1", 1, "expected 2 finite numbers (area, age)"),
        ("predict regression tabel.csv", 1, "there is no file or folder tabel.csv"),
        ("predict regression --jsn", 2, "No such option"),
        ("promote regression 7", 1, "cannot name an alias"),
        ("import . --name a", 1, "has no saved_model.pb"),
        ("serve --host 0.0.0.0 --port 0", 1, "set ZOO_API_KEY"),
    ],
)
def test_a_mistake_gets_a_message(trained, command, status, message):
    trained("regression")
    assert message in run(*command.split(), status=status).stderr


def test_a_photo_gets_the_same_probabilities_everywhere(trained, server, tmp_path):
    samples.shape("other").save(photo := tmp_path / "photo.jpg")
    model, content = trained("images"), photo.read_bytes()
    expected = model.answer(model.predict(photo))
    assert run_json("predict", "images", photo) == expected
    for body in [(content,), multipart(content), ({"inputs": [content]},)]:
        answer = server.ask("/predict/images", *body).json
        assert answer.keys() == expected.keys()
        probabilities = expected["predictions"][0]["probabilities"]
        assert answer["predictions"][0]["probabilities"] == pytest.approx(probabilities, abs=1e-6)


def test_one_broken_photo_costs_a_folder_only_its_own_row(trained, tmp_path):
    trained("images")
    samples.shapes(tmp_path / "new", 10, ["disc"])
    (tmp_path / "new" / "disc" / "5.jpg").write_bytes(b"junk")
    done = run("predict", "images", "new", "-o", "out.csv", status=1)
    assert "1 of 10 had no answer. new/disc/5.jpg: not an image" in done.stderr
    assert [row["label"] for row in rows_of("out.csv")] == ["disc"] * 5 + [""] + ["disc"] * 4


def test_a_table_keeps_its_columns_and_no_cell_becomes_a_formula(trained, tmp_path):
    trained("text")
    rows = [("label", "Body", "=x"), ("-3", "=cmd() parcel delivery", "@a"), ("7", "refund", "é")]
    samples.table(tmp_path / "in.csv", rows)
    run("predict", "text", "in.csv", "-o", "out.csv")
    first, second = rows_of("out.csv")
    assert list(first.values())[:4] == ["-3", "'=cmd() parcel delivery", "'@a", "'=1+1"]
    assert (second["input_label"], second["'=x"], second["label"]) == ("7", "é", "billing")
    lines = run("predict", "text", "in.csv", "--format", "jsonl").stdout.splitlines()
    assert json.loads(lines[0])["label"] == "=1+1"
    assert "one of the inputs" in run("predict", "text", "in.csv", "-o", "in.csv", status=1).stderr


def test_a_cell_that_is_no_number_costs_a_table_only_its_own_row(trained, tmp_path):
    trained("regression")
    samples.table(tmp_path / "in.csv", [("area", "age"), (100, 10), ("big", 3), (0, 0)])
    run("predict", "regression", "in.csv", "-o", "out.csv", status=1)
    first, second, third = rows_of("out.csv")
    assert first["value"] and third["value"] and "'big'" in second["error"]


def test_texts_and_numbers_come_as_arguments_or_lines(trained):
    trained("text"), trained("regression")
    answers = run_json("predict", "text", "a refund please", "-", input="it will crash\n")
    assert [each["label"] for each in answers["predictions"]] == ["billing", "<script>"]
    answers = run_json("predict", "regression", "-10,0", "age=10,area=100")["predictions"]
    assert [each["value"] for each in answers] == pytest.approx([5000, 272_000], rel=2e-3)


def test_a_generator_writes_a_sheet_and_overwrites_nothing_unasked(trained):
    trained("gan")
    for count in (4, 9):
        run("predict", "gan", "--count", count, "--seed", 1)
    assert [Image.open(name).size for name in ("gan.png", "gan-2.png")] == [(56, 56), (84, 84)]


def test_pictures_replace_no_input_and_other_files_only_by_force(trained, tmp_path):
    trained("vae")
    for folder, digit in zip(("pics", "other"), samples.digits(2)[0], strict=True):
        (tmp_path / folder).mkdir()
        Image.fromarray(digit).save(f"{folder}/0001.png")
    samples.table(tmp_path / "list.csv", [("path",), ("pics/0001.png",)])
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.png")}
    command = ["predict", "vae", "--endpoint", "reconstruct"]
    for source, output in [("pics", "pics"), ("pics", "pics/0001.png"), ("list.csv", "pics")]:
        done = run(*command, source, "-o", output, "--force", status=1)
        assert "pics/0001.png is one of the inputs" in done.stderr
    assert "other already has 0001.png" in run(*command, "pics", "-o", "other", status=1).stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.png")} == before
    assert run_json(*command, "pics", "-o", "other", "--force")["model"] == "vae"
    assert (tmp_path / "other/0001.png").read_bytes() != before[tmp_path / "other/0001.png"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_stdin_is_read_as_a_file_is(trained, tmp_path, encoding):
    trained("text")
    (tmp_path / "in.txt").write_bytes("déjà vu\r\na refund\r\n".encode(encoding))
    flags = ["--encoding", encoding] if encoding == "cp1252" else []
    with (tmp_path / "in.txt").open() as lines:
        printed = run("predict", "text", "-", "--format", "csv", *flags, stdin=lines).stdout
    assert [line.split(",")[0] for line in printed.splitlines()[1:]] == ["déjà vu", "a refund"]


def test_json_is_written_to_the_file_but_never_over_stdin(trained, tmp_path):
    trained("regression")
    printed = run_json("predict", "regression", "100,10", "-o", "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == printed
    assert run_json("predict", "regression", "100,10", "-o", "out.csv") == printed
    assert float(rows_of("out.csv")[0]["value"]) == printed["predictions"][0]["value"]
    (tmp_path / "in.csv").write_text("100,10\n")
    with open("in.csv") as lines:
        done = run("predict", "regression", "-", "-o", "in.csv", stdin=lines, status=1)
    assert "one of the inputs" in done.stderr


def test_evaluate_repeats_the_published_figure_and_owns_up_to_seen_data(trained, common):
    published = trained("mnist").version.metrics["test_accuracy"]
    result = run_json("evaluate", "mnist", "--data", "sample")
    assert (result["accuracy"], result["count"], result["seen_in_training"]) == (published, 2000, 0)
    trained("regression")
    done = run("evaluate", "regression", "--data", common / "houses.csv")
    assert "has learnt from 170 of these" in done.stderr


def test_compare_says_whether_the_test_data_was_the_same(tmp_path):
    for options in ({}, {"epochs": 1}, {"seed": 1}):
        zoo.train("regression", name="a", models=tmp_path, **options)
    same = run_json("compare", "a@1", "a@2", "--models", tmp_path)
    assert same["same_test_data"] and same["options"] == {"epochs": [None, 1]}
    assert "different data" in run("compare", "a@1", "a@3", "--models", tmp_path).stdout


def test_promote_roll_back_and_remove(trained, tmp_path, monkeypatch):
    for _ in range(3):
        samples.republish(trained("regression").version, tmp_path, "m")
    monkeypatch.setenv("ZOO_MODELS", str(tmp_path))
    for command in ("promote m@1", "promote m", "promote m --back", "remove m@2"):
        run(*command.split())
    listed = [(row["version"], row["aliases"]) for row in run_json("models")]
    assert listed == [(1, ["production"]), (3, [])]
    run("promote", "m@1", "staging"), run("promote", "m@3", "staging")
    assert run("promote", "m@staging", "--back").stdout == "m@1 now answers for m@staging\n"
    run("promote", "m@3", "--share", "0.1")
    assert re.search("m@3 +10% of production", run("models").stdout)


def test_removing_the_answering_version_asks_and_says_what_answers_next(trained, tmp_path):
    for _ in range(3):
        samples.republish(trained("regression").version, tmp_path, "m")
    remove = ["remove", "m@3", "--models", tmp_path]
    assert "pass --force" in run(*remove, input="y\n", status=1).stderr
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\ny\n")
    assert "Without it, m@2 answers" in run(*remove, stdin=terminal, status=1).stderr
    assert "Removed m@3\nm@2 answers for m" in run(*remove, stdin=terminal).stdout
    os.close(keyboard), os.close(terminal)


def test_promoting_a_version_with_a_twin_never_imports_tensorflow(trained, tmp_path):
    samples.republish(trained("regression").version, tmp_path, "m")
    done = run("promote", "m", "--models", tmp_path, program=[sys.executable, "-c", HEAVY])
    assert done.stdout == "m@1 now answers for m@production\n"


def test_the_cache_is_bounded_and_only_what_the_zoo_wrote_is_deleted(tmp_path, monkeypatch):
    monkeypatch.setenv("ZOO_CACHE", str(root := tmp_path / "project"))
    monkeypatch.setenv("ZOO_CACHE_GB", "2.5e-6")
    features = zoo.cache_folder(FEATURES)
    own = [zoo.cache_folder(part) / ("0" * 32) for part in ("features", "data", "hub")]
    for age, path in enumerate([features / "new", features / "older", features / "oldest", *own]):
        path.write_bytes(bytes(1000))
        os.utime(path, (0, 1e9 - age))
    trim(FEATURES)
    assert {path.name for path in features.iterdir()} == {"new", "older"}

    (tmp_path / "served").write_bytes(bytes(500))
    with hosting(tmp_path) as site:
        zoo.Download("kept.bin", (f"{site}/served",)).fetch()
        own.append(zoo.Download("replaced.bin", (f"{site}/served",)).fetch())
    own[-1].write_text("the user's own edition")
    (zoo.cache_folder(hub.MODULES) / "module").write_bytes(bytes(70))
    assert list(run_json("cache", "--clear").values()) == [0, 500, 70, 0]
    assert list(run_json("cache", "--clear", "--all").values()) == [0, 0, 0, 0]
    assert {path for path in root.rglob("*") if path.is_file()} == set(own)
