"""Commands that run a published version."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from zoo.cli.shared import (
    FORMS,
    column_options,
    form_of,
    json_option,
    models_folder,
    models_option,
    print_json,
)
from zoo.console import printable, say
from zoo.errors import ZooError
from zoo.startup import tune_for_serving
from zoo.storage import replacing

if TYPE_CHECKING:
    from zoo import Endpoint, Model
    from zoo.data.arguments import NamedItem


@click.command(context_settings={"ignore_unknown_options": True})  # -1.5 is an input
@click.argument("ref")
@click.argument("inputs", nargs=-1)
@click.option("--endpoint", help="Which of the model's endpoints.  [default: its first]")
@click.option("--count", type=int, help="How many to generate, or steps to interpolate.")
@click.option("--seed", type=int, help="A generator's seed.  [default: a random one]")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="A .csv, .jsonl or .json file. For pictures, a .png sheet or a folder.",
)
@click.option("--force", is_flag=True, help="Replace pictures that the folder already has.")
@click.option("--format", "form", type=click.Choice(["csv", "jsonl"]), help="Print this form.")
@column_options
@models_option
@json_option
def predict(
    ref: str,
    inputs: tuple[str, ...],
    endpoint: str | None,
    count: int | None,
    seed: int | None,
    output: Path | None,
    force: bool,
    form: str | None,
    as_json: bool,
    **columns: str | None,
) -> None:
    """Answer for INPUTS: files, folders, tables, texts, numbers, or - for lines of stdin."""
    from zoo.cli import answers, overwriting
    from zoo.data.arguments import NamedItem

    model, chosen, given = _read_inputs(ref, endpoint, inputs, columns)
    items = [each.item for each in given]
    rows = chosen.input.rows(items if inputs else None, count, seed)
    if len(rows) != len(given):
        given = [NamedItem(row, str(n), {"row": str(n)}) for n, row in enumerate(rows, 1)]

    form = _form(form, output, as_json, chosen.output.draws)
    if form == "pictures":
        output = output or _unused(f"{model.version.name}.png")
    if output:
        targets = answers.picture_paths(output, len(rows)) if form == "pictures" else [output]
        overwriting.refuse_loss(targets, output, inputs, items, force)

    if form == "pictures" and output:
        pictures = chosen.run(rows)
        across = len(rows) if chosen.input.is_sequence else None
        answers.write_pictures(chosen.output, pictures, output, across)
        click.echo(f"Wrote {len(rows):,} pictures to {output}", err=as_json)
        if as_json:
            print_json(model.answer(chosen.output.present(pictures)))
        return

    if as_json or form == "json":
        predictions = chosen.output.present(chosen.run(rows))
    else:
        predictions = chosen.answer_each(rows)
    results = list(zip(given, predictions, strict=True))
    if form == "table":
        answers.print_answers(results, chosen.output)
    elif form != "json":
        answers.write_answers(results, form, output)
    elif output:
        answers.write_json(model.answer(predictions), output)
    if output:
        say(f"Wrote {len(results):,} answers to {output}")
    if as_json:
        print_json(model.answer(predictions))
    if failed := [(each.name, answer["error"]) for each, answer in results if "error" in answer]:
        name, reason = failed[0]
        raise ZooError(f"{len(failed):,} of {len(rows):,} had no answer. {name[:100]}: {reason}")


def _form(asked: str | None, output: Path | None, as_json: bool, gives_pictures: bool) -> str:
    """How to write the answers: as `csv`, `jsonl`, `json`, `pictures` or a `table`."""
    if as_json and not output:
        return "json"
    form = asked or (FORMS.get(output.suffix.lower()) if output else None)
    if gives_pictures and form not in ("json", "jsonl"):
        return "pictures"
    if form:
        return form
    if output and not as_json:
        return form_of(output)
    return "json" if as_json else "table"


def _refuse_unknown_options(inputs: tuple[str, ...]) -> None:
    for argument in inputs:
        if argument.startswith("--") and " " not in argument:
            raise click.NoSuchOption(argument)


def _unused(name: str) -> Path:
    first = Path(name)
    others = (first.with_stem(f"{first.stem}-{n}") for n in range(2, 10**6))
    return next(path for path in others if not path.exists()) if first.exists() else first


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("ref")
@click.argument("inputs", nargs=-1, required=True)
@click.option("--endpoint", help="Which of the model's endpoints.  [default: its first]")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="For heat maps, a folder, or a .png if there is one.  [default: new files here]",
)
@click.option("--force", is_flag=True, help="Replace pictures that the folder already has.")
@column_options
@models_option
@json_option
def explain(
    ref: str,
    inputs: tuple[str, ...],
    endpoint: str | None,
    output: Path | None,
    force: bool,
    as_json: bool,
    **columns: str | None,
) -> None:
    """Answer for INPUTS, and show the parts of each that counted."""
    from zoo.cli import answers, overwriting

    model, chosen, given = _read_inputs(ref, endpoint, inputs, columns)
    items = [each.item for each in given]
    targets = answers.picture_paths(output, len(items)) if output else []
    if output:
        if len(targets) < len(items):
            raise ZooError(f"{output} can hold only one heat map: give -o a folder")
        overwriting.refuse_loss(targets, output, inputs, items, force)

    predictions = [chosen.explain(item, place) for place, item in enumerate(items)]
    pictures = [each["explanation"].get("image") for each in predictions]
    if output and not any(pictures):
        raise ZooError(f"-o is for heat maps: for {chosen.input.noun}, use --json")
    for place, (each, prediction) in enumerate(zip(given, predictions, strict=True)):
        if not as_json:
            answers.print_explained(each, prediction, chosen.output)
        if pictures[place] and (output or not as_json):
            path = targets[place] if output else _unused(f"{Path(each.name).stem}-why.png")
            with replacing(path) as file:
                file.write(pictures[place])
            click.echo(f"  heat map: {printable(path)}", err=as_json)
    if as_json:
        print_json(model.answer(predictions))


def _read_inputs(
    ref: str, endpoint: str | None, inputs: tuple[str, ...], columns: dict[str, str | None]
) -> tuple[Model, Endpoint, list[NamedItem]]:
    import zoo
    from zoo.data.arguments import gather

    _refuse_unknown_options(inputs)
    tune_for_serving()
    model = zoo.load(ref, models_folder())
    chosen, trained = model.endpoint(endpoint), model.version.manifest.data.get("columns", {})
    given = [
        each for argument in inputs for each in gather(argument, chosen.input, columns, trained)
    ]
    return model, chosen, given


COMMANDS = [predict, explain]
