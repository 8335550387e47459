"""Any SavedModel, run the way TensorFlow Serving runs it: by its signatures, in a session."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import Unsupported, ZooError
from zoo.runtime import probing
from zoo.startup import register_operations, start_tensorflow

SIGNATURES = "assets.extra/signatures.json"
"""A copy of `Graph.signatures`, for those who would rather not import TensorFlow."""
WEIGHTS = "tf_zoo_weights"
"""What our SavedModels keep their variables under."""
_CALLERS_THREAD = -1


def network_signature(endpoint: str) -> str:
    """The name of the signature that takes an endpoint's input already decoded."""
    return f"{endpoint}_network"


class Graph:
    def __init__(self, folder: Path, inline: bool = False, optimise: bool = True) -> None:
        """With `inline`, a call runs in its own thread, which suits graphs of small operations.

        To `optimise` takes up to seconds for each signature, which a single call never wins back.
        """
        start_tensorflow()
        import tensorflow as tf
        from google.protobuf.json_format import MessageToDict

        self._refusal = tf.errors.OpError
        config = tf.compat.v1.ConfigProto(
            inter_op_parallelism_threads=_CALLERS_THREAD if inline else 0
        )
        config.graph_options.rewrite_options.disable_meta_optimizer = not optimise
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        self._unknown_operations: str | None = None
        try:
            # They are no fault until a signature needs them.
            self._unknown_operations = register_operations(str(folder))
            with self._session.graph.as_default():
                loaded = tf.compat.v1.saved_model.load(self._session, ["serve"], str(folder))
        except Exception as error:  # a bad folder fails in a dozen ways
            raise ZooError(f"TensorFlow cannot load it: {self._explain(error)}") from None
        self.signatures: dict[str, Any] = {
            name: MessageToDict(
                signature,
                always_print_fields_with_no_presence=True,
                preserving_proto_field_name=True,
            )
            for name, signature in loaded.signature_def.items()
        }
        self._calls: dict[str, Any] = {}

    def run(self, signature: str, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        spec = self.signatures[signature]
        try:
            call = self._calls.get(signature) or self.prepare(signature)
            outputs = call(*(inputs[name] for name in spec["inputs"]))
        except self._refusal as error:
            raise ZooError(f"the model refused the input: {self._explain(error)}") from None
        return dict(zip(spec["outputs"], outputs, strict=True))

    def warm_up(self, signatures: list[str]) -> None:
        """Prepare them and, where that changes nothing, call them on zeros. One must work."""
        faults = [fault for fault in map(self._try, signatures) if fault]
        if len(faults) == len(signatures):
            raise ZooError(faults[0])

    def _try(self, signature: str) -> str | None:
        import tensorflow as tf

        spec = self.signatures[signature]
        try:
            call = self.prepare(signature)
            fetches = [tensor["name"] for tensor in spec["outputs"].values()]
            if probing.only_reads(self._session.graph, fetches):
                call(*map(probing.zeros, spec["inputs"].values()))
        except Unsupported, tf.errors.InvalidArgumentError:
            return None  # which says nothing against the model
        except ZooError as error:
            return str(error)
        except self._refusal as error:
            return f"{signature} cannot answer: {self._explain(error)}"
        return None

    def prepare(self, signature: str) -> Any:
        """Optimise the signature's part of the graph now, so that no call waits for it."""
        from tensorflow.core.protobuf.config_pb2 import CallableOptions

        feed, fetch = (
            [tensor.get("name") for tensor in self.signatures[signature][side].values()]
            for side in ("inputs", "outputs")
        )
        if not all(feed + fetch):
            raise Unsupported(f"{signature} has sparse or ragged tensors, which JSON cannot carry")
        # Unlike `Session.run`, this leaves shapes unchecked, as TensorFlow Serving does.
        try:
            call = self._session._make_callable_from_options(
                CallableOptions(feed=feed, fetch=fetch)
            )
        except self._refusal as error:
            raise ZooError(f"TensorFlow cannot run {signature}: {self._explain(error)}") from None
        return self._calls.setdefault(signature, call)

    def _explain(self, error: Exception) -> str:
        if self._unknown_operations and "Op type not registered" in str(error):
            return self._unknown_operations
        return _reason(error)


def _reason(error: Exception) -> str:
    line = str(getattr(error, "message", error)).strip().partition("\n")[0]
    asserted = re.fullmatch(r"assertion failed: \[([^]]*)\]", line)
    return (asserted[1].replace("\\'", "'") if asserted else line)[:400]
