"""Real inputs that no model was trained on, as clients send them."""

import functools
import random

import numpy as np
from measure import DATA
from user_data import USER_DATA

from zoo.data.files import walk
from zoo.kinds.image import codec

MODELS = ("cats_dogs", "mnist", "text_reviews")
TEXT_MODELS = ("text_reviews", "banking77")


@functools.cache
def inputs(model: str, count: int = 500) -> list[bytes]:
    if model == "mnist":
        return [codec.png(digit) for digit in np.load(DATA / "mnist.npz")["x_test"][:count]]
    if model not in MODELS:
        items = random.Random(0).sample(list(USER_DATA[model].read().test.inputs), count)
        return [item.encode() if model in TEXT_MODELS else item.read_bytes() for item in items]
    archive, split = {
        "cats_dogs": ("cats_and_dogs_filtered.zip", "/validation/"),
        "text_reviews": ("aclImdb_v1.tar.gz", "/test/"),
    }[model]
    files = [f for f in walk(DATA / archive) if "/" in f.name.partition(split)[2]]
    return [file.read_bytes() for file in random.Random(0).sample(files, count)]
