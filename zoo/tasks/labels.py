"""The task `Labels`: any number of labels for each example."""

import ast
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from zoo import portable, significance, wire
from zoo.errors import ZooError, glimpse
from zoo.plugins import schemas
from zoo.plugins.blocks import Grid, Section
from zoo.plugins.kind import objects
from zoo.plugins.shipment import Shipment
from zoo.plugins.task import Errors, Evaluation, Metrics, Prediction, finite
from zoo.tasks import calibration, f1, per_label, spelling
from zoo.tasks.sureness import Abstaining

if TYPE_CHECKING:
    from zoo.data.examples import Data, Examples
    from zoo.registry.manifest import Baseline

PUNCTUATION = (",", ";", "|")
SEPARATORS = (*PUNCTUATION, " ")
_SHUFFLES = 50


@dataclass(frozen=True)
class Labels(Abstaining):
    """One logit for each label. Export calibrates them, and chooses each one's threshold."""

    labels: tuple[str, ...]
    separator: str = ","
    scale: float = 1.0
    shift: tuple[float, ...] = ()
    thresholds: tuple[float, ...] = ()
    min_precision: float | None = None
    sure_from: float | None = None
    tensor = "probabilities"
    blank_is_target = True

    def finish(self, xp: Any, raw: Any) -> Any:
        return portable.sigmoid(xp, per_label.calibrated(xp, raw, self.scale, self.shift))

    def fault(self, raw: np.ndarray) -> str | None:
        return per_label.fault(raw, len(self.labels))

    def chosen(self, values: Any) -> Any:
        return values >= np.array(self.thresholds or 0.5, np.float32)

    def present(self, values: np.ndarray) -> list[Prediction]:
        predictions = []
        for row, chosen in zip(finite(values), self.chosen(values), strict=True):
            probabilities = dict(zip(self.labels, row, strict=True))
            labels = [self.labels[place] for place in np.flatnonzero(chosen)]
            labels.sort(key=probabilities.__getitem__, reverse=True)
            predictions.append({"labels": labels, "probabilities": probabilities})
        return self.with_sure(predictions, values)

    def confidence(self, xp: Any, values: Any) -> Any:
        return xp.prod(xp.where(self.chosen(values), values, 1 - values), axis=1)

    def are_right(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return (self.chosen(values) == (targets > 0)).all(axis=1)

    def evidence(self, values: np.ndarray, answer: np.ndarray) -> tuple[str | None, np.ndarray]:
        """The log-odds of the likeliest label that was chosen, or else of the likeliest."""
        best = int((answer + self.chosen(answer)).argmax())
        own = values[:, best].astype(float).clip(1e-30, 1 - 1e-7)
        return self.labels[best], np.log(own / (1 - own))

    def brief(self, prediction: Prediction) -> list[Any]:
        shares = [f"{prediction['probabilities'][label]:.1%}" for label in prediction["labels"]]
        return [prediction["labels"] or None, shares, *self.sure_cells(prediction)]

    def schema(self) -> schemas.Schema:
        labels = schemas.array({"enum": list(self.labels)}, 0, len(self.labels))
        each = schemas.numbers_by(self.labels)
        return self.sure_schema(schemas.record("labels", labels=labels, probabilities=each))

    def display(self) -> dict[str, Any]:
        return {"type": "probabilities", "verdict": "labels"}

    def shipment(self) -> Shipment:
        note, code, files = super().shipment()
        note += "\nA label is chosen where that reaches its number in thresholds.json."
        return Shipment(note, code, {**files, "thresholds.json": wire.dumps(self.thresholds)})

    def to_tensors(self, values: Any, xp: Any = np) -> dict[str, Any]:
        return {"chosen": self.chosen(values), self.tensor: values} | self.sure(xp, values)

    def to_tensors_in_graph(self, values: Any) -> dict[str, Any]:
        import keras

        return self.to_tensors(values, keras.ops)

    @classmethod
    def suits(cls, written: np.ndarray) -> float:
        distinct = set(written) - {""}
        are_lists = sum(_as_list(each) is not None for each in distinct) > len(distinct) / 2
        if are_lists and any(len(_parts(each, ",")) != 1 for each in distinct):
            return 1.0
        return 0.75 if any(_joins_labels(distinct, sign) for sign in SEPARATORS) else 0.0

    @classmethod
    def fit(cls, training: Examples) -> Self:
        _refuse_broken_lists(training)
        distinct = set(training.targets)
        joining = [sign for sign in SEPARATORS if _joins_labels(distinct, sign)]
        present = [sign for sign in PUNCTUATION if any(sign in each for each in distinct)]
        separator = [*joining, *present, ","][0]
        known = {part for each in distinct for part in _parts(each, separator)}
        parts = {each: _labels_in(each, separator, known, PUNCTUATION) for each in distinct}
        labels = [label for each in training.targets for label in parts[each]]
        names = training.names.repeat([len(parts[each]) for each in training.targets])
        return cls(spelling.distinct(objects(labels), names), separator)

    def encode(self, written: np.ndarray) -> np.ndarray:
        if not written.dtype.hasobject:
            return written.astype(np.float32)
        parts = self._parts_of(written)
        rows = np.arange(len(written)).repeat([len(parts[each]) for each in written])
        labels = [label for each in written for label in parts[each]]
        targets = np.zeros((len(written), len(self.labels)), np.float32)
        targets[rows, spelling.indices(labels, self.labels)] = 1
        return targets

    def with_labels_of(self, written: np.ndarray) -> Self:
        if not written.dtype.hasobject:
            return self
        every = [label for parts in self._parts_of(written).values() for label in parts]
        extra = spelling.unknown(every, self.labels)
        thresholds = self.thresholds and self.thresholds + (0.5,) * len(extra)
        return replace(self, labels=self.labels + extra, thresholds=thresholds)

    def _parts_of(self, written: np.ndarray) -> dict[str, list[str]]:
        known = set(self.labels)
        # Another table may join them by another separator. A label of its own is never split.
        signs = [sign for sign in SEPARATORS if not any(sign in label for label in known)]
        return {each: _labels_in(each, self.separator, known, signs) for each in set(written)}

    def written(self, targets: np.ndarray) -> np.ndarray:
        return objects([[self.labels[place] for place in np.flatnonzero(row)] for row in targets])

    def membership(self, targets: np.ndarray) -> np.ndarray:
        return np.asarray(targets, np.float32)

    def strata(self, targets: np.ndarray) -> np.ndarray:
        """Each example's rarest label."""
        return np.where(targets, targets.sum(axis=0), np.inf).argmin(axis=1)

    def losses(
        self, outputs: Any, targets: Any, counts: np.ndarray, smoothing: float = 0.0
    ) -> dict[str, Any]:
        import tensorflow as tf

        per_label.require_shape(outputs, len(counts))
        targets = tf.cast(targets, tf.float32)
        wanted = targets * (1 - smoothing) + smoothing / len(counts)
        losses = tf.nn.sigmoid_cross_entropy_with_logits(wanted, outputs)
        right = tf.reduce_all((outputs > 0) == (targets > 0), axis=1)
        return {"cross_entropy": tf.reduce_sum(losses, axis=1), "accuracy": right}

    def calibrated(
        self, raw: Callable[[], np.ndarray], data: Data, class_prior: float | None
    ) -> Self:
        logits, truth = raw(), data.validation.targets
        scale, shift = calibration.calibrate_each(logits, truth)
        calibrated = scale * logits + np.array(shift)
        thresholds = tuple(map(calibration.best_threshold, calibrated.T, truth.T, strict=True))
        return replace(self, scale=scale, shift=shift, thresholds=thresholds)

    def score(self, values: np.ndarray, targets: np.ndarray) -> tuple[Metrics, dict[str, Any]]:
        tally = _tally(self.chosen(values), targets)
        metrics = {
            "macro_f1": tally.macro_f1,
            "micro_f1": tally.micro_f1,
            "exact_match": float(self.are_right(values, targets).mean()),
        }
        return metrics | self.sure_metrics(values, targets), {
            "classes": tally.by_label(self.labels)
        }

    def errors(self, values: np.ndarray, written: np.ndarray) -> Errors:
        """One minus each example's own F1. A label that this version lacks counts against it."""
        labels = list(dict.fromkeys([*self.labels, *(label for row in written for label in row)]))
        chosen = np.pad(self.chosen(values), [(0, 0), (0, len(labels) - len(self.labels))])
        truth = np.array([[label in row for label in labels] for row in map(set, written)])
        wrong = (chosen != truth).sum(axis=1) / np.maximum(chosen.sum(1) + truth.sum(1), 1)
        return Errors("error", wrong, _tally(chosen, truth).macro_f1)

    def doubts(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The cross entropy of the labels on which answer and target differ."""
        given = np.where(targets > 0, values, 1 - values)
        return (-np.log(given.clip(1e-7, 1 - 1e-7)) * (self.chosen(values) != (targets > 0))).sum(1)

    def answer_in_words(self, values: np.ndarray) -> str:
        chosen = np.flatnonzero(self.chosen(values))
        return ", ".join(f"{self.labels[n]} ({values[n]:.0%})" for n in chosen) or "no label"

    def baseline(self, data: Data, scored: Evaluation) -> Baseline:
        truth, chosen = scored.examples.targets, self.chosen(scored.values)
        constant = _tally(np.ones_like(chosen), truth).macro_f1
        random = np.random.default_rng(0)
        shuffled = [_tally(random.permutation(chosen), truth).macro_f1 for _ in range(_SHUFFLES)]
        by_chance = float(np.quantile(shuffled, 1 - significance.LEVEL / 2))
        return {
            "guess": "every label",
            "metrics": {"test_macro_f1": constant},
            "ahead": scored.metrics["macro_f1"] > constant,
            "beaten": scored.metrics["macro_f1"] > max(constant, by_chance),
        }

    def sections(self, data: Data, scored: Evaluation) -> list[Section]:
        rows = [
            (label, f"{at:.1%}") for label, at in zip(self.labels, self.thresholds, strict=False)
        ]
        thresholds = Grid("Chosen on held-out answers.", ["label", "answered from"], rows)
        return [Section("Labels", [f1.grid(scored), thresholds]), *self.sure_sections(scored)]


def _tally(chosen: np.ndarray, truth: np.ndarray) -> f1.Tally:
    actual = truth > 0
    return f1.Tally((chosen & actual).sum(axis=0), actual.sum(axis=0), chosen.sum(axis=0))


def _as_list(written: str) -> list[Any] | None:
    """A list as JSON or Python writes one."""
    if written.startswith("[") and written.endswith("]"):
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
            return list(ast.literal_eval(written))
    return None


def _parts(written: str, separator: str) -> list[str]:
    listed = _as_list(written)
    parts = written.split(separator) if listed is None else map(str, listed)
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))


def _labels_in(written: str, separator: str, known: set[str], others: Sequence[str]) -> list[str]:
    """Its parts. One that joins known labels by another separator is those labels."""
    labels = []
    for part in _parts(written, separator):
        splits = (_parts(part, sign) for sign in others if sign in part)
        labels += next((pieces for pieces in splits if known.issuperset(pieces)), [part])
    return list(dict.fromkeys(labels))


def _refuse_broken_lists(training: Examples) -> None:
    is_list = {each: _as_list(each) is not None for each in set(training.targets)}
    if not any(is_list.values()):
        return
    for name, each in zip(training.names, training.targets, strict=True):
        if not is_list[each] and (each.startswith("[") or each.endswith("]")):
            raise ZooError(f"{name} is not a whole list of labels: {glimpse(each)}")


def _joins_labels(distinct: set[str], separator: str) -> bool:
    """`joy,love` is two labels if its parts recur elsewhere. `Paris, France` is one."""
    every = [_parts(each, separator) for each in distinct]
    places = defaultdict(set)
    for parts in every:
        for place, part in enumerate(parts):
            places[part].add(place if len(parts) > 1 else "alone")
    compound = [parts for parts in every if len(parts) > 1]
    several = sum(all(len(places[part]) > 1 for part in parts) for parts in compound)
    least = 3 if separator == " " else 1  # `card`, `fee` and `card fee` may well be three classes
    return several >= least and several > len(compound) / 2
