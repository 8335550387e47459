"""Small data sets, made up so that the right answers are known."""

import csv
import io
import random
import shutil

import numpy as np
from PIL import Image, ImageDraw

import zoo
from zoo.data.sources import MNIST_SAMPLE

SHAPES = {"<script>": "red", "disc": "blue", "stripe": "green"}
TOPICS = {
    "billing": "invoice refund payment charge price receipt",
    "<script>": "crash error bug broken freeze install",
    "=1+1": "parcel delivery courier shipping late address",
}


def encoded(image, form="PNG", **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


def shape(label, seed=0):
    chance = random.Random(f"{label}{seed}")
    image = Image.new("RGB", (120, 90), tuple(chance.randint(200, 255) for _ in range(3)))
    x, y, size = chance.randint(5, 50), chance.randint(5, 30), chance.randint(35, 55)
    draw = ImageDraw.Draw(image)
    box = (0, y, 120, y + size / 3) if label == "stripe" else (x, y, x + size, y + size)
    (draw.ellipse if label == "disc" else draw.rectangle)(box, SHAPES.get(label, "black"))
    return image


def shapes(folder, count=20, labels=SHAPES):
    for label in labels:
        (folder / label).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            shape(label, number).save(folder / label / f"{number}.jpg")
    return folder


def table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def tickets(folder):
    chance, filler = (
        random.Random(0),
        ["hello", "please", "my", "the", "again", "today", "thanks", "help", "we", "is"],
    )
    rows = [
        (number, " ".join(chance.sample(words.split(), 2) + chance.sample(filler, 5)), team)
        for number, (team, words) in enumerate(list(TOPICS.items()) * 40)
    ]
    return table(folder / "tickets.csv", [("id", "body", "team"), *rows])


def houses(folder):
    """price = 2,500 area - 800 age + 30,000, where age is nearly a function of area."""
    chance = random.Random(0)
    areas = [round(chance.uniform(30, 200), 1) for _ in range(200)]
    sizes = [(area, round(area / 4 + chance.uniform(0, 3))) for area in areas]
    rows = [(area, age, 2500 * area - 800 * age + 30_000) for area, age in sizes]
    return table(folder / "houses.csv", [("area", "age", "price"), *rows])


def customer_rows(count=600):
    """They leave if they pay over $1,000 on the basic plan, or have written about a refund."""
    chance, rows = random.Random(0), []
    for number in range(count):
        fee, plan = chance.randrange(100, 2000), chance.choice(["Basic", "Plus", "<b>Gold</b>"])
        topic = chance.choice(["refund", "parcel", "login", "thanks"])
        row = {
            "Customer ID": f"C-{chance.randrange(10**9)}",
            "Monthly fee": f"${fee:,}",
            "Discount": chance.choice([f"{chance.randrange(40)}%"] * 9 + ["?"]),
            "Plan": plan,
            "Region": "Atlantis" if number < 2 else chance.choice(["EU", "NA", "APAC", ""]),
            "Paperless": chance.choice(["Yes", "No"]),
            "Joined": f"{chance.randint(1, 28):02}/{chance.randint(1, 12):02}/2023",
            "Note": f"{sentence(number, 2)} about {topic}",
            "Left": "yes" if (fee > 1000 and plan == "Basic") or topic == "refund" else "no",
        }
        rows.append(row)
    return rows


def records(path, rows):
    return table(path, [rows[0], *(row.values() for row in rows)])


def customers(folder):
    return records(folder / "customers.csv", customer_rows())


def digits(count):
    with np.load(MNIST_SAMPLE) as sample:
        return sample["x_test"][:count], sample["y_test"][:count]


def few_digits(folder, count=600):
    with np.load(MNIST_SAMPLE) as sample:
        np.savez(folder / "digits.npz", x=sample["x_train"][:count], y=sample["y_train"][:count])
    return folder / "digits.npz"


def republish(version, registry, name):
    """Publish a copy of a version, as another run would."""
    registry = zoo.Registry(registry)
    with registry.draft(name) as draft:
        shutil.copytree(version.path, draft, dirs_exist_ok=True)
        return registry.publish(name, draft)


def scene(seed, size=(128, 96)):
    """A picture that, like a photo, has detail at every scale and resembles no other."""
    chance = np.random.default_rng(seed)
    layers = [
        Image.fromarray(chance.integers(256, size=(side, side, 3), dtype=np.uint8))
        for side in (4, 8, 16, 32)
    ]
    resized = [layer.resize(size, Image.Resampling.BICUBIC) for layer in layers]
    return Image.fromarray(np.mean(resized, axis=0).astype(np.uint8))


def arrow(seed):
    """One that points left, a few pixels from where the others do."""
    chance = np.random.default_rng(seed)
    image = Image.fromarray(chance.integers(170, 230, (64, 64, 3), np.uint8))
    x, y = chance.uniform(4, 14), chance.uniform(22, 42)
    outline = [(0, 0), (20, -15), (20, -4), (45, -4), (45, 4), (20, 4), (20, 15)]
    ImageDraw.Draw(image).polygon([(x + a, y + b) for a, b in outline], "black")
    return image


def saved(folder, images):
    """Write each image at its path in the folder."""
    for name, image in images.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(folder / name)
    return folder


def sentence(seed, words=14):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghijklmnop", k=5)) for _ in range(words))
