"""Writing predictions out: as a table to read, CSV, JSON Lines or pictures."""

import codecs
import csv
import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np

from zoo import wire
from zoo.cli.shared import print_table
from zoo.data.arguments import NamedItem
from zoo.plugins.task import Prediction, Task
from zoo.storage import replacing

type Answers = Sequence[tuple[NamedItem, Prediction]]

_FORMULA = re.compile(r"\s*[=+\-@\t\r]")
_NUMBER = re.compile(r"[-+][0-9][0-9.,]*([eE][-+]?[0-9]+)?")


def print_answers(answers: Answers, task: Task) -> None:
    print_table((_short(given.name), *_brief(prediction, task)) for given, prediction in answers)


def print_explained(given: NamedItem, prediction: Prediction, task: Task) -> None:
    answer = dict(prediction)
    explanation = answer.pop("explanation")
    print_answers([(given, answer)], task)
    print_table([(f"  {explanation['of'] or 'that'}, because of", explanation["summary"])])


def write_answers(answers: Answers, form: str, path: Path | None) -> None:
    rows = [_joined(given.cells, shaped(answer, form)) for given, answer in answers]
    write_rows(rows, form, path)


def shaped(prediction: Prediction, form: str) -> dict[str, Any]:
    """In CSV, each number of a list or a dictionary gets a column."""
    return dict(_flat(prediction)) if form == "csv" else prediction


def write_rows(rows: Sequence[dict[str, Any]], form: str, path: Path | None) -> None:
    with replacing(path) if path else nullcontext(sys.stdout.buffer) as file:
        if form == "jsonl":
            file.writelines(wire.dumps(row) + b"\n" for row in rows)
        else:
            # Without the byte order mark, Excel takes a file for the local code page.
            _write_csv(rows, file, "utf-8-sig" if path else "utf-8")


def write_json(value: Any, path: Path) -> None:
    with replacing(path) as file:
        file.write(wire.dumps(value) + b"\n")


def picture_paths(path: Path, count: int) -> list[Path]:
    """One sheet if `path` is a PNG's, or else a file for each picture in that folder."""
    if _is_sheet(path):
        return [path]
    return [path / f"{number:04}.png" for number in range(1, count + 1)]


def write_pictures(task: Task, values: np.ndarray, path: Path, columns: int | None) -> None:
    sheets = [values] if _is_sheet(path) else values[:, None]
    for place, rows in zip(picture_paths(path, len(values)), sheets, strict=True):
        with replacing(place) as file:
            file.write(task.sheet(rows, min(columns, len(rows)) if columns else None))


def _is_sheet(path: Path) -> bool:
    return path.suffix.lower() == ".png"


def _write_csv(rows: Sequence[dict[str, Any]], file: IO[bytes], encoding: str) -> None:
    names = sorted({name: None for row in rows for name in row}, key=lambda name: name == "error")
    writer = csv.writer(codecs.getwriter(encoding)(file, "backslashreplace"))
    writer.writerow(map(_inert, names))
    writer.writerows([_inert(row.get(name, "")) for name in names] for row in rows)


def _joined(cells: dict[str, str], answer: dict[str, Any]) -> dict[str, Any]:
    """The input's cells, then the answer. A table's own `label` becomes `input_label`."""
    taken = {*answer, "label", "value", "error"}

    def free(name: str) -> str:
        return free(f"input_{name}") if name in taken or name in cells else name

    return {free(name) if name in taken else name: cell for name, cell in cells.items()} | answer


def _flat(prediction: Prediction) -> Iterator[tuple[str, Any]]:
    for name, value in prediction.items():
        if isinstance(value, dict):
            yield from ((f"p({label})", round(p, 6)) for label, p in value.items())
        elif isinstance(value, list) and all(isinstance(item, str) for item in value):
            yield name, json.dumps(value, ensure_ascii=False)
        elif isinstance(value, list):
            yield from ((f"{name}_{i}", number) for i, number in enumerate(value, 1))
        else:
            yield name, value


def _inert(cell: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _brief(prediction: Prediction, task: Task) -> list[Any]:
    return [f"error: {prediction['error']}"] if "error" in prediction else task.brief(prediction)


def _short(name: str) -> str:
    return name if len(name) <= 100 else f"{name[:48]}...{name[-49:]}"
