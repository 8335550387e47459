"""Real inputs that no model was trained on, as clients send them."""

import functools
import io
import random

import numpy as np
import pillow_heif
from measure import DATA
from PIL import Image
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


def mosaic(photos: list[bytes]) -> Image.Image:
    """12 megapixels with as much detail as a phone's photo has, from 64 small ones."""
    image = Image.new("RGB", (4032, 3024))
    for place, photo in enumerate(photos):
        tile = Image.open(io.BytesIO(photo)).resize((504, 378))
        image.paste(tile, (place % 8 * 504, place // 8 * 378))
    return image


def phone_photo(seed: int, form: str = "JPEG") -> bytes:
    """As a phone saves it. A HEIC is in tiles, with a thumbnail."""
    image, file = mosaic(random.Random(seed).sample(inputs("cats_dogs"), 64)), io.BytesIO()
    if form == "HEIF":
        fast = {"preset": "ultrafast"}
        pillow_heif.from_pillow(image).save(file, tile_size=512, thumbnails=[320], enc_params=fast)
    else:
        image.save(file, form, quality=90)
    return file.getvalue()
