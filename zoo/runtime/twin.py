"""A network converted to LiteRT, which starts in milliseconds and runs faster than TensorFlow."""

from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from zoo.parallel import CORES, unconfined
from zoo.plugins.kind import Tensors
from zoo.startup import muted

# Larger batches fall out of the processor's cache, and run slower than their rows one by one.
_VALUES_PER_CALL = 2**15
_SPREAD = min(CORES, 4)


class Twin:
    """Safe to call from many threads: each call borrows an interpreter of its own."""

    def __init__(self, model: bytes | Path) -> None:
        self.content = model if isinstance(model, bytes) else model.read_bytes()
        with muted():  # LiteRT announces itself on first use
            first = _Runner(self.content, 1)
        self._idle: dict[int, list[_Runner]] = {_SPREAD: [], 1: [first]}
        self.row_shape, self.is_heavy = first.row_shape, is_heavy(first.row_size)

    def __call__(self, inputs: Tensors, spread: bool = False) -> Tensors:
        """With `spread`, one call uses several cores, which pays only while they are idle."""
        threads = _SPREAD if spread else 1
        try:
            runner = self._idle[threads].pop()
        except IndexError:
            with unconfined():
                runner = _Runner(self.content, threads)
        columns = [inputs[name] for name in runner.names]
        step = max(1, _VALUES_PER_CALL // sum(column[0].size for column in columns))
        step = 1 if runner.takes_one_row else step
        starts = range(0, len(columns[0]), step)
        parts = [runner([column[start : start + step] for column in columns]) for start in starts]
        self._idle[threads].append(runner)
        return {"values": np.concatenate(parts) if len(parts) > 1 else parts[0]}


def is_heavy(row_size: int) -> bool:
    """Whether one row of so many values is so much work that batches gain nothing."""
    return row_size > _VALUES_PER_CALL // 2


class _Runner:
    def __init__(self, model: bytes, threads: int) -> None:
        self._interpreter = Interpreter(model_content=model, num_threads=threads)
        self._interpreter.allocate_tensors()
        details = self._interpreter.get_input_details()
        self.names = [each["name"] for each in details]
        self.row_shape: tuple[int, ...] = tuple(details[0]["shape"][1:].tolist())
        self.row_size = sum(int(each["shape"].prod()) for each in details)
        self.takes_one_row = details[0]["shape_signature"][0] == 1
        self._inputs = [each["index"] for each in details]
        self._are_padded = [list(each["shape_signature"][1:]) == [-1] for each in details]
        self._output = self._interpreter.get_output_details()[0]["index"]
        self._shapes = [tuple(each["shape"]) for each in details]

    def __call__(self, columns: list[np.ndarray]) -> np.ndarray:
        columns = [
            _trimmed(column) if is_padded else column
            for column, is_padded in zip(columns, self._are_padded, strict=True)
        ]
        if (shapes := [column.shape for column in columns]) != self._shapes:
            for index, shape in zip(self._inputs, shapes, strict=True):
                self._interpreter.resize_tensor_input(index, shape)
            self._interpreter.allocate_tensors()
            self._shapes = shapes
        for index, column in zip(self._inputs, columns, strict=True):
            self._interpreter.tensor(index)()[...] = column  # converted and copied in one pass
        self._interpreter.invoke()
        result: np.ndarray = self._interpreter.get_tensor(self._output)
        return result


def _trimmed(rows: np.ndarray) -> np.ndarray:
    """Without the padding that only other rows of their batch needed."""
    used = np.flatnonzero(rows.any(axis=0))
    return rows[:, : used[-1] + 1 if len(used) else 1]
