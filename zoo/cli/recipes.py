"""Commands about recipes and encoders."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from zoo.cli.shared import json_option, print_json, print_table
from zoo.errors import ZooError
from zoo.startup import require_whole_install

if TYPE_CHECKING:
    from zoo.plugins.catalogue import Plugin

type Row = dict[str, object]


@click.command()
@json_option
def recipes(as_json: bool) -> None:
    """List the installed recipes, and where each comes from."""
    from zoo.plugins.catalogue import RECIPES

    rows = _listed(RECIPES, lambda plugin: {})
    _print(rows, "RECIPE", ["package", "version"], as_json)


@click.command()
@json_option
def encoders(as_json: bool) -> None:
    """List the installed encoders, with the kind that each takes and its licence."""
    from zoo.plugins.catalogue import ENCODERS
    from zoo.plugins.encoder import declarations

    rows = _listed(ENCODERS, declarations)
    _print(rows, "ENCODER", ["package", "kind", "licence"], as_json)


def _listed(group: str, details: Callable[[Plugin], Row]) -> list[Row]:
    """A row for each plugin. One that is broken says why, and hides no other."""
    from zoo.plugins.catalogue import installed

    require_whole_install()
    plugins, rows = installed(group), []
    for plugin in plugins:
        clashes = sum(other.name == plugin.name for other in plugins) > 1
        name = f"{plugin.package}:{plugin.name}" if clashes else plugin.name
        row: Row = {"name": name, "package": plugin.package, "version": plugin.version}
        try:
            rows.append(row | details(plugin) | {"summary": plugin.summary()})
        except ZooError as error:
            rows.append(row | {"error": str(error)})
    return rows


def _print(rows: list[Row], title: str, columns: list[str], as_json: bool) -> None:
    if as_json:
        print_json(rows)
        return
    table = [
        (row["name"], *map(row.get, columns), row.get("error") or row["summary"]) for row in rows
    ]
    print_table([(title, *map(str.upper, columns), "SUMMARY"), *table])


@click.command()
@click.argument("name", type=click.Path(path_type=Path))
def new(name: Path) -> None:
    """Write a recipe of your own, as an installable package in the folder NAME."""
    from zoo.plugins import scaffold

    recipe = scaffold.create(name)
    click.echo(f"Wrote {name / f'zoo_{recipe}.py'}, with its package and a test. Next:")
    click.echo(f"  pip install -e {shlex.quote(os.path.join('.', name))}")
    click.echo(f"  zoo check {recipe}\n  zoo train {recipe}")


COMMANDS = [recipes, encoders, new]
