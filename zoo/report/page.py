"""What goes into a report."""

import base64
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import jinja2
import numpy as np

from zoo.console import cell
from zoo.data.examples import Data, Examples
from zoo.data.seen import HeldOut
from zoo.errors import listing
from zoo.evaluation import audit
from zoo.plugins.blocks import Series, Tile
from zoo.plugins.kind import Kind, Preview, content_of
from zoo.plugins.task import Evaluation, Task
from zoo.registry import Version
from zoo.report import charts
from zoo.report.charts import Chart
from zoo.runtime.bundle import Bundle
from zoo.runtime.endpoint import Endpoint

MISTAKES, SUSPECTS = 24, 12
EXPLAINED, EXPLAINED_SIZE = 6, 300
"""How many of the worst mistakes are explained, if they are so small that this takes no time."""
type Stages = list[tuple[str, list[dict[str, float]]]]


@dataclass(frozen=True)
class Mistake:
    name: str
    truth: str
    answer: str
    preview: Preview
    note: str


class Report:
    """Does its work at once, because `render` is called while the registry is locked."""

    def __init__(
        self,
        bundle: Bundle,
        data: Data,
        scored: Evaluation,
        stages: Stages,
        audited: tuple[Examples, HeldOut] | None,
    ) -> None:
        loader = jinja2.PackageLoader("zoo.report", "")
        jinja = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        jinja.filters |= {"cell": cell, "commas": "{:,}".format, "address": _address}
        self._template = jinja.get_template("report.html")
        default = next(iter(bundle.endpoints.values()))
        task = default.output
        is_scored = bool(scored.values.size) and task.has_targets
        self._context = {
            "manifest": bundle.manifest,
            "data": data,
            "scored": scored,
            "frame": charts,
            "curves": list(_curves(stages)),
            "verdict": task.in_words(bundle.manifest.metrics, bundle.manifest.baseline),
            "tiles": task.tiles(scored) if is_scored else _other_tiles(bundle, scored),
            "sections": _sections(bundle, data, scored if is_scored else None),
            "mistakes": list(_mistakes(default, data, scored)) if is_scored else [],
            "suspects": list(_suspects(task, data.input, *audited)) if audited else [],
        }

    def render(self, version: Version) -> str:
        return self._template.render(self._context, version=version)


def _other_tiles(bundle: Bundle, scored: Evaluation) -> list[Tile]:
    """Of a model with no right answers, each metric as the task that measured it explains it."""
    tasks = [endpoint.output for endpoint in bundle.endpoints.values()]
    return [
        replace(tile, note=next(filter(None, (task.note(name, scored) for task in tasks)), ""))
        for name, tile in zip(scored.metrics, Task().tiles(scored), strict=True)
    ]


def _sections(bundle: Bundle, data: Data, scored: Evaluation | None) -> dict[str, list[Any]]:
    """The blocks under each title."""
    default = next(iter(bundle.endpoints.values()))
    sections = []
    if scored:
        sections += default.output.sections(data, scored) + default.input.sections(default, scored)
    for name, endpoint in bundle.endpoints.items():
        sections += endpoint.output.showcase(name, endpoint, data)
    blocks = defaultdict[str, list[Any]](list)
    for section in sections:
        blocks[section.title] += section.blocks
    return blocks


def _curves(stages: Stages) -> Iterator[Chart]:
    for stage, history in stages:
        names = [name for name in (history or [{}])[0] if not name.startswith("val_")]
        for name in names:
            if name != "loss" and all(logs[name] == logs.get("loss") for logs in history):
                continue
            series = [
                Series(label, [(n, logs[key]) for n, logs in enumerate(history, 1) if key in logs])
                for label, key in (("training", name), ("validation", f"val_{name}"))
                if key in history[0]
            ]
            yield charts.chart(f"{stage}: {name}", "epoch", series, whole_x=True)


def _mistakes(endpoint: Endpoint, data: Data, scored: Evaluation) -> Iterator[Mistake]:
    task, examples, kind = endpoint.output, scored.examples, data.input
    doubts = task.doubts(scored.values, examples.targets)
    for place, row in enumerate(np.argsort(-doubts)[: min(MISTAKES, np.count_nonzero(doubts))]):
        note = _why(endpoint, kind, examples.inputs[row]) if place < EXPLAINED else ""
        yield _mistake(task, kind, examples[[row]], scored.values[row], note)


def _why(endpoint: Endpoint, kind: Kind, item: Any) -> str:
    if kind.takes_files or not endpoint.explains:
        return ""
    content = content_of(item)
    if kind.cost(content)[0] > EXPLAINED_SIZE:
        return ""
    return f"because of {endpoint.explain(content)['explanation']['summary']}"


def _suspects(task: Task, kind: Kind, examples: Examples, held: HeldOut) -> Iterator[Mistake]:
    for row in audit.ranking(task, held)[:SUSPECTS].tolist():
        others = audit.describe(task, held, row)["conflicts_with"]
        note = f"labelled otherwise as {listing(others, 3)}" if others else ""
        yield _mistake(task, kind, examples[[row]], held.values[row], note)


def _mistake(task: Task, kind: Kind, example: Examples, values: np.ndarray, note: str) -> Mistake:
    truth = task.target_in_words(task.written(example.targets).tolist()[0])
    preview = kind.preview(content_of(example.inputs[0]))
    return Mistake(str(example.names[0]), truth, task.answer_in_words(values), preview, note)


def _address(content: bytes, form: str) -> str:
    return f"data:image/{form};base64,{base64.b64encode(content).decode()}"
