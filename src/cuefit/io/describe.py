"""What was understood of a table, in plain text."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from cuefit.trials import Trials, label
from cuefit.trials.formats import distinct
from cuefit.trials.table import SUBJECT

MOST_LISTED = 12


def printable(text: str) -> str:
    """Text without the control characters by which a user's cell could steer a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def describe_briefly(trials: Trials) -> list[str]:
    """The size of the data, the response types, and what was left out."""
    subjects = trials.table[SUBJECT].nunique() if SUBJECT in trials.table else 0
    of = f" of {_counted(subjects, 'subject')}" if subjects else ""
    lines = [f"Trials: {len(trials):,}{of}; cues: {', '.join(trials.cues)}"]
    for index, format in enumerate(trials.formats):
        counts = (trials.asked & (trials.format_index == index)).sum(axis=0)
        reported = [f"{n:,} {name}" for name, n in zip(trials.channels, counts, strict=True) if n]
        if reported:
            lines.append(f"Response type: {format}; reports: {', '.join(reported)}")
    for name, asked in (("Unity reports", trials.asked_unity), ("Ratings", trials.asked_rating)):
        if asked.any():
            lines.append(f"{name}: {asked.sum():,}")
    for reason, count in trials.left_out["reason"].value_counts().items():
        lines.append(f"Left out: {_counted(count, 'row')} ({reason})")
    return [*lines, *trials.notes]


def describe(trials: Trials) -> str:
    """All that was understood: also the stimuli, the conditions, and each row left out."""
    lines = [*describe_briefly(trials), "", "Stimuli"]
    for channel, values in zip(trials.channels, trials.stimuli.T, strict=True):
        absent = (
            f"; absent on {_counted(count, 'trial')}" if (count := np.isnan(values).sum()) else ""
        )
        lines.append(f"  {channel}: {_values(pd.Series(distinct(values)))}{absent}")
    if trials.conditions:
        lines += ["", "Conditions"]
        lines += [f"  {name}: {_values(trials.table[name])}" for name in trials.conditions]
    if len(trials.left_out):
        lines += ["", "Rows left out"]
        for (file, reason), rows in trials.left_out.groupby(["file", "reason"])["row"]:
            lines.append(f"  {file + ', ' if file else ''}{reason}: {_runs(rows)}")
    return printable("\n".join(lines))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"


def _values(column: pd.Series) -> str:
    values = [label(value)[:40] for value in column.dropna().drop_duplicates().sort_values()]
    if len(values) > MOST_LISTED:
        return f"{len(values):,} values, from {values[0]} to {values[-1]}"
    return ", ".join(values) or "blank"


def _runs(rows: Iterable[int]) -> str:
    """Row numbers such as 2-5, 9."""
    numbers = np.sort(list(rows))
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs)
