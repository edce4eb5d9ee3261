"""From fits of simulated subjects to how well a design recovers parameters and models."""

import numpy as np
import pandas as pd

from cuefit.analysis.group import DECISIVE, compare_models

N_STUDIES = 200
_PARAMETER = ["n_trials", "model", "parameter"]


def parameter_recovery(estimates: pd.DataFrame) -> pd.DataFrame:
    """For each size, model and parameter: errors, rank correlation, and the intervals' coverage."""
    rows = []
    for key, own in estimates.groupby(_PARAMETER, sort=False):
        true, error = own["true"], own["estimate"] - own["true"]
        # A truth on a bound is covered by an interval that ends there, give or take rounding.
        slack = 1e-9 * (own["upper"] - own["lower"])
        covered = true.between(own["lower"] - slack, own["upper"] + slack)
        varied = true.nunique() > 2 and own["estimate"].nunique() > 1
        rows.append(
            dict(zip(_PARAMETER, key, strict=True))
            | {
                "n": len(own),
                "bias": error.mean(),
                "rmse": np.sqrt((error**2).mean()),
                "median_error": error.abs().median(),
                "correlation": true.rank().corr(own["estimate"].rank()) if varied else np.nan,
                "coverage": covered.mean() if own["lower"].notna().any() else np.nan,
                "median_width": (own["upper"] - own["lower"]).dropna().median(),
            }
        )
    measures = ["n", "bias", "rmse", "median_error", "correlation", "coverage", "median_width"]
    return pd.DataFrame(rows, columns=[*_PARAMETER, *measures])


def group_recovery(estimates: pd.DataFrame, n_subjects: list[int]) -> pd.DataFrame:
    """How far the mean of so many subjects' estimates lies from the population's true mean."""
    rows = []
    for key, own in estimates.groupby(_PARAMETER, sort=False):
        bias, variance = (own["estimate"] - own["true"]).mean(), own["estimate"].var()
        rows += [(key[0], n, *key[1:], np.sqrt(bias**2 + variance / n)) for n in n_subjects]
    return pd.DataFrame(rows, columns=["n_trials", "n_subjects", *_PARAMETER[1:], "rmse"])


def confusion(fits: pd.DataFrame) -> pd.DataFrame:
    """The share of each model's simulated subjects that each model wins. A tie is shared."""
    rows = []
    for (n_trials, true), evidence in _evidence(fits).items():
        best = evidence.eq(evidence.max(axis="columns"), axis="index")
        shares = best.div(best.sum(axis="columns"), axis="index").mean()
        rows += [(n_trials, true, model, share, len(best)) for model, share in shares.items()]
    return pd.DataFrame(rows, columns=["n_trials", "true_model", "model", "share", "n"])


def power(fits: pd.DataFrame, n_subjects: list[int], seed: int) -> pd.DataFrame:
    """How often a study of subjects who all follow one model finds that model.

    Studies are drawn with replacement from the simulated subjects. The model is `identified` where
    it is the most frequent, and `decisive` where its protected exceedance is also high.
    """
    rows = []
    for (n_trials, true), evidence in _evidence(fits).items():
        place = evidence.columns.get_loc(true)
        for n in n_subjects if evidence.shape[1] > 1 else ():
            studies = np.random.default_rng([seed, n]).integers(len(evidence), size=(N_STUDIES, n))
            verdicts = [
                compare_models(evidence.iloc[study].reset_index(drop=True)).table
                for study in studies
            ]
            identified = np.mean([each["frequency"].argmax() == place for each in verdicts])
            decisive = np.mean(
                [each["protected_exceedance"][place] > DECISIVE for each in verdicts]
            )
            rows.append((n_trials, n, true, identified, decisive))
    columns = ["n_trials", "n_subjects", "true_model", "identified", "decisive"]
    return pd.DataFrame(rows, columns=columns)


def _evidence(fits: pd.DataFrame) -> dict[tuple[int, str], pd.DataFrame]:
    """For each size and true model: simulated subjects x models, where every model was fitted."""
    models = fits["model"].unique()
    tables = {
        key: own.pivot(index="simulation", columns="model", values="log_evidence")[models].dropna()
        for key, own in fits.groupby(["n_trials", "true_model"], sort=False)
    }
    return {key: table for key, table in tables.items() if len(table)}
