"""Tell cats from dogs: the images recipe on 3,000 photos of pets."""

from pydantic import NonNegativeInt

import zoo
from zoo_plugins.recipes import images
from zoo_plugins.recipes.images import zoo_build, zoo_describe, zoo_export, zoo_train

__all__ = ["Options", "zoo_build", "zoo_data", "zoo_describe", "zoo_export", "zoo_train"]

CATS_AND_DOGS = zoo.Download(
    "cats_and_dogs_filtered.zip",
    (
        "https://download.mlcc.google.com/mledu-datasets/cats_and_dogs_filtered.zip",
        "https://storage.googleapis.com/tensorflow-1-public/course2/cats_and_dogs_filtered.zip",
    ),
    counts={"train/cats": 1000, "train/dogs": 1000, "validation/cats": 500, "validation/dogs": 500},
)


class Options(images.Options):
    encoder: str = "mobilenet_v2"
    """The pretrained network, from those that `zoo encoders` lists. auto tries them."""
    fine_tune_epochs: NonNegativeInt | None = 2
    """Passes that train the last blocks too."""


@zoo.hookimpl
def zoo_data(options: Options) -> zoo.Data:
    source = options.data or CATS_AND_DOGS.fetch()
    return images.zoo_data(options.model_copy(update={"data": source}))
