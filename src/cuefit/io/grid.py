"""Finding the table in a grid of cells, below any titles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError
from cuefit.io.cells import clean, to_number
from cuefit.trials import label
from cuefit.trials.rows import Rows

Grid = Sequence[Sequence[Any]]
HEADER_WITHIN = 200
"""The header lies among this many first rows."""


@dataclass(frozen=True)
class Header:
    """How to recognise a table's column names, or the names themselves where it has none."""

    is_known: Callable[[str], bool] = lambda name: False
    role_of: Callable[[str], str] = lambda name: "condition"
    names: Sequence[str] = ()

    def find_known(self, grid: Grid) -> int | None:
        """The first row that is as wide as a header and holds a known name."""
        for index in _wide_rows(grid):
            if any(self.is_known(label(cell)) for cell in grid[index]):
                return index
        return None

    def first_data_row(self, grid: Grid) -> int:
        if self.names:
            return next((i for i, row in enumerate(grid) if self._is_data(row)), 0)
        known = self.find_known(grid)
        filled = (index for index, row in enumerate(grid) if _filled(row))
        return 1 + (next(iter(_wide_rows(grid)), next(filled, 0)) if known is None else known)

    def _is_data(self, row: Sequence[Any]) -> bool:
        return len(row) >= len(self.names) and any(
            not np.isnan(to_number(clean(cell))) for cell in row
        )

    def rows(self, grid: Grid, start: int, body: pd.DataFrame, file: str) -> Rows:
        """Name the columns of `body`, which begins at row `start` of `grid`."""
        body.index = pd.RangeIndex(start + 1, start + 1 + len(body))
        body.columns = pd.RangeIndex(body.shape[1])
        rows = Rows.of(body, file)
        rows.table = self.named(body) if self.names else _headed(rows, grid[start - 1])
        titles = grid[: start if self.names else start - 1]
        if above := [number for number, row in enumerate(titles, 1) if _filled(row)]:
            rows.left_out.append(
                pd.DataFrame({"file": file, "row": above, "reason": "above the table"})
            )
        return rows

    def named(self, body: pd.DataFrame) -> pd.DataFrame:
        """A table without a header, under the names given."""
        if body.shape[1] != len(self.names):
            body = body.dropna(axis="columns", how="all")
        if body.shape[1] != len(self.names):
            raise CuefitError(
                f"It has {body.shape[1]} columns, but --columns names {len(self.names)}."
            )
        return body.set_axis(list(self.names), axis="columns")


def _filled(row: Sequence[Any]) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in row)


def _wide_rows(grid: Grid) -> list[int]:
    counts = [_filled(row) for row in grid[:HEADER_WITHIN]]
    narrow = max(1, max(counts, default=0) / 2)
    return [index for index, count in enumerate(counts) if count > narrow]


def _headed(rows: Rows, header: Sequence[Any]) -> pd.DataFrame:
    names = {place: label(cell).strip() for place, cell in enumerate(header)}
    last = max((place for place, name in names.items() if name), default=-1)
    body = rows.table
    used = [place for place in body if names.get(place) or body[place].notna().any()]
    for place in used:
        # A cell past the header means that a row has slipped, unless it is a note in the margin.
        if place > last and place not in names:
            row = body[place].first_valid_index()
            raise CuefitError(
                f"Row {row} has more cells than the header has names. "
                "Quote any cell that holds the delimiter, such as a decimal comma."
            )
    titles = [names[place] or f"column_{place + 1}" for place in used]
    return body[used].set_axis(titles, axis="columns")
