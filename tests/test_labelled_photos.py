"""Photos with several labels each."""

import numpy as np
import pytest
from kit import DATA, needs_shared, samples
from PIL import Image

import zoo
from zoo_plugins.views import harmless

FLOWERS = ["daisy", "dandelion", "roses", "sunflowers", "tulips"]


def composites(folder, count):
    """Rows of a path and two labels, for pictures of two flowers. No photo is used twice."""
    chance = np.random.default_rng(0)
    photos = {name: iter(sorted((DATA / "flowers" / name).iterdir())) for name in FLOWERS}
    for number in range(count):
        names = chance.choice(FLOWERS, 2, replace=False)
        picture = Image.new("RGB", (320, 160))
        for side, name in enumerate(names):
            picture.paste(Image.open(next(photos[name])).resize((160, 160)), (160 * side, 0))
        picture.save(folder / f"{number}.jpg")
        yield f"{number}.jpg", ",".join(names)


@needs_shared
def test_pictures_of_two_flowers_train_from_a_table_of_joined_labels(tmp_path):
    *rows, unseen = composites(tmp_path, 301)
    table = samples.table(tmp_path / "flowers.csv", [("path", "labels"), *rows])
    version = zoo.train(
        "images", data=table, views=2, encoder="mobilenet_v2", models=tmp_path, quiet=True
    )
    # Naming every flower for every picture scores 0.57.
    assert version.metrics["test_macro_f1"] > 0.63 and version.manifest.baseline["beaten"]
    (answer,) = zoo.load("images", tmp_path).predict([tmp_path / unseen[0]])
    assert sorted(answer["probabilities"]) == FLOWERS
    assert set(answer["labels"]) & set(unseen[1].split(","))


@pytest.mark.parametrize(("spoilt", "kept"), [((), [0, 1, 2, 3]), ((1, 3), [0, 2])])
def test_harmful_views_are_left_out_where_photos_have_any_number_of_labels(spoilt, kept):
    chance = np.random.default_rng(0)
    membership = np.float32(chance.random((200, 3)) < 0.5)
    assert set(membership.sum(axis=1)) == {0, 1, 2, 3}
    signal = 4 * membership - 2
    features = signal[:, None] + chance.normal(size=(200, 4, 3))
    features[:, spoilt] *= -1
    train = features.reshape(800, 3), membership.repeat(4, axis=0)
    rows = harmless(train, (signal + chance.normal(size=(200, 3)), membership), views=4)
    assert sorted(set(rows % 4)) == kept
