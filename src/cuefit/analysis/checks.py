"""How well a fitted model describes the data, whatever other models do.

Each response of a trial is checked on its own. The model's side comes from seeded simulations of
the very trials that were run.
"""

from collections.abc import Iterator, Mapping
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import digamma, xlogy

from cuefit.analysis.binning import classes, report_edges
from cuefit.analysis.predictions import DATA, Predictions
from cuefit.inference import FitOptions
from cuefit.inference.resampling import kinds_of_trial
from cuefit.likelihood.scoring import factors
from cuefit.observer import Observer
from cuefit.observer.reporting import Ratings
from cuefit.trials import Trials

N_REPLICATES = 200
N_BINS = 12
"""Of continuous reports."""
_LEAST_PER_CONDITION = 6


class Checks(NamedTuple):
    goodness: float
    """The share of the way from guessing (0) to the data's own ceiling (1) that the model goes."""
    goodness_p: float
    """The share of simulated studies that lie as far from the model as the data do."""
    table: pd.DataFrame
    """For each condition, response and statistic: the data, and the model's 95% range."""


class _Cells(NamedTuple):
    """Where the scored responses lie. A cell is one response in one condition."""

    trial: np.ndarray
    response: np.ndarray
    cell: np.ndarray
    edges: np.ndarray
    """For each scored response, the inner edges of its bins, padded with infinity."""


def check_fit(
    trials: Trials, observer: Observer, values: Mapping[str, float], options: FitOptions
) -> Checks:
    """Predictive checks for each condition, and the absolute goodness of fit."""
    columns = list(dict.fromkeys(options.split.values()))
    condition, described = _conditions(trials, columns)
    cells = _cells(trials, observer, options, condition)
    studies = islice(_studies(trials, observer, values, options.seed), N_REPLICATES + 1)
    observed, *simulated = (_tally(cells, responses) for responses in studies)
    first = np.unique(cells.cell, return_index=True)[1]
    n_bins = np.isfinite(cells.edges[first]).sum(axis=1) + 1
    goodness = _goodness(observed[0], np.array([each[0] for each in simulated]), n_bins)

    names = np.array([*trials.channels, "unity", "rating"])[cells.response[first]]
    about = described.iloc[cells.trial[first]].assign(response=names, n=np.bincount(cells.cell))
    moments = np.array([each[1] for each in simulated])
    tables = [
        about.assign(statistic=name, **_compared(observed[1][k], moments[:, k]))
        for k, name in enumerate(("mean", "sd"))
    ]
    # The spread of a choice between two follows from its mean.
    tables[1] = tables[1][(n_bins > 2) & (about["n"] > 1)]
    return Checks(*goodness, pd.concat(tables, ignore_index=True))


def entropy(counts: np.ndarray) -> np.ndarray:
    """The entropy behind counts on the last axis, by Grassberger's (2003) nearly unbiased rule."""
    n, seen = counts.sum(axis=-1), np.maximum(counts, 1)
    logs = digamma(seen) + (-1.0) ** seen / 2 * (digamma((seen + 1) / 2) - digamma(seen / 2))
    # The rule is for counts whose total is random too, which overstates the entropy by 1/2n.
    return np.log(n) - (counts * logs).sum(axis=-1) / n - 0.5 / n


def _goodness(counts: np.ndarray, simulated: np.ndarray, n_bins: np.ndarray) -> tuple[float, float]:
    n, total = counts.sum(axis=1), simulated.sum(axis=0)

    def log_likelihood(seen: np.ndarray, reference: np.ndarray) -> np.ndarray:
        chances = (reference + 0.5) / (reference.sum(axis=-1) + n_bins / 2)[..., None]
        return xlogy(seen, chances).sum(axis=(-2, -1))

    def deviance(seen: np.ndarray, reference: np.ndarray) -> np.ndarray:
        saturated = xlogy(seen, seen / n[:, None]).sum(axis=(-2, -1))
        return saturated - log_likelihood(seen, reference)

    guessing, ceiling = -n @ np.log(n_bins), -n @ entropy(counts)
    gained = log_likelihood(counts, total) - guessing
    # A simulated study is judged by the others alone, as the data are.
    worse = deviance(simulated, total - simulated) >= deviance(counts, total)
    goodness = gained / (ceiling - guessing) if ceiling > guessing else np.nan
    return float(goodness), float((worse.sum() + 1) / (len(worse) + 1))


