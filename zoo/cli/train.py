"""`zoo train` and `zoo check`, whose flags come from the recipe that they are given."""

import gc
import re
import signal
import sys
import typing
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any, Literal

import click

from zoo.cli.outcome import announce, baseline_warnings, scores_in_words
from zoo.cli.shared import json_option, models_folder, models_option
from zoo.console import cell, printable
from zoo.errors import ZooError
from zoo.startup import gc_paused

if TYPE_CHECKING:
    from zoo.plugins.recipe import Recipe


class _WithRecipeFlags(click.Command):
    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        own = super().get_params(ctx)
        return [*own[:-1], *ctx.meta.get("flags", ()), own[-1]]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if name := self._recipe_among(args):
            from zoo.plugins.recipe import Recipe

            with redirect_stdout(sys.stderr), gc_paused():
                recipe = ctx.meta["recipe"] = Recipe(name)
                gc.freeze()  # what was imported lives as long as the process, so is never scanned
            ctx.meta["flags"] = list(_flags(recipe, self.params))
            ctx.info_name, self.help = f"{self.name} {name}", recipe.summary
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if not name:
                raise
            message = f"{recipe.plugin} has no option {error.option_name}."
            raise click.NoSuchOption(error.option_name, message, error.possibilities, ctx) from None

    def _recipe_among(self, args: list[str]) -> str | None:
        switches = {"-h", "--help"}.union(
            *(p.opts for p in self.params if getattr(p, "is_flag", 0))
        )
        for before, word in zip(["-h", *args], args, strict=False):
            is_value = before.startswith("-") and "=" not in before and before not in switches
            if not (word.startswith("-") or is_value):
                return word
        return None


def _flags(recipe: Recipe, taken: list[click.Parameter]) -> Iterator[click.Option]:
    from zoo.plugins.options import flag

    for name, field in recipe.options.model_fields.items():
        if any(flag(name) in parameter.opts or name == parameter.name for parameter in taken):
            raise ZooError(f"{recipe.plugin} cannot have an option {name}: zoo train has its own")
        # A recipe that only changes a default keeps the help of the option that it overrides.
        inherited = (getattr(c, "model_fields", {}).get(name) for c in recipe.options.__mro__)
        text = next((f.description for f in inherited if f and f.description), "")
        if field.is_required() or field.default not in (None, ()):
            text += "  [required]" if field.is_required() else f"  [default: {cell(field.default)}]"
        kinds = list(_leaves(field.annotation))
        if kinds[0] is bool:
            yield click.Option([f"{flag(name)}/{flag(f'no_{name}')}"], default=None, help=text)
        else:
            choices = "[" + "|".join(map(str, kinds)) + "]"
            metavar = kinds[0].__name__.upper() if isinstance(kinds[0], type) else choices
            repeats = typing.get_origin(field.annotation) in (list, tuple)
            yield click.Option([flag(name)], metavar=metavar, multiple=repeats, help=text)


def _leaves(annotation: Any) -> Iterator[Any]:
    """The types in an annotation, or the values of a `Literal`."""
    parts = typing.get_args(annotation)
    if typing.get_origin(annotation) is Literal:
        yield from parts
    elif parts:
        yield from _leaves(parts[0])
    else:
        yield annotation


def _seconds(text: str) -> float:
    if not (parts := re.fullmatch(r"([0-9]+\.?[0-9]*) ?([smh]?)", text)):
        raise ValueError("give a number of seconds, or a time such as 90s, 20m or 2h")
    return float(parts[1]) * {"m": 60, "h": 3600}.get(parts[2], 1)


@click.command(cls=_WithRecipeFlags)
@click.argument("recipe")
@click.option("--name", help="The model to publish a version of.  [default: the recipe's name]")
@click.option("--resume", is_flag=True, help="Go on with an interrupted run of the same command.")
@click.option("--from", "start_from", metavar="REF", help="Start from this version's weights.")
@click.option(
    "--time-limit",
    type=_seconds,
    metavar="TIME",
    help="Publish the best model so far after 90s, 20m or 2h.",
)
@click.option(
    "--tensorboard",
    is_flag=False,
    flag_value="logs",
    metavar="[FOLDER]",
    help="Write TensorBoard's event files, to ./logs if no folder is given.",
)
@models_option
@json_option
@click.pass_context
def train(context: click.Context, /, recipe: str, as_json: bool, **values: Any) -> None:
    """Train RECIPE, a name or a .py file, and publish the result.

    `zoo train RECIPE --help` lists that recipe's options.
    """
    import zoo

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with redirect_stdout(sys.stderr):  # a recipe's own prints must not spoil --json
            version = zoo.train(context.meta["recipe"], models=models_folder(), **_given(values))
    except KeyboardInterrupt:
        click.echo("\nInterrupted. To go on, run the same command with --resume.", err=True)
        context.exit(130)
    lines = [
        f"Published {version}: {cell(version.metrics)}",
        f"  model   {version.path}",
        f"  report  {version.report}",
        *scores_in_words(version),
        *baseline_warnings(version),
    ]
    announce(version, lines, as_json, metrics=version.metrics, baseline=version.manifest.baseline)


@click.command(cls=_WithRecipeFlags)
@click.argument("recipe")
@click.pass_context
def check(context: click.Context, /, recipe: str, **values: Any) -> None:
    """Train RECIPE briefly, and test that it exports, stands alone and serves."""
    import zoo.testing

    zoo.testing.check(context.meta["recipe"], **_given(values))
    click.echo(f"{printable(recipe)} passed every check.")


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, ())}


COMMANDS = [train, check]
