"""Where each row came from, so that errors can name it and none is dropped in silence."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError


class RowError(CuefitError):
    """An error that names its own file, row and column."""


@dataclass
class Rows:
    """A table on its way to becoming trials. Its index holds the row numbers that users see."""

    table: pd.DataFrame
    files: np.ndarray
    """Each row's file name; "" for a DataFrame."""
    left_out: list[pd.DataFrame] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, table: pd.DataFrame, file: str = "") -> "Rows":
        return cls(table, np.broadcast_to(np.array(file, dtype=object), len(table)))

    @classmethod
    def joined(cls, parts: list["Rows"]) -> "Rows":
        if len(parts) == 1:
            return parts[0]
        return cls(
            pd.concat([part.table for part in parts]),
            np.concatenate([part.files for part in parts]),
            [frame for part in parts for frame in part.left_out],
            list(dict.fromkeys(note for part in parts for note in part.notes)),
        )

    def refuse(self, wrong: np.ndarray | pd.Series, column: str, problem: str) -> None:
        """Raise for the first `wrong` row, if there is one; `problem` follows its value."""
        positions = np.flatnonzero(wrong)
        if not positions.size:
            return
        first = positions[0]
        value = self.table[column].iloc[first]
        shown = "a blank" if pd.isna(value) else _shown(value)
        file = f"{self.files[first]}, row" if self.files[first] else "Row"
        more = f" (and {positions.size - 1} more)" if positions.size > 1 else ""
        raise RowError(
            f"{file} {self.table.index[first]}{more}, column {column!r}: {shown} {problem}"
        )

    def leave_out(self, unwanted: np.ndarray | pd.Series, reason: str) -> None:
        """Drop rows, and keep a record of them."""
        unwanted = np.asarray(unwanted, dtype=bool)
        if unwanted.any():
            record = {"file": self.files[unwanted], "row": self.table.index[unwanted]}
            self.left_out.append(pd.DataFrame(record).assign(reason=reason))
            self.discard(unwanted)

    def discard(self, blank: np.ndarray) -> None:
        """Drop rows that need no record."""
        if blank.any():
            self.table, self.files = self.table[~blank], self.files[~blank]

    def record(self) -> pd.DataFrame:
        """The file, row and reason of every row left out so far."""
        if not self.left_out:
            return nothing_left_out()
        return pd.concat(self.left_out).sort_values(["file", "row"], ignore_index=True)


def _shown(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else repr(str(value)[:60])


def nothing_left_out() -> pd.DataFrame:
    return pd.DataFrame(columns=["file", "row", "reason"])
