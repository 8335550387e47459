"""Starting a run from a published version."""

from dataclasses import replace

import keras
import tensorflow as tf

from zoo.console import say
from zoo.data.examples import Data
from zoo.data.seen import learnt_by
from zoo.errors import ZooError, listing
from zoo.plugins.encoder import AUTO
from zoo.plugins.options import Options
from zoo.registry import Version
from zoo.runtime.graph import WEIGHTS


def without_seen(data: Data, parent: Version) -> Data:
    """The data with no test example that the parent has learnt from."""
    seen = learnt_by(parent, data.test, data.input)
    if seen.all():
        raise ZooError(f"{parent} has learnt from every test example: add some that are new to it")
    if not seen.any():
        return data
    note = f"Left {seen.sum():,} out of the test set, because {parent} has learnt from them"
    return replace(data, test=data.test[~seen], notes=[*data.notes, note])


def with_same_encoder(options: Options, parent: Version) -> Options:
    """Weights are copied by place and shape, which two encoders may share by chance."""
    asked, theirs = getattr(options, "encoder", None), parent.manifest.facts.get("encoder")
    if not (asked and theirs):
        return options
    if asked == AUTO:
        return options.model_copy(update={"encoder": theirs})
    if asked not in (theirs, parent.manifest.options.get("encoder")):
        raise ZooError(f"{parent} stands on the encoder {theirs}: pass --encoder {theirs}")
    return options


def inherit(model: keras.Model, parent: Version) -> None:
    """Copy the parent's weights. Those that it lacks, or has in another shape, start anew."""
    parent.manifest.verify(parent.path)
    saved = tf.train.load_checkpoint(str(parent.path / "variables" / "variables"))
    shapes = saved.get_variable_to_shape_map()
    weights = {
        f"{WEIGHTS}/weight_{place}/.ATTRIBUTES/VARIABLE_VALUE": weight
        for place, weight in enumerate(model.weights)
    }
    fitting = [key for key, weight in weights.items() if shapes.get(key) == list(weight.shape)]
    if not fitting or any(f"{WEIGHTS}/weight_" in key and key not in weights for key in shapes):
        raise ZooError(f"cannot start from {parent}: its model is not the one this recipe builds")
    for key in fitting:
        weights.pop(key).assign(saved.get_tensor(key))
    fresh = listing((weight.path for weight in weights.values()), 5)
    say(f"Starting from {parent}, but for {fresh}" if weights else f"Starting from {parent}")
