"""What the fitted models of a study predict for its own trials."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cuefit.analysis.predictions import Predictions, matching
from cuefit.errors import CuefitError, unknown
from cuefit.io.options import listed
from cuefit.study.ranking import ranked_models
from cuefit.study.result import Key, Result
from cuefit.trials import Trials

MOST_SHOWN = 3


def predict(
    result: Result,
    models: str | Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Predictions:
    """The data beside simulations from each fit, for the figures of `cuefit.plots`.

    `models` are by default the three that lead. `where`, such as `{"subject": "s01"}`, keeps only
    some trials; otherwise all are pooled, each predicted by the parameters fitted to its subject.
    """
    ranked = ranked_models(result)
    models = listed(models) or ranked[:MOST_SHOWN]
    for model in models:
        if model not in ranked:
            raise unknown("fitted model", model, ranked)
    values: dict[Key, dict[str, Mapping[str, float]]] = defaultdict(dict)
    for key, fit in result.records:
        values[key][fit.model] = fit.values
    trials = result.trials
    keys = [key for key, _ in trials.groups(result.by)]
    group = np.zeros(len(trials), dtype=int)
    if result.by:
        group = trials.table.groupby(result.by, dropna=False).ngroup().to_numpy()
    whole = np.array([set(models) <= set(values[key]) for key in keys])
    trials, scored = scored_trials(trials, result.settings.score, models)
    kept = scored & whole[group] & matching(trials, where or {})
    if not kept.any():
        raise CuefitError(f"None of these trials was fitted by all of {', '.join(models)}.")
    group = group[kept]
    fitted = [
        (np.flatnonzero(group == place), {model: values[keys[place]][model] for model in models})
        for place in np.unique(group)
    ]
    return Predictions.of(trials.select(kept), fitted, seed, result.settings.models)


def scored_trials(trials: Trials, score: str, models: Sequence[str]) -> tuple[Trials, np.ndarray]:
    """The responses that were fitted, and their trials: the fits cannot predict the others."""
    from cuefit.observer import Biased, as_observer

    # A biased observer is defined by the unisensory reports, whether they are scored or not.
    if not any(as_observer(model).has(Biased) for model in models):
        if score == "unity":
            trials = trials.with_responses(None, trials.unity, trials.rating)
        elif score == "bisensory":
            return trials, trials.n_cues > 1
    if score == "locations" and trials.response != "one-or-two":
        trials = trials.with_responses(trials.reports)
    return trials, np.ones(len(trials), dtype=bool)
