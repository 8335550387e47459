"""What the cascade costs in accuracy, on the pets' test photos as they are and once altered."""

import functools
import io
from dataclasses import replace

import numpy as np
from measure import main, report, train
from PIL import Image, ImageFilter
from user_data import USER_DATA

import zoo


def in_a_corner(photo: Image.Image) -> Image.Image:
    page = Image.new("RGB", (2 * photo.width, 2 * photo.height), "grey")
    page.paste(photo)
    return page


ALTERATIONS = {
    "as they are": lambda photo: photo,
    "on their side": lambda photo: photo.rotate(90, expand=True),
    "blurred": lambda photo: photo.filter(ImageFilter.GaussianBlur(4)),
    "in a corner": in_a_corner,
}


def as_jpeg(photo: Image.Image) -> bytes:
    file = io.BytesIO()
    photo.save(file, "JPEG", quality=95)
    return file.getvalue()


def compare(recipe: str) -> None:
    path, name = USER_DATA["cats_dogs"].path(), f"cascade_{recipe}"
    train(recipe, "--data", path, "--name", name)
    endpoint, test = zoo.load(name).endpoint(), zoo.read_images(path, zoo.Image(224)).test
    first_stage = replace(endpoint, cascade=replace(endpoint.cascade, threshold=-1))
    photos = [Image.open(io.BytesIO(file.read_bytes())).convert("RGB") for file in test.inputs]
    for title, alter in ALTERATIONS.items():
        files = [as_jpeg(alter(photo)) for photo in photos]
        whole, served, first = (x.run(files) for x in (endpoint.in_full, endpoint, first_stage))
        report(
            f"{recipe}, {title}",
            answered=np.mean(endpoint.output.confidence(np, first) > endpoint.cascade.threshold),
            accuracy=np.mean(served.argmax(1) == test.targets),
            without=np.mean(whole.argmax(1) == test.targets),
        )


if __name__ == "__main__":
    main({recipe: functools.partial(compare, recipe) for recipe in ("cats_dogs", "images")})
