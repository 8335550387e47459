"""A stage of training: its progress, history, best weights and checkpoints.

A stage is a Keras callback, so the zoo's loop, Keras' `fit` and a hand-written loop all share it.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import keras
import numpy as np
import orjson

from zoo.console import progress, say
from zoo.errors import ZooError, listing
from zoo.plugins.options import Options
from zoo.training import strategies
from zoo.training.checkpoints import Checkpoints

type Logs = dict[str, float]
MAX_LINES = 30


@dataclass
class Run:
    """What the stages of one run share."""

    model: keras.Model | None = None
    """The whole model, of which a stage may train a part."""
    inherits: bool = False
    """Whether its first weights are those of a published version."""
    checkpoints: Checkpoints | None = None
    deadline: float = math.inf
    """On the clock of `time.monotonic`."""
    listeners: list[Callable[[str, int, Logs], None]] = field(default_factory=list)
    stages: list[tuple[str, list[Logs]]] = field(default_factory=list)

    def out_of_time(self) -> bool:
        """Every worker gets the same answer, whatever its own clock says."""
        if self.deadline == math.inf:
            return False
        return strategies.current().mean(time.monotonic() > self.deadline) > 0


class Stage(keras.callbacks.Callback):
    """Iterate over it and `log` each epoch, or pass `**stage.fit_arguments` to Keras' `fit`.

    When it ends, the model has the weights of its best `val_loss`, unless `keep_best` is off.
    """

    def __init__(
        self,
        run: Run,
        name: str,
        model: keras.Model,
        options: Options,
        also: Sequence[Any] = (),
        keep_best: bool = True,
    ) -> None:
        super().__init__()
        self.set_model(model)
        self.name, self.options = name, options
        self.history: list[Logs] = []
        self._run, self._index, self._keep_best = run, len(run.stages), keep_best
        self._state = [v for holder in (model, *also) for v in holder.variables]
        self._best: list[np.ndarray] = []
        self._best_loss, self._best_epoch = math.inf, 0
        self._save_after, self._bar = 0.0, ExitStack()
        self._advance: Callable[[int], None] = lambda steps: None
        self.stopped = model.stop_training = bool(run.stages) and run.out_of_time()
        run.stages.append((name, self.history))
        say(f"Stage {name}: {_parameters(model, run.model or model)}")
        self._restore()

    @property
    def remaining(self) -> range:
        """The epochs still to run, counted from 0."""
        return range(0) if self.stopped else range(len(self.history), self.options.epochs)

    @property
    def fit_arguments(self) -> dict[str, Any]:
        """What makes Keras' `fit` run this stage."""
        epochs = self.remaining
        return {
            "initial_epoch": epochs.start,
            "epochs": epochs.stop,
            "callbacks": [self],
            "verbose": 0,
        }

    def __iter__(self) -> Iterator[int]:
        for epoch in self.remaining:
            yield epoch
            if self.model.stop_training:
                break
        self.on_train_end()

    def log(self, **logs: Any) -> None:
        """End an epoch of a hand-written loop."""
        self.on_epoch_end(len(self.history), logs)

    def consider(self, loss: float) -> None:
        """Note `loss` if it is the lowest validation loss yet, and the weights if they are kept."""
        if loss < self._best_loss:
            self._best_loss, self._best_epoch = loss, len(self.history)
            if self._keep_best:
                self._best = [variable.numpy() for variable in self.model.weights]

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        label = f"{self.name} {epoch + 1}/{self.options.epochs}"
        self._advance = self._bar.enter_context(progress(label, self.params.get("steps")))

    def on_train_batch_end(self, batch: int, logs: Logs | None = None) -> None:
        self._advance(1)
        self._require_finite(logs or {})
        if self._run.out_of_time():
            self.model.stop_training = True

    def on_epoch_end(self, epoch: int, logs: Logs | None = None) -> None:
        self.close()
        logs = {name: float(np.mean(value)) for name, value in (logs or {}).items()}
        self._require_finite(logs)
        self.history.append(logs)
        self.consider(logs.get("val_loss", math.inf))
        stale = len(self.history) - self._best_epoch if self._best_loss < math.inf else 0
        if self._run.out_of_time():
            say("  the time limit is reached")
            self.model.stop_training = True
        if stale >= (self.options.patience or math.inf):
            self.model.stop_training = True
        self.stopped = self.model.stop_training
        if time.monotonic() >= self._save_after:
            self._save()
        if self.stopped or _is_shown(epoch, self.options.epochs):
            say(f"  epoch {epoch + 1}/{self.options.epochs}  {_figures(logs)}")
        for listener in self._run.listeners:
            listener(self.name, epoch + 1, logs)

    def on_train_end(self, logs: Logs | None = None) -> None:
        if self._best and self._best_epoch != len(self.history):
            when = f"epoch {self._best_epoch}" if self._best_epoch else "before this stage"
            say(f"  keeping the weights from {when}")
            for variable, value in zip(self.model.weights, self._best, strict=True):
                variable.assign(value)
        self.stopped = True
        self._save()

    def close(self) -> None:
        """Take the progress bar down."""
        self._bar.close()

    def _require_finite(self, logs: Logs) -> None:
        if bad := [name for name, value in logs.items() if not np.isfinite(value).all()]:
            self.close()
            raise ZooError(
                f"{listing(bad)} stopped being finite in epoch {len(self.history) + 1} of stage "
                f"{self.name}: lower --learning-rate, set --clip-norm, or check the data"
            )

    def _save(self) -> None:
        if self._run.checkpoints is None:
            return
        start = time.monotonic()
        notes = [self.history, self._best_loss, self._best_epoch, self.stopped]
        arrays = {f"state{i}": variable.numpy() for i, variable in enumerate(self._state)}
        arrays |= {f"best{i}": value for i, value in enumerate(self._best)}
        self._run.checkpoints.save(self._index, arrays | {"notes": orjson.dumps(notes)})
        took = time.monotonic() - start
        self._save_after = start + 20 * took  # so that saving takes a twentieth of the time at most

    def _restore(self) -> None:
        saved = self._run.checkpoints and self._run.checkpoints.load(self._index)
        if 0 < strategies.current().mean(bool(saved)) < 1:
            raise ZooError("cannot resume: the workers must all have the same registry folder")
        if not saved:
            return
        shapes = [array.shape for name, array in saved.items() if name.startswith("state")]
        if shapes != [tuple(variable.shape) for variable in self._state]:
            raise ZooError("cannot resume: the model changed. Leave out --resume to start again")
        for i, variable in enumerate(self._state):
            variable.assign(saved[f"state{i}"])
        self._best = [array for name, array in saved.items() if name.startswith("best")]
        history, best_loss, self._best_epoch, self.stopped = orjson.loads(saved["notes"].item())
        self._best_loss = math.inf if best_loss is None else best_loss
        self.history += history
        say(f"  resuming after epoch {len(history)}")


def _is_shown(epoch: int, epochs: int) -> bool:
    """A long stage prints evenly spaced epochs, and the last."""
    return (epochs - 1 - epoch) % math.ceil(epochs / MAX_LINES) == 0


def _figures(logs: Logs) -> str:
    """The totals first, and no loss twice where it is the whole total."""
    names = sorted(logs, key=lambda name: (name[:4] == "val_", name not in ("loss", "val_loss")))
    totals = {logs.get("loss"), logs.get("val_loss")}
    shown = [name for name in names if name in ("loss", "val_loss") or logs[name] not in totals]
    return "  ".join(f"{name} {logs[name]:.4g}" for name in shown)


def _parameters(model: keras.Model, whole: keras.Model) -> str:
    def count(variables: Sequence[keras.Variable]) -> str:
        layers = dict.fromkeys(v.path.split("/")[-2:][0] for v in variables)
        size = sum(math.prod(v.shape) for v in variables)
        return f"{size:,} parameters ({listing(layers, 5)})" if layers else "0 parameters"

    trained = {id(variable) for variable in model.trainable_weights}
    frozen = [variable for variable in whole.weights if id(variable) not in trained]
    return f"training {count(model.trainable_weights)}; frozen: {count(frozen)}"
