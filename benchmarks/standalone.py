"""A version's SavedModel, in a process with TensorFlow alone, beside the form that is served.

Both answer its whole test set. With several labels, an answer is right if all of them are.
"""

import functools

import numpy as np
from measure import main, report
from user_data import USER_DATA

import zoo
from zoo.testing.checks import call_alone

BATCH = 16


def compare(name: str) -> None:
    model = zoo.load(name)
    endpoint, manifest = model.endpoint(), model.version.manifest
    kind, task, test = endpoint.input, endpoint.output, USER_DATA[name].read(manifest.seed).test
    assert test.fingerprint == manifest.data["test"]["fingerprint"], "it had another test set"
    batches = [test.inputs[start : start + BATCH] for start in range(0, len(test), BATCH)]
    calls = [("serving_default", kind.to_tensors(batch)) for batch in batches]
    outputs = call_alone(model.version.path, calls)
    answer = "label" if task.exclusive else "chosen"
    alone = np.concatenate([each[answer] for each in outputs])
    served = task.to_tensors(endpoint.run(test.inputs))[answer]
    truth = task.to_tensors(task.membership(test.targets))[answer]
    accuracies = {"served": share_equal(served, truth), "alone": share_equal(alone, truth)}
    report(
        f"{model.version}, {len(test):,} inputs",
        same_label=share_equal(alone, served),
        **accuracies,
        points_apart=100 * abs(accuracies["served"] - accuracies["alone"]),
        twin=next(iter(manifest.endpoints.values()))["twin"],
    )


def share_equal(some: np.ndarray, others: np.ndarray) -> float:
    return float((some == others).reshape(len(some), -1).all(1).mean())


if __name__ == "__main__":
    main({name: functools.partial(compare, name) for name in USER_DATA})
