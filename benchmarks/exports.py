"""How often each exported file gives the server's label, on a version's whole test set."""

import functools
import tempfile

import numpy as np
from measure import DATA, main, report
from user_data import USER_DATA

import zoo
from zoo.export.runtimes import RUNTIMES
from zoo.plugins.kind import by_name

BATCH = 250


def compare(name: str) -> None:
    model = zoo.load(name)
    endpoint, seed = model.endpoint(), model.version.manifest.seed
    if name == "mnist":  # the file gets the digits as they are, and redraws them itself
        items = zoo.read_images(DATA / "mnist.npz", zoo.Digit()).test.inputs
        kind: zoo.Kind = zoo.Image(28, 1)
    else:
        items, kind = USER_DATA[name].read(seed).test.inputs, endpoint.input
    served = endpoint.run(items).argmax(1)
    batches = [by_name(kind.decode(items[n : n + BATCH])) for n in range(0, len(items), BATCH)]
    typed = [{n: np.asarray(each[n], t.dtype) for n, t in kind.tensors.items()} for each in batches]
    for form, runtime in RUNTIMES.items():
        with tempfile.TemporaryDirectory() as scratch:
            content = zoo.export_model(model, form, scratch).read_bytes()
        labels = np.concatenate([runtime.run(content, each).argmax(1) for each in typed])
        same = float(np.mean(labels == served))
        report(f"{model.version} as {form}", same_label=same, mb=len(content) / 1e6)


if __name__ == "__main__":
    names = ("cats_dogs", "mnist", "telco", "banking77")
    main({name: functools.partial(compare, name) for name in names})
