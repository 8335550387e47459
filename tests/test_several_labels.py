"""A model with several labels for each example, through every interface."""

import csv
import json
import random

import pytest
from kit import run, run_json, samples
from kit.browser import chromium, expect, needs_chromium

import zoo
from zoo.testing import serving

BOTH = f"payment price crash bug {samples.sentence(999, 4)}"
LABELS = {"billing", "<script>"}


@pytest.fixture(scope="module")
def version(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("labels"), random.Random(0)
    words = {topic: samples.TOPICS[topic].split() for topic in sorted(LABELS)}

    def row(number):
        labels = chance.sample(list(words), chance.randint(1, 2))
        text = [word for topic in labels for word in chance.sample(words[topic], 2)]
        return " ".join([*text, samples.sentence(number, 4)]), "; ".join(labels)

    table = samples.table(folder / "t.csv", [("text", "label"), *map(row, range(300))])
    return zoo.train("text", data=table, encoder="minilm_words", models=folder / "models")


@pytest.fixture(scope="module")
def served(version):
    with serving(version.path.parents[1], "--workers", "1") as server:
        yield server


def test_the_command_line_lists_them_and_scores_each(version, tmp_path):
    models = version.path.parents[1]
    run("predict", "text", BOTH, "-o", tmp_path / "out.csv", "--models", models)
    with open(tmp_path / "out.csv", encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert set(json.loads(row["labels"])) == LABELS and float(row["p(billing)"]) > 0.5
    printed = run("predict", "text", BOTH, "--models", models).stdout
    assert all(label in printed for label in LABELS)
    scores = run_json("evaluate", "text", "--data", models.parent / "t.csv", "--models", models)
    assert scores["classes"].keys() == LABELS and scores["macro_f1"] > 0.9


@pytest.mark.parametrize(
    "rows",
    [
        [("label",), ("billing|<script>",), ("billing",)],
        [("label",), ("billing <script>",), ('["billing"]',)],
        [("billing", "<script>"), (1, 1), (1, 0)],
    ],
)
def test_a_table_to_score_may_write_them_in_another_form(version, tmp_path, rows):
    texts = ["text", BOTH, f"payment price {samples.sentence(998, 4)}"]
    table = samples.table(tmp_path / "t.csv", [(t, *r) for t, r in zip(texts, rows, strict=True)])
    scores = zoo.evaluate(zoo.Model(version), table).details["classes"]
    assert (scores["billing"]["count"], scores["<script>"]["count"]) == (2, 1)


def test_both_routes_and_the_schema_give_them(served):
    (answer,) = served.ask("/predict/text", {"inputs": [BOTH]}).json["predictions"]
    assert set(answer["labels"]) == answer["probabilities"].keys() == LABELS
    (row,) = served.ask("/v1/models/text:predict", {"instances": [BOTH]}).json["predictions"]
    assert row["chosen"] == [True, True]
    assert '"labels"' in json.dumps(served.ask("/openapi.json").json["paths"]["/predict/text"])


@needs_chromium
def test_the_page_shows_them_as_text(served):
    with chromium() as browser:
        page = browser.new_page()
        page.goto(served.url)
        page.get_by_label("Text").fill(BOTH)
        page.get_by_role("button", name="Predict").click()
        expect(page.locator(".verdict")).to_contain_text("billing")
        assert set(page.inner_text(".verdict").split(", ")) == LABELS


def test_the_report_has_each_ones_scores_and_threshold(version):
    report = version.report.read_text("utf-8")
    assert "<h2>Labels</h2>" in report and "answered from" in report
    assert "&lt;script&gt;" in report and "<script>" not in report
