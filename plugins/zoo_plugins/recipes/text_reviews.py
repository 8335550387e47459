"""Tell good film reviews from bad: the text recipe on IMDB."""

import zoo
from zoo_plugins.recipes import text
from zoo_plugins.recipes.text import zoo_build, zoo_describe, zoo_export, zoo_train

__all__ = ["Options", "zoo_build", "zoo_data", "zoo_describe", "zoo_export", "zoo_train"]

IMDB = zoo.Download(
    "aclImdb_v1.tar.gz",
    ("https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",),
    sha256="c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
)


class Options(text.Options):
    encoder: str = "minilm_words"
    """The pretrained network, from those that `zoo encoders` lists. auto tries them."""


@zoo.hookimpl
def zoo_data(options: Options) -> zoo.Data:
    return text.zoo_data(options.model_copy(update={"data": options.data or IMDB.fetch()}))
