"""From a lab's layout and codes to numeric stimulus and response columns."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError, unknown
from cuefit.io.cells import BLANKS, NumberReader, clean, distinct_cells, matches
from cuefit.io.options import ReadOptions
from cuefit.trials.build import stimulus_channels
from cuefit.trials.parts import cells_named
from cuefit.trials.rows import Rows
from cuefit.trials.table import RATING, UNITY, find_column, is_measured, names_of

SIDE_WORDS = {"left": -1.0, "right": 1.0}
UNITY_WORDS = dict.fromkeys(("same", "one", "yes", "true"), 1.0) | dict.fromkeys(
    ("different", "two", "no", "false"), 0.0
)


def decode(rows: Rows, options: ReadOptions) -> None:
    """Make every stimulus and response column numeric, under its standard name."""
    own = [*options.disparity.values(), *filter(None, [options.response_column])]
    own = [find_column(name, rows.table.columns) for name in own]
    measured = [name for name in rows.table if is_measured(name) or name in own]
    numbers = NumberReader.of(rows.table[measured], options.decimal)
    _read_stimuli(rows, options, numbers)
    channels = stimulus_channels(rows.table)
    # Instruction screens go first: their "responses" are keys such as the space bar.
    stimuli = rows.table[[f"stim_{channel}" for channel in channels]]
    rows.leave_out(stimuli.isna().all(axis="columns"), "no stimulus")
    if options.response_column:
        _spread_by_task(rows, options, channels)
    for name in rows.table:
        if name in (UNITY, RATING, *(f"resp_{channel}" for channel in channels)):
            rows.table[name] = _read_response(rows, name, options, numbers)
    _convert_units(rows.table, options)


def _without(rows: Rows, name: str, cells: np.ndarray) -> Rows:
    """One column, with the cells that hold a code blanked."""
    column = rows.table[name]
    return Rows((column.mask(cells) if cells.any() else column).to_frame(), rows.files)


def _read_stimuli(rows: Rows, options: ReadOptions, numbers: NumberReader) -> None:
    def read(name: str, channel: str) -> np.ndarray:
        entries = (entry.rpartition("=") for entry in options.absent)
        codes = [code for part, _, code in entries if part in ("", *names_of(channel))]
        present = _without(rows, name, matches(rows.table[name], codes))
        remedy = "If it means 'not presented', use --absent; to skip such rows, --drop."
        return numbers.read(present, name, remedy)

    offsets = {
        cue: find_column(name, rows.table.columns) for cue, name in options.disparity.items()
    }
    stimuli = [n for n in rows.table if n.startswith("stim_") and n not in offsets.values()]
    for name in stimuli:
        rows.table[name] = read(name, name.removeprefix("stim_"))
    for cue, name in offsets.items():
        if f"stim_{cue}" in stimuli:
            raise CuefitError(
                f"--disparity would replace the column stim_{cue}. Name the other cue."
            )
        offset = read(name, cue)
        if is_measured(name):
            del rows.table[name]
        # Rounded, so that 0.1 + 0.2 is the same stimulus as 0.3.
        rows.table[f"stim_{cue}"] = np.round(
            offset + (rows.table[stimuli[0]] if stimuli else 0), 12
        )


def _spread_by_task(rows: Rows, options: ReadOptions, channels: tuple[str, ...]) -> None:
    """Move each answer of a single response column into the column of what was asked."""
    answers = rows.table.pop(find_column(options.response_column or "", rows.table.columns))
    task = find_column(options.task_column, rows.table.columns)
    targets = {name: f"resp_{name}" for name in (*channels, "unity")} | {RATING: RATING}
    asks = {clean(name): column for name, column in targets.items()}
    for name, target in options.tasks.items():
        if target not in targets:
            raise unknown("report in --tasks", target, targets)
        asks[clean(name)] = targets[target]
    places, cells = distinct_cells(rows.table[task])
    asked = np.array([asks.get(clean(cell), "") for cell in cells])[places]
    rows.refuse(
        (asked == "") & ~matches(answers, [*BLANKS, *options.missing]),
        task,
        f"is an unknown task. Say what it asks for, as in --tasks TASK={channels[0]}.",
    )
    for column in dict.fromkeys(targets.values()):
        if (asked == column).any():
            if column in rows.table:
                raise CuefitError(f"--response-column would replace the column {column}.")
            rows.table[column] = answers.where(asked == column)


def _read_response(
    rows: Rows, name: str, options: ReadOptions, numbers: NumberReader
) -> np.ndarray:
    column = rows.table[name]
    blank = matches(column, options.missing)
    if (blank & column.notna()).any():
        rows.notes.append(f"Read the missing-value code in {name} as no answer.")
    codes, coded_rows, words, remedy = _coding(rows, name, options)
    remedy += " If it means 'no answer', use --missing."
    if not codes:
        return numbers.read(_without(rows, name, blank), name, remedy, words)
    coded = np.full(len(column), np.nan)
    for code, value in codes.items():
        coded[matches(column, [code]) & coded_rows & ~blank] = value
    rest = _without(rows, name, blank | ~np.isnan(coded))
    values = numbers.read(rest, name, remedy, words)
    if codes is not options.codes:
        listed = " nor ".join(map(repr, codes))
        rows.refuse(~np.isnan(values) & coded_rows, name, f"is neither {listed}. See --missing.")
    return np.where(np.isnan(coded), values, coded)


def _coding(
    rows: Rows, name: str, options: ReadOptions
) -> tuple[Mapping[str, float], np.ndarray | bool, Mapping[str, float], str]:
    """A column's codes, the rows they hold for, the words that need no code, and advice."""
    if name == UNITY:
        codes = _pair(options.unity_codes, (1.0, 0.0))
        return codes, True, UNITY_WORDS, "Give the answers with --unity-codes ONE TWO."
    if name == RATING or not options.side_codes:
        words = {} if name == RATING else SIDE_WORDS
        return options.codes, True, words, "Give keys their values with --side-codes or --codes."
    channels = stimulus_channels(rows.table)
    parts = [part for part, kind in options.response.items() if part and kind == "left-right"]
    cells = [cells_named(rows.table, channels, part) for part in parts or [""]]
    sided = np.any(cells, axis=0)[:, channels.index(name.removeprefix("resp_"))]
    return _pair(options.side_codes, (-1.0, 1.0)), sided, SIDE_WORDS, "Check --side-codes."


def _pair(codes: tuple[str, str] | None, values: tuple[float, float]) -> dict[str, float]:
    if codes and clean(codes[0]) == clean(codes[1]):
        raise CuefitError(f"The two answers cannot both be {codes[0]!r}.")
    return dict(zip(codes, values, strict=True)) if codes else {}


def _convert_units(table: pd.DataFrame, options: ReadOptions) -> None:
    numeric = [name for name in table if is_measured(name) and table[name].dtype == float]
    for name, factor in options.scale.items():
        table[find_column(name, numeric)] *= factor
    for name, offset in options.shift.items():
        table[find_column(name, numeric)] += offset
