"""A task, such as choosing a label: what a network gives, how it learns, and how it is judged."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from zoo.console import cell
from zoo.errors import ZooError
from zoo.plugins import schemas
from zoo.plugins.blocks import Section, Tile
from zoo.plugins.kind import Kind, Tensors
from zoo.plugins.schemas import Schema
from zoo.plugins.shipment import Shipment

if TYPE_CHECKING:
    from zoo.data.examples import Data, Examples
    from zoo.registry.manifest import Baseline
    from zoo.runtime.endpoint import Endpoint

type Prediction = dict[str, Any]
type Metrics = dict[str, float]


@dataclass(frozen=True)
class Evaluation:
    examples: Examples
    metrics: Metrics
    """The headline first."""
    details: dict[str, Any] = field(default_factory=dict)
    """For a classifier: the interval, the baseline, each class's scores and the confusions."""
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    """What the endpoint gave for each example."""

    def to_json(self) -> dict[str, Any]:
        return self.metrics | {"count": len(self.examples)} | self.details


@dataclass(frozen=True)
class Errors:
    """How wrong an endpoint is on each example. Less is better."""

    metric: str
    """What their mean is called, such as `error rate` or `mse`."""
    values: np.ndarray
    macro_f1: float | None = None
    """A higher one excuses more errors: they were made so as to find the rare classes."""
    negligible: float = 0.0
    """A gap in the mean that does not matter."""

    @property
    def mean(self) -> float:
        return float(self.values.mean())


