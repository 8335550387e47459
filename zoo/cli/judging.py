"""Commands that judge a version, its data, or two versions against each other."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from zoo.cli.outcome import identity
from zoo.cli.shared import (
    column_options,
    form_of,
    json_option,
    models_folder,
    models_option,
    print_json,
    print_table,
)
from zoo.console import cell, printable, say
from zoo.errors import ZooError
from zoo.registry import Registry

if TYPE_CHECKING:
    from zoo import Comparison

SHOWN = 20
"""How many suspects, or classes, a terminal gets."""

label_option = click.option(
    "--label", "--target", metavar="COLUMN", help="The column with the right answers."
)


@click.command()
@click.argument("ref")
@click.option("--data", required=True, help="Labelled data. Its test split is used, if it has one.")
@column_options
@label_option
@models_option
@json_option
def evaluate(ref: str, data: str, as_json: bool, **columns: str | None) -> None:
    """Score a version on labelled data."""
    import zoo

    result = zoo.evaluate(zoo.load(ref, models_folder()), data, **columns)
    if as_json:
        print_json(result.to_json())
        return
    print_table([*result.metrics.items(), ("count", len(result.examples))])
    if classes := result.details.get("classes"):
        click.echo()
        rows = [(label, *scores.values()) for label, scores in classes.items()]
        print_table([("CLASS", "PRECISION", "RECALL", "F1", "COUNT"), *rows])


@click.command()
@click.argument("ref")
@click.option(
    "--count", type=click.IntRange(1), help="The most to list.  [default: 20, or 1,000 in a file]"
)
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="A new .csv, .jsonl or .json file."
)
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@models_option
@json_option
def audit(ref: str, count: int | None, output: Path | None, force: bool, as_json: bool) -> None:
    """List the examples that are likeliest to be labelled wrongly, each with a suggestion."""
    import zoo
    from zoo.cli import answers
    from zoo.evaluation.audit import MAX_SUSPECTS

    form = form_of(output) if output else None
    if output and output.exists() and not force:  # it could well be the training data
        raise ZooError(f"{output} exists: name another file, or pass --force to replace it")
    model = zoo.load(ref, models_folder())
    suspects = zoo.audit(model, count or (MAX_SUSPECTS if output or as_json else SHOWN))
    result = identity(model.version) | {"suspects": suspects}
    if output and form:
        if form == "json":
            answers.write_json(result, output)
        else:
            answers.write_rows([answers.shaped(each, form) for each in suspects], form, output)
        say(f"Wrote {len(suspects):,} suspects to {output}")
    if as_json:
        print_json(result)
    elif not suspects:
        click.echo("Every held-out answer agrees with its label.")
    elif not output:
        print_table([("EXAMPLE", "LABEL", "SUGGESTED", "", ""), *map(_line, suspects)])


def _line(suspect: dict[str, Any]) -> list[Any]:
    chance = f"{suspect['probability']:.0%}" if "probability" in suspect else ""
    copies = (
        f"[the same as {cell(suspect['conflicts_with'])}] " if suspect["conflicts_with"] else ""
    )
    cells = [suspect[key] for key in ("example", "label", "suggested")]
    return [*cells, chance, copies + (suspect["input"] or "")[:80]]


@click.command()
@click.argument("refs", nargs=2, metavar="REF REF")
@click.option("--data", help="Labelled data to score both on, where neither has learnt it.")
@column_options
@label_option
@models_option
@json_option
def compare(refs: tuple[str, str], data: str | None, as_json: bool, **columns: str | None) -> None:
    """Say which of two versions is better on --data, or else put their records side by side."""
    import zoo

    if not data:
        _side_by_side(refs, as_json)
        return
    one, other = (zoo.load(ref, models_folder()) for ref in refs)
    result = zoo.compare(one, other, data, **columns)
    if as_json:
        print_json(asdict(result))
    else:
        _print_comparison(result)


def _print_comparison(result: Comparison) -> None:
    print_table([("", *result.versions), *((name, *pair) for name, pair in result.metrics.items())])
    gained = [each for each in result.classes if each["f1"][1] > each["f1"][0]]
    lost = [each for each in reversed(result.classes) if each not in gained]
    for title, classes in (("GAINED", gained), ("LOST", lost)):
        if classes:
            rows = [
                (each["label"], "{:.3f} -> {:.3f}".format(*each["f1"]), each["count"])
                for each in classes[: SHOWN // 2]
            ]
            click.echo()
            print_table([(f"{result.versions[1]} {title}", "F1", "COUNT"), *rows])
    left_out = f", leaving out {result.left_out:,} others" if result.left_out else ""
    click.echo(f"\nOn {result.count:,} examples that neither has learnt{left_out}:")
    click.echo(printable(result.verdict))


def _side_by_side(refs: tuple[str, str], as_json: bool) -> None:
    versions = [Registry(models_folder()).resolve(ref) for ref in refs]
    one, other = (version.manifest for version in versions)
    same = "test" in one.data and one.data["test"] == other.data.get("test")
    metrics = _paired(one.metrics, other.metrics)
    options = {name: p for name, p in _paired(one.options, other.options).items() if p[0] != p[1]}
    if as_json:
        listed = {"versions": list(map(identity, versions)), "same_test_data": same}
        print_json(listed | {"metrics": metrics, "options": options})
        return
    sizes = [manifest.data.get("test", {}).get("count") for manifest in (one, other)]
    rows = metrics | {"test examples": sizes} | options
    print_table([("", *versions), *((name, *pair) for name, pair in rows.items())])
    verdict = "the same test data" if same else "different data, so the figures do not compare"
    click.echo(f"\nThey were scored on {verdict}. --data PATH tells which is better.")


def _paired(one: dict[str, Any], other: dict[str, Any]) -> dict[str, list[Any]]:
    return {name: [one.get(name), other.get(name)] for name in one | other}


COMMANDS = [evaluate, audit, compare]
