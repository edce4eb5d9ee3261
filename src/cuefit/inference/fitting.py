"""A maximum-likelihood fit, with its uncertainty and its caveats."""

import hashlib
import math

import numpy as np

from cuefit.errors import CuefitError
from cuefit.inference.intervals import Higher, observed_curvature, on_bound, profile_interval
from cuefit.inference.optimiser import Point, Summit
from cuefit.inference.options import FitOptions
from cuefit.inference.problem import Problem
from cuefit.inference.record import Estimate, Fit, Status
from cuefit.inference.search import maximise, polish
from cuefit.inference.space import PRIOR_SPREAD
from cuefit.likelihood import ACCURACY
from cuefit.observer import Observer, Prior, as_observer
from cuefit.trials import Trials

MIN_TRIALS_PER_PARAMETER = 2
_MAX_RESTARTS, _MARGIN = 5, 0.005
_PRIOR_WIDTHS = ("sigma_prior", "prior_width")


def fit_model(
    trials: Trials, model: str | Observer, options: FitOptions | None = None, intervals: bool = True
) -> Fit:
    """Fit one model to all of these trials. Without `intervals` their ends are NaN."""
    observer, options = as_observer(model), options or FitOptions()
    problem = Problem(trials, observer, options)
    space, n_trials = problem.space, len(problem.likelihood.scored)
    if n_trials < MIN_TRIALS_PER_PARAMETER * len(space):
        raise CuefitError(
            f"{n_trials} trials are too few for the {len(space)} free parameters of "
            f"{observer.name}; it takes at least {MIN_TRIALS_PER_PARAMETER * len(space)}. "
            "Fit larger groups, or fix some parameters."
        )
    summit, curvature, ends = _explored(problem, maximise(problem), intervals)
    top = summit.point
    statuses, notes = _diagnosis(problem, top, ends)
    accurate = summit.error <= ACCURACY
    if not accurate:
        notes.insert(
            0,
            f"{observer.name} cannot be computed accurately at this optimum: a trial's "
            f"log-likelihood may be off by {summit.error:.1g}. Bound the noise and the prior's "
            "width further from 0, or choose simpler parts.",
        )
    if not summit.converged:
        notes.insert(0, "The fit did not converge. Try more starts, or fix a parameter.")
    values = space.values(top.u)
    return Fit(
        observer.name,
        top.value,
        n_trials,
        len(space),
        _laplace(problem, top, curvature),
        summit.converged and accurate,
        _estimates(problem, top, curvature, ends, statuses),
        values,
        tuple(notes),
        fingerprint(problem),
    )


def _explored(
    problem: Problem, summit: Summit, intervals: bool
) -> tuple[Summit, np.ndarray, np.ndarray]:
    """The optimum with its curvature and intervals. A profile may lead to a better optimum."""
    ends = np.full((len(problem.space), 2), np.nan)
    margin, place, restarts = _MARGIN, 0, 0
    curvature = observed_curvature(problem, summit.point)
    while place < len(ends) * intervals:
        try:
            ends[place] = profile_interval(problem, summit.point, curvature, place, margin)
            place += 1
        except Higher as higher:
            top, rival = summit.point, polish(problem, higher.point.u)
            if rival.point.value > top.value + _MARGIN / 5:
                summit, place = rival, 0
                curvature = observed_curvature(problem, summit.point)
            else:  # The rise was the sketch's error, which must not raise the alarm again.
                margin = 2 * (higher.point.value - top.value)
                problem.match(top)
            restarts += 1
            margin = margin if restarts < _MAX_RESTARTS else math.inf
    return summit, curvature, ends


def _diagnosis(problem: Problem, top: Point, ends: np.ndarray) -> tuple[list[Status], list[str]]:
    """Each free parameter's status, and the same in plain words."""
    space = problem.space
    names, values = np.array(space.names), space.free_values(top.u)[0]
    kinds = np.array([each.named.parameter.name for each in space.coordinates])
    bounded = on_bound(problem, top.u)
    # Along a direction in which no trial's likelihood changes, the information is zero.
    flat = np.diag(np.linalg.inv(top.information + 1e-7 * np.eye(len(space)))) > 1e4
    flat |= ends[:, 1] - ends[:, 0] > 0.98 * (space.high - space.low)
    unlimited = np.fmax(top.u, ends[:, 1]) > np.maximum(space.high - 1e-6, space.centre)
    widest = np.isin(kinds, _PRIOR_WIDTHS) & unlimited
    widest |= (kinds == "prior_mean") & bounded
    binding = problem.likelihood.binding
    # A prior that is cut off stays proper however wide it grows.
    is_endless = math.isinf(getattr(binding.observer.part(Prior), "cut", math.inf))
    confounded = (kinds == "p_common") & (widest.any() and is_endless and binding.infers_cause)
    notes = [
        f"{names[k]} sits on its {'lower' if top.u[k] < space.high[k] - 1e-6 else 'upper'} bound, "
        f"{values[k]:.3g}."
        for k in np.flatnonzero(bounded & ~flat)
    ]
    if (flat & ~confounded).any():
        notes.append(
            f"The data do not identify {', '.join(names[flat & ~confounded])}: other values fit "
            "as well. Read the intervals rather than the estimates, or fix a parameter."
        )
    if confounded.any():
        notes.append(
            "The data do not identify p_common: the prior may be at its widest or farthest, where "
            "a thinner prior and a lower p_common predict the same. Fix the prior to compare it."
        )
    statuses = np.select([flat | confounded, bounded], ["unidentified", "at bound"], "free")
    return statuses.tolist(), notes


def _estimates(
    problem: Problem, top: Point, curvature: np.ndarray, ends: np.ndarray, statuses: list[Status]
) -> tuple[Estimate, ...]:
    space = problem.space
    slopes, values = space.free_values(top.u)[1], space.values(top.u)
    errors = slopes * np.sqrt(np.diag(np.linalg.inv(curvature + 1e-7 * np.eye(len(space)))))
    found = []
    for name in space.order:
        if name in space.fixed:
            found.append(Estimate(name, values[name], math.nan, math.nan, math.nan, "fixed"))
            continue
        k = space.names.index(space.tied.get(name, name))
        lower, upper = (
            math.nan if math.isnan(u) else space.coordinates[k].value(u)[0]
            for u in ends[k].tolist()
        )
        error = float(errors[k]) if statuses[k] == "free" else math.nan
        status = "tied" if name in space.tied else statuses[k]
        found.append(Estimate(name, values[name], error, lower, upper, status))
    return tuple(found)


def _laplace(problem: Problem, top: Point, curvature: np.ndarray) -> float:
    """The Gaussian around the optimum, integrated against the default prior.

    The prior keeps it finite on a ridge. Beyond a bound lies half of it, which does not count.
    """
    offset = (top.u - problem.space.centre) / PRIOR_SPREAD
    scaled = curvature * PRIOR_SPREAD**2
    total = scaled + np.eye(len(offset))
    penalty = np.linalg.slogdet(total)[1] + offset @ scaled @ np.linalg.solve(total, offset)
    return float(top.value - penalty / 2 - math.log(2) * on_bound(problem, top.u).sum())


def fingerprint(problem: Problem) -> str:
    likelihood = problem.likelihood
    digest = hashlib.sha256(likelihood.trials.fingerprint().encode())
    for part in (*likelihood.asked, likelihood.power):
        digest.update(np.ascontiguousarray(part).tobytes())
    return digest.hexdigest()
