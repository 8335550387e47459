"""A table's numbers, whether it writes 1,234.5 or 1.234,5."""

import math
from collections.abc import Sequence

import numpy as np

from zoo.data.tables import Table
from zoo.errors import ZooError
from zoo.notation import COMMA, LARGEST, POINT, Notation


def is_numeric(cells: Sequence[str]) -> bool:
    """Whether most of a column is numbers. `numbers_in` names the cells that are not."""
    sizes = [min(abs(POINT.read(cell)), abs(COMMA.read(cell))) for cell in cells[:1000]]
    return sum(map(math.isfinite, sizes)) > sum(map(math.isinf, sizes))


def numbers_in(table: Table, columns: Sequence[str], strict: bool = True) -> np.ndarray:
    """These columns as [rows, columns], with NaN where a value is missing.

    Unless it is `strict`, a cell that is no number becomes infinity, and stops nothing.
    """
    cells = [table.columns[column] for column in columns]

    def read(notation: Notation) -> np.ndarray:
        return np.array([list(map(notation.read, column)) for column in cells]).T

    def refuse(where: np.ndarray, problem: str) -> ZooError:
        row, place = np.argwhere(where)[0]
        cell = cells[place][row][:40]
        return ZooError(f"{table.path}, {table.names[row]}, {columns[place]}: {cell!r} {problem}")

    values = read(POINT)
    has_commas = any("," in cell for column in cells for cell in column)
    if has_commas or table.delimiter == ";":
        other = read(COMMA)
        faults, other_faults = np.isinf(values).sum(), np.isinf(other).sum()
        differ = np.isfinite(values) & np.isfinite(other) & (values != other)
        if other_faults < faults or (has_commas and table.delimiter == ";" and not other_faults):
            values = other
        elif faults == other_faults == 0 and differ.any():
            raise refuse(differ, "may hold thousands or decimals: write it without the separator")
    if strict and (bad := np.abs(values) > LARGEST).any():
        raise refuse(bad, "is not a number written like the others, or is too large")
    return values
