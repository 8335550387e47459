"""The options that most commands have, and the two ways in which they print."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import click

from zoo import wire
from zoo.console import cell
from zoo.errors import ZooError

FORMS = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json"}
"""What `-o` writes, by the file's ending."""
_MODELS = "zoo.models"
"""Where the context, which a command shares with its group, keeps what `--models` was given."""


def _keep_models(context: click.Context, option: click.Parameter, path: str | None) -> None:
    if path:
        context.meta[_MODELS] = path


def models_folder() -> str | None:
    """What `--models` names, before or after the command. None leaves it to `Registry`."""
    folder: str | None = click.get_current_context().meta.get(_MODELS)
    return folder


models_option = click.option(
    "--models",
    type=click.Path(file_okay=False),
    callback=_keep_models,
    expose_value=False,
    help="The registry's folder.  [default: $ZOO_MODELS, or ./models]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


def column_options(command: Any) -> Any:
    for role in ("text", "path"):
        hint = f"The column of a table that has each {role}."
        command = click.option(f"--{role}", metavar="COLUMN", help=hint)(command)
    hint = "That of text files, such as cp1252, if it is neither UTF-8 nor marked."
    return click.option("--encoding", metavar="NAME", help=hint)(command)


def form_of(output: Path) -> str:
    if (form := FORMS.get(output.suffix.lower())) is None:
        raise ZooError(f"cannot tell how to write {output}: end its name in .csv, .jsonl or .json")
    return form


def print_json(value: Any) -> None:
    click.echo(wire.dumps(value))


def print_table(rows: Iterable[Sequence[Any]]) -> None:
    cells = [[cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*cells, fillvalue="")]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths, strict=False)).rstrip())
