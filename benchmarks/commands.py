"""How long each command and route takes, on small and large inputs."""

import csv
import statistics
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from measure import DATA, ZOO, main, report, run
from samples import MODELS, inputs, phone_photo
from traffic import ZOO_SERVE, Requests, started
from user_data import USER_DATA

import zoo


def median(*command: object) -> float:
    """Of five runs, or of as many as begin within two seconds."""
    times = []
    while len(times) < 5 and sum(times) < 2:
        times.append(run(*command).seconds)
    return statistics.median(times)


def commands() -> None:
    report("import tensorflow", seconds=median(sys.executable, "-c", "import tensorflow"))
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        files = {name: inputs(name)[0] for name in (*MODELS, "banking77", "trashnet")}
        phone = {"phone.jpg": phone_photo(0), "phone.heic": phone_photo(0, "HEIF")}
        for name, content in (files | phone).items():
            Path(name).write_bytes(content)
        for command in [
            *(["--help"], ["recipes"], ["encoders"], ["models"], ["cache"], ["show", "banking77"]),
            *(["predict", name, name] for name in files),
            *(["predict", "cats_dogs", name] for name in phone),
            *(["predict", "telco", "tenure=2"], ["predict", "adult", DATA / "adult" / "train.csv"]),
            *(["explain", name, name, "--json"] for name in files),
            *(["audit", name] for name in ("telco", "banking77", "adult")),
            *(
                ["evaluate", n, "--data", USER_DATA[n].path()]
                for n in ("telco", "banking77", "cats_dogs")
            ),
            ["compare", "cats_dogs", "cats_dogs_float"],
            ["compare", "cats_dogs", "cats_dogs_float", "--data", USER_DATA["cats_dogs"].path()],
            *(
                ["export", "cats_dogs", "--format", f, "-o", f, "--force"]
                for f in ("tflite", "onnx")
            ),
            ["import", zoo.load("mnist").version.path, "--name", "copy", "--models", "models"],
            ["promote", "copy@1", "--models", "models"],
        ]:
            report(" ".join(Path(word).name for word in command), seconds=median(ZOO, *command))


def routes() -> None:
    photos, texts = inputs("cats_dogs", 100), [text.decode() for text in inputs("banking77", 1000)]
    rows = [dict(row) for row in USER_DATA["telco"].read().test.inputs[:1000]]
    calls = [(path, None) for path in ("/", "/healthz", "/metrics", "/v1/models", "/openapi.json")]
    for model, items in (("cats_dogs", photos), ("banking77", texts), ("telco", rows)):
        calls += [(f"/predict/{model}", {"inputs": each}) for each in (items[:1], items)]
        calls += [(f"/explain/{model}", {"inputs": items[:1]})]
    calls += [("/v1/models/banking77:predict", {"instances": each}) for each in (texts[:1], texts)]
    calls += [("/predict/cats_dogs", {"inputs": [phone_photo(0, f)]}) for f in ("JPEG", "HEIF")]
    with started(ZOO_SERVE, Requests.of("mnist", "/predict/mnist")) as (server, _):
        while server.ask("/readyz").status != 200:
            time.sleep(1)
        for path, body in calls:
            times = []
            for _ in range(7):
                began = time.perf_counter()
                reply = server.ask(path, body)
                times.append(time.perf_counter() - began)
                assert reply.status == 200, reply.body
            (items,) = (body or {"": []}).values()
            report(path, inputs=len(items), ms=1000 * statistics.median(times))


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
    main({each.__name__: each for each in (commands, routes, bulk)})
