"""The options that most commands have, and the two ways in which they print."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

import click

from zoo import wire
from zoo.console import cell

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


def print_json(value: Any) -> None:
    click.echo(wire.dumps(value))


def print_table(rows: Iterable[Sequence[Any]]) -> None:
    cells = [[cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*cells, fillvalue="")]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
