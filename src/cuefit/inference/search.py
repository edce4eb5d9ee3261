"""The search for a problem's highest summit, from coarse integrals to accurate ones."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from cuefit.errors import CuefitError
from cuefit.inference.optimiser import Point, Summit, best_step, climb
from cuefit.inference.problem import HOPELESS, Problem
from cuefit.inference.starts import starting_points
from cuefit.likelihood import ACCURACY

SEARCH_TOLERANCE, TOLERANCE = 1e-2, 2e-5
_ROUGH_CLIMB = 0.3
_ROUGHNESS = 2e-6
"""In a trial's value. Nodes that move without a derivative part it from its gradient so far."""
_MAX_APPROACHES, _MAX_ROUNDS = 10, 6
_WORTH_POLISHING = 2.0
"""How far the coarse rules might misjudge one summit against another."""


def maximise(problem: Problem) -> Summit:
    """The best summit from all starts, with the integrals accurate there."""
    likelihood, options = problem.likelihood, problem.options
    starts = starting_points(problem.space, likelihood.trials, options.starts, options.seed)
    if sample := (problem.sketch or likelihood).sample():
        rough = _summits(problem, partial(problem.point, sample), starts, 0.2)
        starts = np.array([each.point.u for each in rough])
    first, *rivals = _summits(problem, problem.nearby, starts, SEARCH_TOLERANCE)
    if first.point.value == HOPELESS:
        raise CuefitError(
            f"{likelihood.binding.observer.name} has no finite likelihood at any start. "
            "Check the fixed values and the bounds, and the formulas of any part of your own."
        )
    best = polish(problem, first.point.u)
    bar = min(best.point.value, first.point.value) - _WORTH_POLISHING
    for rival in rivals:
        if rival.point.value > bar and _may_surpass(problem, rival, best):
            best = max(best, polish(problem, rival.point.u), key=lambda each: each.point.value)
    return best


def polish(problem: Problem, u: np.ndarray) -> Summit:
    """Climb from near a summit, refining the integrals until they are accurate at its top."""
    has_tables = problem.likelihood.has_tables
    u = _approach(problem, u) if has_tables else u
    error = problem.refine(u)[1]
    for _ in range(_MAX_ROUNDS):
        # Integrals that cannot be made accurate are too rough for a fine climb.
        was_accurate, start = error <= ACCURACY, problem.evaluate(u)
        summit = _climb(problem, start, TOLERANCE if was_accurate else _ROUGH_CLIMB)
        u, changed = summit.point.u, False
        # Slices that crowd around a bend in a table hold for a shorter way than others.
        has_risen = has_tables and summit.point.value > start.value + 0.02
        if has_risen or np.abs(u - start.u).max(initial=0) >= 0.05:
            changed, error = problem.refine(u)
        if not (changed if was_accurate else error <= ACCURACY):
            return summit._replace(error=error)
    return summit._replace(error=error, converged=False)


def _approach(problem: Problem, u: np.ndarray) -> np.ndarray:
    """The coarsest tables can misplace a summit by far, and accurate ones are slow to climb."""
    for _ in range(_MAX_APPROACHES):
        if not problem.refine_sketch(u):
            break
        start = problem.nearby(u)
        top = climb(problem.nearby, start, *problem.bounds, 0.02, max_steps=25).point
        u = top.u
        if top.value - start.value < 0.1:
            break
    return u


def _climb(problem: Problem, start: Point, tolerance: float) -> Summit:
    """On the sketch as far as that leads, then on the likelihood itself."""
    curvature = None
    if problem.sketch is not None:
        problem.match(start)
        # Coarse tables are too uneven to be climbed to the very top.
        near = max(tolerance, SEARCH_TOLERANCE * problem.likelihood.has_tables)
        rough = climb(problem.nearby, problem.nearby(start.u), *problem.bounds, near, max_steps=20)
        if (reached := problem.evaluate(rough.point.u)).value >= start.value:
            start, curvature = reached, rough.curvature
    roughness = _ROUGHNESS * len(problem.likelihood.scored)
    return climb(
        problem.evaluate, start, *problem.bounds, tolerance, curvature, roughness=roughness
    )


def _may_surpass(problem: Problem, rival: Summit, best: Summit) -> bool:
    """Whether a summit of the coarse rules could be the higher one under the accurate rules."""
    point = problem.evaluate(rival.point.u)
    low, high = (each - point.u for each in problem.bounds)
    gain = best_step(rival.curvature, point.gradient, low, high, 1.0)[1]
    return point.value + 3 * gain + 0.1 > best.point.value


def _summits(
    problem: Problem,
    evaluate: Callable[[np.ndarray], Point],
    starts: Iterable[np.ndarray],
    tolerance: float,
) -> list[Summit]:
    """The distinct summits that these starts lead to, the highest first."""
    summits: list[Summit] = []

    def is_known(place: Summit) -> bool:
        return any(_leads_to(place, summit, tolerance) for summit in summits)

    for u in starts:
        summit = climb(evaluate, evaluate(u), *problem.bounds, tolerance, is_known=is_known)
        if not is_known(summit):
            summits.append(summit)
    return sorted(summits, key=lambda summit: -summit.point.value)


def _leads_to(place: Summit, summit: Summit, tolerance: float) -> bool:
    """Whether the next step from `place` aims at this summit, and at its height."""
    miss = place.point.u + place.step - summit.point.u - summit.step
    excess = place.point.value + place.gain - summit.point.value - summit.gain
    lower = place.point.value < summit.point.value + tolerance
    close = miss @ summit.curvature @ miss < 2 and place.gain < 10
    return bool(lower and close and abs(excess) < 0.3 * place.gain + 5 * tolerance)
