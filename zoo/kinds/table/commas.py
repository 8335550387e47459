"""Telling whether a table writes its decimals after a comma."""

import math
import re
from collections.abc import Mapping, Sequence

from zoo.data import tables
from zoo.kinds.table.inference import number_in, sample_of
from zoo.kinds.table.numbers import readings
from zoo.kinds.table.strings import PYTHON


def decimal_commas(table: tables.Table, usual: Mapping[str, bool]) -> dict[str, bool]:
    """For each of these columns, whether 1,200 is one and a fifth.

    Its own cells may tell, or else the other columns'. A workbook's numbers come with points.
    """
    votes = {name: _vote(sample_of(table.columns[name])) for name in usual}
    verdicts = {name: vote or sum(votes.values()) for name, vote in votes.items()}
    return {
        name: verdict > 0 if verdict else usual[name] and bool(table.delimiter)
        for name, verdict in verdicts.items()
    }


def leans_to_commas(table: tables.Table) -> bool:
    """The guess where no cell has only one reading. Semicolons go with decimal commas."""
    if table.delimiter != ";":
        return False
    samples = [
        [cell for cell in sample_of(cells) if not math.isnan(number_in(cell))]
        for cells in table.columns.values()
    ]

    def parts_thousands(mark: str) -> bool:
        """Beside a bare 950, nobody writes one and a fifth as 1,200."""
        is_padded = any(re.search(rf"[{mark}]\d\d0", cell) for cells in samples for cell in cells)
        return is_padded and any(len({mark in cell for cell in cells}) == 2 for cells in samples)

    has_commas = any("," in cell for cells in samples for cell in cells)
    return not parts_thousands(",") if has_commas else parts_thousands(".")


def _vote(cells: Sequence[str]) -> int:
    """1 if more of them can be read with decimal commas than with points, and -1 if fewer."""
    marked = {PYTHON.folded(x) for x in cells if len(x) < 40 and ("," in x or "." in x)}
    both = [readings(PYTHON, text) for text in marked]
    lead = sum(math.isnan(point) - math.isnan(comma) for point, comma in both)
    return (lead > 0) - (lead < 0)
