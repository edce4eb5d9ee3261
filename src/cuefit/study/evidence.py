"""From fits to each subject's log evidence, and from there to the group's verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError
from cuefit.io import read_table
from cuefit.study.settings import ComparisonOptions
from cuefit.trials import label
from cuefit.trials.table import SUBJECT, find_column

if TYPE_CHECKING:
    from cuefit.analysis.group import Families, GroupComparison

CRITERIA = ("aic", "aicc", "bic")


def compare(
    log_evidence: Any,
    families: Families | None = None,
    evidence: str | None = None,
    prior_counts: float | Sequence[float] | None = None,
) -> pd.DataFrame:
    """Which model is the most frequent among subjects? The table of `comparison.csv`.

    `log_evidence` is a result or its folder, a list of them fitted to the same trials, a table
    like `fits.csv`, or a table of subjects x models. `Evidence` has the rest: attributions, and
    comparisons between groups and between conditions.
    """
    return Evidence.of(log_evidence, evidence).compare(families, prior_counts).table


def to_log_evidence(measure: str) -> float:
    """The factor that turns a measure into a log evidence."""
    return -0.5 if measure in CRITERIA else 1


@dataclass(frozen=True, eq=False)
class Evidence:
    """The log evidence of each model, for each group of trials that was fitted."""

    by_fit: pd.DataFrame
    """Groups x models. The index has a level `subject` wherever subjects are known."""
    measure: str = "bic"
    bic: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, source: Any, evidence: str | None = None, carry: str | None = None) -> Evidence:
        """From anything that `compare` takes. `carry` names a condition for `between`."""
        from cuefit.study.result import Result, load

        sources = list(source) if isinstance(source, list | tuple) else [source]
        if not sources:
            raise CuefitError("Name a results folder, or a table of log evidence.")
        tables = []
        for each in sources:
            if isinstance(each, str | Path):
                each = load(each) if Path(each).is_dir() else read_table(each)
            if isinstance(each, Result):
                evidence = evidence or each.settings.evidence
                each = _fits_carrying(each, carry)
            if not isinstance(each, pd.DataFrame):
                raise CuefitError(
                    f"Cannot compare a {type(each).__name__}. Give a result or table."
                )
            tables.append(each)
        if all("model" in table for table in tables):
            return cls._of_fits(tables, ComparisonOptions.of({"evidence": evidence}).evidence)
        if len(tables) > 1 or evidence:
            raise CuefitError("A table of subjects x models stands alone, and is its own evidence.")
        return cls(_indexed(tables[0], carry))

    @classmethod
    def _of_fits(cls, tables: list[pd.DataFrame], measure: str) -> Evidence:
        keys = [_grouping_columns(table) for table in tables]
        if any(each != keys[0] for each in keys):
            raise CuefitError("These fits were made on different trials: they are grouped apart.")
        names = [name for table in tables for name in table["model"].unique()]
        if len(set(names)) < len(names):
            tables = [t.assign(model=t["model"] + f" ({n})") for n, t in enumerate(tables, 1)]
        groups = [_group_index(table, keys[0]) for table in tables]
        fits = pd.concat([t.set_axis(index) for t, index in zip(tables, groups, strict=True)])
        _refuse_different_trials(fits, [set(index) for index in groups])
        values = _by_model(fits, measure) * to_log_evidence(measure)
        whole = np.isfinite(values).all(axis="columns")
        if not whole.any():
            raise CuefitError(f"No group of trials has a finite {measure} for every model.")
        notes = [
            f"{' '.join(key)} is left out of the comparison: some model has no {measure} for it."
            for key in values.index[~whole]
        ]
        bic = _by_model(fits, "bic")[whole] if "bic" in fits else None
        return cls(values[whole], measure, bic, tuple(notes))

    @property
    def by_subject(self) -> pd.DataFrame:
        """Subjects x models: the sum over each subject's fits."""
        return _summed(self.by_fit)

    def compare(
        self, families: Families | None = None, prior_counts: float | Sequence[float] | None = None
    ) -> GroupComparison:
        """Random-effects selection, with the subject as its unit."""
        from cuefit.analysis.group import compare_models

        group = compare_models(self.by_subject, families, prior_counts)
        table = group.table.copy()
        table["frequency_sd"] = table.pop("frequency_sd")
        if self.measure != "bic" and self.bic is not None:
            table[f"relative_{self.measure}"] = table["relative_bic"]
            table["relative_bic"] = (self.bic.sum() - self.bic.sum().min()).to_numpy()
        best = self.by_fit.eq(self.by_fit.max(axis="columns"), axis="index")
        table["wins_per_fit"] = best.div(best.sum(axis="columns"), axis="index").sum().to_numpy()
        table["n_subjects"], table["omnibus_risk"] = len(group.attributions), group.omnibus_risk
        if families and group.families is not None:
            family = {model: name for name, members in families.items() for model in members}
            table["family"] = table["model"].map(family)
            verdicts = group.families.set_index("family").add_prefix("family_")
            table = table.join(verdicts, on="family")
        return replace(group, table=table)

    def between(self, column: str, families: Families | None = None) -> dict[str, float]:
        """Whether models differ between the groups, or the conditions, that `column` marks.

        Groups of different subjects give `same_frequencies`, the probability that their model
        frequencies are equal. Conditions that every subject took give the fields of
        `ConditionComparison`, which concern subjects keeping their model.
        """
        from cuefit.analysis.group import between_conditions, between_groups

        level = find_column(column, filter(None, self.by_fit.index.names))
        parts = {label(key): _summed(part) for key, part in self.by_fit.groupby(level=level)}
        if sum(map(len, parts.values())) == len(self.by_subject):
            return {"same_frequencies": between_groups(parts, families)}
        return asdict(between_conditions(parts, families))


