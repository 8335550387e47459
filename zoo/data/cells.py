"""The rows of a CSV, TSV, JSON or spreadsheet file, with every cell as it was written."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zoo import texts
from zoo.data import files
from zoo.errors import TooLarge, ZooError, listing

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
JSON = (".json", ".jsonl", ".ndjson")
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_DELIMITERS = "\t;|,"  # the likelier a sign is inside a cell, the later it comes
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|.+")
_IN_APOSTROPHES = re.compile(r"'(?:[^']|'')*'")

type Line = tuple[int, list[str]]
"""Where a row starts in its file, counted from 1, and its cells."""

csv.field_size_limit(2**30)


@dataclass(frozen=True)
class Cells:
    lines: Iterable[Line]
    """All but the empty ones. They may be read only once."""
    delimiter: str = ""
    other_sheets: tuple[str, ...] = ()
    starts_with_names: bool = False
    """Whether the format itself says that the first line is the header."""


def read_cells(path: Path, encoding: str | None = None) -> Cells:
    if path.stat().st_size > files.MAX_FILE_BYTES:
        raise TooLarge(f"{path} is larger than {files.MAX_FILE_BYTES:,} bytes: use fewer rows")
    if path.suffix.lower() in SPREADSHEETS:
        return _spreadsheet(path)
    try:
        text = texts.decode(path.read_bytes(), encoding)
    except ZooError as error:
        raise ZooError(f"{path}: {error}") from None
    if "\0" in text[:20]:
        raise ZooError(
            f"{path} has zero bytes in its text: pass --encoding with the one that it was saved "
            "in (e.g. --encoding utf-16-le), or save it as UTF-8"
        )
    read = _json if path.suffix.lower() in JSON else _delimited
    return read(path, text)


def _delimited(path: Path, text: str) -> Cells:
    file = _LINE.findall(text)
    head = file[:500]
    delimiter = max(_DELIMITERS, key=lambda sign: _regularity(head, sign))
    if not _regularity(head, delimiter):  # a single column
        delimiter = "," if path.suffix.lower() == ".csv" else "\t"
    if single_quoted := _single_quoted(file, delimiter):
        return Cells(single_quoted, delimiter)

    def parse(quoting: Any) -> Iterator[Line]:
        return _parse(file, delimiter, quoting)

    def is_plain() -> bool:
        """Whether each line is a whole row if quote marks are taken as ordinary text."""
        widths = [len(cells) for _, cells in parse(csv.QUOTE_NONE)]
        widths = widths[widths.index(max(widths)) :]  # past a title
        return len(widths) > 1 and min(widths) == max(widths) > 1

    try:
        spans = _spans(parse(csv.QUOTE_MINIMAL), delimiter) if '"' in text else []
    except csv.Error as error:
        if is_plain():
            return Cells(parse(csv.QUOTE_NONE), delimiter)
        raise ZooError(
            f"{path}, line {error}: a quote mark opens a cell and does not close it. Put the "
            "whole cell in quotes, and double those inside it"
        ) from None
    # Two stray quote marks would swallow the rows between them.
    plain = dict(parse(csv.QUOTE_NONE)) if spans and is_plain() else {}
    if plain and (span := _swallower(parse(csv.QUOTE_MINIMAL), spans, plain)):
        if delimiter == "\t":
            return Cells(plain.items(), delimiter)
        raise ZooError(
            f"{path}, line {span}: the quotes hold either one cell or several rows. Save the "
            "table as .xlsx or JSON Lines, or take out a stray quote mark"
        )
    return Cells(parse(csv.QUOTE_MINIMAL), delimiter)


def _single_quoted(file: list[str], delimiter: str) -> list[Line] | None:
    """The rows with ' as the quote mark, if it does a quote mark's work and is not just text."""
    opening = re.compile(rf"(?:^|{re.escape(delimiter)}) *'")
    if not any(opening.search(line) for line in file if "'" in line):
        return None
    try:
        single = list(_parse(file, delimiter, csv.QUOTE_MINIMAL, "'"))
    except csv.Error:
        return None
    try:
        usual = list(_parse(file, delimiter, csv.QUOTE_MINIMAL))
    except csv.Error:
        usual = list(_parse(file, delimiter, csv.QUOTE_NONE))
    if not single:
        return None

    width, usual_width = (max(len(cells) for _, cells in lines) for lines in (single, usual))
    if width != usual_width:  # it keeps delimiters inside cells
        return single if width < usual_width else None
    if len(single) != len(usual):  # it keeps line breaks inside cells, or swallows whole rows
        if any(len(cells) < width for _, cells in single):
            return None
        if spans := _spans(single, delimiter):
            return single if len(spans) > 2 else None  # stray marks do not keep pairing up
        return single if any(len(cells) < width for _, cells in usual) else None
    marked = [cell for _, cells in usual for cell in cells if "'" in cell]
    if not all(map(_IN_APOSTROPHES.fullmatch, marked)):
        return None
    quotes_header = all(cell in marked for cell in usual[0][1] if cell)
    doubles_itself = any("''" in cell[1:-1] for cell in marked)
    return single if quotes_header or doubles_itself else None


def _spans(lines: Iterable[Line], delimiter: str) -> list[int]:
    """The rows with a cell that could be several rows."""
    return [n for n, cells in lines if any("\n" in c and delimiter in c for c in cells)]


def _swallower(lines: Iterable[Line], spans: list[int], plain: dict[int, list[str]]) -> int | None:
    """The first row whose opening two lines look like rows themselves: each has a known label."""
    known = {pair for _, cells in lines for pair in enumerate(cells)}

    def has_known(number: int) -> set[int]:
        cells = enumerate(plain.get(number, []))
        return {place for place, cell in cells if (place, cell) in known or cell.isdecimal()}

    return next((number for number in spans if has_known(number) & has_known(number + 1)), None)


def _regularity(head: list[str], delimiter: str) -> int:
    """How many rows this delimiter cuts to the commonest width, if that is two cells or more."""
    counts = [0]
    for quote in "\"'":
        rows = csv.reader(head, delimiter=delimiter, quotechar=quote, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if "".join(row).strip())
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
        if width < 2:
            break
        counts.append(count)
    return max(counts)


def _parse(file: list[str], delimiter: str, quoting: Any, quote: str = '"') -> Iterator[Line]:
    reader = csv.reader(
        file,
        delimiter=delimiter,
        quoting=quoting,
        quotechar=quote,
        strict=True,
        skipinitialspace=True,
    )
    start = 1
    try:
        for written in reader:
            if any(cells := [cell.replace("\r\n", "\n").strip() for cell in written]):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise csv.Error(start) from None


class _Number(float):
    """A JSON number that remembers how it was written: the label 1.10 is not 1.1."""

    def __init__(self, written: str) -> None:
        self.written = written


def _json(path: Path, text: str) -> Cells:
    """An array of objects, or objects one after another as in JSON Lines."""
    values = list(_json_values(path, text))
    match values:
        case [(_, list(array))]:
            values = list(enumerate(array, 1))
        case [(_, dict(only))] if path.suffix.lower() == ".json" and _is_nested(only):
            raise ZooError(
                f"{path} is one JSON object, with the keys {listing(only)}: save its rows as an "
                'array of objects (in pandas, with orient="records")'
            )
    for number, record in values:
        if not isinstance(record, dict):
            raise ZooError(f"{path}, row {number} is not one JSON object")
    names = list({name: None for _, record in values for name in record})
    rows = ((number, [record.get(name) for name in names]) for number, record in values)
    return Cells(_filled([(0, names), *rows]), starts_with_names=True)


def _json_values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each value at the top level, with the line on which it starts."""
    decoder, visible = json.JSONDecoder(parse_float=_Number), re.compile(r"\S")
    line, start, end = 1, 0, 0
    while found := visible.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise ZooError(f"{path} is not valid JSON from line {line} on ({error})") from None
        yield line, value


def _is_nested(record: dict[str, Any]) -> bool:
    return any(isinstance(value, list | dict) for value in record.values())


def _spreadsheet(path: Path) -> Cells:
    from zoo.data.workbooks import longest_sheet

    rows, other_sheets = longest_sheet(path)
    return Cells(_filled(enumerate(rows, 1)), other_sheets=other_sheets)


def _filled(lines: Iterable[tuple[int, list[Any]]]) -> Iterator[Line]:
    for number, values in lines:
        if any(cells := [_text(value) for value in values]):
            yield number, cells


def _text(value: Any) -> str:
    match value:
        case str():  # JSON can hold half of a surrogate pair
            return value.encode(errors="replace").decode().replace("\r\n", "\n").strip()
        case None:
            return ""
        case bool():
            return str(value).lower()
        case list() | dict():
            return _text(json.dumps(value, ensure_ascii=False))
        case _Number():
            return value.written
        case float():  # a spreadsheet keeps the label 2 as 2.0
            return repr(value).removesuffix(".0")
    return str(value)
