"""One subject's exact likelihood, as a function of the links."""

import numpy as np

from cuefit.inference.optimiser import Point
from cuefit.inference.problem import Problem
from cuefit.inference.sampling.layout import Layout
from cuefit.trials import Trials


class Subject:
    """A link that this subject's trials do not reach has a gradient of 0."""

    def __init__(self, layout: Layout, trials: Trials) -> None:
        self.problem = Problem(trials, layout.observer, layout.options)
        names, self.n_links = layout.links.names, len(layout.links.names)
        self.places = [names.index(name) for name in self.problem.space.names]
        self.links = layout.links.only(self.places)

    def evaluate(self, link: np.ndarray) -> tuple[float, np.ndarray]:
        """The log-likelihood and its gradient."""
        u, slope = self.links.bounded(link[self.places])
        values, scores = self.problem.rows(u)
        weights, gradient = self.problem.likelihood.weights, np.zeros(self.n_links)
        gradient[self.places] = slope * (scores @ weights)
        return float(values @ weights), gradient

    def point(self, link: np.ndarray) -> Point:
        """A rough value, with the information that a climb needs."""
        u, slope = self.links.bounded(link[self.places])
        point = self.problem.nearby(u)
        slopes = np.eye(self.n_links)[:, self.places] * slope
        return Point(
            link, point.value, slopes @ point.gradient, slopes @ point.information @ slopes.T
        )

    def by_trial(self, link: np.ndarray) -> np.ndarray:
        """The log-likelihood of each trial that is scored."""
        likelihood = self.problem.likelihood
        return likelihood.by_trial(self.problem.rows(self._u(link))[0])[likelihood.scored]

    def refine(self, link: np.ndarray) -> None:
        self.problem.refine(self._u(link))

    def best_fit(self, otherwise: np.ndarray) -> np.ndarray:
        """The links of the maximum-likelihood fit."""
        link = otherwise.copy()
        link[self.places] = self.links.at(self.problem.maximise().point.u)
        return link

    def _u(self, link: np.ndarray) -> np.ndarray:
        return self.links.bounded(link[self.places])[0]
