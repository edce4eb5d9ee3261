"""Eye traces with their trials, from Mohl's MATLAB tables or a long table of samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError, unknown
from cuefit.io.files import read_rows
from cuefit.trials.rows import Rows

Source: TypeAlias = str | Path | pd.DataFrame
GO, END, ENTERED = "go_time", "end_time", "entered_window"
MILLISECONDS = {"s": 1000.0, "ms": 1.0, "us": 0.001}
MOST_SAMPLES_PER_TRIAL = 2_000_000

_MOHL_COLUMNS = {"trial": "trial", "A_tar": "stim_auditory", "V_tar": "stim_visual"}
_MOHL_STEP_MS = 2.0
_MOHL_ENTERED_STATE = 8


@dataclass(frozen=True)
class Recording:
    """One session's trials, and for each its `samples`: rows of time in ms, x and y in degrees.

    `trials` has `session`, `trial`, `stim_<cue>`, `go_time`, `end_time`, perhaps
    `entered_window`, and any conditions.
    """

    trials: pd.DataFrame
    samples: list[np.ndarray]
    is_mohls: bool = False


def read_traces(
    sources: Source | Sequence[Source],
    rename: Mapping[str, str] | None = None,
    time_unit: str = "ms",
    missing: float | None = None,
) -> list[Recording]:
    """Read Mohl's `.mat` tables, or long tables with a row per sample.

    A long table has `trial`, `time`, `x` and `stim_<cue>`, and may have `y`, `session`,
    `go_time`, `end_time` and `entered_window`. Other columns that are constant within every trial
    are kept as conditions. `rename` maps its own names onto these. Lost signal is a missing row,
    a blank, or the position `missing`.
    """
    if time_unit not in MILLISECONDS:
        raise unknown("time unit", time_unit, MILLISECONDS)
    recordings = []
    for source in [sources] if isinstance(sources, Source) else sources:
        if isinstance(source, pd.DataFrame):
            rows = Rows.of(source.copy())
        elif Path(source).suffix.lower() == ".mat":
            recordings.append(_from_mohls_table(Path(source)))
            continue
        else:
            rows = read_rows(source)
        recordings += _from_long_table(rows, rename or {}, MILLISECONDS[time_unit], missing)
    return recordings


def _from_mohls_table(path: Path) -> Recording:
    from matio import load_from_mat

    try:
        table = load_from_mat(str(path))["tidy_data"]
        session = str(np.ravel(table["file_ID"].iloc[0])[0])
        trials = table[[*_MOHL_COLUMNS, GO, END]].rename(columns=_MOHL_COLUMNS)
        trials = trials.astype(float).astype({"trial": int}).reset_index(drop=True)
        states = [_matrix(each, 3)[:, 2] for each in table["statedata"]]
        traces = [_matrix(each, 2) for each in table["eyedata"]]
    except FileNotFoundError:
        raise
    except Exception as error:  # The reader's errors for a damaged file have no common type.
        raise CuefitError(
            f"{path.name} does not hold Mohl's table 'tidy_data' ({error!r}). "
            "Export other traces as a long table with trial, time, x and stim_<cue> columns."
        ) from error
    trials.insert(0, "session", session)
    trials.insert(0, "subject", session.partition("_")[0])
    trials[ENTERED] = [_MOHL_ENTERED_STATE in each for each in states]
    samples = [np.c_[_MOHL_STEP_MS * np.arange(1, len(xy) + 1), xy] for xy in traces]
    return Recording(trials, samples, is_mohls=True)


def _matrix(cell: object, columns: int) -> np.ndarray:
    """A MATLAB cell as rows; an empty one arrives as an object of its own."""
    values = cell if isinstance(cell, np.ndarray) else np.empty(0)
    return values.astype(float).reshape(-1, columns)


def _from_long_table(
    rows: Rows, rename: Mapping[str, str], milliseconds: float, missing: float | None
) -> list[Recording]:
    _check_long_table(rows, rename)
    table = rows.table
    if "y" not in table:
        table["y"] = 0.0
    if "session" not in table:
        table.insert(0, "session", Path(rows.files[0]).stem or "recording")
    table[["x", "y"]] = table[["x", "y"]].mask(table[["x", "y"]] == missing)
    table[[name for name in ("time", GO, END) if name in table]] *= milliseconds

    session = [name for name in ("subject", "session") if name in table]
    by_trial = table.groupby([*session, "trial"], sort=False)
    _check_times(rows, by_trial["time"].diff(), by_trial.ngroup())
    varies = (by_trial.nunique() > 1).any()
    for name in table:
        if (name.startswith("stim_") or name in (GO, END)) and varies[name]:
            changed = table[name].notna() & (table[name] != by_trial[name].transform("first"))
            rows.refuse(changed, name, "changes within a trial. Give each trial its own number.")
    kept = [name for name in varies.index[~varies] if name not in ("time", "x", "y", ENTERED)]
    trials = by_trial[kept].first()
    if ENTERED in table:
        trials[ENTERED] = by_trial[ENTERED].max() > 0
    for name, default in ((GO, "min"), (END, "max")):
        if name not in table:
            trials[name] = by_trial["time"].agg(default)
    values, number = table[["time", "x", "y"]].to_numpy(), by_trial.ngroup().to_numpy()
    samples = np.split(values[np.argsort(number, kind="stable")], np.bincount(number).cumsum()[:-1])
    return [
        Recording(part.reset_index(drop=True), [samples[row] for row in part.index])
        for _, part in trials.reset_index().groupby(session, sort=False)
    ]


def _check_long_table(rows: Rows, rename: Mapping[str, str]) -> None:
    """Rename the columns, require those that are needed, and make them numbers."""
    for name in rename:
        if name not in rows.table:
            raise unknown("column", name, map(str, rows.table.columns))
    table = rows.table = rows.table.rename(columns=rename).rename(columns=str)
    if table.empty or table.columns.has_duplicates:
        raise CuefitError("The table of samples is empty, or two of its columns share a name.")
    stimuli = [name for name in table if name.startswith("stim_")]
    lacking = [name for name in ("trial", "time", "x") if name not in table]
    if lacking or not stimuli:
        needed = lacking[0] if lacking else "stim_visual"
        raise CuefitError(
            f"{rows.files[0] or 'The table'} has no column {needed!r}, only: "
            f"{', '.join(table.columns[:30])}. Name it, as in --rename YOURS={needed}."
        )
    for name in table.columns.intersection(["time", "x", "y", GO, END, ENTERED, *stimuli]):
        numbers = pd.to_numeric(table[name], errors="coerce").astype(float)
        wrong = table[name].notna() & ~np.isfinite(numbers)
        rows.refuse(wrong, name, "is not a number. Correct it, or leave it blank.")
        table[name] = numbers
    for name in table.columns.intersection(["subject", "session", "trial", "time"]):
        rows.refuse(table[name].isna(), name, "cannot stand here. Fill it in on every sample.")


def _check_times(rows: Rows, step: pd.Series, trial: pd.Series) -> None:
    remedy = "If trial numbers restart, add a session column."
    rows.refuse(step <= 0, "time", f"is not later than its trial's previous sample. {remedy}")
    steps = step.groupby(trial.to_numpy())
    too_long = steps.cumsum() > MOST_SAMPLES_PER_TRIAL * steps.transform("median")
    limit = f"lies over {MOST_SAMPLES_PER_TRIAL:,} samples into its trial. Check the clock."
    rows.refuse(too_long, "time", limit)
