"""An observer whose parameters are set by hand: their ranges, and what they predict."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from cuefit.analysis.predictions import Predictions
from cuefit.io import read_trials
from cuefit.study.example_study import MODEL, POSITIONS, TRUE_PARAMETERS
from cuefit.trials import Trials
from cuefit.trials.design import factorial_design

_LEADING = ("p_common", "criterion")


class Adjustable(NamedTuple):
    """A parameter, a range in which it visibly matters, and where it begins."""

    name: str
    low: float
    high: float
    value: float


@cache
def teaching_design() -> Trials:
    """A sound and a light at five positions each; both are located, and their unity judged."""
    stimuli = {"auditory": POSITIONS, "visual": POSITIONS}
    return read_trials(factorial_design(stimuli, 4, 4, ask=["auditory+visual+unity"]))


def adjustables(
    trials: Trials, model: str, values: Mapping[str, float] | None = None
) -> list[Adjustable]:
    """The model's parameters on these trials, at `values` or else at typical ones."""
    from cuefit.inference import FitOptions
    from cuefit.inference.problem import likelihood_for
    from cuefit.inference.space import Coordinate
    from cuefit.observer import as_observer, simulate
    from cuefit.observer.binding import splits_in

    if not trials.has_responses:
        # Which parameters matter depends on what is asked, and not on the answers.
        values = values or next(iter(TRUE_PARAMETERS.values())) | {"p_common": 0.5}
        trials = simulate(trials, MODEL, values, seed=0)
    values = values or {}
    options = FitOptions(split=splits_in(values))
    found = {}
    for each in likelihood_for(trials, as_observer(model), options).binding.named.values():
        parameter, (_, origin, unit) = each.parameter, Coordinate.of(each, trials)
        value = values.get(each.name, origin + unit * parameter.start)
        low, high = (0.0, 1.0) if parameter.kind == "probability" else parameter.bounds
        reach = max(1.0, 3 * abs(parameter.start))
        low, high = origin + unit * max(low, -reach), origin + unit * min(high, reach)
        if parameter.name == "p_common":
            low, high = 0.01, 0.99
        if np.isfinite(value):
            further = value if parameter.kind == "probability" else origin + 2 * (value - origin)
            span = min(low, value, further if value < origin else low), max(high, further)
            found[parameter.name not in _LEADING, parameter.scope != "cue", each.name] = (
                *span,
                value,
            )
    ordered = sorted(found, key=lambda key: ("lapse" in key[-1], key))
    return [Adjustable(key[-1], *found[key]) for key in ordered]


def explore(trials: Trials, models: Mapping[str, Mapping[str, float]]) -> Predictions:
    """What each model predicts under its parameters, beside any responses that the trials have.

    The seed is fixed, so a small change of a parameter moves the curves smoothly.
    """
    return Predictions.of(trials, [(np.arange(len(trials)), models)])
