"""Each recipe with its default options, beside the tutorial that it replaces or on users' data.

It publishes to the registry that `ZOO_MODELS` names, where the other benchmarks find the models.
"""

import functools
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import HERE, PEERS, Run, main, report, run, train
from user_data import USER_DATA, rare_new, write_splits

import zoo
from zoo.evaluation.scoring import score

SEEDS = (0, 1, 2)
DOWNLOAD = "import sys, zoo; zoo.find_encoder(sys.argv[1], 'image').build(zoo.Image(32))"


@functools.cache
def baseline(script: str, *arguments: str) -> Run:
    result = run(sys.executable, HERE / "baselines" / script, *arguments, TF_ENABLE_ONEDNN_OPTS="1")
    report(script, seconds=result.seconds, mb=round(result.peak_mb), **result.metrics)
    return result


def recipe(*arguments: object, against: Run | None = None) -> Run:
    result = train(*arguments)
    ratio = {"times_faster": against.seconds / result.seconds} if against else {}
    name = " ".join(Path(str(argument)).name for argument in arguments)
    report(name, seconds=result.seconds, mb=round(result.peak_mb), **result.metrics, **ratio)
    return result


def cats_dogs() -> None:
    for encoder in ("mobilenet_v2", "mobilenet_v4_small"):
        run(sys.executable, "-c", DOWNLOAD, encoder)  # no download is timed
    recipe("cats_dogs", against=baseline("transfer_tutorial.py"))
    recipe("cats_dogs", "--no-int8", "--name", "cats_dogs_float")
    recipe("cats_dogs", "--no-int8", "--no-cascade", "--name", "cats_dogs_plain")


def mnist() -> None:
    recipe("mnist", "--data", "sample", "--name", "sample")
    for seed in (2, 1, 0):
        recipe("mnist", "--seed", seed, against=baseline("mnist_convnet.py"))


def text_reviews() -> None:
    packed = run(
        sys.executable, "-c", "import zoo; print(zoo.find_encoder('minilm_words', 'text').module())"
    )
    tutorial = baseline("hub_tutorial.py", packed.output.strip())
    recipe("text_reviews", against=tutorial)


def gan() -> None:
    """It needs the model that the benchmark `mnist` publishes."""
    generator = zoo.load(recipe("gan").reference)
    pictures = [each["image"] for each in generator.predict(count=2000, seed=0)]
    read = zoo.load("mnist").endpoint().run(pictures)
    shares = np.bincount(read.argmax(1), minlength=10) / len(read)
    report("gan, read by mnist", confident=np.mean(read.max(1) >= 0.9), rarest=shares.min())


def long_vae() -> None:
    recipe("vae", "--name", "long_vae", "--epochs", 20, "--width", 48, "--learning-rate", 0.002)


def regression() -> None:
    for example in ("line", "parabola"):
        recipe("regression", "--data", example)


def report_mean(name: str, scores: list[dict[str, float]]) -> None:
    means = {key: statistics.fmean(each[key] for each in scores) for key in scores[0]}
    report(f"{name}, mean of {len(scores)} seeds", **means)


def each_seed(name: str) -> list[Run]:
    """Train on a user's data with the defaults. If it brings all three splits, one seed will do."""
    arguments = [*USER_DATA[name].arguments(), "--name", name]
    seeds = SEEDS[:1] if {"validation", "test"} <= set(USER_DATA[name].read().given) else SEEDS
    runs = [recipe(*arguments, "--seed", seed) for seed in seeds]
    report_mean(name, [each.metrics for each in runs])
    return runs


def sms() -> None:
    scores = []
    for seed, trained in zip(SEEDS, each_seed("sms"), strict=True):
        data = USER_DATA["sms"].read(seed)
        ours = score(zoo.load(trained.reference).endpoints, data.test, data.input)
        with tempfile.TemporaryDirectory() as scratch:
            svm = run(PEERS, HERE / "baselines" / "tfidf_svm.py", write_splits(data, Path(scratch)))
        theirs = {f"svm_{name}": value for name, value in svm.metrics.items()}
        scores.append({"zoo": ours.details["classes"]["spam"]["f1"], **theirs})
        report(f"spam F1, seed {seed}", **scores[-1])
    report_mean("spam F1", scores)


def rare() -> None:
    """Its own test set has too few sunflowers to tell anything, so it is shown new photos."""
    new, scores = rare_new(), []
    for seed, trained in zip(SEEDS, each_seed("rare"), strict=True):
        model, right = zoo.load(trained.reference), {}
        for label in ("sunflowers", "daisy"):
            predictions = model.predict(sorted((new / label).iterdir()))
            right[label] = sum(each["label"] == label for each in predictions)
        scores.append(right)
        report(f"right of 40 new, seed {seed}", **right)
    report_mean("right of 40 new", scores)


def example() -> None:
    recipe("attention_reviews")  # after `pip install plugins/example`


if __name__ == "__main__":
    every = [cats_dogs, mnist, text_reviews, gan, long_vae, regression, sms, rare, example]
    names = ("flowers", "trashnet", "tiles", "banking77", "banking77_10", "clinc150", "goemotions")
    seeded = {name: functools.partial(each_seed, name) for name in names}
    main({each.__name__: each for each in every} | seeded | {"vae": lambda: recipe("vae")})
