"""One model on one set of trials, as a function of its free coordinates."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from cuefit.errors import CuefitError
from cuefit.inference.optimiser import Point, Summit, best_step, climb
from cuefit.inference.options import FitOptions
from cuefit.inference.space import Space, fixed_values
from cuefit.inference.starts import starting_points
from cuefit.likelihood import ACCURACY, Likelihood, WeightedRows
from cuefit.observer import Observer
from cuefit.trials import Trials

SEARCH_TOLERANCE, TOLERANCE = 1e-2, 2e-5
_ROUGH_TOLERANCE = 5e-3
"""Of the integrals in a sketch, which steers the climb and traces the profiles."""
_ROUGH_TABLES, _ROUGH_CLIMB = 0.03, 0.3
_MAX_APPROACHES, _MAX_ROUNDS = 10, 6
_HOPELESS = -1e300
_WORTH_POLISHING = 2.0
"""How far the coarse rules might misjudge one summit against another."""


def likelihood_for(trials: Trials, observer: Observer, options: FitOptions) -> Likelihood:
    likelihood = Likelihood(
        trials,
        observer,
        split=options.split,
        fixed=fixed_values(trials, options),
        independent_reports=options.independent_reports,
        score=options.score,
    )
    if not likelihood.blocks:
        raise CuefitError(
            f"These trials hold no response for {observer.name} to fit (score: {options.score}). "
            "Check the response columns; ratings are scored by a model with '+ratings'."
        )
    return likelihood


class Problem:
    """Its `space` holds only the parameters that reach the likelihood."""

    def __init__(self, trials: Trials, observer: Observer, options: FitOptions) -> None:
        self.options = options
        self.likelihood = likelihood_for(trials, observer, options)
        self.space = Space(self.likelihood, options)
        self._is_conditional = bool((self.likelihood.power < 0).any())
        self._sketch = self.likelihood.sketch()
        self._rough: Likelihood | None = None
        self._sketch_error: Point | None = None
        unused = np.ones(len(self.space), dtype=bool)
        # Two points, since a gate that happens to be shut at one hides what lies behind it.
        for u in starting_points(self.space, trials, 3, seed=0)[1:]:
            if unused.any():
                unused &= (
                    np.diag(self._point(self._sketch or self.likelihood, u).information) < 1e-18
                )
        if unused.any():
            self.space = Space(
                self.likelihood, options, np.array(self.space.names)[unused].tolist()
            )

    def rows(self, u: np.ndarray, of: WeightedRows | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihood of each row, by default the likelihood's own, and its scores."""
        vector, slopes = self.space.vector(u)
        values, scores = (of or self.likelihood).evaluate(vector)
        return values, slopes @ scores

    def evaluate(self, u: np.ndarray) -> Point:
        return self._point(self.likelihood, u)

    def nearby(self, u: np.ndarray) -> Point:
        """As `evaluate`, but from the sketch if there is one, matched to the last polished top."""
        if self._sketch is None:
            return self.evaluate(u)
        point, error = self._point(self._sketch, u), self._sketch_error
        if error is None:
            return point
        value = point.value + error.value + error.gradient @ (u - error.u)
        return Point(u, float(value), point.gradient + error.gradient, point.information)

    def _point(self, rows: WeightedRows, u: np.ndarray) -> Point:
        (values, scores), weights = self.rows(u, rows), rows.weights
        if not np.isfinite(scores).all():  # As under a prior with no mass left within its cut.
            return Point(u, _HOPELESS, np.zeros(len(u)), np.eye(len(u)))
        if self._is_conditional and isinstance(rows, Likelihood):
            of_trials = np.array([rows.by_trial(each) for each in scores])
            information = of_trials @ of_trials.T
        else:
            information = (scores * np.maximum(weights, 0)) @ scores.T
        return Point(u, float(values @ weights), scores @ weights, information)

    def match(self, top: Point) -> None:
        """Make `nearby` agree with this exact point."""
        if self._sketch is not None:
            rough = self._point(self._sketch, top.u)
            self._sketch_error = top._replace(
                value=top.value - rough.value, gradient=top.gradient - rough.gradient
            )

    def refine(self, u: np.ndarray) -> tuple[bool, float]:
        """Make the integrals accurate at `u`. Gives whether any changed, and the largest error."""
        changed, errors = self.likelihood.refine(self.space.vector(u)[0])
        if changed and self.likelihood.effort > 2:
            self._refine_sketch(u)
        return changed, float(errors.max())

    def _refine_sketch(self, u: np.ndarray) -> bool:
        trials, observer = self.likelihood.trials, self.likelihood.binding.observer
        rough = self._rough = self._rough or likelihood_for(trials, observer, self.options)
        changed, _ = rough.refine(self.space.vector(u)[0], _ROUGH_TOLERANCE, _ROUGH_TABLES)
        self._sketch, self._sketch_error = rough.sketch() or rough, None
        return changed

    def _approach(self, u: np.ndarray) -> np.ndarray:
        """The coarsest tables can misplace a summit by far, and accurate ones are slow to climb."""
        for _ in range(_MAX_APPROACHES):
            if not self._refine_sketch(u):
                break
            start, bounds = self.nearby(u), (self.space.low, self.space.high)
            top = climb(self.nearby, start, *bounds, 2 * SEARCH_TOLERANCE, max_steps=25).point
            u = top.u
            if top.value - start.value < 0.1:
                break
        return u

    def maximise(self) -> Summit:
        """The best summit from all starts, with the integrals accurate there."""
        starts = starting_points(
            self.space, self.likelihood.trials, self.options.starts, self.options.seed
        )
        if sample := (self._sketch or self.likelihood).sample():
            rough = self._search(partial(self._point, sample), starts, 0.2)
            starts = np.array([each.point.u for each in rough])
        summits = self._search(self.nearby, starts, SEARCH_TOLERANCE)
        if summits[0].point.value == _HOPELESS:
            raise CuefitError(
                f"{self.likelihood.binding.observer.name} has no finite likelihood at any start. "
                "Check the fixed values and the bounds, and the formulas of any part of your own."
            )
        best = self.polish(summits[0].point.u)
        bar = min(best.point.value, summits[0].point.value) - _WORTH_POLISHING
        for summit in summits[1:]:
            if summit.point.value > bar and self._may_surpass(summit, best):
                best = max(best, self.polish(summit.point.u), key=lambda each: each.point.value)
        return best

    def _may_surpass(self, rival: Summit, best: Summit) -> bool:
        """Whether a summit of the coarse rules could be the higher one under the accurate rules."""
        point = self.evaluate(rival.point.u)
        room = self.space.low - point.u, self.space.high - point.u
        gain = best_step(rival.curvature, point.gradient, *room, 1.0)[1]
        return point.value + 3 * gain + 0.1 > best.point.value

    def _search(
        self,
        evaluate: Callable[[np.ndarray], Point],
        starts: Iterable[np.ndarray],
        tolerance: float,
    ) -> list[Summit]:
        """The distinct summits that these starts lead to, the highest first."""
        summits: list[Summit] = []

        def is_known(place: Summit) -> bool:
            return any(_leads_to(place, summit, tolerance) for summit in summits)

        bounds = self.space.low, self.space.high
        for u in starts:
            summit = climb(evaluate, evaluate(u), *bounds, tolerance, is_known=is_known)
            if not is_known(summit):
                summits.append(summit)
        return sorted(summits, key=lambda summit: -summit.point.value)

    def polish(self, u: np.ndarray) -> Summit:
        """Climb from near a summit, refining the integrals until they are accurate at its top."""
        low, high = self.space.low, self.space.high
        u = self._approach(u) if self.likelihood.has_tables else u
        error = self.refine(u)[1]
        for _ in range(_MAX_ROUNDS):
            # Integrals that cannot be made accurate are too rough for a fine climb.
            was_accurate = error <= ACCURACY
            tolerance = TOLERANCE if was_accurate else _ROUGH_CLIMB
            start, curvature = self.evaluate(u), None
            if self._sketch is not None:
                self.match(start)
                # Coarse tables are too uneven to be climbed to the very top.
                near = max(tolerance, SEARCH_TOLERANCE * self.likelihood.has_tables)
                rough = climb(self.nearby, self.nearby(u), low, high, near, max_steps=20)
                reached = self.evaluate(rough.point.u)
                if reached.value >= start.value:
                    start, curvature = reached, rough.curvature
            summit = climb(self.evaluate, start, low, high, tolerance, curvature)
            moved, u = np.abs(summit.point.u - u).max(initial=0), summit.point.u
            changed, error = self.refine(u) if moved >= 0.05 else (False, error)
            if not (changed if was_accurate else error <= ACCURACY):
                return summit._replace(error=error)
        return summit._replace(error=error, converged=False)


def _leads_to(place: Summit, summit: Summit, tolerance: float) -> bool:
    """Whether the next step from `place` aims at this summit, and at its height."""
    miss = place.point.u + place.step - summit.point.u - summit.step
    excess = place.point.value + place.gain - summit.point.value - summit.gain
    lower = place.point.value < summit.point.value + tolerance
    close = miss @ summit.curvature @ miss < 2 and place.gain < 10
    return bool(lower and close and abs(excess) < 0.3 * place.gain + 5 * tolerance)
