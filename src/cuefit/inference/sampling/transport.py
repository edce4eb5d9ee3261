"""The change of variables under which the posterior is nearly a standard Gaussian.

If each subject's likelihood were Gaussian in the links, the means and the subjects would be
jointly Gaussian given the spreads. The sampler moves the residuals of that Gaussian. This suits
well and poorly measured parameters at once, where the centred and the non-centred forms each have
a funnel. The Jacobian is exact, so a poor approximation costs time and never biases a draw.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import cho_solve, solve_triangular

from cuefit.inference.sampling.layout import Hierarchy
from cuefit.inference.sampling.priors import Prior
from cuefit.observer.parameters import Array


class Approximation(NamedTuple):
    """A subject's log-likelihood is near `pull @ link - link @ curvature @ link / 2`."""

    pull: np.ndarray
    curvature: np.ndarray
    spread_centre: np.ndarray
    spread_root: np.ndarray
    """The log spreads are near `spread_centre + spread_root @ z`, for a standard Gaussian z."""


class Position(NamedTuple):
    means: Array
    log_spreads: Array
    links: Array
    """Subjects x links."""
    log_prior: Array
    """The density of the sampler's variables, but for the likelihood and a constant."""


def n_variables(hierarchy: Hierarchy) -> int:
    n_subjects, n_links, n_means = hierarchy.design.shape
    n_spreads = len(hierarchy.patterns)
    return n_means + (n_spreads + n_subjects * n_links if n_spreads else 0)


@jax.jit
def position(hierarchy: Hierarchy, near: Approximation, z: Array) -> Position:
    """Where the sampler's variables lead. They are the spreads', the means', then the subjects'."""
    design, n_spreads = hierarchy.design, len(hierarchy.patterns)
    z_spreads, z_means, z_links = jnp.split(z, [n_spreads, n_spreads + design.shape[2]])
    log_spreads = near.spread_centre + near.spread_root @ z_spreads

    # What each subject tells about the means, once their own links are integrated out.
    curvature: Array = near.curvature
    pull: Array = near.pull[..., None]
    if n_spreads:
        covariance = jnp.tensordot(jnp.exp(2 * log_spreads), hierarchy.patterns, 1)
        spread_root = jnp.linalg.cholesky(covariance)
        precision = cho_solve((spread_root, True), jnp.eye(len(covariance)))
        roots = jnp.linalg.cholesky(curvature + precision)
        passed = precision @ cho_solve((roots, True), jnp.concatenate([pull, curvature], axis=2))
        pull, curvature = passed[..., :1], passed[..., 1:]
    prior = hierarchy.mean_priors
    total = jnp.diag(prior.sd**-2) + (design.mT @ curvature @ design).sum(axis=0)
    total_pull = (prior.mean / prior.sd**2)[:, None] + (design.mT @ pull).sum(axis=0)
    means, log_prior = _gaussian(jnp.linalg.cholesky(total), total_pull[:, 0], z_means)
    log_prior += _log_density(prior, means)
    expected = design @ means
    if not n_spreads:
        return Position(means, log_spreads, expected, log_prior)

    links, jacobian = _gaussian(
        roots, near.pull + expected @ precision, z_links.reshape(expected.shape)
    )
    offsets = links - expected
    log_prior += jacobian + _log_density(hierarchy.spread_priors, log_spreads)
    log_prior -= ((offsets @ precision) * offsets).sum() / 2
    log_prior -= len(links) * jnp.log(jnp.diag(spread_root)).sum()
    return Position(means, log_spreads, links, log_prior)


def positions(hierarchy: Hierarchy, near: Approximation, draws: np.ndarray) -> Position:
    """The position of each row of `draws`, stacked on a first axis."""
    found = [position(hierarchy, near, z) for z in draws]
    return Position(*map(np.array, zip(*found, strict=True)))


def _gaussian(root: Array, pull: Array, z: Array) -> tuple[Array, Array]:
    """The draw that `z` stands for, given the root of the precision; and its log Jacobian."""
    whitened = solve_triangular(root, pull[..., None], lower=True) + z[..., None]
    draw = solve_triangular(root, whitened, lower=True, trans=1)[..., 0]
    return draw, -jnp.log(jnp.diagonal(root, axis1=-2, axis2=-1)).sum()


def _log_density(prior: Prior, x: Array) -> Array:
    first, step = prior.nodes[:, 0], prior.nodes[:, 1] - prior.nodes[:, 0]
    place = (x - first) / step
    below = jnp.clip(jnp.floor(jax.lax.stop_gradient(place)), 0, prior.nodes.shape[1] - 2)
    low, high = jnp.take_along_axis(
        prior.log_density, below.astype(int)[:, None] + jnp.arange(2), 1
    ).T
    return (low + (high - low) * (place - below)).sum()
