"""From a numeric table with the standard column names to validated `Trials`."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError, unknown
from cuefit.trials.formats import ResponseFormat
from cuefit.trials.parts import formats_by_part
from cuefit.trials.rows import Rows
from cuefit.trials.table import (
    ASK,
    RATING,
    SUBJECT,
    UNITY,
    Trials,
    channel_values,
    cue_of,
    dimension_of,
    labels_of,
    rating_levels_in,
    within,
)

MAX_CUES = 3
MAX_DIMENSIONS = 3
REFERENCE = "reference"
"""The cue at 0 against which a lone asynchrony or disparity is judged."""


def build_trials(
    rows: Rows,
    response: Mapping[str, str] | None = None,
    levels: Mapping[str, Sequence[float]] | None = None,
    response_range: Mapping[str, Sequence[float]] | None = None,
) -> Trials:
    """Validate `rows`, leaving out those that hold nothing to fit.

    Each option maps a part of the table, as `cells_named` reads it, to a value.
    """
    relative = _add_reference(rows)
    channels = stimulus_channels(rows.table)
    _check_names(rows.table, channels)
    _leave_out_unusable(rows, channels)
    _check_unity(rows)
    formats, format_index = formats_by_part(
        rows.table, channels, response or {}, levels or {}, response_range or {}
    )
    for index, each in enumerate(formats):
        if each.kind != "continuous":
            _check_reports(rows, channels, each, format_index == index)
    return Trials(
        table=rows.table.reset_index(drop=True),
        channels=channels,
        formats=formats,
        format_index=format_index,
        stimulus_range=_stimulus_ranges(rows.table, channels),
        rating_levels=rating_levels_in(rows.table),
        relative=relative,
        notes=tuple(rows.notes),
        left_out=rows.record(),
    )


def _stimulus_ranges(
    table: pd.DataFrame, channels: Sequence[str]
) -> dict[str, tuple[float, float]]:
    ranges = {}
    for dimension in dict.fromkeys(map(dimension_of, channels)):
        own = channel_values(table, "stim", [c for c in channels if dimension_of(c) == dimension])
        ranges[dimension] = float(np.nanmin(own)), float(np.nanmax(own))
    return ranges


def _named(table: pd.DataFrame, prefix: str) -> list[str]:
    return [name.removeprefix(prefix) for name in table.columns if name.startswith(prefix)]


def _add_reference(rows: Rows) -> bool:
    """Turn a lone asynchrony, of which only unity is judged, into two cues."""
    table = rows.table
    cues = _named(table, "stim_")
    asked = _ask_words(table) or {*_named(table, "resp_"), *({RATING} & set(table))}
    if not asked or not asked <= {"unity", RATING}:
        return False
    if len(cues) == 1 and cues != [REFERENCE]:
        position = table.columns.get_loc(f"stim_{cues[0]}")
        table.insert(position, f"stim_{REFERENCE}", table.iloc[:, position] * 0.0 + 0.0)
        return True
    return len(cues) == 2 and cues[0] == REFERENCE and not table[f"stim_{REFERENCE}"].any()


def _ask_words(table: pd.DataFrame) -> set[str]:
    """What the `ask` column of a design names."""
    if ASK not in table or _has_responses(table):
        return set()
    return {word for ask in set(labels_of(table[ASK])) for word in ask.split("+")}


def _responses(table: pd.DataFrame) -> pd.DataFrame:
    return table[[name for name in table if name.startswith("resp_") or name == RATING]]


def _has_responses(table: pd.DataFrame) -> bool:
    return bool(_responses(table).notna().to_numpy().any())


def stimulus_channels(table: pd.DataFrame) -> tuple[str, ...]:
    """What follows `stim_` in the column names."""
    channels = _named(table, "stim_")
    if not channels:
        raise CuefitError(
            f"No stimulus column among: {', '.join(table.columns[:30])}. Name one for each cue, "
            "as in --rename target_x=stim_visual, or use --columns for a file without a header."
        )
    cues = {cue_of(channel) for channel in channels}
    dimensions = {dimension_of(channel) for channel in channels}
    if cues & {"", "unity", RATING}:
        raise CuefitError("A cue needs a name after 'stim_', other than 'unity' and 'rating'.")
    if len(cues) > MAX_CUES or len(dimensions) > MAX_DIMENSIONS:
        raise CuefitError(
            f"The limit is {MAX_CUES} cues and {MAX_DIMENSIONS} dimensions, but the stim_ columns "
            f"name {', '.join(channels[:12])}. Use --rename on those that are not cues."
        )
    if "" in dimensions and len(dimensions) > 1:
        raise CuefitError("Either every stimulus column is stim_<cue>__<dimension>, or none is.")
    return tuple(channels)


def _check_names(table: pd.DataFrame, channels: tuple[str, ...]) -> None:
    cues = map(cue_of, channels)
    for name in _named(table, "resp_"):
        if name not in (*channels, "unity"):
            error = unknown("report", f"resp_{name}", [f"resp_{c}" for c in (*channels, "unity")])
            raise CuefitError(f"{error} If it is no report, use --rename resp_{name}={name}.")
    for word in sorted(_ask_words(table) - {*channels, *cues, "unity", RATING}):
        raise unknown("entry in the ask column", word, [*channels, "unity", RATING])


def _cue_count(table: pd.DataFrame, channels: Sequence[str]) -> np.ndarray:
    """How many cues each trial presents."""
    present = dict.fromkeys(map(cue_of, channels), np.zeros(len(table), dtype=np.int8))
    for channel in channels:
        present[cue_of(channel)] = (
            present[cue_of(channel)] | table[f"stim_{channel}"].notna().to_numpy()
        )
    return reduce(np.add, present.values())


def _leave_out_unusable(rows: Rows, channels: Sequence[str]) -> None:
    is_design = not _has_responses(rows.table)
    rows.leave_out(_cue_count(rows.table, channels) == 0, "no stimulus")
    if not is_design:
        rows.leave_out(_responses(rows.table).isna().all(axis=1), "no response")
        unisensory = _cue_count(rows.table, channels) < 2
        absent = {f"resp_{name}": rows.table[f"stim_{name}"].isna() for name in channels}
        for column, lacks_cue in (absent | {UNITY: unisensory, RATING: unisensory}).items():
            _blank(rows, column, np.asarray(lacks_cue))
        rows.leave_out(_responses(rows.table).isna().all(axis=1), "report about an absent cue")
    if rows.table.empty:
        reasons = rows.record()["reason"].value_counts()
        counts = "".join(f" Left out, {reason}: {count}." for reason, count in reasons.items())
        raise CuefitError(f"The table holds no trials.{counts}")
    for channel in channels:
        if "__" in channel and rows.table[f"stim_{channel}"].isna().all():
            raise CuefitError(f"Column 'stim_{channel}' is blank on every trial.")
    if SUBJECT in rows.table:
        rows.refuse(rows.table[SUBJECT].isna(), SUBJECT, "names no subject. Fill it in.")


def _blank(rows: Rows, column: str, lacks_cue: np.ndarray) -> None:
    if column in rows.table and (count := (rows.table[column].notna() & lacks_cue).sum()):
        rows.table[column] = rows.table[column].mask(lacks_cue)
        rows.notes.append(f"Left out {count} values of {column} that concern an absent cue.")


def _check_unity(rows: Rows) -> None:
    if UNITY in rows.table:
        unity = rows.table[UNITY]
        codes = (
            "is not 1 (one cause) or 0 (two). Give the codes, as in --unity-codes same different."
        )
        rows.refuse(unity.notna() & (unity != 0) & (unity != 1), UNITY, codes)


def _check_reports(
    rows: Rows, channels: Sequence[str], format: ResponseFormat, cells: np.ndarray
) -> None:
    reports = within(channel_values(rows.table, "resp", channels), cells)
    given = ~np.isnan(reports)
    if format.levels:
        remedy = "--side-codes LEFT RIGHT" if format.kind == "left-right" else "--levels"
        wrong = given & ~np.isin(reports, format.levels)
        for channel, rows_wrong in zip(channels, wrong.T, strict=True):
            rows.refuse(rows_wrong, f"resp_{channel}", f"is no report in {format}. See {remedy}.")
    if format.kind == "one-or-two":
        if len(channels) != 2:
            raise CuefitError("One-or-two reports need exactly two cues, in one dimension.")
        if given.any():
            _check_counts(rows, channels, reports)


def _check_counts(rows: Rows, channels: Sequence[str], reports: np.ndarray) -> None:
    """Bisensory one-or-two trials need a count and both columns filled."""
    rows.table = rows.table.reindex(
        columns=list(dict.fromkeys([*rows.table, *(f"resp_{c}" for c in channels), UNITY]))
    )
    unity = rows.table[UNITY].to_numpy()
    bisensory = (_cue_count(rows.table, channels) == 2) & ~np.isnan(reports).all(axis=1)
    remedy = "Complete the row, or use --response continuous."
    for name in (UNITY, *(f"resp_{channel}" for channel in channels)):
        blank = bisensory & rows.table[name].isna()
        rows.refuse(blank, name, f"cannot stand in a two-cue trial of one-or-two. {remedy}")
    differ = bisensory & (unity == 1) & (reports[:, 0] != reports[:, 1])
    rows.refuse(differ, UNITY, "means one location, but the two reports differ. " + remedy)
