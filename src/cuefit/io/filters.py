"""Leaving out the rows that are not trials, or not wanted."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError
from cuefit.io.cells import BLANKS, clean, distinct_cells, holds_numbers, matches, to_number
from cuefit.io.options import ReadOptions
from cuefit.trials.rows import Rows
from cuefit.trials.table import find_column

_FILTER = re.compile(r"(.+?)\s*(<=|>=|=|<|>)\s*(.*)", re.DOTALL)
_ORDER = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_SUMMARIES = ("total", "totals", "sum", "mean", "average")


def leave_out_clutter(rows: Rows) -> None:
    """Blank rows, repeated headers, notes, and a closing row of totals."""
    if rows.table.empty:
        return
    filled = sum(column.notna().to_numpy(dtype=np.int16) for _, column in rows.table.items())
    note = np.zeros(len(rows.table), dtype=bool)
    if rows.table.shape[1] > 1:
        note[filled == 1] = [_is_text(cell) for cell in _only_cells(rows.table[filled == 1])]
    rows.leave_out(note, "a note, not a trial")
    rows.discard(np.equal(filled, 0)[~note])
    first, last = (rows.table.iloc[:, place] for place in (0, -1))
    if not (holds_numbers(first) or holds_numbers(last)):
        repeats = matches(first, [str(first.name)]) & matches(last, [str(last.name)])
        rows.leave_out(repeats, "repeats the header")
    if len(rows.table) and clean(rows.table.iloc[-1, 0]) in _SUMMARIES:
        totals = matches(rows.table.iloc[:, 0], _SUMMARIES)
        rows.leave_out(totals & (totals.sum() <= 2), "a summary, not a trial")


def _only_cells(table: pd.DataFrame) -> np.ndarray:
    return table.to_numpy(dtype=object)[table.notna().to_numpy()]


def _is_text(cell: object) -> bool:
    return clean(cell) not in BLANKS and bool(np.isnan(to_number(clean(cell))))


def apply_filters(rows: Rows, options: ReadOptions, used: set[str]) -> None:
    """Apply `keep` and `drop`, adding to `used` those that matched a row."""
    alternatives = defaultdict(list)
    for rule in options.keep:
        column, relation, _ = _parts(rule)
        alternatives[column if relation == "=" else rule].append(rule)
    for rules in alternatives.values():
        wanted = np.any([_rows_meeting(rows.table, rule, used) for rule in rules], axis=0)
        rows.leave_out(~wanted, f"not {' or '.join(rules)}")
    for rule in options.drop:
        rows.leave_out(_rows_meeting(rows.table, rule, used), rule)


def _parts(rule: str) -> tuple[str, ...]:
    if not (match := _FILTER.fullmatch(rule)):
        raise CuefitError(f"Write the filter {rule!r} as COLUMN=VALUE or COLUMN<NUMBER.")
    return match.groups()


def _rows_meeting(table: pd.DataFrame, rule: str, used: set[str]) -> np.ndarray:
    name, relation, value = _parts(rule)
    column = table[find_column(name, table.columns)]
    if relation == "=":
        met = matches(column, [value])
    elif np.isnan(limit := to_number(clean(value))):
        raise CuefitError(f"The filter {rule!r} must compare with a number.")
    else:
        places, cells = distinct_cells(column)
        numbers = [to_number(text, "," if "," in text else ".") for text in map(clean, cells)]
        met = _ORDER[relation](numbers, limit)[places]
    if met.any():
        used.add(rule)
    return met
