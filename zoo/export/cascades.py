"""Fitting a cascade, where a cheap encoder can answer most inputs and is almost never wrong."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from zoo.console import say
from zoo.data.examples import Data, Examples
from zoo.errors import ZooError
from zoo.export import probe, quantising
from zoo.export.encoders import Converted
from zoo.parallel import in_chunks
from zoo.plugins.kind import Items, Kind, each
from zoo.plugins.task import Task
from zoo.registry.manifest import CascadeRecord
from zoo.runtime.cascade import Cascade
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.twin import Twin

_MOST_WRONG = 0.001
"""The share of all inputs that the first stage may answer wrongly."""
_MOST_MENDED = 0.005
"""The share that it may answer better than the SavedModel, which should still agree with it."""
_FEWEST, _MOST, _FOLDS = 1000, 2000, 5
"""How many examples it is fitted to. Fewer could not show so small a share."""
_FEWEST_OF_A_LABEL = 100
"""All of its mistakes may fall on a rare label."""
_LEAST_ACCURACY = 0.95
"""Where the endpoint itself finds the task harder, a trial is not worth its time."""
_LEAST_CONFIDENCE = 0.9
"""Even where the first stage is never wrong, it passes a real doubt on."""
_LEAST_ANSWERED = 0.5
"""With fewer answers from the first stage, it saves little more than it costs."""


def fit(
    served: Endpoint, first_stage: Callable[[], Converted], data: Data, out_of_fold: np.ndarray
) -> Cascade:
    """For an endpoint with these raw values for `data.pool`. A `ZooError` says why not."""
    task, rows = served.output, np.random.default_rng(0).permutation(len(data.pool))[:_MOST]
    examples = data.pool[rows]
    if len(rows) < _FEWEST or min(task.counts(examples.targets), default=0) < _FEWEST_OF_A_LABEL:
        raise ZooError(f"it needs {_FEWEST:,} examples, and {_FEWEST_OF_A_LABEL} of each label")
    is_right = _are_right(task, task.finish(np, out_of_fold[rows]), examples)
    if is_right.mean() < _LEAST_ACCURACY:
        raise ZooError(f"the model itself is right on less than {_LEAST_ACCURACY:.0%}")

    encoder = _twin(first_stage(), served.input, data)
    features = _features(encoder, served.input, examples.inputs)
    head, held_out = probe.fit(features, examples, data.folds(_FOLDS)[rows], data)
    first_is_right, confidences = _are_right(task, held_out[:, :-1], examples), held_out[:, -1]
    # Its mistakes count even where the endpoint's folds share them: the final model learns more.
    threshold = max(
        _threshold(confidences, ~first_is_right, _MOST_WRONG),
        _threshold(confidences, first_is_right & ~is_right, _MOST_MENDED),
    )
    if (answered := np.mean(confidences > threshold)) < _LEAST_ANSWERED:
        raise ZooError("a smaller network can be trusted with too few answers")
    cascade = Cascade(encoder, head.twin(features[:4]), threshold)
    say(f"  A cascade gives about {answered:.0%} of the answers from a smaller network")
    return cascade


def write(cascade: Cascade, endpoint: str, folder: Path) -> CascadeRecord:
    encoder, head = (f"assets.extra/{endpoint}.cascade.{x}.tflite" for x in ("encoder", "head"))
    (folder / encoder).write_bytes(cascade.encoder.content)
    (folder / head).write_bytes(cascade.head.content)
    return {"encoder_twin": encoder, "twin": head, "threshold": cascade.threshold}


def _threshold(confidences: np.ndarray, is_counted: np.ndarray, share: float) -> float:
    """The confidence above which, of new inputs, that share would be counted.

    If k of n examples are, then on average k + 1 in n + 1 new ones are.
    """
    allowed = int(share * (len(confidences) + 1)) - 1
    falling = np.sort(confidences[is_counted])[::-1]
    return float(falling[allowed:].max(initial=_LEAST_CONFIDENCE))


def _are_right(task: Task, values: np.ndarray, examples: Examples) -> np.ndarray:
    errors = task.errors(values, task.written(examples.targets))
    return errors.values == 0 if errors else np.zeros(len(values), bool)


def _twin(encoder: Converted, kind: Kind, data: Data) -> Twin:
    if not encoder.twin:
        raise ZooError(f"its first stage has no twin. {encoder.failure}")
    if encoder.calibrate and quantising.is_int8_faster():
        rows = _small_rows(encoder.twin, kind, quantising.calibration_items(data))
        return encoder.calibrated(rows) or encoder.twin
    return encoder.twin


def _small_rows(encoder: Twin, kind: Kind, items: Items) -> np.ndarray:
    return np.stack(list(each(lambda x: kind.read_small(x, encoder.row_shape)[0], items, 0)))


def _features(encoder: Twin, kind: Kind, items: Items) -> np.ndarray:
    def work(part: Items) -> np.ndarray:
        return encoder({"inputs": _small_rows(encoder, kind, part)})["values"]

    return np.concatenate(list(in_chunks(work, items, kind.chunk, "Trying a cascade")))