class Task:
    """Subclass it as a frozen dataclass, named in lower case by an entry point in `zoo.tasks`.

    A version records the fields. Only `losses` and `to_tensors_in_graph` may import TensorFlow.
    """

    tensor: ClassVar[str] = "values"
    """Its name in a SavedModel's signature, and in a prediction."""
    resolution: ClassVar[float] = 0.0
    """The step that its values are rounded to, by which two runtimes may therefore differ."""
    has_targets: ClassVar[bool] = True
    """Whether it is scored against right answers."""
    blank_is_target: ClassVar[bool] = False
    """Whether an empty cell is an answer, such as no label, and not a missing one."""
    is_metric: ClassVar[bool] = False
    """Whether it is exported to be scored, with no targets, more than to be served."""
    draws: ClassVar[bool] = False
    """Whether it has `sheet`."""
    exclusive: ClassVar[bool] = False
    """Whether its labels exclude each other."""
    abstains: ClassVar[bool] = False
    """Whether it has `with_min_precision`."""
    labels: tuple[str, ...] = ()

    # Answers

    def finish(self, xp: Any, raw: Any) -> Any:
        """The values that users see, from the network's. `xp` is NumPy or `keras.ops`."""
        return raw

    def fault(self, raw: np.ndarray) -> str | None:
        """What a recipe's network must give, if these raw values are not that."""
        return None

    def present(self, values: np.ndarray) -> list[Prediction]:
        """One prediction for each row of finished values."""
        return [{self.tensor: row} for row in finite(values)]

    def brief(self, prediction: Prediction) -> list[Any]:
        """A prediction as the cells of a line in a terminal."""
        return list(prediction.values())

    def confidence(self, xp: Any, values: Any) -> Any:
        """For each row, from 0 to 1. By default there is none."""
        return 0 * values[:, 0]

    def evidence(self, values: np.ndarray, answer: np.ndarray) -> tuple[str | None, np.ndarray]:
        """The label to explain, if any, and how strongly each row of values bears `answer` out."""
        if values.ndim == 1:
            return None, values
        return None, -np.linalg.norm((values - answer).reshape(len(values), -1), axis=1)

    def sheet(self, values: np.ndarray, columns: int | None = None) -> bytes:
        """One PNG of all the rows."""
        raise NotImplementedError

    @property
    def noun(self) -> str:
        """What a client gets. A version that gives something else is held back."""
        return type(self).__name__.lower()

    def schema(self) -> Schema:
        """That of one prediction."""
        return schemas.record()

    def display(self) -> dict[str, Any]:
        """How the page shows a prediction: a `type`, and that type's settings."""
        return {"type": "json"}

    def from_network(self, outputs: Tensors) -> np.ndarray:
        return outputs["values"]

    def to_tensors(self, values: np.ndarray) -> dict[str, Any]:
        """What its signature gives for them."""
        return {self.tensor: values}

    def to_tensors_in_graph(self, values: Any) -> dict[str, Any]:
        return self.to_tensors(values)

    def from_tensors(self, outputs: Tensors) -> np.ndarray:
        return np.asarray(outputs[self.tensor])

    def shipment(self) -> Shipment:
        if not self.labels:
            return Shipment("It gives a row of values for each.", "print(values)")
        lines = "".join(" ".join(label.splitlines()) + "\n" for label in self.labels)
        code = (
            'labels = Path("labels.txt").read_text("utf-8").splitlines()\n'
            "print(json.dumps([dict(zip(labels, row)) for row in values.tolist()]))"
        )
        note = "It gives each label's calibrated probability, in the order of labels.txt."
        return Shipment(note, code, {"labels.txt": lines.encode()})

    # Targets

    @classmethod
    def suits(cls, written: np.ndarray) -> float:
        """From 0 to 1, how sure it is that targets written so are its own. One label is 0.5."""
        return 0.0

    @classmethod
    def fit(cls, training: Examples) -> Self:
        """The task for training examples whose targets are as they were written."""
        return cls()

    def encode(self, written: np.ndarray) -> np.ndarray:
        """The targets that the loss takes."""
        return written

    def with_labels_of(self, written: np.ndarray) -> Self:
        """The task with any of these targets' labels that it lacks after its own."""
        return self

    def written(self, targets: np.ndarray) -> np.ndarray:
        """The reverse, in a form that another version of the model understands."""
        return targets

    def membership(self, targets: np.ndarray) -> np.ndarray:
        """Which labels each example has, as 0 and 1 of shape [examples, labels]."""
        return np.zeros((len(targets), 0), np.float32)

    def counts(self, targets: np.ndarray) -> np.ndarray:
        """How many examples have each label."""
        return self.membership(targets).sum(axis=0, dtype=int)

    def strata(self, targets: np.ndarray) -> np.ndarray:
        """A number for each example. Each split gets its share of each."""
        return np.zeros(len(targets), int)

    # Training

    def losses(
        self, outputs: Any, targets: Any, counts: np.ndarray, smoothing: float = 0.0
    ) -> dict[str, Any]:
        """Named losses, with a value for each example."""
        raise ZooError(f"{self.noun} has no usual loss: pass one to loop.fit")

    def objective(
        self, model: Any, counts: np.ndarray, smoothing: float = 0.0
    ) -> Callable[..., dict[str, Any]]:
        """Those losses of a model, for `loop.fit`."""

        def objective(inputs: Any, targets: Any, training: bool) -> dict[str, Any]:
            return self.losses(model(inputs, training=training), targets, counts, smoothing)

        return objective

    def calibrated(
        self, raw: Callable[[], np.ndarray], data: Data, class_prior: float | None
    ) -> Self:
        """The task to publish. `raw()` runs the network on the validation set."""
        return self

    def with_min_precision(self, wanted: float, values: np.ndarray, targets: np.ndarray) -> Self:
        """The task whose answers say if they are sure, judged by these held-out values."""
        raise NotImplementedError

    # Judging

    def evaluate(self, endpoint: Endpoint, examples: Examples, kind: Kind) -> Evaluation | None:
        """The scores of an endpoint of this task, on examples of that kind, if it has any."""
        if not endpoint.input.accepts(kind) or examples.targets is None:
            return None
        values = endpoint.run(examples.inputs)
        return Evaluation(examples, *self.score(values, examples.targets), values)

    def score(self, values: np.ndarray, targets: np.ndarray) -> tuple[Metrics, dict[str, Any]]:
        """The metrics, and any details."""
        return {}, {}

    def errors(self, values: np.ndarray, written: np.ndarray) -> Errors | None:
        """For comparing two versions, example by example. It gets what `written` gave."""
        return None

    def doubts(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """How strongly these values speak against each target. Zero where they agree with it."""
        errors = self.errors(values, self.written(targets))
        return np.zeros(len(values)) if errors is None else errors.values.astype(float)

    def suggest(self, values: np.ndarray, among: np.ndarray | None = None) -> Prediction:
        """The target that one row of values would rather have, from those `among` if it can."""
        (answer,) = self.present(values[None])
        return {"suggested": next(iter(answer.values()))}

    def published_error(self, metrics: Mapping[str, float], metric: str) -> float | None:
        """The mean of those errors, from a version's metrics."""
        return metrics.get(f"test_{metric}")

    def baseline(self, data: Data, scored: Evaluation) -> Baseline:
        """How the model does against the best constant answer."""
        return {}

    def in_words(self, metrics: Metrics, baseline: Baseline) -> str | None:
        """A published version's scores as a sentence, where their names would not speak."""
        return None

    # The report

    def tiles(self, scored: Evaluation) -> list[Tile]:
        return [
            Tile(
                name.replace("_", " "),
                f"{value:.1%}" if name.endswith(("accuracy", "coverage")) else f"{value:.4g}",
            )
            for name, value in scored.metrics.items()
        ]

    def note(self, metric: str, scored: Evaluation) -> str:
        """For a task without targets: how to read a metric, if it is one of its own."""
        return ""

    def sections(self, data: Data, scored: Evaluation) -> list[Section]:
        """For the default endpoint."""
        return []

    def showcase(self, name: str, endpoint: Endpoint, data: Data) -> list[Section]:
        """For any endpoint."""
        return []

    def target_in_words(self, target: Any) -> str:
        """One as `written` gives it."""
        return cell(target)

    def answer_in_words(self, values: np.ndarray) -> str:
        (answer,) = self.present(values[None])
        return " ".join(map(cell, self.brief(answer)))


def finite(values: np.ndarray) -> Any:
    """The values as lists."""
    if not math.isfinite(sum(values.ravel().tolist())):  # for one row, NumPy's test is the slower
        raise ZooError("the model's answer is not finite: an input is far outside what it knows")
    return values.tolist()
