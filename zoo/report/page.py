"""What goes into a report."""

import base64
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import jinja2

from zoo.console import cell
from zoo.data.examples import Data
from zoo.plugins.blocks import Series
from zoo.plugins.kind import Preview, content_of
from zoo.plugins.task import Evaluation, Task
from zoo.registry import Version
from zoo.report import charts
from zoo.report.charts import Chart
from zoo.runtime.bundle import Bundle

MISTAKES = 24
Stages = list[tuple[str, list[dict[str, float]]]]


@dataclass(frozen=True)
class Mistake:
    name: str
    truth: str
    answer: str
    preview: Preview


class Report:
    """Does its work at once, because `render` is called while the registry is locked."""

    def __init__(self, bundle: Bundle, data: Data, scored: Evaluation, stages: Stages) -> None:
        loader = jinja2.PackageLoader("zoo.report", "")
        jinja = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        jinja.filters |= {"cell": cell, "commas": "{:,}".format, "address": _address}
        self._template = jinja.get_template("report.html")
        task = next(iter(bundle.endpoints.values())).output
        is_scored = bool(scored.values.size) and task.has_targets
        self._context = {
            "manifest": bundle.manifest,
            "data": data,
            "scored": scored,
            "frame": charts,
            "curves": list(_curves(stages)),
            "verdict": task.in_words(bundle.manifest.metrics, bundle.manifest.baseline),
            "tiles": (task if is_scored else Task()).tiles(scored),
            "sections": _sections(bundle, data, scored if is_scored else None),
            "mistakes": list(_mistakes(task, data, scored)) if is_scored else [],
        }

    def render(self, version: Version) -> str:
        return self._template.render(self._context, version=version)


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


def _mistakes(task: Task, data: Data, scored: Evaluation) -> Iterator[Mistake]:
    examples = scored.examples
    for row, truth, answer in islice(task.mistakes(scored), MISTAKES):
        preview = data.input.preview(content_of(examples.inputs[row]))
        yield Mistake(str(examples.names[row]), truth, answer, preview)


def _address(content: bytes, form: str) -> str:
    return f"data:image/{form};base64,{base64.b64encode(content).decode()}"
