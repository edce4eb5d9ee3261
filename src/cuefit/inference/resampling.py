"""Folds, bootstrap samples and designs of another size, all in proportion to the conditions."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError
from cuefit.inference.options import FitOptions
from cuefit.inference.problem import Problem, likelihood_for
from cuefit.inference.search import maximise, polish
from cuefit.inference.space import Space
from cuefit.observer import Observer
from cuefit.trials import Trials

_FOLDS, _BOOTSTRAP = 1, 2
"""Keep their random streams apart from each other, and from the starting points'."""


def kinds_of_trial(trials: Trials, columns: Iterable[str] = ()) -> np.ndarray:
    """A number for each combination of the cues present, the questions asked and `columns`."""
    conditions = [pd.factorize(trials.labels(column), sort=True)[0] for column in columns]
    asked = trials.asked, trials.asked_unity, trials.asked_rating
    keys = np.column_stack([np.isnan(trials.stimuli), *asked, trials.format_index, *conditions])
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel()


def by_condition(trials: Trials, columns: Iterable[str], rng: np.random.Generator) -> np.ndarray:
    """The trials' positions, sorted by kind and stimuli, and shuffled within a condition."""
    stimuli = np.nan_to_num(trials.stimuli).T
    return np.lexsort((rng.random(len(trials)), *stimuli, kinds_of_trial(trials, columns)))


def folds_of(trials: Trials, n_folds: int, options: FitOptions) -> np.ndarray:
    """Each trial's fold, the same for every model. A condition is dealt out like cards."""
    rng = np.random.default_rng([options.seed, _FOLDS])
    fold = np.empty(len(trials), dtype=int)
    fold[by_condition(trials, options.split.values(), rng)] = np.arange(len(trials)) % n_folds
    return fold


def resized(
    trials: Trials, n_trials: int, columns: Iterable[str], rng: np.random.Generator
) -> Trials:
    """The design with `n_trials`: whole copies of it, and an even sample of its conditions."""
    copies, rest = divmod(n_trials, len(trials))
    places = ((np.arange(rest) + rng.random()) * len(trials) / max(rest, 1)).astype(int)
    extra = np.sort(by_condition(trials, columns, rng)[places])
    return trials.select(np.concatenate([np.tile(np.arange(len(trials)), copies), extra]))


def held_out_log_likelihood(
    trials: Trials, observer: Observer, options: FitOptions, n_folds: int, fold: int
) -> float:
    """The log-likelihood of one fold, under a fresh fit to all the others."""
    if len(trials) < n_folds:
        raise CuefitError(f"{len(trials)} trials are too few for {n_folds} folds.")
    held = folds_of(trials, n_folds, options) == fold
    problem = Problem(trials.select(~held), observer, options)
    u = maximise(problem).point.u
    values = problem.space.values(_with_some_lapse(problem.space, u, int((~held).sum())))
    # All trials are bound, since a biased observer needs the unisensory ones of every fold.
    likelihood = likelihood_for(trials, observer, options)
    vector = likelihood.binding.vector(values)
    likelihood.refine(vector)
    return float(likelihood.by_trial(likelihood.evaluate(vector)[0])[held].sum())


def _with_some_lapse(space: Space, u: np.ndarray, n_trials: int) -> np.ndarray:
    """No lapse in n trials predicts one in n + 2, by Laplace's rule of succession.

    With a rate of 0, one stray trial in the fold would decide the whole comparison.
    """
    least = [
        each.at(1 / (n_trials + 2)) if each.named.parameter.name.startswith("lapse") else -math.inf
        for each in space.coordinates
    ]
    return np.minimum(np.maximum(u, least), space.high)


def bootstrap_estimates(
    trials: Trials, observer: Observer, options: FitOptions, start: Mapping[str, float], draw: int
) -> dict[str, float]:
    """The estimates from trials drawn with replacement, as many of each kind as there were."""
    rng = np.random.default_rng([options.seed, _BOOTSTRAP, draw])
    kinds = kinds_of_trial(trials, options.split.values())
    members = [np.flatnonzero(kinds == kind) for kind in range(kinds.max() + 1)]
    rows = np.concatenate([rng.choice(each, len(each)) for each in members])
    problem = Problem(trials.select(np.sort(rows)), observer, options)
    return problem.space.values(polish(problem, problem.space.at(start)).point.u)
