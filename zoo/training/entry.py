"""`zoo.train`. Importing it is quick, since TensorFlow starts only when a recipe is loaded."""

import math
import os
import time
from typing import Any

from zoo.console import silenced
from zoo.plugins.recipe import Recipe
from zoo.registry import Registry, Version, check_name

type PathLike = str | os.PathLike[str]


def train(
    recipe: PathLike | Recipe,
    *,
    name: str | None = None,
    models: PathLike | None = None,
    resume: bool = False,
    start_from: str | None = None,
    time_limit: float | None = None,
    tensorboard: PathLike | None = None,
    quiet: bool = False,
    **options: Any,
) -> Version:
    """Train a recipe with these options, and publish it as the next version of `name`.

    `start_from` is a reference, `time_limit` is in seconds, and `tensorboard` is a folder.
    """
    deadline = time.monotonic() + (math.inf if time_limit is None else time_limit)
    recipe = recipe if isinstance(recipe, Recipe) else Recipe(recipe)
    from zoo.training.run import Request, run

    registry = Registry(models)
    request = Request(
        recipe,
        name=check_name(recipe.plugin.name if name is None else name),
        options=recipe.options.parse(options, recipe.plugin.name),
        registry=registry,
        parent=registry.resolve(start_from) if start_from else None,
        resume=resume,
        deadline=deadline,
        tensorboard=tensorboard,
    )
    with silenced(quiet):
        return run(request)
