"""The recipe `table` beside default boosted trees, on the same splits, and on a million rows."""

import csv
import functools
import random
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from measure import DATA, HERE, PEERS, Run, main, report, run, train
from training import SEEDS
from user_data import USER_DATA

import zoo


def write_tables(data: zoo.Data, folder: Path) -> None:
    """The trees learn from the validation set too, and get only the columns that the zoo uses."""
    names = data.input.column_names
    for split, examples in (("train", data.pool), ("test", data.test)):
        with (folder / f"{split}.csv").open("w", newline="") as file:
            rows = zip(examples.inputs, data.task.written(examples.targets), strict=True)
            csv.writer(file).writerows(
                [[*names, "target"], *([*(row[name] for name in names), y] for row, y in rows)]
            )


def beside_trees(name: str) -> None:
    runs = defaultdict[str, list[Run]](list)
    for seed in SEEDS:
        runs["zoo"].append(train(*USER_DATA[name].arguments(), "--name", name, "--seed", seed))
        with tempfile.TemporaryDirectory() as scratch:
            write_tables(USER_DATA[name].read(seed), Path(scratch))
            for peer in ("lightgbm", "catboost"):
                script = HERE / "baselines" / "boosted_trees.py"
                runs[peer].append(run(PEERS, script, peer, scratch, seed))
    (metric,) = runs["lightgbm"][0].metrics
    for program, own in runs.items():
        score = statistics.fmean(each.metrics[metric] for each in own)
        seconds = statistics.fmean(each.seconds for each in own)
        report(f"{name}, {program}", **{metric: score}, seconds=seconds)


def grown(path: Path, count: int) -> Path:
    """Rows of `adult` at random, made distinct by a new weight and a fraction of a year."""
    header, *rows = csv.reader((DATA / "adult" / "train.csv").read_text().splitlines())
    chance = random.Random(0)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for age, work, _, *rest in chance.choices(rows, k=count):
            writer.writerow(
                [f"{int(age) + chance.random():.3f}", work, chance.randrange(10**7), *rest]
            )
    return path


def million() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for count in (100_000, 1_000_000):
            table = grown(Path(scratch, "rows.csv"), count)
            result = train("table", "--data", table, "--target", "income", "--name", "grown")
            report(f"{count:,} rows", seconds=result.seconds, mb=round(result.peak_mb))


if __name__ == "__main__":
    names = ("adult", "telco", "california")
    main({name: functools.partial(beside_trees, name) for name in names} | {"million": million})
