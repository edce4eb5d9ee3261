"""Fits as the papers' tables want them: one row each, with the parameters as columns."""

from collections.abc import Mapping

import pandas as pd

from cuefit.errors import CuefitError
from cuefit.inference import FitOptions, fit_model
from cuefit.study import executor_for
from cuefit.trials import Trials, label

_SCORES = ("log_likelihood", "n_trials", "n_parameters", "bic", "converged")


def fit_table(
    trials: Trials, names: Mapping[str, str], by: list[str], options: FitOptions
) -> pd.DataFrame:
    """Fit each model in `names` to each group, and list it under the paper's name for it.

    The papers report spreads across subjects, so no time goes into each fit's intervals.
    """

    def row(key: tuple, group: Trials, model: str) -> dict:
        labels = dict(zip(by, map(label, key), strict=True))
        try:
            fit = fit_model(group, model, options, intervals=False)
        except CuefitError as error:
            raise CuefitError(f"{by[-1].capitalize()} {labels[by[-1]]}: {error}") from None
        scores = {name: getattr(fit, name) for name in _SCORES}
        values = {each.parameter: each.estimate for each in fit.parameters}
        return labels | {"model": names[model]} | scores | values

    with executor_for() as cores:
        rows = [cores.submit(row, *group, model) for group in trials.groups(by) for model in names]
        return pd.DataFrame(each.result() for each in rows)
