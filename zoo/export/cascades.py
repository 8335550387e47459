"""Fitting a cascade, where a cheap encoder can answer most inputs and lose next to none."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

from zoo.console import say
from zoo.data.examples import Data, Examples
from zoo.errors import ZooError
from zoo.export import quantising, signatures, twins
from zoo.export.encoders import Converted
from zoo.parallel import in_chunks
from zoo.plugins.kind import Items, Kind, Tensor, each
from zoo.plugins.task import Task
from zoo.registry.manifest import CascadeRecord
from zoo.runtime.cascade import Cascade
from zoo.runtime.endpoint import Endpoint
from zoo.runtime.twin import Twin

_MOST_SPOILT, _MOST_MENDED = 0.001, 0.005
"""The shares of answers that may change. The SavedModel has no cascade, and should still agree."""
_FEWEST, _MOST = 1000, 2000
"""How many examples it is fitted to. Fewer could not show so small a share."""
_FEWEST_OF_A_LABEL = 100
"""All of the loss may fall on a rare label."""
_LEAST_ACCURACY = 0.95
"""Where the endpoint itself finds the task harder, a trial is not worth its time."""
_LEAST_CONFIDENCE = 0.9
"""Even where the first stage is never wrong, it passes a real doubt on."""
_LEAST_ANSWERED = 0.5
"""With fewer answers from the first stage, it saves little more than it costs."""
_FOLDS, _PENALTY = 5, 2.0


def fit(given: Endpoint, served: Endpoint, data: Data, out_of_fold: np.ndarray) -> Cascade | None:
    """For an endpoint as its recipe gave it and as served, with raw values for `data.pool`."""
    task, rows = served.output, np.random.default_rng(0).permutation(len(data.pool))[:_MOST]
    if not (given.first_stage and task.labels and len(rows) >= _FEWEST):
        return None
    examples = data.pool[rows]
    is_right = _are_right(task, task.finish(np, out_of_fold[rows]), examples)
    has_rare_label = task.counts(examples.targets).min() < _FEWEST_OF_A_LABEL
    if has_rare_label or is_right.mean() < _LEAST_ACCURACY:
        return None
    try:
        encoder = _twin(given.first_stage().converted, served.input, data)
    except ZooError as error:  # such as a failed download, which must not cost a trained model
        say(f"  There is no cascade: {error}")
        return None

    features = _unit(np, _features(encoder, served.input, examples.inputs))
    # Not the endpoint's values: through those of other folds, an example would see its own label.
    targets = 2 * task.membership(examples.targets) - 1
    held_out = _cross_validated(features, targets, data.folds(_FOLDS)[rows])
    calibrated = data.task.calibrated(lambda: held_out, replace(data, validation=examples), None)
    values = calibrated.finish(np, held_out)
    confidences = task.confidence(np, values)
    threshold = _threshold(confidences, _are_right(task, values, examples), is_right)
    if (answered := np.mean(confidences > threshold)) < _LEAST_ANSWERED:
        say("  There is no cascade, as a smaller network is sure of too few answers")
        return None
    say(f"  A cascade gives about {answered:.0%} of the answers from a smaller network")
    return Cascade(encoder, _head(features, targets, calibrated), threshold)


def write(cascade: Cascade, endpoint: str, folder: Path) -> CascadeRecord:
    encoder, head = (f"assets.extra/{endpoint}.cascade.{x}.tflite" for x in ("encoder", "head"))
    (folder / encoder).write_bytes(cascade.encoder.content)
    (folder / head).write_bytes(cascade.head.content)
    return {"encoder_twin": encoder, "twin": head, "threshold": cascade.threshold}


def _threshold(confidences: np.ndarray, first_right: np.ndarray, whole_right: np.ndarray) -> float:
    """The confidence above which the first stage spoils and mends few enough answers."""

    def bound(changed: np.ndarray, share: float) -> float:
        # If k of n examples change above a threshold, k + 1 in n + 1 new ones do, on average.
        allowed = int(share * (len(confidences) + 1)) - 1
        return float(np.sort(confidences[changed])[::-1][allowed:].max(initial=_LEAST_CONFIDENCE))

    spoilt, mended = whole_right & ~first_right, first_right & ~whole_right
    return max(bound(spoilt, _MOST_SPOILT), bound(mended, _MOST_MENDED))


def _are_right(task: Task, values: np.ndarray, examples: Examples) -> np.ndarray:
    errors = task.errors(values, task.written(examples.targets))
    return errors.values == 0 if errors else np.zeros(len(values), bool)


def _twin(encoder: Converted, kind: Kind, data: Data) -> Twin:
    if not encoder.twin:
        raise ZooError(f"its first stage has no twin, as {encoder.failure}")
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


def _unit(xp: Any, features: Any) -> Any:
    """Their direction tells more than their length, which would make an odd input look certain."""
    return features / xp.sqrt(xp.sum(features**2, axis=1, keepdims=True) + 1e-12)


def _ridge(features: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The kernel and the bias. The penalty is for features whose variances sum to one."""
    centre = features.mean(axis=0)
    centred = features - centre
    penalty = _PENALTY * (centred.var(axis=0).sum() or 1) * np.eye(len(centre), dtype=np.float32)
    kernel = np.linalg.solve(centred.T @ centred + penalty, centred.T @ targets)
    return kernel, targets.mean(axis=0) - centre @ kernel


def _cross_validated(features: np.ndarray, targets: np.ndarray, folds: np.ndarray) -> np.ndarray:
    values = np.empty_like(targets)
    for fold in np.unique(folds):
        kernel, bias = _ridge(features[folds != fold], targets[folds != fold])
        values[folds == fold] = features[folds == fold] @ kernel + bias
    return values


def _head(features: np.ndarray, targets: np.ndarray, task: Task) -> Twin:
    kernel, bias = map(np.float32, _ridge(features, targets))
    traced = signatures.trace_network(
        lambda x: task.finish(keras.ops, _unit(keras.ops, x) @ kernel + bias),
        {"inputs": Tensor(features.shape[1:], "float32")},
    )
    few = features[:4]
    content, failure = twins.convert(traced, {"inputs": few}, task.finish(np, few @ kernel + bias))
    if not content:
        raise ZooError(f"the cascade's head has no twin, as {failure}: pass --no-cascade")
    return Twin(content)
