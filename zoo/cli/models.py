"""Commands about the registry."""

import sys
from dataclasses import asdict
from typing import Any

import click

from zoo.cli.outcome import announce, identity
from zoo.cli.shared import json_option, models_folder, models_option, print_json, print_table
from zoo.console import printable
from zoo.errors import ZooError, listing
from zoo.registry import PRODUCTION, History, InUse, Registry, parse
from zoo.registry.manifest import EndpointRecord
from zoo.startup import tune_for_serving


@click.command()
@models_option
@json_option
def models(as_json: bool) -> None:
    """List every version of every model."""
    registry = Registry(models_folder())
    rows = [row for name in registry.names() for row in _listed(registry, name)]
    if as_json:
        print_json(rows)
    elif not rows:
        click.echo(f"There are no models in {registry.root}. Try: zoo train mnist --data sample")
    else:
        table = [
            (
                f"{row['name']}@{row['version']}",
                _status(row),
                *(row.get(key) or None for key in ("aliases", "recipe", "created")),
                row.get("error") or dict(list(row["metrics"].items())[:1]),
            )
            for row in rows
        ]
        print_table([("MODEL", "STATUS", "ALIASES", "RECIPE", "CREATED", "RESULT"), *table])


def _standing(history: History, number: int) -> dict[str, Any]:
    default = history.default()
    return {
        "aliases": history.aliases_of(number),
        "answers": default is not None and default.version == number,
        "held_back": history.held.get(number),
        "canary": {name: to.share for name, to in history.aliases.items() if to.canary == number},
    }


def _status(row: dict[str, Any]) -> str | None:
    if row.get("answers"):
        return "answers"
    if shares := row.get("canary"):
        return ", ".join(f"{share:.0%} of {alias}" for alias, share in shares.items())
    return "held back" if row.get("held_back") else None


def _listed(registry: Registry, name: str) -> list[dict[str, Any]]:
    """A row for each version. Damage to one is shown, and hides no other."""
    try:
        history = registry.history(name)
    except ZooError as error:
        return [{"name": name, "version": None, "error": str(error)}]
    rows = []
    for version in history.versions.values():
        row = identity(version) | _standing(history, version.number)
        try:
            manifest = version.manifest
            row |= {"recipe": manifest.recipe.get("name"), "created": manifest.created}
            rows.append(row | {"metrics": manifest.metrics})
        except ZooError as error:
            rows.append(row | {"error": str(error)})
    return rows


@click.command()
@click.argument("ref")
@models_option
@json_option
def show(ref: str, as_json: bool) -> None:
    """Show how a version was made, and how well it does."""
    registry = Registry(models_folder())
    version = registry.resolve(ref)
    manifest = version.manifest
    standing = _standing(registry.history(version.name), version.number)
    report = version.report if version.report.exists() else None
    if as_json:
        print_json(identity(version) | standing | {"report": report} | asdict(manifest))
        return
    endpoints = [(f"endpoint {name}", _endpoint(spec)) for name, spec in manifest.endpoints.items()]
    rows = [
        ("model", version),
        ("answers for", version.name if standing["answers"] else None),
        ("held back", standing["held_back"]),
        ("aliases", standing["aliases"]),
        ("path", version.path),
        ("report", report),
        ("created", manifest.created),
        ("recipe", manifest.recipe),
        ("started from", manifest.parent),
        *manifest.metrics.items(),
        ("baseline", manifest.baseline.get("metrics")),
        *manifest.facts.items(),
        *endpoints,
        *((f"data {split}", value) for split, value in manifest.data.items()),
        ("options", manifest.chosen),
        ("libraries", manifest.libraries),
    ]
    print_table(row for row in rows if row[1] or row[1] == 0)


def _endpoint(record: EndpointRecord) -> str:
    cascade = ", through a cascade" if "cascade" in record else ""
    return f"{_kind(record['input'])} -> {_kind(record['output'])}{cascade}"


def _kind(record: dict[str, Any]) -> str:
    details = record.get("labels") or record.get("columns") or [record.get("size")]
    return f"{record['kind']} ({listing(details)})" if any(details) else record["kind"]


@click.command()
@click.argument("ref")
@click.argument("alias", default=PRODUCTION)
@click.option(
    "--share", type=float, default=1.0, help="Send only this share of its traffic, 0 to 1."
)
@click.option("--back", "--rollback", is_flag=True, help="Return to the version before.")
@models_option
@json_option
def promote(ref: str, alias: str, share: float, back: bool, as_json: bool) -> None:
    """Point ALIAS (production, by default) at a version: the newest, if REF is a bare name."""
    registry = Registry(models_folder())
    if back:
        alias = parse(ref)[1] or alias
        version = registry.roll_back(ref, alias)
    else:
        version = registry.promote(ref, alias, share)
    part = f"{share:.0%} of " if share < 1 and not back else ""
    is_set = alias in registry.history(version.name).aliases
    target = f"{version.name}@{alias}" if is_set else version.name
    if as_json:
        announce(version, [], as_json)
    else:
        click.echo(f"{version} now answers for {part}{target}")


@click.command("import")
@click.argument("folder", type=click.Path())
@click.option("--name", required=True, help="The model to publish it as a version of.")
@models_option
@json_option
def import_(folder: str, name: str, as_json: bool) -> None:
    """Publish a SavedModel that was made elsewhere."""
    import zoo

    version = zoo.import_model(folder, name, models_folder())
    announce(version, [f"Published {version}"], as_json)


@click.command()
@click.argument("ref")
@click.option("--format", "form", type=click.Choice(["tflite", "onnx"]), required=True)
@click.option("-o", "--output", required=True, metavar="FOLDER", help="Where the files go.")
@click.option("--endpoint", help="Which of the model's endpoints.  [default: its first]")
@click.option("--force", is_flag=True, help="Replace files that the folder already has.")
@models_option
def export(ref: str, form: str, output: str, endpoint: str | None, force: bool) -> None:
    """Write a version for a phone, a browser or another server."""
    import zoo

    tune_for_serving()
    model = zoo.load(ref, models_folder())
    path = zoo.export_model(model, form, output, endpoint=endpoint, force=force)
    click.echo(
        f"Wrote {model.version} as {printable(path)}. example.py beside it shows how to call it."
    )


@click.command()
@click.argument("ref")
@click.option("--force", is_flag=True, help="Even if it answers, or aliases point at it.")
@models_option
@json_option
def remove(ref: str, force: bool, as_json: bool) -> None:
    """Delete a version. Its number is never used again."""
    registry = Registry(models_folder())
    try:
        version = registry.remove(ref, force)
    except InUse as use:
        if not sys.stdin.isatty():
            raise
        click.confirm(f"{use.consequence}. Remove it?", abort=True, err=True)
        version = registry.remove(str(use.version), force=True)
    announce(version, [f"Removed {version}"], as_json)


COMMANDS = [models, show, promote, import_, export, remove]
