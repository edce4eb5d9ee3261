"""Subjects' exact likelihoods, as functions of the links."""

from collections.abc import Sequence

import numpy as np

from cuefit.inference.optimiser import Point
from cuefit.inference.problem import Problem
from cuefit.inference.sampling.layout import Layout
from cuefit.inference.search import maximise
from cuefit.likelihood.pool import Pool
from cuefit.trials import Trials


class Subject:
    """A link that this subject's trials do not reach has a gradient of 0."""

    def __init__(self, layout: Layout, trials: Trials) -> None:
        self.problem = Problem(trials, layout.observer, layout.options)
        names, self.n_links = layout.links.names, len(layout.links.names)
        self.places = [names.index(name) for name in self.problem.space.names]
        self.links = layout.links.only(self.places)

    def vector(self, link: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The likelihood's vector, and its derivatives (own links x places)."""
        u, slope = self.links.bounded(link[self.places])
        vector, slopes = self.problem.space.vector(u)
        return vector, slope[:, None] * slopes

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
        link[self.places] = self.links.at(maximise(self.problem).point.u)
        return link

    def _u(self, link: np.ndarray) -> np.ndarray:
        return self.links.bounded(link[self.places])[0]


class Cohort:
    """The joint likelihood of some subjects, with their integrals as fine as they are now."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        self._subjects = subjects
        lengths = [len(each.vector(np.zeros(each.n_links))[0]) for each in subjects]
        self._pool = Pool([each.problem.likelihood for each in subjects], lengths)

    def evaluate(self, links: np.ndarray) -> tuple[float, np.ndarray]:
        """The log-likelihood at these links (subjects x links), and its gradient."""
        placed = [each.vector(link) for each, link in zip(self._subjects, links, strict=True)]
        value, pulls = self._pool.evaluate([vector for vector, _ in placed])
        gradient = np.zeros(links.shape)
        for row, subject, (_, slopes), pull in zip(
            gradient, self._subjects, placed, pulls, strict=True
        ):
            row[subject.places] = slopes @ pull
        return value, gradient
