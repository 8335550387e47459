"""From a score to a decision, on real data: sure answers, audits, comparisons and heat maps."""

import csv
import random
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import DATA, main, report, train
from PIL import Image

import zoo


def sure() -> None:
    trained = train("text", "--data", DATA / "clinc150", "--name", "sure", "--min-precision", 0.98)
    with (DATA / "clinc150_out_of_scope.csv").open() as file:
        answers = zoo.load(trained.reference).predict([row["text"] for row in csv.DictReader(file)])
    report(
        "CLINC150 at 0.98",
        coverage=trained.metrics["test_coverage"],
        right=trained.metrics["test_sure_accuracy"],
        out_of_scope_left_out=float(np.mean([not each["sure"] for each in answers])),
    )


def mislabelled_banking(folder: Path, count: int) -> set[str]:
    """Write Banking77 with so many training labels changed, and give their rows."""
    with (DATA / "banking77" / "train.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    chance, labels = random.Random(0), sorted({label for _, label in rows})
    changed = chance.sample(range(len(rows)), count)
    for place in changed:
        rows[place][1] = chance.choice([label for label in labels if label != rows[place][1]])
    with (folder / "train.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *([" ".join(x.split()), y] for x, y in rows)])
    shutil.copy(DATA / "banking77" / "test.csv", folder)
    return {f"train.csv, row {place + 2}" for place in changed}


def report_audit(name: str, arguments: list[object], wrong: set[str]) -> None:
    trained = train(*arguments, "--name", "audited")
    model, began = zoo.load(trained.reference), time.perf_counter()
    suspects = zoo.audit(model, len(wrong))
    report(
        f"{name}, of {len(wrong)} changed",
        found=len(wrong & {each["example"] for each in suspects}),
        audit_seconds=time.perf_counter() - began,
        training_seconds=trained.seconds,
    )


def audit_texts() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        wrong = mislabelled_banking(Path(scratch), 200)
        report_audit("Banking77", ["text", "--data", scratch], wrong)


def audit_photos() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, chance = shutil.copytree(DATA / "flowers", Path(scratch, "f")), random.Random(0)
        classes, wrong = sorted(path for path in folder.iterdir() if path.is_dir()), set()
        for path in chance.sample(sorted(folder.glob("*/*.jpg")), 50):
            other = chance.choice([each for each in classes if each != path.parent])
            wrong.add(str(path.rename(other / path.name).relative_to(folder)))
        report_audit("flowers", ["images", "--data", folder], wrong)


def compare() -> None:
    true = train("text", "--data", DATA / "banking77", "--name", "compared")
    with tempfile.TemporaryDirectory() as scratch:
        mislabelled_banking(Path(scratch), 2000)
        noisy = train("text", "--data", scratch, "--name", "compared")
    result = zoo.compare(zoo.load(true.reference), zoo.load(noisy.reference), DATA / "banking77")
    report(f"{true.reference} had the true labels", count=result.count, verdict=result.verdict)


def heat_maps() -> None:
    """Each flower photo gets a patch of stripes or of checks, a quarter as wide as itself."""
    chance, side, patch = random.Random(0), 224, 56
    paths = chance.sample(sorted((DATA / "flowers").glob("*/*.jpg")), 320)
    rows, columns = np.indices((patch, patch)) // 7
    patterns = [Image.fromarray(np.uint8(255 * (each % 2))) for each in (rows, rows + columns)]
    images = [Image.open(path).convert("RGB").resize((side, side)) for path in paths]
    corners = [(chance.randrange(side - patch), chance.randrange(side - patch)) for _ in paths]
    with tempfile.TemporaryDirectory() as scratch:
        for number, (image, corner) in enumerate(zip(images, corners, strict=True)):
            image.paste(patterns[number % 2], corner)
            if number < 220:
                Path(scratch, str(number % 2)).mkdir(exist_ok=True)
                image.save(Path(scratch, str(number % 2), f"{number}.png"))
        model = zoo.load(train("images", "--data", scratch, "--name", "patches").reference)
    began, hits = time.perf_counter(), 0
    for answer, corner in zip(model.explain(images[220:]), corners[220:], strict=True):
        offsets = side * np.array(list(answer["explanation"]["peak"].values())) - corner
        hits += bool(((offsets >= 0) & (offsets <= patch)).all())
    seconds = (time.perf_counter() - began) / 100
    report(
        f"peak on the patch, {model.version.manifest.facts['encoder']}",
        of_100=hits,
        seconds=seconds,
    )


if __name__ == "__main__":
    main({each.__name__: each for each in (sure, audit_texts, audit_photos, compare, heat_maps)})
