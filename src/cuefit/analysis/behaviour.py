"""What subjects did, before any model: bias, accuracy, cue weights and unity by disparity.

Every table has a row per subject and condition, ready for tests across subjects. `unit` names
another column to take the subject's place, such as a session.
"""

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError, unknown
from cuefit.io import as_trials
from cuefit.trials import Trials
from cuefit.trials.table import SUBJECT

# Disparities that differ by floating-point error alone are one condition.
_DECIMALS = 9


def reports_table(trials: Trials | pd.DataFrame, unit: str = SUBJECT) -> pd.DataFrame:
    """One row per location report.

    `row` is the trial's position, and `cue` the cue asked about. `stimulus` is its value, `other`
    the other cue's, and `disparity` the first minus the second; the last two are blank on a
    unisensory trial. `accuracy` is the report over the stimulus, blank where that is 0.
    """
    trials = _two_cues(trials)
    row, cue = np.nonzero(~np.isnan(trials.reports))
    stimulus, other = trials.stimuli[row, cue], trials.stimuli[row, 1 - cue]
    table = pd.DataFrame(
        {
            unit: _units(trials, unit)[row],
            "row": row,
            "cue": np.array(trials.cues)[cue],
            "stimulus": stimulus,
            "other": other,
            "disparity": np.round(stimulus - other, _DECIMALS),
            "report": trials.reports[row, cue],
            "rating": trials.rating[row],
        }
    )
    return table.assign(accuracy=relative_accuracy(table["report"], table["stimulus"]))


def relative_accuracy(report: pd.Series, stimulus: pd.Series) -> pd.Series:
    """The relative matching accuracy of Huo et al. 2023: 1 is exact, less is an undershoot."""
    return report / stimulus.where(stimulus != 0)


def unisensory_bias(trials: Trials | pd.DataFrame, unit: str = SUBJECT) -> pd.DataFrame:
    """The `mean`, `sd`, `bias` and relative `accuracy` of reports about each lone stimulus."""
    reports = reports_table(trials, unit)
    table = (
        reports[reports["other"].isna()]
        .groupby([unit, "cue", "stimulus"], as_index=False)
        .agg(
            n=("report", "size"),
            mean=("report", "mean"),
            sd=("report", "std"),
            accuracy=("accuracy", "mean"),
        )
    )
    return table.assign(bias=table["mean"] - table["stimulus"])


def matching_accuracy(
    trials: Trials | pd.DataFrame, by: str = "disparity", unit: str = SUBJECT
) -> pd.DataFrame:
    """The mean relative `accuracy` on two-cue trials, by cue and "disparity" or "stimulus"."""
    if by not in ("disparity", "stimulus"):
        raise unknown("grouping", by, ["disparity", "stimulus"])
    reports = reports_table(trials, unit).dropna(subset="other")
    return reports.groupby([unit, "cue", by], as_index=False)[["accuracy"]].mean()


def cue_weight(
    trials: Trials | pd.DataFrame,
    cue: str = "visual",
    low_up_to: float | None = None,
    unit: str = SUBJECT,
) -> pd.DataFrame:
    """How near reports lie to `cue`: `weight` is 1 on it and 0 on the other cue (Huo's Eq. 1).

    Rows are by the cue asked about and the disparity; with `low_up_to`, that is "low" or "high"
    by its size. Trials whose cues agree say nothing of a weight, and are left out.
    """
    trials = _two_cues(trials)
    if cue not in trials.cues:
        raise unknown("cue", cue, trials.cues)
    reports = reports_table(trials, unit).query("abs(disparity) > 0")
    to_own, to_other = ((reports["report"] - reports[name]).abs() for name in ("stimulus", "other"))
    reports["weight"] = to_other.where(reports["cue"] == cue, to_own) / (to_own + to_other)
    if low_up_to is not None:
        reports["disparity"] = np.where(reports["disparity"].abs() <= low_up_to, "low", "high")
    return reports.groupby([unit, "cue", "disparity"], as_index=False)[["weight"]].mean()


def unity_by_disparity(trials: Trials | pd.DataFrame, unit: str = SUBJECT) -> pd.DataFrame:
    """The share of "one cause" reports, `unity`, by the distance between the cues."""
    trials = _two_cues(trials)
    distance = np.round(np.abs(trials.stimuli[:, 0] - trials.stimuli[:, 1]), _DECIMALS)
    table = pd.DataFrame({unit: _units(trials, unit), "disparity": distance, "one": trials.unity})
    groups = table.dropna().groupby([unit, "disparity"], as_index=False)
    return groups.agg(n=("one", "size"), unity=("one", "mean"))


def _two_cues(source: Trials | pd.DataFrame) -> Trials:
    trials = as_trials(source)
    if len(trials.channels) != 2 or len(trials.cues) != 2:
        raise CuefitError(
            f"This analysis is for two cues in one dimension, not {', '.join(trials.channels)}. "
            "Keep the columns of two."
        )
    return trials


def _units(trials: Trials, unit: str) -> np.ndarray:
    if unit == SUBJECT and SUBJECT not in trials.conditions:
        return np.full(len(trials), "all")
    return trials.labels(unit)
