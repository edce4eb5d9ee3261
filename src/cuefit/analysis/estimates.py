"""A fitted observer's internal estimates, set against what the subjects did."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cuefit.analysis.behaviour import relative_accuracy, reports_table
from cuefit.errors import CuefitError
from cuefit.io import as_trials
from cuefit.observer import Observer, estimates
from cuefit.trials import Trials
from cuefit.trials.table import SUBJECT

ESTIMATES = ("posterior", "fused", "segregated", "final")


def estimates_table(
    trials: Trials | pd.DataFrame,
    model: str | Observer,
    parameters: Mapping[str, Mapping[str, float]],
) -> pd.DataFrame:
    """The two-cue rows of `reports_table`, with the model's view of each.

    `parameters` holds each subject's values by name ("all" in a table without subjects).
    `posterior` is that of one cause; `fused`, `segregated` and `final` estimate the cue that was
    asked about. All are means over the measurements that the trial's stimuli can cause.
    """
    trials, tables = as_trials(trials), []
    for subject, reports in reports_table(trials).groupby(SUBJECT):
        if subject not in parameters:
            raise CuefitError(f"There are no parameters for subject {subject!r}. Fit them first.")
        rows = reports["row"].unique()
        own = estimates(trials.select(rows), model, parameters[subject]).set_axis(rows)
        for cue, asked in reports.dropna(subset="other").groupby("cue"):
            names = {f"segregated_{cue}": "segregated", f"final_{cue}": "final"}
            tables.append(asked.join(own.rename(columns=names)[list(ESTIMATES)], on="row"))
    if not tables:
        raise CuefitError("There is no two-cue trial with a location report to estimate.")
    table = pd.concat(tables).sort_index(ignore_index=True)
    return table.assign(model_accuracy=relative_accuracy(table["final"], table["stimulus"]))


def by_condition(table: pd.DataFrame) -> pd.DataFrame:
    """An `estimates_table`'s means for each subject, cue asked about, and pair of stimuli."""
    groups = table.groupby([SUBJECT, "cue", "stimulus", "other"], as_index=False)
    return groups[["report", "rating", *ESTIMATES]].mean()


def posterior_by_disparity(table: pd.DataFrame) -> pd.DataFrame:
    """Each subject's mean posterior of one cause, and mean rating, at each disparity."""
    return table.groupby([SUBJECT, "disparity"], as_index=False)[["posterior", "rating"]].mean()


def rating_correlation(table: pd.DataFrame) -> pd.Series:
    """Each subject's rank correlation, over trials, of the rating with the posterior."""
    groups = table.groupby(SUBJECT)[["posterior", "rating"]]
    return groups.apply(lambda own: own.corr(method="spearman").iloc[0, 1])


def prediction_error(table: pd.DataFrame) -> pd.DataFrame:
    """Per subject, cue and disparity: relative accuracy, the model's, and their distance."""
    groups = table.groupby([SUBJECT, "cue", "disparity"], as_index=False)
    means = groups[["accuracy", "model_accuracy"]].mean()
    return means.assign(error=(means["model_accuracy"] - means["accuracy"]).abs())


def r_squared(log_likelihood: ArrayLike, n_reports: ArrayLike, width: float) -> np.ndarray:
    """The generalised R² (Huo's Eq. 18) over a null whose reports are uniform on this `width`."""
    gain = np.divide(log_likelihood, n_reports) + np.log(width)
    return 1 - np.exp(-2 * gain)
