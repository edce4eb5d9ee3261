"""The report's tables, as text."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr

from cuefit.analysis.binning import number
from cuefit.study import Result
from cuefit.study.summary import VERDICT
from cuefit.trials import label

MOST_ROWS = 600
MARKS = {"at bound": " †", "unidentified": " ‡", "fixed": " (fixed)", "tied": " (tied)"}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    omitted: int = 0
    """How many further rows only the CSV file has."""


def table_of(title: str, frame: pd.DataFrame, **formats: str) -> Table:
    """Numbers get three significant digits, unless their column is given a format."""
    frame = frame.dropna(axis="columns", how="all") if len(frame) else frame
    header = [str(name).replace("_", " ").replace("bic", "BIC") for name in frame]
    shown = frame.head(MOST_ROWS)
    columns = [
        [_cell(value, formats.get(str(name))) for value in column] for name, column in shown.items()
    ]
    return Table(
        title, header, list(map(list, zip(*columns, strict=True))), len(frame) - len(shown)
    )


def comparison_tables(result: Result, ranked: list[str]) -> list[Table]:
    subjects, fits = len(result.evidence.by_subject), len(result.evidence.by_fit)
    relative = [name for name in result.comparison if name.startswith("relative_")]
    formats = dict.fromkeys(VERDICT, ".3f") | dict.fromkeys(
        [*relative, "log_likelihood", "cv"], ",.1f"
    )
    totals = result.fits.groupby("model").agg(
        log_likelihood=("log_likelihood", "sum"), parameters=("n_parameters", "max")
    )
    shown = ["log_likelihood", *relative] if subjects == 1 else [*VERDICT, *relative, "wins"]
    shown = ["parameters", *shown, *["wins_per_fit"] * (fits > subjects)]
    for name, how in (("cv", "sum"), ("goodness", "median")):
        if name in result.fits:
            totals[name] = result.fits.groupby("model")[name].agg(how)
            shown.append(name)
    table = result.comparison.set_index("model").join(totals).loc[ranked, shown].reset_index()
    tables = [table_of("", table, **formats)]
    if result.families is not None:
        tables.append(table_of("Families", result.families[["family", *VERDICT]], **formats))
    if result.factors is not None:
        factors = result.factors[["factor", "family", *VERDICT]]
        tables.append(table_of("Families by factor", factors, **formats))
    return tables


def failed_checks(result: Result, model: str) -> Table | None:
    """The predictive checks that lie outside the model's 95% range, the worst first."""
    if (checks := result.predictive_checks) is None:
        return None
    checks = checks[checks["model"] == model].drop(columns="model")
    outside = checks[~checks["observed"].between(checks["lower"], checks["upper"])]
    title = f"{len(outside):,} of {len(checks):,} checks lie outside the 95% range of {model}"
    return table_of(title, outside.sort_values("p", kind="stable"))


def parameter_summary(result: Result, model: str) -> Table:
    """One fit's estimates with their intervals; or for many, their median's interval and spread."""
    table = result.parameters_of(model)
    if table["parameter"].is_unique:
        return table_of(model, table.drop(columns=[*result.by, "model"]))
    values = _by_subject(result, model).groupby("parameter", sort=False)["estimate"]
    summary = values.agg(
        median="median",
        lower=below_median,
        upper=lambda each: -below_median(-each),
        mean="mean",
        sem="sem",
        min="min",
        max="max",
        n="size",
    )
    return table_of(model, summary.reset_index())


def below_median(values: pd.Series) -> float:
    """The highest of the values that lies below the population's median with 97.5% confidence."""
    rank = int((bdtr(np.arange(len(values)), len(values), 0.5) <= 0.025).sum())
    return np.sort(values)[rank - 1] if rank else np.nan


def parameters_by_fit(result: Result, model: str) -> Table:
    """A row for each fit, and an estimate with its interval in each cell."""
    fits = [(key, fit) for key, fit in result.records if fit.model == model]
    names = list(dict.fromkeys(each.parameter for _, fit in fits for each in fit.parameters))
    rows = []
    for key, fit in fits[:MOST_ROWS]:
        cells = {each.parameter: _with_interval(each) for each in fit.parameters}
        evidence = [f"{fit.log_likelihood:,.1f}", f"{fit.bic:,.1f}", _cell(fit.converged)]
        rows.append([*map(label, key), *(cells.get(name, "") for name in names), *evidence])
    header = [*result.by, *names, "log likelihood", "BIC", "converged"]
    return Table(model, header, rows, len(fits) - len(rows))


def _by_subject(result: Result, model: str) -> pd.DataFrame:
    """Each subject's mean estimates, so that one with many recordings counts once."""
    fits, table = result.fits, result.parameters_of(model)
    if "subject" not in fits or fits["subject"].nunique() == 1:
        return table
    if "subject" not in table:
        table = table.merge(fits[[*result.by, "model", "subject"]])
    return table.groupby(["subject", "parameter"], sort=False, as_index=False)[["estimate"]].mean()


def _with_interval(each: Any) -> str:
    interval = "" if pd.isna(each.lower) else f" [{number(each.lower)}, {number(each.upper)}]"
    return f"{number(each.estimate)}{interval}{MARKS.get(each.status, '')}"


def _cell(value: Any, spec: str | None = None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float) or pd.isna(value):
        return label(value)
    return format(value, spec).replace("-", "−") if spec else number(value)
