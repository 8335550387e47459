"""The command about the cache."""

import click

from zoo.cli.shared import json_option, print_json, print_table


@click.command()
@click.option("--clear", is_flag=True, help="Delete the kept features.")
@click.option(
    "--all", "everything", is_flag=True, help="With --clear, downloads and conversions too."
)
@json_option
def cache(clear: bool, everything: bool, as_json: bool) -> None:
    """Show what the cache holds, or clear it."""
    import zoo.cache

    if clear:
        for part in zoo.cache.PARTS if everything else [zoo.cache.FEATURES]:
            zoo.cache.clear(part)
    sizes = {str(zoo.cache.cache_root() / part): zoo.cache.size(part) for part in zoo.cache.PARTS}
    if as_json:
        print_json(sizes)
    else:
        print_table((folder, f"{size / 1e6:,.0f} MB") for folder, size in sizes.items())


COMMANDS = [cache]
