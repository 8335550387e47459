"""Pretrained networks as plugins, and finding one by name."""

import inspect
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

from zoo.errors import ZooError
from zoo.plugins import catalogue
from zoo.plugins.catalogue import Plugin
from zoo.startup import start_tensorflow

if TYPE_CHECKING:
    import keras

AUTO = "auto"
DECLARED = ("kind", "licence")
"""What each encoder's class must set, as text."""


class Encoder(ABC):
    """A pretrained network from one kind of input to features.

    A module in the entry-point group `zoo.encoders` defines one subclass.
    """

    kind: ClassVar[str]
    """The name of the kind that it takes, such as "image" or "text"."""
    licence: ClassVar[str]
    """That of its weights, which every model that is trained on it contains."""
    blocks: ClassVar[int] = 0
    """How many of its last blocks `split` can set apart for fine-tuning."""
    fine_tune_rate: ClassVar[float] = 1e-3
    """The highest learning rate that those blocks bear."""
    int8: ClassVar[bool] = False
    """Whether its work is mostly matrix products, which LiteRT does faster in int8."""

    def __init__(self, plugin: Plugin) -> None:
        self.plugin = plugin

    def takes(self, input: Any) -> Any:
        """The kind that it would rather be built for, given examples of the kind `input`.

        A text encoder that takes `zoo.Tokens` can run in LiteRT, which has no operations on text.
        """
        return input

    @abstractmethod
    def build(self, input: Any) -> keras.Model:
        """The network from a batch of the kind `input`, as it decodes them, to `[n, features]`.

        It holds its weights and all its preprocessing.
        """

    def split(self, input: Any, last_blocks: int) -> tuple[keras.Model, keras.Model]:
        """The same network as a trunk, and a tail of at most `blocks` blocks that may be tuned.

        By default the trunk is all of it, and the tail passes the features on.
        """
        import keras

        trunk = self.build(input)
        features = keras.Input(trunk.output_shape[1:])
        return trunk, keras.Model(features, keras.layers.Identity()(features), name="tail")

    def describe(self) -> dict[str, object]:
        """The facts that a recipe's `zoo_describe` records of it."""
        return {"encoder": self.plugin.name, "encoder_licence": self.licence}


def find_encoder(name: str, kind: str, auto: str | None = None) -> Encoder:
    """The encoder `name` or `package:name`, which must take `kind`. "auto" stands for `auto`."""
    if name == AUTO and auto:
        name = auto
    encoder = load_encoder(catalogue.named(name, catalogue.ENCODERS, "encoder"))
    if encoder.kind != kind:
        raise ZooError(
            f"the encoder {encoder.plugin} takes the kind {encoder.kind}, not {kind}. "
            "`zoo encoders` lists each with its kind"
        )
    return encoder


def declarations(plugin: Plugin) -> dict[str, object]:
    """An encoder's kind and licence. Its module is run only if they are not written out in it."""
    constants = plugin.class_constants()
    if all(isinstance(constants.get(name), str) for name in DECLARED):
        return {name: constants[name] for name in DECLARED}
    encoder = load_encoder(plugin)
    return {name: getattr(encoder, name) for name in DECLARED}


def load_encoder(plugin: Plugin) -> Encoder:
    start_tensorflow()
    module = plugin.load()
    classes = {
        each
        for _, each in inspect.getmembers(module, inspect.isclass)
        if issubclass(each, Encoder) and each.__module__ == module.__name__
    }
    if len(classes) != 1:
        raise ZooError(
            f"{plugin} is not an encoder: its module must define one subclass of zoo.Encoder, "
            f"and defines {len(classes)}"
        )
    (subclass,) = classes
    for name in DECLARED:
        if not isinstance(getattr(subclass, name, None), str):
            raise ZooError(f"{plugin} is not an encoder: its class must set `{name}` to a string")
    try:
        return subclass(plugin)
    except Exception as error:  # it lacks `build`, or has an `__init__` of its own that fails
        raise plugin.broken(error) from None