def _fits_carrying(result: Any, carry: str | None) -> pd.DataFrame:
    fits = result.fits.copy()
    if carry and (column := find_column(carry, result.trials.conditions)) not in fits:
        if (values := result.value_by_fit(column)) is None:
            raise CuefitError(f"Each fit pools several values of {column}. Fit with --by {column}.")
        fits.insert(0, column, values)
    return fits


def _indexed(table: pd.DataFrame, carry: str | None) -> pd.DataFrame:
    """A table of subjects x models, with its columns of names moved into the index."""
    named = [name for name in table if str(name).lower() in (SUBJECT, (carry or SUBJECT).lower())]
    if table.shape[1] and not named and table.iloc[:, 0].dtype == "str":
        named = [table.columns[0]]
    if named:
        renamed = {name: SUBJECT for name in named if name.lower() == SUBJECT}
        table = table.rename(columns=renamed).set_index([renamed.get(n, n) for n in named])
    return table


def _grouping_columns(fits: pd.DataFrame) -> list[str]:
    before = list(fits.columns[: fits.columns.get_loc("model")])
    return before + [SUBJECT] * (SUBJECT in fits and SUBJECT not in before)


def _group_index(fits: pd.DataFrame, keys: list[str]) -> pd.MultiIndex:
    """Keys as text, which is the same from a file as from Python."""
    groups = fits[keys].map(label) if keys else pd.DataFrame({SUBJECT: ["all"] * len(fits)})
    return pd.MultiIndex.from_frame(groups)


def _refuse_different_trials(fits: pd.DataFrame, groups: list[set[Any]]) -> None:
    unshared = sorted(set.union(*groups) - set.intersection(*groups))
    for column in ("n_trials", "fingerprint"):
        if column in fits:
            levels = list(range(fits.index.nlevels))
            mixed = fits[column].groupby(level=levels).transform("nunique") > 1
            unshared += list(fits.index[mixed.to_numpy()])
    if unshared:
        raise CuefitError(
            f"These fits were made on different trials, as for {' '.join(unshared[0])}. Fit all "
            "models with the same data, filters, response range and way of scoring."
        )


def _by_model(fits: pd.DataFrame, measure: str) -> pd.DataFrame:
    column = pd.to_numeric(fits[find_column(measure, fits.columns)], errors="coerce")
    models = {name: column[(fits["model"] == name).to_numpy()] for name in fits["model"].unique()}
    if any(values.index.has_duplicates for values in models.values()):
        raise CuefitError("A model is listed twice for one group. Put the grouping columns first.")
    return pd.DataFrame(models).reindex(fits.index.unique())


def _summed(by_fit: pd.DataFrame) -> pd.DataFrame:
    if SUBJECT not in by_fit.index.names or not all(d.kind in "fi" for d in by_fit.dtypes):
        return by_fit
    return by_fit.groupby(level=SUBJECT, sort=False, dropna=False).sum(skipna=False)
