"""What may follow each fit of a study: cross-validation, a bootstrap and predictive checks."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cuefit.errors import CuefitError
from cuefit.study.jobs import Job
from cuefit.study.running import RunAll
from cuefit.study.settings import AppraisalOptions

if TYPE_CHECKING:
    from cuefit.inference import FitOptions
    from cuefit.observer import Observer
    from cuefit.trials import Trials

DRAWS_PER_JOB = 20
BOOTSTRAP_COLUMNS = ("bootstrap_se", "bootstrap_lower", "bootstrap_upper")
SCORE_COLUMNS = ("cv", "goodness", "goodness_p")
CHECK_COLUMNS = ("response", "n", "statistic", "observed", "predicted", "lower", "upper", "p")


@dataclass(frozen=True)
class Appraisal:
    """Of one fit, as JSON values. What was not asked for is empty."""

    scores: dict[str, float] = field(default_factory=dict)
    """Further columns of `fits.csv`."""
    bootstrap: dict[str, dict[str, float]] = field(default_factory=dict)
    """Further columns of `parameters.csv`, for each parameter."""
    checks: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Fitted(NamedTuple):
    trials: Trials
    observer: Observer
    options: FitOptions
    values: Mapping[str, float]
    inputs: Any
    """Those of the job that made the fit."""


def appraise(
    fits: Sequence[Fitted], wanted: AppraisalOptions, run: RunAll
) -> tuple[Appraisal, ...]:
    """Run the jobs of all fits at once, and gather those of each."""
    planned = [_jobs(fit, wanted) for fit in fits]
    jobs = [job for kinds in planned for kind in kinds for job in kind]
    outcomes = iter(run(jobs) if jobs else [])
    return tuple(
        _gathered(*([next(outcomes) for _ in kind] for kind in kinds)) for kinds in planned
    )


def _jobs(fit: Fitted, wanted: AppraisalOptions) -> tuple[list[Job], ...]:
    def job(work: Callable[..., Any], *numbers: int) -> Job:
        return Job(partial(work, fit, *numbers), [work.__name__, fit.inputs, numbers])

    n_folds, n_draws = wanted.folds or 0, wanted.bootstrap or 0
    return (
        [job(_fold, n_folds, fold) for fold in range(n_folds)],
        [
            job(_bootstrap, first, min(first + DRAWS_PER_JOB, n_draws))
            for first in range(0, n_draws, DRAWS_PER_JOB)
        ],
        [job(_check)] * wanted.predictive_checks,
    )


def _fold(fit: Fitted, n_folds: int, fold: int) -> float:
    from cuefit.inference.resampling import held_out_log_likelihood

    return held_out_log_likelihood(fit.trials, fit.observer, fit.options, n_folds, fold)


def _bootstrap(fit: Fitted, first: int, end: int) -> list[dict[str, float] | str]:
    """The estimates of each draw, or why there are none."""
    from cuefit.inference.resampling import bootstrap_estimates

    found: list[dict[str, float] | str] = []
    for draw in range(first, end):
        try:
            found.append(
                bootstrap_estimates(fit.trials, fit.observer, fit.options, fit.values, draw)
            )
        except CuefitError as error:
            found.append(str(error))
    return found


def _check(fit: Fitted) -> dict[str, Any]:
    from cuefit.analysis.checks import check_fit

    checks = check_fit(fit.trials, fit.observer, fit.values, fit.options)
    return checks._asdict() | {"table": checks.table.to_dict("records")}


def _gathered(folds: list[Any], batches: list[Any], checks: list[Any]) -> Appraisal:
    found = Appraisal()
    if refusals := [each for each in folds if isinstance(each, CuefitError)]:
        found.scores["cv"] = np.nan
        found.notes.append(f"It could not be cross-validated. {refusals[0]}")
    elif folds:
        found.scores["cv"] = sum(folds)

    draws = [draw for batch in batches for draw in batch]
    if reasons := [draw for draw in draws if isinstance(draw, str)]:
        found.notes.append(
            f"{len(reasons)} of {len(draws)} bootstrap samples could not be fitted. {reasons[0]}"
        )
    estimates = [draw for draw in draws if not isinstance(draw, str)]
    for name in estimates[0] if len(estimates) > 1 else ():
        values = [draw[name] for draw in estimates]
        if np.isfinite(values).all():
            numbers = [np.std(values, ddof=1), *np.quantile(values, [0.025, 0.975])]
            found.bootstrap[name] = dict(zip(BOOTSTRAP_COLUMNS, map(float, numbers), strict=True))

    for outcome in checks:
        if isinstance(outcome, CuefitError):
            found.notes.append(f"Its predictions could not be checked. {outcome}")
        else:
            found.checks.extend(outcome.pop("table"))
            found.scores.update(outcome)
    return found
