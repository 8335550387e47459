"""The `zoo` command. Each command imports what it needs as it runs, so that all start at once."""

import gc
import sys

import click

from zoo.cli import cache, judging, models, predict, recipes, serve, train
from zoo.cli.shared import models_option
from zoo.console import printable
from zoo.errors import ZooError, os_errors_explained
from zoo.startup import require_whole_install


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="tf-zoo")
@models_option
def zoo() -> None:
    """Train a model from a recipe, keep its versions, and serve it."""


for module in (serve, recipes, train, models, predict, judging, cache):
    for command in module.COMMANDS:
        zoo.add_command(command)


def _run() -> None:
    try:
        with os_errors_explained():
            zoo(prog_name="zoo")
    except ModuleNotFoundError:
        require_whole_install()
        raise


def main() -> None:
    try:
        _run()
    except ZooError as error:
        sys.exit(f"Error: {printable(error)}")
    finally:
        gc.freeze()  # or the interpreter would scan all of TensorFlow on its way out
