"""The operations of `strings.py` on a tensor of cells, in stock TensorFlow."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from zoo.kinds.table.strings import Strings
from zoo.kinds.text.tokenizer.strings import Index


class GraphStrings(Strings):
    def replace(self, text: Any, pattern: str, new: str) -> Any:
        return tf.raw_ops.StaticRegexReplace(input=text, pattern=pattern, rewrite=new)

    def matches(self, text: Any, pattern: str) -> Any:
        return tf.raw_ops.StaticRegexFullMatch(input=text, pattern=pattern)

    def lower(self, text: Any) -> Any:
        return tf.raw_ops.StringLower(input=text, encoding="utf-8")

    def to_number(self, text: Any) -> Any:
        return tf.raw_ops.StringToNumber(string_tensor=text, out_type=tf.float64)

    def look_up(self, text: Any, table: Mapping[str, float], default: float) -> Any:
        values = tf.constant([default, *table.values()], tf.float64)
        return tf.gather(values, Index(list(table)).find(text) + 1)

    def where(self, condition: Any, then: Any, otherwise: Any) -> Any:
        return tf.where(condition, *map(_as_tensor, (then, otherwise)))

    def require(self, condition: Any, column: str, cell: Any, problem: str) -> None:
        refused = tf.gather(cell, tf.where(~condition)[:1, 0])
        message = tf.strings.join([f"{column}: '", refused, f"' {problem}"])
        tf.raw_ops.Assert(condition=tf.reduce_all(condition), data=[message])


def _as_tensor(value: Any) -> Any:
    return tf.constant(value, tf.float64) if isinstance(value, float) else value
