"""The recipe `table`, from a file to each way of asking."""

import csv
import json
import sys

import numpy as np
import pytest
from kit import DATA, needs_shared, run, run_json, samples

import zoo
from zoo.data import seen
from zoo.testing.checks import call_alone

ROWS = samples.customer_rows(700)[600:]


def chances(predictions):
    return [each["probabilities"]["yes"] for each in predictions]


def test_it_learns_from_money_categories_and_text_together(trained):
    metrics = trained("table").version.metrics
    assert metrics["test_auc"] > 0.97 and metrics["test_accuracy"] > 0.9


def test_each_way_of_asking_gives_the_same_answers(trained, models, server, tmp_path):
    model = trained("table")
    rows = [*ROWS, ROWS[0] | {"Plan": "Platinum", "Monthly fee": " ", "Joined": "", "Note": "NA"}]
    expected = chances(model.predict(rows))
    backwards = samples.records(tmp_path / "new.csv", [dict(reversed(r.items())) for r in rows])
    from_file = run_json("predict", "table", backwards, "--models", models)["predictions"]
    assert chances(from_file) == pytest.approx(expected, abs=1e-5)
    served = server.ask("/predict/table", {"inputs": rows}).json["predictions"]
    assert chances(served) == pytest.approx(expected, abs=1e-5)

    used = rows[0].keys() - {"Customer ID", "Left"}
    columns = {name.replace(" ", "_"): [row[name] for row in rows] for name in used}
    (alone,) = call_alone(model.version.path, [("serving_default", columns)])
    assert alone["probabilities"][:, 1] == pytest.approx(expected, abs=1e-4)
    outputs = server.ask("/v1/models/table:predict", {"inputs": columns}).json["outputs"]
    assert np.array(outputs["probabilities"])[:, 1] == pytest.approx(expected, abs=1e-5)


def test_a_row_may_have_json_values_other_spellings_and_gaps(trained, models):
    model, written = (
        trained("table"),
        {"Monthly fee": "$1,200", "Paperless": "Yes", "Plan": "Basic"},
    )
    (expected,) = model.predict(dict.fromkeys(ROWS[0], "") | written)
    typed = {"monthly_fee": 1200, "PAPERLESS": True, "Plan": "basic", "Note": None, "else": [1]}
    assert model.predict(typed) == [expected]
    word = "Monthly fee=$1,200,Paperless=Yes,Plan=Basic"
    assert run_json("predict", "table", word, "--models", models)["predictions"] == [expected]


@pytest.mark.parametrize(
    "row, cause",
    [
        (ROWS[0] | {"Monthly fee": "lots"}, "Monthly fee: 'lots' is not a number"),
        (ROWS[0] | {"Plan": ["Basic"]}, "Plan: ['Basic'] is not one cell"),
        ({"Plan": "Basic", "Montly fee": 5}, "has 'Montly fee' but no 'Monthly fee'"),
        ({"colour": "red"}, "none of the columns"),
        ([1, 2], "expected an object"),
    ],
)
def test_a_bad_row_is_refused_with_its_cause(trained, server, row, cause):
    trained("table")
    reply = server.ask("/predict/table", {"inputs": [ROWS[1], row]})
    assert reply.status == 400 and "input 2" in reply.json["error"] and cause in reply.json["error"]


def test_one_bad_cell_costs_a_file_no_other_row(trained, models, tmp_path):
    trained("table")
    path = samples.records(tmp_path / "new.csv", [ROWS[0], ROWS[1] | {"Joined": "soon"}, ROWS[2]])
    output = run("predict", "table", path, "--format", "csv", "--models", models, status=1).stdout
    answers = list(csv.DictReader(output.splitlines()))
    assert [bool(row["label"]) for row in answers] == [True, False, True]
    assert "Joined: 'soon' is not a date" in answers[1]["error"]
    assert len(run("predict", "table", path, "--models", models, status=1).stdout.splitlines()) == 3


