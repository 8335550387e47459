"""`--encoder auto`: the cheapest encoder, unless a dearer one is clearly better on a sample."""

import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import keras
import numpy as np

import zoo
from zoo_plugins.heads import folds, stacking
from zoo_plugins.heads.linear import LogisticRegression
from zoo_plugins.heads.targets import Targets

MARGIN = 0.1
"""How much of the loss a dearer encoder must take away."""
CERTAINTY = 1.645
"""How many standard errors that gain must be: chance gives as much one time in twenty."""
PLENTY = 10
"""With this many of each label and no mistake, there is nothing left to gain."""


@dataclass
class Candidate:
    """An encoder, built for the data."""

    network: keras.Model
    kind: zoo.Kind
    facts: dict[str, object]
    int8: bool = False
    fine_tune_rate: float = zoo.Encoder.fine_tune_rate
    calibrate: bool = False

    @functools.cached_property
    def frozen(self) -> zoo.Frozen:
        return zoo.Frozen(self.network, self.int8, self.calibrate)

    def forget(self) -> None:
        """The network's weights have changed, so it must be frozen anew."""
        vars(self).pop("frozen", None)


@dataclass(frozen=True)
class _Trial:
    candidate: Candidate
    losses: np.ndarray
    accuracy: float
    milliseconds: float

    def __str__(self) -> str:
        return (
            f"{self.candidate.facts['encoder']}: loss {self.losses.mean():.3f}, "
            f"{self.accuracy:.1%} right, about {self.milliseconds:.2g} ms of a core for each answer"
        )


def choose(
    names: Sequence[str], build: Callable[[str], Candidate], data: zoo.Data, size: int
) -> Candidate:
    """Try the encoders, the cheapest first, on `size` examples that are no test examples."""
    if len(names) == 1:
        return build(names[0])
    strata = data.task.strata(data.pool.targets)
    rows = np.sort(np.argsort(_turns(strata), kind="stable")[:size])
    examples, targets = data.pool[rows], Targets.of(data)[rows]
    zoo.say(f"Choosing an encoder, by cross-validation on {len(rows):,} examples")
    best, reason = _try(build(names[0]), examples, targets), "no dearer one is clearly better"
    for name in names[1:]:
        if best.accuracy == 1 and targets.membership.sum(axis=0).min() >= PLENTY:
            reason = "it makes no mistake"
            break
        trial = _try(build(name), examples, targets)
        if is_clearly_lower(trial.losses, best.losses):
            best, reason = trial, f"it is clearly better than {best.candidate.facts['encoder']}"
    zoo.say(f"  Chose {best.candidate.facts['encoder']}, as {reason}. --encoder overrules this")
    best.candidate.facts["encoder_chosen_as"] = reason
    return best.candidate


def is_clearly_lower(losses: np.ndarray, others: np.ndarray) -> bool:
    gains = others - losses
    by_chance = CERTAINTY * gains.std() / np.sqrt(len(gains))
    return bool(gains.mean() > max(by_chance, MARGIN * others.mean()))


def _turns(strata: np.ndarray) -> np.ndarray:
    """Each example's place in its stratum. Taking them by turns gives rare labels their say."""
    order = np.argsort(strata, kind="stable")
    turns = np.arange(len(strata)) - np.searchsorted(strata[order], strata[order])
    return turns[np.argsort(order)]


def _try(candidate: Candidate, examples: zoo.Examples, targets: Targets) -> _Trial:
    features = candidate.frozen.features(examples, candidate.kind)
    scores = folds.cross_validate(LogisticRegression(features, targets), targets, "Trying").scores
    few = examples[:8]
    began = time.perf_counter()
    candidate.frozen.run(few.inputs, candidate.kind)
    milliseconds = 1000 * (time.perf_counter() - began) / len(few)
    logits = stacking.calibrated(scores, targets)
    accuracy = float(targets.are_right(logits).mean())
    trial = _Trial(candidate, targets.losses(logits), accuracy, milliseconds)
    zoo.say(f"  {trial}")
    return trial
