"""The paper's tables, from fits by any of the three methods.

A table of fits has `method`, `subject`, `species`, `session` (blank where a subject's recordings
were pooled), `task`, `model`, `bic` and the parameters.
"""

from dataclasses import replace

import pandas as pd

from cuefit.analysis.behaviour import unisensory_bias
from cuefit.analysis.group import compare_models
from cuefit.papers.mohl2020 import published
from cuefit.papers.mohl2020.likelihood import PARAMETERS
from cuefit.trials import Trials

METHODS = ("rerun", "optimum", "cuefit")
_FAR_LIGHTS = 30


def unisensory_accuracy(trials: Trials) -> pd.DataFrame:
    """The SD of reports about a lone target, and the error of their mean.

    The paper's figures come back (`rerun`) when the humans are pooled into one subject and the
    lights at ±30° are left out. `cuefit` takes every subject and target as they are.
    """
    table = trials.table
    pooled = table.assign(subject=table["subject"].mask(table["species"] == "human", "humans"))
    as_paper = replace(trials, table=pooled).select(~(table["stim_visual"].abs() >= _FAR_LIGHTS))
    result = published.UNISENSORY
    for method, own in (("rerun", as_paper), ("cuefit", trials)):
        bias = unisensory_bias(own).assign(absolute_error=lambda table: table["bias"].abs())
        values = bias.melt(["subject", "cue"], ["sd", "absolute_error"], "measure")
        result = result.merge(_across_subjects(values, ["cue", "measure"], method), how="left")
    return result


def _across_subjects(values: pd.DataFrame, keys: list[str], name: str) -> pd.DataFrame:
    subjects = values.groupby([*keys, "subject"])["value"].mean().groupby(keys)
    return subjects.agg(**{name: "mean", f"{name}_se": "sem"}).reset_index()


def illustrated(fits: pd.DataFrame) -> pd.DataFrame:
    """Each recording's fit of the model in Table 1. The paper's MA is cuefit's `matching`, PM."""
    model = fits["method"].map(lambda method: "PM" if method == "cuefit" else "MA")
    return fits[(fits["task"] == "joint") & (fits["model"] == model) & fits["session"].notna()]


def table_1(fits: pd.DataFrame) -> pd.DataFrame:
    """The mean of each subject's recordings, then the mean and SE across a species' subjects."""
    values = illustrated(fits).assign(
        lapse=lambda table: table.get("unity_lapse", table["lapse"]).fillna(table["lapse"])
    )
    values = values.melt(["method", "species", "subject"], list(PARAMETERS), "parameter")
    table = published.TABLE_1[published.TABLE_1["species"].isin(fits["species"])]
    for method, own in values.groupby("method", sort=False):
        table = table.merge(_across_subjects(own, ["species", "parameter"], method))
    return table


def model_comparison(fits: pd.DataFrame) -> pd.DataFrame:
    """Random-effects selection on -BIC/2, for each method, species and task.

    A subject's evidence is that of their pooled fit where there is one, as in the paper, and
    otherwise the sum over their recordings.
    """
    pooled = fits["session"].isna()
    used = fits[pooled | ~pooled.groupby([fits["method"], fits["subject"]]).transform("any")]
    tables = []
    for (method, species, task), own in used.groupby(["method", "species", "task"], sort=False):
        bic = own.pivot_table("bic", "subject", "model", aggfunc="sum", sort=False)
        keys = pd.DataFrame([{"method": method, "species": species, "task": task}])
        tables.append(keys.merge(compare_models(-bic / 2).table, how="cross"))
    return pd.concat(tables, ignore_index=True)


def protected_exceedance(comparison: pd.DataFrame) -> pd.DataFrame:
    """The methods side by side with the paper."""
    keys = ["species", "task", "model"]
    wide = comparison.pivot(index=keys, columns="method", values="protected_exceedance")
    table = wide.reset_index().merge(published.PROTECTED_EXCEEDANCE, how="left")
    table = table.sort_values("task", ascending=False, kind="stable")
    return table.filter([*keys, "published", *METHODS]).reset_index(drop=True)