def test_it_predicts_without_tensorflow(trained, models):
    trained("table")
    script = f"import sys, zoo; zoo.load('table', {str(models)!r}).predict({ROWS[0]!r})"
    run("-c", script + "; assert 'tensorflow' not in sys.modules", program=[sys.executable])


def test_rare_categories_and_identifiers_are_not_published(trained):
    files = [path for path in trained("table").version.path.rglob("*") if path.is_file()]
    content = b"".join(path.read_bytes() for path in files).lower()
    first_id = samples.customer_rows(1)[0]["Customer ID"].lower().encode()
    assert b"apac" in content and b"atlantis" not in content and first_id not in content


def test_the_report_shows_the_columns_that_matter_and_names_the_cells(trained):
    report = trained("table").version.report.read_text()
    ranking = report[report.index("Which columns matter") :]
    place = {
        name: ranking.index(f"<th>{name}<") for name in trained("table").endpoint().input.spans
    }
    assert set(sorted(place, key=place.get)[:3]) == {"Note", "Plan", "Monthly fee"}
    assert "<b>Gold" not in report


def test_evaluate_knows_the_rows_that_were_learnt(trained, common, tmp_path):
    model = trained("table")
    counts = model.version.manifest.data
    learnt = zoo.evaluate(model, common / "customers.csv").details["seen_in_training"]
    assert learnt == counts["train"]["count"] + counts["validation"]["count"]
    new = zoo.evaluate(model, samples.records(tmp_path / "new.csv", ROWS))
    assert new.details["seen_in_training"] == 0 and new.metrics["auc"] > 0.95


def test_a_number_is_reported_in_its_own_units(tmp_path):
    rows = [
        row | {"Worth": f"${int(row['Monthly fee'][1:].replace(',', '')) * 100 + 9 * n:,}"}
        for n, row in enumerate(samples.customer_rows())
    ]
    path = samples.records(tmp_path / "worth.csv", rows)
    done = run("train", "table", "--data", path, "--target", "worth", "--models", tmp_path / "m")
    version = zoo.Registry(tmp_path / "m").resolve("table")
    sentence = f"It is off by {version.metrics['test_mae']:,.0f} on average. Always answering"
    report = version.report.read_text()
    assert sentence in done.stdout and sentence in report and "Monthly fee: $" in report
    assert version.metrics["test_r2"] > 0.98 and "Read as dates: Joined" in done.stderr


def test_several_labels_are_learnt_and_noise_is_not(tmp_path):
    chance = np.random.default_rng(0)
    rows = [
        {"self": x, "args": z, "tags": json.dumps(["high"] * int(x > 0) + ["coin"] * int(coin > 0))}
        for x, z, coin in chance.normal(size=(500, 3))
    ]
    path = samples.records(tmp_path / "tags.csv", rows)
    version = zoo.train("table", data=path, target="tags", models=tmp_path / "m", quiet=True)
    assert version.metrics["test_macro_f1"] > 0.75
    held = seen.held_out(version)
    coin, high = (np.corrcoef(held.values[:, n], held.targets[:, n])[0, 1] for n in (0, 1))
    assert coin < 0.15 and high > 0.9  # the out-of-fold answers have not learnt the coin by heart


def test_regression_points_to_table_where_it_would_lose_data(tmp_path):
    rows = [{"x": n if n else "", "kind": "ab"[n % 2], "y": 2 * n} for n in range(40)]
    path = samples.records(tmp_path / "t.csv", rows)
    assert sum("zoo train table" in note for note in zoo.read_numbers(path).notes) == 2
    with pytest.raises(zoo.ZooError, match="`zoo train table` predicts classes"):
        zoo.read_numbers(path, target="kind")


@needs_shared
@pytest.mark.parametrize(
    "name, target, metric, lightgbm",
    [("telco", "Churn", "test_auc", 0.832), ("california", "median_house_value", "test_r2", 0.823)],
)
def test_it_passes_default_lightgbm(tmp_path, name, target, metric, lightgbm):
    version = zoo.train(
        "table", data=DATA / f"{name}.csv", target=target, models=tmp_path, quiet=True
    )
    assert version.metrics[metric] > lightgbm
