"""Training on larger photos, and on ten times the examples. Both are made from the usual data."""

import io
import random
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from measure import DATA, main, report, train
from PIL import Image
from samples import mosaic

from zoo.data.files import walk


def cropped(photo: bytes, chance: random.Random) -> bytes:
    image, file = Image.open(io.BytesIO(photo)), io.BytesIO()
    left, top, right, bottom = (chance.uniform(0, 0.1) * side for side in image.size * 2)
    image.crop((left, top, image.width - right, image.height - bottom)).save(file, "JPEG")
    return file.getvalue()


def thinned(text: bytes, chance: random.Random) -> bytes:
    return b" ".join(word for word in text.split() if chance.random() > 0.05) or text


def compare(
    recipe: str, encoder: str, archive: str, vary: Callable[[bytes, random.Random], bytes]
) -> None:
    """The training set grows. Both runs have the same test set, which is left as it is."""
    files, chance, runs = walk(DATA / archive), random.Random(0), []
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            with zipfile.ZipFile(path := Path(scratch, "data.zip"), "w") as grown:
                for file in files:
                    grown.writestr(file.name, content := file.read_bytes())
                    for copy in range(1, times if "/train/" in file.name else 0):
                        grown.writestr(f"{file.name}.{copy}", vary(content, chance))
            runs.append(
                run := train(recipe, "--encoder", encoder, "--data", path, "--models", scratch)
            )
        report(f"{recipe} x{times}", seconds=run.seconds, mb=round(run.peak_mb), **run.metrics)
    one, ten = runs
    report(f"{recipe} grows", time=ten.seconds / one.seconds, memory=ten.peak_mb / one.peak_mb)


def phone() -> None:
    """The same 200 photos, at 12 megapixels and as small as the network takes them."""
    files, chance = walk(DATA / "cats_and_dogs_filtered.zip"), random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        for label in ("cats", "dogs"):
            photos = [file.read_bytes() for file in files if f"/train/{label}/" in file.name]
            for number in range(100):
                image = mosaic(chance.sample(photos, 64))
                for name, sized in (("phone", image), ("small", image.reduce(12))):
                    Path(scratch, name, label).mkdir(parents=True, exist_ok=True)
                    sized.save(Path(scratch, name, label, f"{number}.jpg"), quality=90)
        for name in ("small", "phone"):
            flags = ["--encoder", "mobilenet_v2", "--models", scratch, "--name", f"of_{name}"]
            run = train("images", "--data", Path(scratch, name), *flags)
            report(f"200 {name} photos", seconds=run.seconds, mb=round(run.peak_mb))


if __name__ == "__main__":
    main(
        {
            "phone": phone,
            "photos": lambda: compare(
                "images", "mobilenet_v2", "cats_and_dogs_filtered.zip", cropped
            ),
            "texts": lambda: compare("text", "minilm_words", "aclImdb_v1.tar.gz", thinned),
        }
    )
