"""Nodes for several averaged reports, which together leave the measurements little room.

A Gaussian is fitted to the measurements given the reports, by regressing the estimates on them
again and again. It only places the nodes, which crowd where it lives and thin out beyond.
"""

from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import solve_triangular

from cuefit.likelihood.rules import N_HERMITE
from cuefit.likelihood.task import Report, Row
from cuefit.observer.gaussian import structures_of
from cuefit.observer.parameters import Array, Values
from cuefit.observer.percept import FUSED
from cuefit.observer.senses import Senses

_ROUNDS, _DAMPING, _CORE = 8, 0.8, 2.5
_PROBE = np.sqrt(3.0)


def placement(
    senses: Senses, reports: Sequence[Report], row: Row
) -> Callable[[Values, list[Array]], tuple[Array, list[Array], Array]]:
    """From standard normal nodes to measurements, with the weights that this change needs."""
    basis = _basis(senses)
    located = [each for each in reports if not each.form.discrete]
    centre, root, extent = _fitted(senses, located, jax.lax.stop_gradient(row))

    def place(p: Values, z: list[Array]) -> tuple[Array, list[Array], Array]:
        stretched, mass, exponent = [], 1.0, 0.0
        for axis, (node, level) in enumerate(zip(z, row.levels, strict=True)):
            rate = jnp.arcsinh(extent[:, axis] / _CORE) / row.reach
            growth, plain = jnp.exp(rate * node), level < N_HERMITE
            stretched.append(jnp.where(plain, node, _CORE * (growth - 1 / growth) / 2))
            mass *= root[:, axis, axis] * jnp.where(
                plain, 1, _CORE * rate * (growth + 1 / growth) / 2
            )
            exponent += node * node
        means, loadings = centre @ basis.T, basis @ root
        x = [
            means[:, channel]
            + sum(loadings[:, channel, k] * each for k, each in enumerate(stretched))
            for channel in range(len(z))
        ]
        for value, (mean, spread) in zip(x, senses.measure_all(row.stimuli, p), strict=True):
            scale = 1 / spread
            mass, exponent = mass * scale, exponent - ((value - mean) * scale) ** 2
        return 0.0, x, mass * jnp.exp(exponent / 2)

    return place


def _basis(senses: Senses) -> np.ndarray:
    """The measurements, as sums of the disparities from the first cue and of that cue's own."""
    same, sources = np.eye(len(senses.layout)), structures_of(senses.layout, senses.pairs)[FUSED]
    disparities = [same[channel] for source in sources for channel in source[1:]]
    return np.column_stack([*disparities, *(same[list(each)].sum(axis=0) for each in sources)])


def _fitted(senses: Senses, reports: Sequence[Report], row: Row) -> tuple[Array, Array, Array]:
    """The Gaussian's mean and lower root (rows first), and how far each axis must extend."""
    basis, belief = _basis(senses), senses.gaussian_belief(row.p)
    inverse, n = np.linalg.inv(basis), len(basis)
    measured, aims = senses.measure_all(row.stimuli, row.p), [each.aim for each in reports]
    mean, spread = (jnp.stack(each, -1) for each in zip(*measured, strict=True))
    targets = jnp.stack([each.low for each in reports], -1)
    noises = jax.lax.stop_gradient(jnp.stack([each.noise for each in reports], -1))
    whitened, unaided = basis / spread[..., None], inverse * spread[:, None]
    probes = _PROBE * np.hstack([np.zeros((n, 1)), np.eye(n), -np.eye(n)])

    def improved(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        centre, root = state
        x = basis @ (centre[..., None] + root @ probes)
        percept = belief.perceive(list(x.transpose(1, 2, 0)))
        estimates = jnp.stack([percept.estimate(aim) for aim in aims]).transpose(2, 0, 1)
        middle, above, below = jnp.split(estimates, [1, n + 1], axis=-1)
        slopes, bends = (above - below) / (2 * _PROBE), (above + below - 2 * middle) / 6
        # What the regression leaves unexplained counts as further noise in the reports.
        blur = jnp.linalg.cholesky(
            2 * bends @ bends.mT + noises[..., None] ** 2 * np.eye(len(aims))
        )
        misses = targets[..., None] - middle - bends.sum(axis=-1, keepdims=True)
        seen = solve_triangular(blur, jnp.concatenate([slopes, misses], -1), lower=True)
        offsets = ((mean - centre @ basis.T) / spread)[..., None]
        system = jnp.concatenate([seen, jnp.concatenate([whitened @ root, offsets], -1)], -2)
        products = system[..., :n].mT @ system
        unit = jnp.linalg.cholesky(products[..., :n])
        columns = solve_triangular(
            unit, jnp.concatenate([root.mT, products[..., n:]], -1), lower=True
        )
        moments = columns[..., :n].mT @ columns
        covariance = _DAMPING * moments[..., :n] + (1 - _DAMPING) * root @ root.mT
        return centre + _DAMPING * moments[..., n], jnp.linalg.cholesky(covariance)

    start = mean @ inverse.T, jnp.linalg.cholesky(unaided @ unaided.mT)
    centre, root = jax.lax.fori_loop(0, _ROUNDS, improved, start)
    far = jnp.abs(centre - start[0]) + row.reach[:, None] * jnp.linalg.norm(unaided, axis=-1)
    return centre, root, far / jnp.diagonal(root, axis1=-2, axis2=-1)
