"""A Gaussian for each subject's likelihood, fitted where the posterior lies.

It begins at the maximum-likelihood fits. Those often sit on a bound or far out on a ridge, so they
are first drawn in by the prior, and then the curvature is averaged over the posterior's width.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import optimize

from cuefit.inference.optimiser import Point, climb
from cuefit.inference.sampling.layout import Hierarchy, Layout
from cuefit.inference.sampling.subject import Subject
from cuefit.inference.sampling.transport import Approximation, n_variables, positions

_CLIMBS, _AVERAGINGS = 3, 8
_DRAWS_PER_LINK = 5
_SPREAD_STRIDE = 0.5
_MOST_NARROWING = 8.0


def approximate(layout: Layout, check_stop: Callable[[], None]) -> Approximation:
    hierarchy, rng = layout.hierarchy, np.random.default_rng(layout.options.seed)
    subjects = [Subject(layout, trials) for trials in layout.subjects]
    expected = hierarchy.design @ hierarchy.mean_priors.mean
    points = []
    for subject, typical in zip(subjects, expected, strict=True):
        check_stop()
        points.append(subject.point(subject.best_fit(typical)))
    spreads = hierarchy.spread_priors
    near = _touching(points, spreads.mean, np.diag(spreads.sd))

    for _ in range(_CLIMBS if layout.hierarchical else 1):
        check_stop()
        near = _with_spreads(hierarchy, near)
        expected, precision = _gaussian_prior(hierarchy, near)
        points = [_mode(*each, precision) for each in zip(subjects, points, expected, strict=True)]
        near = _touching(points, near.spread_centre, near.spread_root)

    n_draws = _DRAWS_PER_LINK * len(layout.links.names) // 2 + 5
    for number in range(_AVERAGINGS):
        check_stop()
        near = _with_spreads(hierarchy, near)
        precision = _gaussian_prior(hierarchy, near)[1]
        z = rng.standard_normal((n_draws, n_variables(hierarchy)))
        z[:, : len(spreads.mean)] = 0
        draws = positions(hierarchy, near, np.vstack([z, -z])).links.swapaxes(0, 1)
        # Later rounds count less, so that the noise of the draws averages out.
        share = 1 / max(2, number - 1)
        sites = [
            _blended(pull, curvature, subject, links, precision, share)
            for pull, curvature, subject, links in zip(*near[:2], subjects, draws, strict=True)
        ]
        pull, curvature = map(np.array, zip(*sites, strict=True))
        near = near._replace(pull=pull, curvature=curvature)
    return _with_spreads(hierarchy, near)


def _gaussian_prior(hierarchy: Hierarchy, near: Approximation) -> tuple[np.ndarray, np.ndarray]:
    """Each subject's expected links, and their precision, at the centre of the posterior."""
    if not len(hierarchy.patterns):
        return hierarchy.mean_priors.mean[None], np.diag(hierarchy.mean_priors.sd**-2)
    means = positions(hierarchy, near, np.zeros((1, n_variables(hierarchy)))).means[0]
    covariance = np.tensordot(np.exp(2 * near.spread_centre), hierarchy.patterns, 1)
    return hierarchy.design @ means, np.linalg.inv(covariance)


def _touching(points: list[Point], centre: np.ndarray, root: np.ndarray) -> Approximation:
    """The Gaussians with the likelihoods' slope and information at these points.

    Towards a bound the likelihood flattens exponentially, which bends it by as much as its slope.
    The information misses that, and a straight slope would pull the population on without end.
    """
    curvature = np.array([each.information + np.diag(np.abs(each.gradient)) for each in points])
    pull = [each.gradient + own @ each.u for each, own in zip(points, curvature, strict=True)]
    return Approximation(np.array(pull), curvature, centre, root)


def _mode(subject: Subject, start: Point, expected: np.ndarray, precision: np.ndarray) -> Point:
    """The likelihood at its top under a Gaussian prior."""

    def with_prior(link: np.ndarray) -> Point:
        point, pull = subject.point(link), precision @ (expected - link)
        value = point.value + pull @ (link - expected) / 2
        return Point(link, value, point.gradient + pull, point.information + precision)

    far = np.full(len(expected), np.inf)
    summits = [climb(with_prior, with_prior(link), -far, far, 0.02) for link in (start.u, expected)]
    return subject.point(max(summits, key=lambda each: each.point.value).point.u)


def _blended(
    pull: np.ndarray,
    curvature: np.ndarray,
    subject: Subject,
    links: np.ndarray,
    precision: np.ndarray,
    share: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The Gaussian moved by `share` towards the straight line through the gradients at `links`."""
    middle = links.mean(axis=0)
    gradients = np.array([subject.point(link).gradient for link in links])
    # In the draws' own metric, so that narrow and wide directions are treated alike.
    root = np.linalg.cholesky(np.atleast_2d(np.cov(links.T, bias=True)))
    unroot = np.linalg.inv(root)
    slope = -unroot @ (links - middle).T @ gradients @ root / len(links)
    sizes, directions = np.linalg.eigh((slope + slope.T) / 2)
    seen = unroot.T @ (directions * sizes.clip(0, _MOST_NARROWING)) @ directions.T @ unroot
    blend, gradient = curvature + share * (seen - curvature), pull - curvature @ middle
    # A draw on a steep wall must not throw the centre further than the draws have looked.
    change = share * (gradients.mean(axis=0) - gradient)
    stride = np.linalg.norm(unroot @ np.linalg.solve(blend + precision, change))
    return gradient + change / max(stride, 1.0) + blend @ middle, blend


def _with_spreads(hierarchy: Hierarchy, near: Approximation) -> Approximation:
    """With Laplace's approximation of the log spreads, under the Gaussian likelihoods."""
    priors = hierarchy.spread_priors
    if not len(priors.mean):
        return near
    cost = partial(_spread_cost, hierarchy, near)
    # Differences must span many nodes of the priors' tables.
    steps = np.diag(np.minimum(priors.sd, 1.0) / 5)

    def gradient(x: np.ndarray) -> np.ndarray:
        return np.array([cost(x + step) - cost(x - step) for step in steps]) / (2 * np.diag(steps))

    # A likelihood that is locally a straight slope would reward a spread without end.
    bounds = near.spread_centre[:, None] + [-_SPREAD_STRIDE, _SPREAD_STRIDE]
    top = optimize.minimize(
        cost, near.spread_centre, jac=gradient, bounds=bounds, options={"maxiter": 15, "ftol": 1e-5}
    ).x
    bend = np.array([cost(top + 3 * step) + cost(top - 3 * step) for step in steps]) - 2 * cost(top)
    sd = np.maximum(bend / (3 * np.diag(steps)) ** 2, priors.sd**-2) ** -0.5
    return near._replace(spread_centre=top, spread_root=np.diag(sd))


def _spread_cost(hierarchy: Hierarchy, near: Approximation, log_spreads: np.ndarray) -> float:
    """Minus the log marginal density. All else is Gaussian, so its value at the centre tells it."""
    origin = np.zeros((1, n_variables(hierarchy)))
    at = positions(hierarchy, near._replace(spread_centre=log_spreads), origin)
    link = at.links[0]
    bent = np.einsum("si,sij,sj->", link, near.curvature, link)
    return float(bent / 2 - (near.pull * link).sum() - at.log_prior[0])
