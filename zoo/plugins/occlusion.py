"""Hiding the parts of an input in turn, so as to see which of them an answer rests on."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from zoo.console import amount, cell

MAX_HIDINGS = 100
"""How many times explaining one input may ask the model again."""
_STRETCHES, _SUMMARISED = 20, 5


class Occlusion(NamedTuple):
    """An item with each of its parts hidden in turn."""

    hidings: int
    batch: Callable[[range], Any]
    """Those of the hidings, as `Kind.decode` would give them."""
    describe: Callable[[np.ndarray], dict[str, Any]]
    """The explanation, given how much evidence each hiding took away. It has a `summary`."""


def by_stretches(row: np.ndarray) -> Occlusion:
    """Of a decoded row's first axis, which for a sound is time."""
    bounds = np.linspace(0, len(row), min(len(row), _STRETCHES) + 1).astype(int).tolist()

    def batch(hidings: range) -> np.ndarray:
        rows = np.repeat(row[None], len(hidings), axis=0)
        for each, part in zip(rows, hidings, strict=True):
            each[bounds[part] : bounds[part + 1]] = 0
        return rows

    def describe(weights: np.ndarray) -> dict[str, Any]:
        spans = [(start / len(row), end / len(row)) for start, end in pairwise(bounds)]
        parts = [
            {"start": start, "end": end, "weight": weight}
            for (start, end), weight in zip(spans, weights.tolist(), strict=True)
        ]
        names = [f"{start:.0%} to {end:.0%}" for start, end in spans]
        return {"summary": weightiest(names, weights), "parts": parts}

    return Occlusion(len(bounds) - 1, batch, describe)


def by_columns(
    row: Mapping[str, Any], neutral: Sequence[Any], decode: Callable[[list[Any]], Any]
) -> Occlusion:
    """Each cell of a row gives way to a neutral one."""
    others = [{**row, name: value} for name, value in zip(row, neutral, strict=True)]

    def describe(weights: np.ndarray) -> dict[str, Any]:
        columns = [
            {"name": name, "value": value, "weight": weight}
            for (name, value), weight in zip(row.items(), weights.tolist(), strict=True)
        ]
        names = [f"{name} = {cell(value)[:40]}" for name, value in row.items()]
        columns.sort(key=lambda column: -abs(column["weight"]))
        return {"summary": weightiest(names, weights), "columns": columns}

    return Occlusion(len(others), lambda some: decode(others[some.start : some.stop]), describe)


def weightiest(names: Sequence[str], weights: np.ndarray) -> str:
    """The parts that counted most, for an answer or against it, as a line of text."""
    order = np.argsort(-np.abs(weights), kind="stable")[:_SUMMARISED]
    shown = order[np.abs(weights[order]) > 0.1 * np.abs(weights).max(initial=0)]
    signed = (f"{names[n]} ({'+' if weights[n] > 0 else ''}{amount(weights[n])})" for n in shown)
    return ", ".join(signed) or "no part counts on its own"
