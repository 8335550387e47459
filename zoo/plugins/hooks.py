"""Every hook. An implementation takes only the arguments that it uses."""

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    import keras

    from zoo import Data, Endpoint, Loop, Options, OutOfFold, Version

hookimpl = pluggy.HookimplMarker("zoo")
hookspec = pluggy.HookspecMarker("zoo")


class RecipeHooks:
    """Called on the one recipe that is being trained."""

    @hookspec
    def zoo_data(self, options: Options) -> Data:
        """Give the train, validation and test sets. Required."""
        raise NotImplementedError

    @hookspec
    def zoo_build(self, data: Data, options: Options) -> keras.Model:
        """Give one Keras model that holds every variable, however many parts it has. Required."""
        raise NotImplementedError

    @hookspec
    def zoo_train(
        self, model: keras.Model, data: Data, loop: Loop, options: Options
    ) -> OutOfFold | None:
        """Train the model. By default the loop fits it with the usual loss for `data.output`."""
        raise NotImplementedError

    @hookspec
    def zoo_export(self, model: keras.Model, data: Data, options: Options) -> dict[str, Endpoint]:
        """Give the endpoints by name, the default first. By default the model is `predict`."""
        raise NotImplementedError

    @hookspec
    def zoo_describe(self, model: keras.Model, data: Data, options: Options) -> dict[str, object]:
        """Give facts about the trained model, as JSON values, for `zoo show` and the report."""
        raise NotImplementedError


class ObserverHooks:
    """Called on the recipe, and on every plugin in the entry-point group `zoo.observers`."""

    @hookspec
    def zoo_epoch_end(self, name: str, stage: str, epoch: int, logs: dict[str, float]) -> None:
        """An epoch of the model `name` has ended. Epochs count from 1 within each stage."""

    @hookspec
    def zoo_published(self, version: Version) -> None:
        """A version is in the registry."""
