"""The paper's models fitted three ways, as one table; and what those fits predict."""

import numpy as np
import pandas as pd

from cuefit.inference import FitOptions
from cuefit.observer import simulate
from cuefit.papers.fits import fit_table
from cuefit.papers.mohl2020.likelihood import GRID, PARAMETERS, Prediction
from cuefit.papers.mohl2020.procedure import fit_published
from cuefit.trials import Trials

TARGETS = ["stim_auditory", "stim_visual"]
EDGES = np.r_[GRID - 0.5, GRID[-1] + 0.5]
_STRATEGIES = {"selection": "MS", "matching": "PM", "stochastic": "PF"}
# What each of the paper's tasks scores, and its models. On unity alone the strategies coincide.
# True averaging is not among the paper's models, and is costly, so only the joint fit adds it.
_TASKS = {
    "unity": ("unity", {"selection": "Bay", "stochastic": "PF"}),
    "localization": ("locations", _STRATEGIES),
    "joint": ("all", {"averaging": "MA"} | _STRATEGIES),
}
_KEYS = ["method", "species", "subject", "session", "task", "model"]
_SIMULATED_PER_CONDITION = 2000


def published_fits(trials: Trials) -> pd.DataFrame:
    """The published likelihood on each recording, and on each subject's recordings pooled."""
    recordings = list(trials.table.groupby(["species", "subject", "session"]))
    pooled = [
        ((*key, None), table)
        for key, table in trials.table.groupby(["species", "subject"])
        if table["session"].nunique() > 1
    ]
    units = dict(pooled + recordings)
    fits = fit_published(units)
    fits[["species", "subject", "session"]] = fits.pop("unit").tolist()
    fits[["task", "model"]] = fits["model"].str.split("_", expand=True)
    fits["log_likelihood"] = -fits.pop("nll")
    return fits[[*_KEYS, *fits.columns.drop(_KEYS)]]


def own_fits(trials: Trials) -> pd.DataFrame:
    """cuefit's observer on each recording, with the paper's prior mean of 0."""
    by, tables = ["species", "subject", "session"], []
    for task, (score, models) in _TASKS.items():
        table = fit_table(trials, models, by, FitOptions(fix={"prior_mean": 0}, score=score))
        tables.append(table.assign(method="cuefit", task=task))
    return pd.concat(tables, ignore_index=True)


def predictions(trials: Trials, fits: pd.DataFrame) -> pd.DataFrame:
    """Per fit and pair of targets: `unity`, and `saccades`, the number per trial in each 1° bin.

    `fits` are the illustrated ones. cuefit's observer is simulated, with a fixed seed.
    """
    rows = []
    for _, found in fits.iterrows():
        own = trials.select((trials.labels("session") == found["session"]) & (trials.n_cues == 2))
        pairs = own.select(own.table.drop_duplicates(TARGETS).index)
        predict = _simulated if found["method"] == "cuefit" else _published
        unity, saccades = predict(pairs, found)
        table = pairs.table[["species", "subject", "session", *TARGETS]]
        rows.append(table.assign(method=found["method"], unity=unity, saccades=list(saccades)))
    return pd.concat(rows, ignore_index=True)


def published_distributions(prediction: Prediction) -> np.ndarray:
    """MA's single, auditory and visual saccades per trial: 3 x conditions x bins."""
    shape = len(prediction.weights_a), len(GRID)
    condition, bins = np.indices(shape).reshape(2, -1)
    single, auditory, visual = prediction.locations("MA", condition, bins)
    visual *= auditory.sum(axis=1, keepdims=True) / visual.sum(axis=1, keepdims=True)
    return np.array([single.reshape(shape), auditory, visual])


def observed_distributions(table: pd.DataFrame) -> np.ndarray:
    """Single, auditory and visual saccades per trial of a table: 3 x bins."""
    one = table["resp_unity"] == 1
    kinds = table["resp_visual"][one], table["resp_auditory"][~one], table["resp_visual"][~one]
    return np.array([np.histogram(kind, EDGES)[0] for kind in kinds]) / max(len(table), 1)


def _published(pairs: Trials, found: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    point = found[list(PARAMETERS)].to_numpy(float)
    prediction = Prediction(point, pairs.table[TARGETS].to_numpy())
    return prediction.one_saccade(), published_distributions(prediction).sum(axis=0)


def _simulated(pairs: Trials, found: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    names = [*PARAMETERS, "sigma_motor", "unity_lapse", "lapse_share"]
    values = found.filter(names).dropna().to_dict() | {"prior_mean": 0}
    repeated = pairs.select(np.repeat(np.arange(len(pairs)), _SIMULATED_PER_CONDITION))
    groups = simulate(repeated, "matching", values, seed=0).table.groupby(TARGETS, sort=False)
    saccades = [observed_distributions(table).sum(axis=0) for _, table in groups]
    return groups["resp_unity"].mean().to_numpy(), np.array(saccades)
