"""Refusing tables that are well formed but cannot mean what they say."""

import numpy as np

from cuefit.errors import CuefitError
from cuefit.io.options import ReadOptions
from cuefit.trials import Trials, dimension_of, label
from cuefit.trials.formats import are_counts, distinct
from cuefit.trials.rows import Rows
from cuefit.trials.table import within

MIN_VALUES = 20
"""Fewer values than this say too little about their own scale."""
ROWS_FOR_SCALE = 20_000
USUAL_CODES = (99, 888, 999, 8888, 9999, 32767, 65535, 99999, 999999)
CODES_AMONG_COUNTS = (-9, -1, 9)
MAX_SPREAD, MIN_SPREAD, MIN_SPREAD_OF_ONE_CUE = 6, 1 / 8, 1 / 25
"""The spread of reports, as a multiple of that of the stimuli."""


def check_plausible(trials: Trials, rows: Rows, options: ReadOptions) -> None:
    """`rows` are those from which `trials` were built."""
    for dimension in trials.dimensions:
        own = np.array([dimension_of(channel) == dimension for channel in trials.channels])
        if "none" not in options.absent:
            _refuse_codes(rows, trials, "stim", within(trials.stimuli, own))
    for index, format in enumerate(trials.formats):
        cells = trials.format_index == index
        stimuli = within(trials.stimuli, cells)
        reports = within(trials.reports, cells)
        if format.kind == "levels" and not options.absent:
            _ask_about_zero(rows, trials, stimuli)
        if format.kind == "continuous" and "" not in options.response:
            _refuse_sides_among_locations(trials, reports)
        low, high = format.range
        vouched = options.levels if format.levels else options.response_range
        if format.kind == "left-right" or (
            vouched and not ((reports < low) | (reports > high)).any()
        ):
            continue
        if "none" not in options.missing:
            _refuse_codes(rows, trials, "resp", reports)
        if format.levels:
            _refuse_button_numbers(format.levels, stimuli)
        _refuse_other_scale(trials, stimuli, reports)
    if "none" not in options.missing:
        _refuse_code(rows, "rating", trials.rating, _codes_in(trials.rating), "--missing")


def _ask_about_zero(rows: Rows, trials: Trials, stimuli: np.ndarray) -> None:
    if are_counts(stimuli):
        for channel, values in zip(trials.channels, stimuli.T, strict=True):
            rows.refuse(
                values == 0,
                f"stim_{channel}",
                "is ambiguous among counts. Use --absent 0 if it means that the cue was not "
                "presented, or --absent none if it is a stimulus like any other.",
            )


def _refuse_sides_among_locations(trials: Trials, reports: np.ndarray) -> None:
    """A cue or a task whose reports are only -1 and 1 was answered by left or right."""
    is_side = np.abs(reports) == 1
    if np.count_nonzero(is_side) < MIN_VALUES:
        return
    is_location = ~is_side & ~np.isnan(reports)
    pairs = zip(trials.channels, is_side.sum(axis=0), is_location.any(axis=0), strict=True)
    sided = [channel for channel, n, located in pairs if n >= MIN_VALUES and not located]
    sides, locations = is_side.any(axis=1), is_location.any(axis=1)
    for name in trials.conditions:
        column = trials.table[name]
        counts = column[sides].value_counts()
        if len(levels := counts.index[counts >= MIN_VALUES]):
            located = column[locations].unique()
            sided += [f"{name}={label(level)}" for level in levels[~levels.isin(located)]]
    if sided and locations.any():
        raise CuefitError(
            f"The reports of {sided[0]} are all -1 or 1, and others are locations. Use --response "
            f"{sided[0]}:left-right if they are sides, or --response continuous if they are not."
        )


def _refuse_codes(rows: Rows, trials: Trials, prefix: str, values: np.ndarray) -> None:
    codes = _codes_in(values)
    remedy = "--absent" if prefix == "stim" else "--missing"
    for channel, column in zip(trials.channels, values.T, strict=True):
        _refuse_code(rows, f"{prefix}_{channel}", column, codes, remedy)


