"""The manual's code runs, and it leaves no hook, command or link behind."""

import csv
import inspect
import random
import re
import shlex
from annotationlib import Format

import pytest
from kit import ROOT, run, samples

import zoo
from zoo import cli
from zoo.plugins import hooks

DOCS = ROOT / "docs"
PAGES = [*ROOT.glob("*.md"), *DOCS.glob("*.md"), ROOT / "plugins" / "example" / "README.md"]
HOOKS = {
    name: function
    for specs in (hooks.RecipeHooks, hooks.ObserverHooks)
    for name, function in inspect.getmembers(specs, inspect.isfunction)
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


RECIPE, *ADDITIONS = blocks("plugins.md", "python")


def test_the_tutorials_commands_run(tmp_path):
    (tmp_path / "digits.py").write_text(RECIPE)
    for line in "".join(blocks("plugins.md", "sh")).splitlines():
        run(*shlex.split(line)[1:], cwd=tmp_path, env={"ZOO_MODELS": tmp_path / "models"})
    assert zoo.Registry(tmp_path / "models").resolve("digits").metrics["test_accuracy"] > 0.9


def test_the_way_from_an_audit_to_a_promotion_runs(tmp_path):
    def follow(block):
        quick = block.replace("train text", "train text --encoder minilm_words")
        commands = [shlex.split(line)[1:] for line in quick.splitlines()]
        return "".join(
            run(*each, cwd=tmp_path, env={"ZOO_MODELS": "m"}).stdout for each in commands
        )

    # Each of 120 products belongs to one team, and a fifth of the old tickets went to another.
    teams, chance = list(samples.TOPICS), random.Random(0)
    truth = [teams[n % 3] for n in range(1080)]
    texts = [f"{samples.sentence(n % 120, 1)} {samples.sentence(120 + n, 1)}" for n in range(1080)]
    rows = list(map(list, zip(texts, truth, strict=True)))
    old = rows[:600]
    for row in chance.sample(old, 120):
        row[1] = teams[teams.index(row[1]) - 1]
    samples.table(tmp_path / "tickets.csv", [("body", "team"), *old])
    samples.table(tmp_path / "newer.csv", [("body", "team"), *rows[600:]])
    before, after = blocks("improving.md", "sh")
    follow(before)

    for suspect in csv.DictReader((tmp_path / "suspects.csv").read_text("utf-8-sig").splitlines()):
        place = int(suspect["example"].removeprefix("row ")) - 2
        old[place][1] = truth[place]
    samples.table(tmp_path / "tickets.csv", [("body", "team"), *old])
    assert "tickets@2 is better" in follow(after)
    assert zoo.Registry(tmp_path / "m").resolve("tickets").number == 2


@pytest.mark.parametrize("addition", ADDITIONS, ids=range(len(ADDITIONS)))
def test_each_of_the_tutorials_hooks_gives_a_model_that_has_learnt(tmp_path, addition):
    (tmp_path / "digits.py").write_text(RECIPE + addition)
    digits = samples.few_digits(tmp_path, 3000)
    version = zoo.train(tmp_path / "digits.py", data=digits, models=tmp_path, quiet=True)
    assert version.metrics["test_accuracy"] > 0.8


@pytest.mark.parametrize("page", ["commands.md", "training.md"])
def test_the_python_examples_hold_what_they_assert(page, tmp_path, monkeypatch):
    monkeypatch.setenv("ZOO_MODELS", str(tmp_path))
    (example,) = blocks(page, "python")
    assert "assert " in example
    exec(example, {})


@pytest.mark.parametrize("name", HOOKS)
def test_each_hook_is_documented_with_its_arguments(name):
    _, *arguments = inspect.signature(HOOKS[name], annotation_format=Format.STRING).parameters
    assert f"### `{name}({', '.join(arguments)})`\n\n" in (DOCS / "hooks.md").read_text()


def test_all_that_the_built_in_plugins_use_is_documented():
    source = "".join(path.read_text() for path in (ROOT / "plugins/zoo_plugins").rglob("*.py"))
    manual = "".join(page.read_text() for page in DOCS.glob("*.md"))
    documented = re.findall(r"(?:`?zoo\.|`)(\w+)", manual)
    assert set(re.findall(r"\bzoo\.(\w+)", source)) <= set(documented)


def test_each_command_is_documented():
    documented = re.findall(r"`zoo (\w+)", (DOCS / "commands.md").read_text())
    assert set(documented) == set(cli.zoo.commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
