"""`--min-precision`: which answers are sure, so that enough of those are right."""

from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from zoo import significance
from zoo.plugins.blocks import Plot, Section, Series
from zoo.plugins.schemas import Schema
from zoo.plugins.task import Evaluation, Metrics, Prediction, Task

if TYPE_CHECKING:
    from zoo.registry.manifest import Baseline

NEVER = 2.0
"""A confidence that no answer has."""
CAUTION = 1.645
"""The standard errors by which the held-out precision must pass: chance gives 1 time in 20."""
_PLOTTED = 60


class Abstaining(Task):
    """A task whose answers are right or wrong. A subclass has these two among its fields."""

    min_precision: float | None
    sure_from: float | None
    """The least confidence of a sure answer."""
    abstains = True

    @abstractmethod
    def confidence(self, xp: Any, values: Any) -> Any: ...

    @abstractmethod
    def are_right(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray: ...

    def with_min_precision(self, wanted: float, values: np.ndarray, targets: np.ndarray) -> Self:
        levels, counts, precisions = self._curve(values, targets)
        lowest, _ = significance.wilson(precisions, counts, CAUTION)
        sure_from = float(levels[lowest >= wanted].min(initial=NEVER))
        return replace(self, min_precision=wanted, sure_from=sure_from)  # type: ignore[type-var]

    def sure(self, xp: Any, values: Any) -> dict[str, Any]:
        """The tensor of that name, if a precision was asked for."""
        if self.sure_from is None:
            return {}
        return {"sure": self.confidence(xp, values) >= self.sure_from}

    def with_sure(self, predictions: list[Prediction], values: np.ndarray) -> list[Prediction]:
        for name, flags in self.sure(np, values).items():
            for prediction, flag in zip(predictions, flags.tolist(), strict=True):
                prediction[name] = flag
        return predictions

    def sure_cells(self, prediction: Prediction) -> list[str]:
        return ["sure" if prediction["sure"] else "not sure"] if "sure" in prediction else []

    def sure_schema(self, schema: Schema) -> Schema:
        if self.sure_from is None:
            return schema
        properties = schema["properties"] | {"sure": {"type": "boolean"}}
        return schema | {"properties": properties, "required": [*schema["required"], "sure"]}

    def sure_metrics(self, values: np.ndarray, targets: np.ndarray) -> Metrics:
        if (sure := self.sure(np, values).get("sure")) is None:
            return {}
        metrics = {"coverage": float(sure.mean())}
        if sure.any():
            metrics["sure_accuracy"] = float(self.are_right(values, targets)[sure].mean())
        return metrics

    def in_words(self, metrics: Metrics, baseline: Baseline) -> str | None:
        if self.sure_from is None:
            return None
        wanted = f"{100 * (self.min_precision or 0):g}%"
        if self.sure_from == NEVER:
            return (
                f"No answer is sure: the held-out ones could not show {wanted} right at any "
                "confidence. Lower --min-precision, or add examples."
            )
        aim = f"Sure answers are meant to be {wanted} right."
        if "test_sure_accuracy" not in metrics:
            return f"{aim} In the test set none is sure."
        share, right = metrics["test_coverage"], metrics["test_sure_accuracy"]
        return f"{aim} In the test set {share:.1%} are sure, and {right:.1%} of those are right."

    def sure_sections(self, scored: Evaluation) -> list[Section]:
        _, counts, precisions = self._curve(scored.values, scored.examples.targets)
        if precisions[-1] == 1:
            return []
        curve = 100 * np.column_stack([counts / counts[-1], precisions])
        shown = curve[np.unique(np.searchsorted(curve[:, 0], np.linspace(5, 100, _PLOTTED)))]
        series = [Series("test set, the most confident first", shown.tolist())]
        if "sure_accuracy" in scored.metrics:
            point = 100 * scored.metrics["coverage"], 100 * scored.metrics["sure_accuracy"]
            series.append(Series("sure", [point], joined=False))
        return [Section("When to trust it", [Plot("% right", "% answered", series)])]

    def _curve(self, values: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each confidence, falling, with how many answers reach it and the share that are right."""
        levels, places = np.unique(-self.confidence(np, values), return_inverse=True)
        counts = np.cumsum(np.bincount(places))
        right = np.cumsum(np.bincount(places, self.are_right(values, targets)))
        return -levels, counts, right / counts