def _compared(observed: np.ndarray, simulated: np.ndarray) -> dict[str, Any]:
    lower, upper = np.quantile(simulated, [0.025, 0.975], axis=0)
    tail = np.minimum((simulated <= observed).sum(axis=0), (simulated >= observed).sum(axis=0))
    return {
        "observed": observed,
        "predicted": simulated.mean(axis=0),
        "lower": lower,
        "upper": upper,
        "p": np.minimum(2 * (tail + 1) / (len(simulated) + 1), 1),
    }


def _conditions(trials: Trials, columns: list[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """Each trial's condition, as a number and in words. Stimuli that rarely repeat are binned."""
    kinds = kinds_of_trial(trials, columns)
    for most in (40, 12, 8, 6, 4, 3, 2):
        stimuli = [classes(values, most, most) for values in trials.stimuli.T]
        keys = np.column_stack([kinds, *(each.code for each in stimuli)])
        condition = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        if len(trials) >= _LEAST_PER_CONDITION * (condition.max() + 1):
            break
    described = {
        f"stim_{channel}": each.centres[each.code]
        for channel, each in zip(trials.channels, stimuli, strict=True)
    }
    return condition, pd.DataFrame(described | {name: trials.labels(name) for name in columns})


def _cells(
    trials: Trials, observer: Observer, options: FitOptions, condition: np.ndarray
) -> _Cells:
    asked = factors(trials, options.score, False, observer.has(Ratings)).asked
    scored = np.zeros((condition.max() + 1, len(trials.channels) + 2), dtype=bool)
    masks = np.column_stack([asked.reports, asked.unity, asked.rating])
    np.logical_or.at(scored, condition[asked.trial], masks)
    trial, response = np.nonzero(scored[condition])
    cell = np.unique(condition[trial] * scored.shape[1] + response, return_inverse=True)[1]

    levels = np.array(trials.rating_levels)
    inner: list[Any] = [
        report_edges(trials.reports[(trials.format_index == k) & trials.asked], form, N_BINS)[1:-1]
        if ((trials.format_index == k) & trials.asked).any()
        else []
        for k, form in enumerate(trials.formats)
    ] + [[0.5], (levels[1:] + levels[:-1]) / 2]
    edges = np.full((len(inner), max(map(len, inner))), np.inf)
    for row, own in zip(edges, inner, strict=True):
        row[: len(own)] = own
    judgements = np.tile(len(trials.formats) + np.arange(2), (len(trials), 1))
    scale = np.column_stack([trials.format_index, judgements])[trial, response]
    return _Cells(trial, response, cell, edges[scale])


def _studies(
    trials: Trials, observer: Any, values: Mapping[str, float], seed: int
) -> Iterator[np.ndarray]:
    """The observed responses, and then simulated ones without end, a few at a time in memory."""
    for batch in count():
        fitted = [(np.arange(len(trials)), {observer: values})]
        responses = Predictions.of(trials, fitted, seed * N_REPLICATES + batch).responses
        if not batch:
            yield responses[DATA][0]
        yield from responses[observer]


def _tally(cells: _Cells, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's count in each bin, and its mean and standard deviation."""
    values, n = responses[cells.trial, cells.response], np.bincount(cells.cell)
    width = cells.edges.shape[1] + 1
    bins = (values[:, None] > cells.edges).sum(axis=1)
    counts = np.bincount(cells.cell * width + bins, minlength=len(n) * width)
    mean = np.bincount(cells.cell, values) / n
    squares = np.bincount(cells.cell, (values - mean[cells.cell]) ** 2)
    return counts.reshape(-1, width), np.array([mean, np.sqrt(squares / np.maximum(n - 1, 1))])
