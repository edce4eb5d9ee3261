"""One model on one set of trials, as a function of its free coordinates."""

import numpy as np

from cuefit.errors import CuefitError
from cuefit.inference.optimiser import Point
from cuefit.inference.options import FitOptions
from cuefit.inference.space import Space, fixed_values
from cuefit.inference.starts import starting_points
from cuefit.likelihood import Likelihood, WeightedRows
from cuefit.observer import Observer
from cuefit.trials import Trials

_ROUGH_TOLERANCE, _ROUGH_TABLES = 5e-3, 0.03
"""Of the integrals in a sketch, which steers the climb and traces the profiles."""
HOPELESS = -1e300
"""The value where there is no finite likelihood."""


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
        self.sketch = self.likelihood.sketch()
        self._rough: Likelihood | None = None
        self._sketch_error: Point | None = None
        unused = np.ones(len(self.space), dtype=bool)
        # Two points, since a gate that happens to be shut at one hides what lies behind it.
        for u in starting_points(self.space, trials, 3, seed=0)[1:]:
            if unused.any():
                unused &= np.diag(self.point(self.sketch or self.likelihood, u).information) < 1e-18
        if unused.any():
            self.space = Space(
                self.likelihood, options, np.array(self.space.names)[unused].tolist()
            )

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return self.space.low, self.space.high

    def rows(self, u: np.ndarray, of: WeightedRows | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihood of each row, by default the likelihood's own, and its scores."""
        vector, slopes = self.space.vector(u)
        values, scores = (of or self.likelihood).evaluate(vector)
        return values, slopes @ scores

    def evaluate(self, u: np.ndarray) -> Point:
        return self.point(self.likelihood, u)

    def nearby(self, u: np.ndarray) -> Point:
        """As `evaluate`, but from the sketch if there is one, matched to the last polished top."""
        if self.sketch is None:
            return self.evaluate(u)
        point, error = self.point(self.sketch, u), self._sketch_error
        if error is None:
            return point
        value = point.value + error.value + error.gradient @ (u - error.u)
        return Point(u, float(value), point.gradient + error.gradient, point.information)

    def point(self, rows: WeightedRows, u: np.ndarray) -> Point:
        (values, scores), weights = self.rows(u, rows), rows.weights
        if not np.isfinite(scores).all():  # As under a prior with no mass left within its cut.
            return Point(u, HOPELESS, np.zeros(len(u)), np.eye(len(u)))
        if self._is_conditional and isinstance(rows, Likelihood):
            of_trials = np.array([rows.by_trial(each) for each in scores])
            information = of_trials @ of_trials.T
        else:
            information = (scores * np.maximum(weights, 0)) @ scores.T
        return Point(u, float(values @ weights), scores @ weights, information)

    def match(self, top: Point) -> None:
        """Make `nearby` agree with this exact point."""
        if self.sketch is not None:
            rough = self.point(self.sketch, top.u)
            self._sketch_error = top._replace(
                value=top.value - rough.value, gradient=top.gradient - rough.gradient
            )

    def refine(self, u: np.ndarray) -> tuple[bool, float]:
        """Make the integrals accurate at `u`. Gives whether any changed, and the largest error."""
        changed, errors = self.likelihood.refine(self.space.vector(u)[0])
        if changed and self.likelihood.effort > 2:
            self.refine_sketch(u)
        return changed, float(errors.max())

    def refine_sketch(self, u: np.ndarray) -> bool:
        """Give the sketch rules of its own, roughly right at `u`. Gives whether any changed."""
        trials, observer = self.likelihood.trials, self.likelihood.binding.observer
        rough = self._rough = self._rough or likelihood_for(trials, observer, self.options)
        changed, _ = rough.refine(self.space.vector(u)[0], _ROUGH_TOLERANCE, _ROUGH_TABLES)
        self.sketch, self._sketch_error = rough.sketch() or rough, None
        return changed
