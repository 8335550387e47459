"""What a command says last: what it did, and which version answers now."""

import shlex
from typing import Any

import click

from zoo.cli.shared import models_folder, print_json
from zoo.console import cell, printable
from zoo.registry import Registry, Version


def identity(version: Version) -> dict[str, Any]:
    return {"name": version.name, "version": version.number, "path": version.path}


def announce(version: Version, lines: list[str], as_json: bool, **fields: Any) -> None:
    """Print the lines and what answers, or else the version and these fields as JSON."""
    history = Registry(models_folder()).read(version.name)
    serving, held = history.serving(), history.held.get(version.number)
    if as_json:
        number = serving.version.number if serving.version else None
        print_json(identity(version) | fields | {"serving": number, "held_back": held})
        return
    lines = list(lines)
    if held:
        lines.append(f"{version} is held back: {held}.")
    lines.append(f"{serving.version or 'Nothing'} answers for {version.name}: {serving.reason}.")
    if serving.command:
        lines.append(f"To {serving.purpose}: {serving.command}{_registry_flag()}")
    click.echo("\n".join(map(printable, lines)))


def scores_in_words(version: Version) -> list[str]:
    from zoo.plugins import records

    manifest = version.manifest
    task = records.task_of(next(iter(manifest.endpoints.values())), version.path)
    return list(filter(None, [task.in_words(manifest.metrics, manifest.baseline)]))


def baseline_warnings(version: Version) -> list[str]:
    baseline = version.manifest.baseline
    if not baseline or baseline["beaten"]:
        return []
    count, theirs = version.manifest.data["test"]["count"], baseline["metrics"]
    verdict = "is no better than the baseline"
    if baseline["ahead"]:
        verdict = (
            f"may be no better than the baseline, as its lead on {count:,} examples could be chance"
        )
    return [
        f"{version} {verdict}: always answering {cell(baseline['guess'])} gives {cell(theirs)}."
    ]


def _registry_flag() -> str:
    """So that the command can be pasted as it is."""
    folder = models_folder()
    return f" --models {shlex.quote(folder)}" if folder else ""
