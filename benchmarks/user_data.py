"""The data sets that stand for a user's own, as `zoo train` and the peers take them."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from measure import CACHE, DATA
from PIL import Image

import zoo


@dataclass(frozen=True)
class UserData:
    recipe: str
    path: Callable[[], Path]
    """Called when it is needed, since some must be made first."""
    group: str | None = None
    target: str | None = None

    def arguments(self) -> list[object]:
        """What follows `zoo train`."""
        group = ["--group", self.group] if self.group else []
        target = ["--target", self.target] if self.target else []
        return [self.recipe, "--data", self.path(), *group, *target]

    def read(self, seed: int = 0) -> zoo.Data:
        if self.recipe == "table":
            return zoo.read_rows(self.path(), target=self.target, seed=seed)
        if self.recipe == "text":
            return zoo.read_texts(self.path(), seed=seed, group=self.group)
        return zoo.read_images(self.path(), zoo.Image(224), seed=seed, group=self.group)


def tiles() -> Path:
    """The table, beside the photos that it lists."""
    shutil.unpack_archive(DATA / "magnetic_tiles.zip", CACHE / "tiles")
    return Path(shutil.copy(DATA / "magnetic_tiles.csv", CACHE / "tiles"))


def small_flowers(name: str, **chosen: slice) -> Path:
    """A folder with a slice of each named class of the flowers, at 128 px."""
    for label, places in chosen.items():
        (folder := CACHE / name / label).mkdir(parents=True, exist_ok=True)
        for number, path in enumerate(sorted((DATA / "flowers" / label).iterdir())[places]):
            Image.open(path).convert("RGB").resize((128, 128)).save(folder / f"{number}.jpg")
    return CACHE / name


def rare() -> Path:
    """Twenty daisies to each sunflower."""
    return small_flowers("rare", daisy=slice(120), sunflowers=slice(6))


def rare_new() -> Path:
    """Forty of each that `rare` lacks."""
    return small_flowers("rare_new", daisy=slice(130, 170), sunflowers=slice(10, 50))


USER_DATA = {
    "banking77": UserData("text", lambda: DATA / "banking77"),
    "banking77_10": UserData("text", lambda: DATA / "banking77_10_each.csv"),
    "clinc150": UserData("text", lambda: DATA / "clinc150"),
    "goemotions": UserData("text", lambda: DATA / "goemotions"),
    "sms": UserData("text", lambda: DATA / "sms_spam.tsv"),
    "text_reviews": UserData("text", lambda: DATA / "aclImdb_v1.tar.gz"),
    "cats_dogs": UserData("images", lambda: DATA / "cats_and_dogs_filtered.zip"),
    "flowers": UserData("images", lambda: DATA / "flowers"),
    "trashnet": UserData("images", lambda: DATA / "trashnet.zip"),
    "tiles": UserData("images", tiles, group="tile"),
    "rare": UserData("images", rare),
    "adult": UserData("table", lambda: DATA / "adult", target="income"),
    "telco": UserData("table", lambda: DATA / "telco.csv", target="Churn"),
    "california": UserData("table", lambda: DATA / "california.csv", target="median_house_value"),
}


def write_splits(data: zoo.Data, folder: Path, per_class: int | None = None) -> Path:
    """A JSON file of the zoo's three splits, or of the first examples of each class in them.

    Each is a list of pairs: a text or the path of a photo, and its label.
    """
    splits = []
    for name, examples in data.splits.items():
        if per_class:
            rows = [np.flatnonzero(examples.targets == n) for n in range(len(data.labels))]
            examples = examples[np.concatenate([each[:per_class] for each in rows])]
        items, labels = list(examples.inputs), data.task.written(examples.targets)
        if data.input.takes_files:
            paths = [folder / f"{name}_{number}" for number in range(len(items))]
            for path, item in zip(paths, items, strict=True):
                path.write_bytes(item.read_bytes())
            items = list(map(str, paths))
        splits.append(list(zip(items, labels, strict=True)))
    (folder / "splits.json").write_text(json.dumps(splits))
    return folder / "splits.json"
