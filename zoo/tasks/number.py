"""The tasks `Number` and `Score`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo import significance
from zoo.console import amount
from zoo.errors import ZooError
from zoo.plugins import schemas
from zoo.plugins.blocks import Plot, Section, Series, Tile
from zoo.plugins.kind import Kind
from zoo.plugins.task import Errors, Evaluation, Metrics, Task

if TYPE_CHECKING:
    from zoo.data.examples import Data, Examples
    from zoo.registry.manifest import Baseline
    from zoo.runtime.endpoint import Endpoint

NEGLIGIBLE = 0.001
"""The share of the targets' variance below which a gap in squared error does not matter."""
_PLOTTED = 400


@dataclass(frozen=True)
class Number(Task):
    """One number for each row: an estimate of the column `name`."""

    name: str = "value"
    tensor = "value"

    def finish(self, xp: Any, raw: Any) -> Any:
        return xp.reshape(raw, (-1,))

    def fault(self, raw: np.ndarray) -> str | None:
        return None if raw.shape[1:] in ((), (1,)) else "one number for each row"

    @property
    def noun(self) -> str:
        return f"the {super().noun} {self.name!r}"

    def schema(self) -> schemas.Schema:
        return schemas.record("value", value=schemas.NUMBER)

    def display(self) -> dict[str, Any]:
        return {"type": "number", "name": self.name}

    def encode(self, written: np.ndarray) -> np.ndarray:
        try:
            return written.astype(np.float64) if written.dtype.hasobject else written
        except ValueError as error:
            raise ZooError(f"each target must be a number ({error})") from None

    def losses(
        self, outputs: Any, targets: Any, counts: np.ndarray, smoothing: float = 0.0
    ) -> dict[str, Any]:
        from keras import ops

        estimates, truth = (ops.reshape(ops.cast(x, "float32"), (-1,)) for x in (outputs, targets))
        return {"mean_squared_error": ops.square(estimates - truth)}

    def score(self, values: np.ndarray, targets: np.ndarray) -> tuple[Metrics, dict[str, Any]]:
        gaps, variance = values.astype(np.float64) - targets.reshape(-1), float(np.var(targets))
        metrics = {"mse": float(np.mean(gaps**2)), "mae": float(np.abs(gaps).mean())}
        if variance:
            metrics["r2"] = 1 - metrics["mse"] / variance
        return metrics, {}

    def errors(self, values: np.ndarray, written: np.ndarray) -> Errors:
        squares = (values.astype(np.float64) - written.reshape(-1)) ** 2
        return Errors("mse", squares, negligible=NEGLIGIBLE * float(np.var(written)))

    def baseline(self, data: Data, scored: Evaluation) -> Baseline:
        if "mse" not in scored.metrics:
            return {}
        truth, mean = scored.examples.targets, float(data.train.targets.mean())
        model, constant = (
            self.errors(v, truth) for v in (scored.values, np.full(len(truth), mean))
        )
        is_ahead = model.mean < constant.mean
        p_value = significance.paired_permutation(model.values, constant.values)
        return {
            "guess": mean,
            "metrics": {"test_mse": constant.mean, "test_mae": float(np.abs(truth - mean).mean())},
            "ahead": is_ahead,
            "beaten": is_ahead and p_value < significance.LEVEL,
        }

    def in_words(self, metrics: Metrics, baseline: Baseline) -> str | None:
        if not baseline:
            return None
        own, theirs = (amount(each["test_mae"]) for each in (metrics, baseline["metrics"]))
        guess = amount(baseline["guess"])
        return f"It is off by {own} on average. Always answering {guess} would be off by {theirs}."

    def tiles(self, scored: Evaluation) -> list[Tile]:
        gaps = np.abs(scored.values - scored.examples.targets.reshape(-1))
        tiles = [
            Tile("off by", amount(scored.metrics["mae"]), f"on average, in {self.name}"),
            Tile("nine in ten within", amount(np.quantile(gaps, 0.9)), "of the truth"),
        ]
        if "r2" in scored.metrics:
            tiles.append(Tile("R²", f"{scored.metrics['r2']:.3f}", "1 is perfect, 0 is the mean"))
        return tiles

    def target_in_words(self, target: Any) -> str:
        return amount(np.ravel(target)[0])

    def answer_in_words(self, values: np.ndarray) -> str:
        return self.target_in_words(values)

    def sections(self, data: Data, scored: Evaluation) -> list[Section]:
        """With one feature, the curve itself. With more, each estimate against the truth."""
        if "mse" not in scored.metrics:
            return []
        shown, estimates = scored.examples[:_PLOTTED], scored.values[:_PLOTTED]
        truth = shown.targets.reshape(-1)
        if len(data.input.column_names) == 1 and not shown.inputs.dtype.hasobject:
            x = data.input.decode(shown.inputs)[:, 0]
            line = Series("model", sorted(zip(x, estimates, strict=True)))
            dots = Series("test examples", list(zip(x, truth, strict=True)), joined=False)
            return [Section("Fit", [Plot(self.name, data.input.column_names[0], [dots, line])])]
        dots = Series("test examples", list(zip(truth, estimates, strict=True)), joined=False)
        exact = Series("a perfect fit", [(value, value) for value in (truth.min(), truth.max())])
        return [
            Section("Fit", [Plot(f"estimated {self.name}", f"true {self.name}", [dots, exact])])
        ]


@dataclass(frozen=True)
class Score(Number):
    """One number for each row, whose mean over the test set is published as the metric `name`."""

    is_metric, has_targets = True, False

    def evaluate(self, endpoint: Endpoint, examples: Examples, kind: Kind) -> Evaluation | None:
        if not endpoint.input.accepts(kind):
            return None
        values = endpoint.run(examples.inputs)
        return Evaluation(examples, {self.name: float(values.mean(dtype=float))}, {}, values)

    def errors(self, values: np.ndarray, written: np.ndarray) -> Errors:
        return Errors(self.name, values.astype(np.float64))

    def note(self, metric: str, scored: Evaluation) -> str:
        is_own = metric == self.name
        return (
            f"lower is better; the mean of {len(scored.examples):,} test examples" if is_own else ""
        )
