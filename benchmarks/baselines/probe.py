"""Logistic regression on features, for the scripts that take three splits in a JSON file."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score

type Split = tuple[np.ndarray, list[str]]


def read_splits(encode: Callable[[list[str]], np.ndarray]) -> list[Split]:
    """The features and labels of the training, validation and test examples."""
    splits = json.loads(Path(sys.argv[1]).read_text())
    return [(encode([x for x, _ in pairs]), [y for _, y in pairs]) for pairs in splits]


def fitted(train: Split, validation: Split) -> LogisticRegression:
    """The penalty is chosen on the validation set, which the last fit learns from too."""
    head, scores = LogisticRegression(class_weight="balanced", max_iter=1000, warm_start=True), {}
    for alpha in (0.1, 0.01, 0.001):  # for features of unit length
        head.set_params(alpha=alpha).fit(*train)
        scores[alpha] = f1_score(validation[1], head.predict(validation[0]), average="macro")
    head.set_params(alpha=max(scores, key=scores.get))
    return head.fit(np.concatenate([train[0], validation[0]]), train[1] + validation[1])


def print_scores(labels: list[str], guesses: np.ndarray) -> None:
    metrics = {
        "test_accuracy": accuracy_score(labels, guesses),
        "test_macro_f1": f1_score(labels, guesses, average="macro"),
    }
    print(json.dumps({"metrics": metrics}))
