"""What a task puts in a report. All text in them is shown as text."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Tile:
    name: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Grid:
    """A table whose rows each start with their name."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    is_matrix: bool = False
    """Shade each count by its share of its row."""


@dataclass(frozen=True)
class Bars:
    caption: str
    bars: Sequence[tuple[str, float, str]]
    """Each one's name, its length, and that in words."""


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[float, float]]
    joined: bool = True


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    series: Sequence[Series]


@dataclass(frozen=True)
class Sheet:
    title: str
    png: bytes


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Grid | Bars | Plot | Sheet]
