"""How long the quick commands take, beside `import tensorflow`, and predictions in bulk."""

import csv
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measure import ZOO, main, report, run
from samples import MODELS, inputs

import zoo


def median(*command: object) -> float:
    return statistics.median(run(*command).seconds for _ in range(7))


def start_up() -> None:
    tensorflow = median(sys.executable, "-c", "import tensorflow")
    report("import tensorflow", seconds=tensorflow)
    with tempfile.TemporaryDirectory() as scratch:
        commands = [["--help"], ["recipes"], ["models"]]
        for model in (*MODELS, "banking77", "trashnet"):
            Path(scratch, model).write_bytes(inputs(model)[0])
            commands.append(["predict", model, Path(scratch, model)])
        for command in commands:
            seconds = median(ZOO, *command)
            report(f"zoo {' '.join(command[:2])}", seconds=seconds, share=seconds / tensorflow)


def bulk() -> None:
    for model, count in zip(MODELS, (1000, 10_000, 25_000), strict=True):
        items, loaded = inputs(model, count), zoo.load(model)
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "texts.csv" if model == "text_reviews" else "")
            if source.is_dir():
                for number, item in enumerate(items):
                    (source / f"{number}.jpg").write_bytes(item)
            else:
                with source.open("w") as file:
                    csv.writer(file).writerows([["text"], *([item.decode()] for item in items)])
            command = run(ZOO, "predict", model, source, "--format", "csv").seconds
        times = []
        for batch in [items[:1], *([item] for item in items[:200]), items]:
            began = time.perf_counter()
            loaded.predict(batch)
            times.append(time.perf_counter() - began)
        one = statistics.median(times[1:-1]) * 1000
        report(f"{model}, {count} inputs", command=command, python=times[-1], python_one_ms=one)


if __name__ == "__main__":
    main({"start_up": start_up, "bulk": bulk})
