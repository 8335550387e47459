"""The other runtimes that a network can be written for: converting to each, and running in it."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from zoo.errors import ZooError
from zoo.plugins.kind import Tensors


class Runtime(NamedTuple):
    convert: Callable[[Any, list[tf.TensorSpec], Any], bytes]
    """From a `tf.function`, its inputs, and what holds its variables."""
    run: Callable[[bytes, Tensors], np.ndarray]
    imports: str
    call: str
    """The lines of the example that go from `tensors` to `values`."""


def _to_tflite(function: Any, specs: list[tf.TensorSpec], holder: Any) -> bytes:
    traced = function.get_concrete_function(*specs)
    return bytes(tf.lite.TFLiteConverter.from_concrete_functions([traced], holder).convert())


def _in_litert(content: bytes, tensors: Tensors) -> np.ndarray:
    from ai_edge_litert.interpreter import Interpreter

    (values,) = Interpreter(model_content=content).get_signature_runner()(**tensors).values()
    return np.asarray(values)


def _to_onnx(function: Any, specs: list[tf.TensorSpec], holder: Any) -> bytes:
    import tf2onnx

    handlers: Any = {"Erfc": (_erfc, [])}
    model, _ = tf2onnx.convert.from_function(function, specs, 18, custom_op_handlers=handlers)
    return bytes(model.SerializeToString())


def _erfc(graph: Any, node: Any, name: str, arguments: Any) -> Any:
    """TensorFlow's GELU uses it, and ONNX has only Erf."""
    one = graph.make_const(f"{name}/one", np.array(1, np.float32))
    erf = graph.make_node("Erf", [node.input[0]])
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])
    return node


def _in_onnx_runtime(content: bytes, tensors: Tensors) -> np.ndarray:
    import onnxruntime

    return np.asarray(onnxruntime.InferenceSession(content).run(None, tensors)[0])


RUNTIMES = {
    "tflite": Runtime(
        _to_tflite,
        _in_litert,
        "from ai_edge_litert.interpreter import Interpreter",
        """model = Interpreter("model.tflite").get_signature_runner()
(values,) = model(**tensors).values()""",
    ),
    "onnx": Runtime(
        _to_onnx,
        _in_onnx_runtime,
        "from onnxruntime import InferenceSession",
        '(values,) = InferenceSession("model.onnx").run(None, tensors)',
    ),
}


def named(form: str) -> Runtime:
    if form not in RUNTIMES:
        raise ZooError(f"there is no format {form!r}: choose {' or '.join(RUNTIMES)}")
    if form == "onnx" and not (find_spec("tf2onnx") and find_spec("onnxruntime")):
        raise ZooError("ONNX needs the extra tf-zoo[onnx]: in a clone, run `pip install '.[onnx]'`")
    return RUNTIMES[form]
