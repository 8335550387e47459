"""Estimate a number from a table's other numbers, with a linear model or a small network."""

import math
from typing import Literal

import keras
import numpy as np
from keras import layers
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

import zoo

EXAMPLES = {"line": lambda x: 2 * x - 1, "parabola": lambda x: x**2}


class Options(zoo.Options):
    data: str = "line"
    """A table, or one of the examples `line` and `parabola`."""
    target: str | None = None
    """The column to estimate."""
    features: tuple[str, ...] = ()
    """A column to estimate it from. Repeat for more. By default, every other column of numbers."""
    model: Literal["linear", "network"] | None = None
    """By default linear, unless a curve fits the validation set clearly better."""
    epochs: PositiveInt | None = None  # type: ignore[assignment]
    """Passes over the training set. By default, enough for 2,000 steps."""
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 0.02
    noise: NonNegativeFloat = 0.0
    """Add Gaussian noise to the training inputs, in deviations of each column."""


@zoo.hookimpl
def zoo_data(options: Options) -> zoo.Data:
    if options.data not in EXAMPLES:
        return zoo.read_numbers(
            options.data, target=options.target, features=options.features, **options.reading
        )
    random = np.random.default_rng(options.seed)
    x = random.uniform(-2, 2, (2000, 1))
    y = EXAMPLES[options.data](x[:, 0]) + 0.1 * random.standard_normal(len(x))
    return zoo.split(x, y, zoo.Row(("x",)), zoo.Number("y"), seed=options.seed)


@zoo.hookimpl
def zoo_build(data: zoo.Data, options: Options) -> keras.Model:
    x, y = data.train.inputs, data.train.targets
    linear = options.model == "linear" or (options.model is None and not _is_curved(data))
    hidden = [] if linear else [layers.Dense(64, "silu"), layers.Dense(64, "silu")]
    core = keras.Sequential([keras.Input(x.shape[1:]), *hidden, layers.Dense(1)], name="core")
    scale = layers.Normalization(mean=x.mean(0), variance=_spread(x) ** 2, name="scale")
    unscale = layers.Rescaling(float(_spread(y)), float(np.mean(y)), name="unscale")
    return keras.Sequential([keras.Input(x.shape[1:]), scale, core, unscale])


@zoo.hookimpl
def zoo_train(model: keras.Model, data: zoo.Data, loop: zoo.Loop, options: Options) -> None:
    scale, core, unscale = model.layers

    def scaled(examples: zoo.Examples) -> tuple[np.ndarray, np.ndarray]:
        targets = (np.reshape(examples.targets, (-1, 1)) - unscale.offset) / unscale.scale
        return scale(examples.inputs).numpy(), targets

    train, validation, linear = scaled(data.train), scaled(data.validation), len(core.layers) == 1
    if linear and not options.steers_descent:
        # Descent crawls where columns are correlated, and people read these coefficients.
        solution = _least_squares(*train)
        core.set_weights([solution[:-1], solution[-1]])
    else:
        steps = math.ceil(len(data.train) / options.batch_size)
        epochs = options.epochs or int(np.clip(2000 / steps, 2, 300))
        loop.fit(core, train, validation, epochs=epochs, keep_best=not linear)


@zoo.hookimpl
def zoo_describe(model: keras.Model, data: zoo.Data) -> dict[str, object]:
    _, core, unscale = model.layers
    if len(core.layers) > 1:
        return {"model type": "network"}
    (kernel, bias), x = core.get_weights(), data.train.inputs
    slopes = kernel[:, 0] * unscale.scale / _spread(x)
    intercept = bias.item() * unscale.scale + unscale.offset - slopes @ x.mean(0)
    names = getattr(data.input, "columns", ())
    coefficients = dict(zip(names, slopes.tolist(), strict=True))
    return {"model type": "linear", "coefficients": coefficients, "intercept": float(intercept)}


def _spread(values: np.ndarray) -> np.ndarray:
    deviation = values.std(axis=0)
    return np.where(deviation > 1e-7, deviation, 1.0)


def _least_squares(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The slopes, then the intercept."""
    return np.linalg.lstsq(np.c_[x, np.ones(len(x))], y, rcond=1e-6)[0]


def _is_curved(data: zoo.Data) -> bool:
    """Whether random bends, added to a line, take a quarter off its validation error."""
    train, validation = data.train[:20_000], data.validation
    x, y, other_x, other_y = train.inputs, train.targets, validation.inputs, validation.targets
    both = (np.r_[x, other_x].astype(np.float64) - x.mean(0)) / _spread(x)
    bends = np.random.default_rng(0).normal(size=(x.shape[1] + 1, min(200, len(x) // 20)))
    bent = np.abs(both @ bends[:-1] / np.sqrt(x.shape[1]) + bends[-1])

    def error(features: np.ndarray) -> float:
        solution = _least_squares(features[: len(x)], y)
        return float(np.mean((features[len(x) :] @ solution[:-1] + solution[-1] - other_y) ** 2))

    return error(np.c_[both, bent]) + 1e-6 * float(np.var(y)) < 0.75 * error(both)
