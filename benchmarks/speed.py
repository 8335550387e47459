"""The time of `zoo train` beside that of a whole PyTorch script, on the same splits of seed 0.

No download is timed. The zoo's first run has an empty cache; its second has the converted encoders
but no features. The peers' photos are unpacked, and their splits made, before their clock starts.
"""

import functools
import tempfile
from pathlib import Path

from measure import HERE, PEERS, Run, main, report, run, train
from user_data import USER_DATA, write_splits

PROBES = {"text": "minilm_probe.py", "images": "dinov2_probe.py"}


def peer(script: str, name: str) -> Run:
    command, data = [PEERS, HERE / "baselines" / script], USER_DATA[name].read()
    with tempfile.TemporaryDirectory() as scratch:
        # One example of each class is enough to download the weights.
        run(*command, write_splits(data, Path(scratch), per_class=1))
        result = run(*command, write_splits(data, Path(scratch)), HF_HUB_OFFLINE="1")
    report(f"{name}: {script}", seconds=result.seconds, mb=round(result.peak_mb), **result.metrics)
    return result


def compare(name: str) -> None:
    theirs = peer(PROBES[USER_DATA[name].recipe], name)
    with tempfile.TemporaryDirectory() as models, tempfile.TemporaryDirectory() as cache:
        arguments = [*USER_DATA[name].arguments(), "--models", models]
        train(*arguments, "--name", "downloads")
        for turn in ("first", "second"):
            ours = train(*arguments, "--name", turn, ZOO_CACHE=cache)
            figures = {"seconds": ours.seconds, "of_peer": ours.seconds / theirs.seconds}
            report(f"{name}: zoo, {turn} run", **figures, mb=round(ours.peak_mb), **ours.metrics)


if __name__ == "__main__":
    names = ("banking77", "trashnet", "banking77_10", "clinc150", "flowers", "tiles")
    benchmarks = {name: functools.partial(compare, name) for name in names}
    main(benchmarks | {"setfit": lambda: peer("minilm_setfit.py", "banking77_10")})
