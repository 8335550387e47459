"""The task `Classes`: one label for each example."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from zoo import portable, significance
from zoo.plugins import schemas
from zoo.plugins.blocks import Grid, Section, Tile
from zoo.plugins.task import Errors, Evaluation, Metrics, Prediction, finite
from zoo.tasks import calibration, f1, per_label, spelling
from zoo.tasks.sureness import Abstaining

if TYPE_CHECKING:
    from zoo.data.examples import Data, Examples
    from zoo.registry.manifest import Baseline

MATRIX_CLASSES = 25
_SHUFFLES = 200


@dataclass(frozen=True)
class Classes(Abstaining):
    """One logit for each label. Export fits `scale` and `shift`, which calibrate them."""

    labels: tuple[str, ...]
    scale: float = 1.0
    shift: tuple[float, ...] = ()
    min_precision: float | None = None
    sure_from: float | None = None
    tensor = "probabilities"
    exclusive = True

    def finish(self, xp: Any, raw: Any) -> Any:
        return portable.softmax(xp, per_label.calibrated(xp, raw, self.scale, self.shift))

    def fault(self, raw: np.ndarray) -> str | None:
        if fault := per_label.fault(raw, len(self.labels)):
            return fault
        if raw.min() >= 0 and np.allclose(raw.sum(1), 1, atol=1e-4):
            return "logits, not probabilities: remove the final softmax"
        return None

    def present(self, values: np.ndarray) -> list[Prediction]:
        predictions = [
            {
                "label": self.labels[row.index(max(row))],
                "probabilities": dict(zip(self.labels, row, strict=True)),
            }
            for row in finite(values)
        ]
        return self.with_sure(predictions, values)

    def confidence(self, xp: Any, values: Any) -> Any:
        """By the entropy. A foreign input spreads its doubt over many labels, and so gets less."""
        return xp.exp(xp.sum(values * xp.log(values + 1e-30), axis=1))

    def are_right(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return values.argmax(1) == targets

    def evidence(self, values: np.ndarray, answer: np.ndarray) -> tuple[str | None, np.ndarray]:
        """Its log-odds, which go on moving where a probability has all but reached 1."""
        best = int(answer.argmax())
        own, others = values[:, best], np.delete(values, best, axis=1).sum(axis=1)
        return self.labels[best], np.log(own + 1e-30) - np.log(others + 1e-30)

    def brief(self, prediction: Prediction) -> list[Any]:
        label = prediction["label"]
        return [label, f"{prediction['probabilities'][label]:.1%}", *self.sure_cells(prediction)]

    def schema(self) -> schemas.Schema:
        label, each = {"enum": list(self.labels)}, schemas.numbers_by(self.labels)
        return self.sure_schema(schemas.record("label", label=label, probabilities=each))

    def display(self) -> dict[str, Any]:
        return {"type": "probabilities", "verdict": "label"}

    def to_tensors(self, values: np.ndarray) -> dict[str, Any]:
        labels = [self.labels[best].encode() for best in values.argmax(1).tolist()]
        return {"label": np.array(labels, object), self.tensor: values} | self.sure(np, values)

    def to_tensors_in_graph(self, values: Any) -> dict[str, Any]:
        import keras
        import tensorflow as tf

        labels = tf.gather(self.labels, tf.argmax(values, 1))
        return {"label": labels, self.tensor: values} | self.sure(keras.ops, values)

    @classmethod
    def suits(cls, written: np.ndarray) -> float:
        return 0.5

    @classmethod
    def fit(cls, training: Examples) -> Self:
        return cls(spelling.distinct(training.targets, training.names))

    def encode(self, written: np.ndarray) -> np.ndarray:
        return spelling.indices(written, self.labels)

    def with_labels_of(self, written: np.ndarray) -> Self:
        return replace(self, labels=self.labels + spelling.unknown(written, self.labels))

    def written(self, targets: np.ndarray) -> np.ndarray:
        return np.array(self.labels)[targets]

    def membership(self, targets: np.ndarray) -> np.ndarray:
        return (np.asarray(targets)[:, None] == np.arange(len(self.labels))).astype(np.float32)

    def counts(self, targets: np.ndarray) -> np.ndarray:
        return np.bincount(targets, minlength=len(self.labels))

    def strata(self, targets: np.ndarray) -> np.ndarray:
        return targets

    def losses(
        self, outputs: Any, targets: Any, counts: np.ndarray, smoothing: float = 0.0
    ) -> dict[str, Any]:
        return cross_entropy(outputs, targets, counts, smoothing)

    def calibrated(
        self, raw: Callable[[], np.ndarray], data: Data, class_prior: float | None
    ) -> Self:
        counts = np.maximum(data.counts, 1)
        scale, shift = calibration.calibrate(raw(), data.validation.targets, counts, class_prior)
        return replace(self, scale=scale, shift=shift)

    def score(self, values: np.ndarray, targets: np.ndarray) -> tuple[Metrics, dict[str, Any]]:
        count, size = values.shape
        pairs = targets.astype(int) * size + values.argmax(1)
        confusion = np.bincount(pairs, minlength=size**2).reshape(size, size)
        tally = f1.Tally(confusion.diagonal(), confusion.sum(1), confusion.sum(0))
        accuracy = float(tally.right.sum() / count)
        metrics = {
            "accuracy": accuracy,
            "macro_f1": tally.macro_f1,
            "log_loss": float(-np.log(values[np.arange(count), targets] + 1e-12).mean()),
        }
        if size == 2 and tally.actual.all():
            metrics["auc"] = _auc(values[targets == 1, 1], values[targets == 0, 1])
        return metrics | self.sure_metrics(values, targets), {
            "accuracy_interval": list(map(float, significance.wilson(accuracy, count))),
            "majority_baseline": float(tally.actual.max() / count),
            "classes": tally.by_label(self.labels),
            "confusion": confusion.tolist(),
        }

    def errors(self, values: np.ndarray, written: np.ndarray) -> Errors:
        guesses, truth = self.written(values.argmax(1)), written.astype(str)
        return Errors("error rate", guesses != truth, _macro_f1(guesses, truth))

    def doubts(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """How much likelier the answer is than the label, in logarithms."""
        return np.log((values.max(1) + 1e-30) / (values[np.arange(len(values)), targets] + 1e-30))

    def suggest(self, values: np.ndarray, among: np.ndarray | None = None) -> Prediction:
        best = values.argmax() if among is None else among[values[among].argmax()]
        return {"suggested": self.labels[best], "probability": float(values[best])}

    def published_error(self, metrics: Mapping[str, float], metric: str) -> float | None:
        return 1 - metrics["test_accuracy"] if "test_accuracy" in metrics else None

    def baseline(self, data: Data, scored: Evaluation) -> Baseline:
        truth, guesses = scored.examples.targets, scored.values.argmax(1)
        commonest = int(self.counts(data.train.targets).argmax())
        accuracy = float(np.mean(truth == commonest))
        constant_f1 = _macro_f1(np.full_like(truth, commonest), truth)
        # A model that finds rare classes may be less accurate than the constant. But guessing at
        # random raises macro-F1 too, so the model must also beat its own answers, shuffled.
        random = np.random.default_rng(0)
        shuffled = [_macro_f1(random.permutation(guesses), truth) for _ in range(_SHUFFLES)]
        by_chance = float(np.quantile(shuffled, 1 - significance.LEVEL / 2))
        finds_classes = _macro_f1(guesses, truth) > max(constant_f1, by_chance)
        return {
            "guess": self.labels[commonest],
            "metrics": {"test_accuracy": accuracy, "test_macro_f1": constant_f1},
            "ahead": scored.metrics["accuracy"] > accuracy,
            "beaten": finds_classes or scored.details["accuracy_interval"][0] > accuracy,
        }

    def tiles(self, scored: Evaluation) -> list[Tile]:
        accuracy, *others = super().tiles(scored)
        low, high = scored.details["accuracy_interval"]
        majority = f"{scored.details['majority_baseline']:.1%}"
        return [
            replace(accuracy, note=f"95% interval {low:.1%} to {high:.1%}"),
            Tile("majority baseline", majority, "always the commonest class"),
            *others,
        ]

    def sections(self, data: Data, scored: Evaluation) -> list[Section]:
        matrix = np.array(scored.details["confusion"])
        if len(self.labels) <= MATRIX_CLASSES:
            rows = [(label, *row) for label, row in zip(self.labels, matrix.tolist(), strict=True)]
            caption = "Confusion matrix: a row for each true class."
            confusions = Grid(caption, ["", *self.labels], rows, is_matrix=True)
        else:
            np.fill_diagonal(matrix, 0)
            pairs = sorted(np.argwhere(matrix).tolist(), key=lambda pair: -matrix[tuple(pair)])
            rows = [
                (self.labels[i], self.labels[j], matrix[i, j]) for i, j in pairs[:MATRIX_CLASSES]
            ]
            confusions = Grid("The commonest confusions.", ["true class", "answer", "times"], rows)
        return [Section("Classes", [f1.grid(scored), confusions]), *self.sure_sections(scored)]

    def answer_in_words(self, values: np.ndarray) -> str:
        return f"{self.labels[values.argmax()]} ({values.max():.0%})"


def classification(model: Any, counts: np.ndarray, smoothing: float = 0.0) -> Callable[..., Any]:
    """`cross_entropy` of a model, for `loop.fit`."""
    return Classes(()).objective(model, counts, smoothing)


def cross_entropy(
    logits: Any, labels: Any, counts: np.ndarray, smoothing: float = 0.0
) -> dict[str, Any]:
    """Each class weighs the same, however few examples it has. The accuracy comes with it."""
    import tensorflow as tf

    per_label.require_shape(logits, len(counts))
    weights = tf.constant(counts.sum() / len(counts) / np.maximum(counts, 1), tf.float32)
    labels = tf.cast(labels, tf.int32)
    wanted = tf.one_hot(labels, len(counts)) * (1 - smoothing) + smoothing / len(counts)
    losses = -tf.reduce_sum(wanted * tf.nn.log_softmax(logits), axis=1)
    right = tf.argmax(logits, 1, tf.int32) == labels
    return {"cross_entropy": losses * tf.gather(weights, labels), "accuracy": right}


def _auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The chance that a positive example scores above a negative one. A tie counts as half."""
    below = [np.searchsorted(np.sort(negatives), positives, side) for side in ("left", "right")]
    return float(np.mean(below) / len(negatives))


def _macro_f1(guesses: np.ndarray, truth: np.ndarray) -> float:
    labels, indices = np.unique(np.stack([guesses, truth]), return_inverse=True)
    guessed, actual = indices.reshape(2, -1)
    counts = (
        np.bincount(x, minlength=len(labels)) for x in (actual[guessed == actual], actual, guessed)
    )
    return f1.Tally(*counts).macro_f1
