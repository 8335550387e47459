"""Importing TensorFlow: late, once, and without its start-up noise."""

import functools
import gc
import importlib
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from zoo.errors import ZooError, listing

_muting = threading.RLock()


@contextmanager
def muted() -> Iterator[None]:
    """Discard what native code writes to stderr, where no log level reaches."""
    with _muting, open(os.dup(2), "wb") as original, open(os.devnull, "wb") as nowhere:
        sys.stderr.flush()
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(original.fileno(), 2)


@contextmanager
def gc_paused() -> Iterator[None]:
    """Imports make many objects and no garbage. Scanning TensorFlow's costs a second."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def tune_for_serving() -> None:
    """For a process of our own that will never train.

    oneDNN speeds batches up, but on some processors it takes seconds over a single image. And
    left to itself, the first process to start TensorFlow takes all of a GPU's memory.
    """
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")


def require_whole_install() -> None:
    if find_spec("tensorflow") is None:
        raise ZooError(
            "this needs TensorFlow, which the small server lacks: install tf-zoo with all its "
            "dependencies, by `pip install .` in a clone"
        )


@functools.cache
def start_tensorflow() -> None:
    """Import TensorFlow with our defaults. What the user has set in the environment wins."""
    require_whole_install()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    with muted(), gc_paused():
        importlib.import_module("tensorflow").config.list_physical_devices()
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    importlib.import_module("absl.logging").set_verbosity("error")


def register_operations(folder: str) -> str | None:
    """Import `tensorflow_text` if a SavedModel has operations that TensorFlow does not know.

    Importing a library is what registers its operations. If any stay unknown, say what to do.
    """
    if not (unknown := _unknown_operations(folder)):
        return None
    import tensorflow as tf

    try:
        with muted():
            importlib.import_module("tensorflow_text")
    except Exception as error:  # one built for another TensorFlow fails as it is linked
        release = tf.__version__.rpartition(".")[0]
        return (
            f"it uses {listing(unknown)}, which TensorFlow lacks, and tensorflow_text cannot be "
            f"imported ({error}). Run `pip install 'tensorflow-text=={release}.*'`, or export the "
            "model with TensorFlow's own operations"
        )
    if unknown := _unknown_operations(folder):
        return (
            f"it uses {listing(unknown)}, which neither TensorFlow nor tensorflow_text has. "
            "Export the model with their operations alone"
        )
    return None


def _unknown_operations(folder: str) -> list[str]:
    from tensorflow.python.framework import op_def_registry
    from tensorflow.python.saved_model.loader_impl import parse_saved_model

    used: set[str] = set()
    for meta_graph in parse_saved_model(folder).meta_graphs:
        graph, functions = meta_graph.graph_def, meta_graph.graph_def.library.function
        nodes = [*graph.node, *(node for function in functions for node in function.node_def)]
        used |= {node.op for node in nodes} - {function.signature.name for function in functions}
    return sorted(name for name in used if op_def_registry.get(name) is None)