def _refuse_code(rows: Rows, name: str, values: np.ndarray, codes: list[float], flag: str) -> None:
    for code in codes:
        rows.refuse(
            values == code,
            name,
            f"lies far from all other values and looks like a code. Use {flag} {code:g} if it "
            f"is one, or {flag} none if it is a real value.",
        )


def _codes_in(values: np.ndarray) -> list[float]:
    """The usual missing-value codes that occur, and stand apart from everything else."""
    if np.count_nonzero(~np.isnan(values)) < MIN_VALUES:
        return []
    low, high = np.nanmin(values), np.nanmax(values)
    if max(-low, high) < min(USUAL_CODES) and not {low, high} & set(CODES_AMONG_COUNTS):
        return []
    values = distinct(values)
    usual = np.isin(np.abs(values), USUAL_CODES)
    suspects, rest = np.unique(values[usual]), values[~usual]
    small = np.isin(rest, CODES_AMONG_COUNTS)
    # Counts must reach 2: beside 0 and 1 alone, -1 is half of a symmetric design.
    if small.any() and 2 <= rest[~small].max(initial=0) <= 5 and are_counts(rest[~small]):
        return [*suspects.tolist(), *np.unique(rest[small]).tolist()]
    if not suspects.size or not rest.size or not (width := np.ptp(rest)):
        return []
    apart = (suspects > rest.max() + width / 2) | (suspects < rest.min() - width / 2)
    return suspects[apart].tolist()


def _refuse_button_numbers(levels: tuple[float, ...], stimuli: np.ndarray) -> None:
    if levels[0] >= 0 and np.nanmin(stimuli, initial=0) < -np.nanmax(stimuli, initial=0) / 2:
        remedy = "--side-codes LEFT RIGHT" if len(levels) == 2 else "--codes ANSWER=VALUE"
        raise CuefitError(
            f"The reports are {', '.join(f'{level:g}' for level in levels)}, but the stimuli lie "
            f"on both sides of 0. If they number buttons, use {remedy}; otherwise give --levels."
        )


def _bulk(values: np.ndarray) -> tuple[float, float] | None:
    """The middle 90%, which no stray value moves."""
    if len(values) > ROWS_FOR_SCALE:
        values = values[np.random.default_rng(0).integers(len(values), size=ROWS_FOR_SCALE)]
    values = values[~np.isnan(values)]
    if values.size < MIN_VALUES:
        return None
    low, high = np.quantile(values, [0.05, 0.95])
    return float(low), float(high)


def _refuse_other_scale(trials: Trials, stimuli: np.ndarray, reports: np.ndarray) -> None:
    shown = _bulk(stimuli)
    if shown is None or all(np.ptp(_bulk(column) or 0) == 0 for column in stimuli.T):
        return
    width = shown[1] - shown[0]
    bulks = zip(trials.channels, map(_bulk, reports.T), strict=True)
    reported = {channel: bulk for channel, bulk in bulks if bulk and bulk[0] < bulk[1] and width}
    spreads = {channel: (high - low) / width for channel, (low, high) in reported.items()}
    for channel, (low, high) in reported.items():
        narrow = max(spreads.values()) < MIN_SPREAD or spreads[channel] < MIN_SPREAD_OF_ONE_CUE
        apart = max(low - shown[1], shown[0] - high) > width
        if narrow or apart or spreads[channel] > MAX_SPREAD:
            raise CuefitError(
                f"Column 'resp_{channel}' runs from about {low:.3g} to {high:.3g}, but the stimuli "
                f"from {shown[0]:.3g} to {shown[1]:.3g}: they seem to be in different units. "
                f"Convert them with --scale resp_{channel}=FACTOR and --shift, or confirm them "
                "with a --response-range (or --levels) that covers all reports."
            )
