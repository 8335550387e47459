"""The options that every recipe has. A recipe's subclass changes defaults and adds its own."""

import difflib
import inspect
import os
from typing import Any, Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from zoo.errors import ZooError, listing
from zoo.plugins.reading import Reading

OptimizerName = Literal["adam", "adamw", "sgd", "momentum", "rmsprop", "adagrad"]
ScheduleName = Literal["cosine", "linear", "exponential", "constant"]
_DESCENT = {"epochs", "batch_size", "optimizer", "learning_rate", "schedule", "patience"}
_DESCENT |= {"clip_norm", "l2", "noise"}


class Options(pydantic.BaseModel):
    """Each field becomes a flag of `zoo train`, and its docstring that flag's help."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    data: str | None = None
    """The folder, archive or table to train on."""
    validation: str | None = None
    """Validate on this, in place of a part of the data."""
    test: str | None = None
    """Test on this, in place of a part of the data."""
    group: str | None = None
    """A table's column, such as the customer, whose rows must stay on one side of the splits."""
    encoding: str | None = None
    """The encoding of text files, such as cp1252, if it is neither UTF-8 nor marked."""
    task: str | None = None
    """`classes` for one label each, or `labels` for several. By default, as they are written."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Fixes the splits, the first weights and the order of the examples."""
    epochs: PositiveInt = 10
    """Passes over the training set."""
    batch_size: PositiveInt = 32
    """Examples in each step, over all devices together."""
    optimizer: OptimizerName = "adam"
    """How gradients become updates."""
    learning_rate: PositiveFloat = 1e-3
    """The rate at the schedule's peak."""
    schedule: ScheduleName = "cosine"
    """How the rate changes over a stage."""
    patience: PositiveInt | None = None
    """Stop a stage after this many epochs with no better validation loss."""
    clip_norm: PositiveFloat | None = None
    """Scale the gradients down to at most this global norm."""
    l2: NonNegativeFloat = 0.0
    """Add this times the sum of the squared kernel weights to the loss."""
    noise: NonNegativeFloat = 0.0
    """Add Gaussian noise of this deviation to the training inputs, in their own units."""
    class_prior: float | None = Field(default=None, ge=0, le=1)
    """From 0, which finds most of the rare classes, to 1, for accuracy. By default, by macro-F1."""

    min_precision: float | None = Field(default=None, gt=0, lt=1)
    """Have each answer say if it is sure, so that this share of the sure ones is right."""

    @pydantic.field_validator("data", "validation", "test", mode="before")
    @classmethod
    def _path_as_text(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @property
    def reading(self) -> Reading:
        """What a recipe passes on to a reader: `zoo.read_texts(source, **options.reading)`."""
        return Reading(
            seed=self.seed,
            validation=self.validation,
            test=self.test,
            group=self.group,
            encoding=self.encoding,
            task=self.task,
        )

    @property
    def steers_descent(self) -> bool:
        """Whether an option of the loop differs from its default, so that the loop must be used."""
        return bool(self.model_dump(include=_DESCENT, exclude_defaults=True))

    @classmethod
    def redefines(cls, name: str) -> bool:
        """Whether a recipe has its own option of this name, and so sees to it itself."""
        own = cls.__mro__[: cls.__mro__.index(Options)]
        return any(name in inspect.get_annotations(each) for each in own)

    @classmethod
    def parse(cls, values: dict[str, Any], owner: str) -> Self:
        """The options with these values, or a `ZooError` that names the flag at fault."""
        for name in values.keys() - cls.model_fields.keys():
            near = difflib.get_close_matches(name, cls.model_fields, 1)
            hint = (
                f"Did you mean {near[0]}?" if near else f"It has: {listing(cls.model_fields, 40)}"
            )
            raise ZooError(f"{owner} has no option {name!r}. {hint}")
        try:
            return cls(**values)
        except pydantic.ValidationError as error:
            problems = (
                " ".join([*(flag(str(name)) for name in e["loc"][:1]), f"({e['msg'].lower()})"])
                for e in error.errors()
            )
            raise ZooError(f"{owner} cannot run: check {listing(problems)}") from None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
