"""Inference by summing over sources, for any prior and noise law, and one or two cues."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.observer.parameters import Array, Values, view
from cuefit.observer.percept import Percept, logit, of_two_structures
from cuefit.observer.priors import GaussianPrior, UniformPrior
from cuefit.observer.senses import Senses

_UNDERFLOW = 1e-150  # Derivatives square it.


class Sources(NamedTuple):
    """The values that a source can take, down the first axis, with their prior weights."""

    points: Array
    one: Array
    two: Array | None = None
    """The weights of each pair of two sources; None where they are independent."""


class Fields(NamedTuple):
    """What the measurements say, before `p_common` enters."""

    log_ratio: Array
    fused: Array
    first: Array
    second: Array

    def percept(self, x: Sequence[Array], p: Values) -> Percept:
        estimates = [[self.fused] * len(x), [self.first, self.second][: len(x)]]
        return of_two_structures(x, self.log_ratio + logit(p["p_common"]), estimates)


def sources_for(
    senses: Senses, low: Array, high: Array, n_points: int, p: Values, thinning: Array = 1.0
) -> Sources:
    """A quadrature of the prior that serves measurements from `low` to `high`.

    The points lie in pieces that meet where the integrand has a cusp or a step. With `thinning`, so
    many times fewer of them have any weight.
    """
    own, channels = view(p, 0), range(len(senses.layout))
    limits, centre = senses.prior.limits(own), own.get("prior_mean", 0.0)
    # A noise law may have a cusp at 0, a read-out a step at its reference, and a prior a peak.
    joints, points, widths = [own.get("reference", 0.0)] * 2, [], []
    if "reference" not in own and senses.assumes_constant_noise:
        joints = [centre] * 2
    elif type(senses.prior) not in (GaussianPrior, UniformPrior):
        is_lower = centre < joints[0]
        joints = [jnp.where(is_lower, centre, joints[0]), jnp.where(is_lower, joints[0], centre)]
        first, last = jnp.clip(joints[0], *limits), jnp.clip(joints[1], *limits) + 1e-9
        place, spacing = _crowded(n_points // 4, thinning)
        points.append(first + (last - first) * place)
        widths.append((last - first) * spacing)
    place, spacing = _graded(n_points // 2, thinning)
    # Noise that grows with the source leaves the likelihood a long tail.
    tail = 1.0 if senses.assumes_constant_noise else n_points / thinning / 32
    for side, joint, end, limit in zip((-1, 1), joints, (low, high), limits, strict=True):
        joint = jnp.clip(joint, *limits)
        near, far = (
            jnp.stack(
                jnp.broadcast_arrays(*(senses.assumed_noise(x, each, p) for each in channels))
            )
            for x in (joint, end)
        )
        farthest = jnp.maximum(jnp.maximum(side * (end - joint), side * (centre - joint)), 0)
        span = jax.lax.stop_gradient(farthest + 6 * far.mean(axis=0))
        # Points crowd where the noise is least.
        core = span * jax.lax.stop_gradient(
            jnp.minimum(near.min(axis=0) / far.min(axis=0), 1) ** 0.6
        )
        extent = jnp.arcsinh(jnp.minimum(tail * span, side * (limit - joint)) / core)
        points.append(joint + side * core * jnp.sinh(extent * place))
        widths.append(core * extent * jnp.cosh(extent * place) * spacing)
    source, width = (jnp.concatenate(_aligned(each)) for each in (points, widths))
    return Sources(source, senses.prior.density(source, own) * width)


def _crowded(n_points: int, thinning: Array) -> tuple[Array, Array]:
    """Midpoints in (0, 1) and their spacing. Crowding at the ends keeps the rule exact there."""
    used = jnp.floor(n_points / thinning)
    t, layer = jnp.minimum((np.arange(n_points)[:, None] + 0.5) / used, 1), 5 / used
    rising, falling = jnp.tanh(t / layer), jnp.tanh((1 - t) / layer)
    place = (t - layer * (rising - falling + 1)) / (1 - 2 * layer)
    return place, (t < 1) * (rising**2 + falling**2 - 1) / (1 - 2 * layer) / used


def _graded(n_points: int, thinning: Array) -> tuple[Array, Array]:
    """The same, with the first seventh in a geometric series, for a peak of any width at 0."""
    place, spacing = _crowded(n_points, thinning)
    rate = 4 * jnp.sqrt(n_points / thinning)
    finest = jnp.exp(-rate / 7)
    grown, whole = finest * jnp.sinh(rate * place), jnp.arcsinh(finest * jnp.sinh(rate))
    slope = finest * rate * jnp.cosh(rate * place) / jnp.hypot(1, grown)
    return jnp.arcsinh(grown) / whole, spacing * slope / whole


def _aligned(pieces: Sequence[Array]) -> list[Array]:
    """With as many rows as the last, since a piece between two fixed joints has only one."""
    return [jnp.broadcast_to(each, (len(each), pieces[-1].shape[1])) for each in pieces]


def perceive_by_summing(senses: Senses, sources: Sources, p: Values, x: Sequence[Array]) -> Percept:
    return sum_over_sources(senses, sources, x, p, crossed=False).percept(x, p)


def sum_over_sources(
    senses: Senses, sources: Sources, x: Sequence[Array], p: Values, *, crossed: bool
) -> Fields:
    """The fields at each pair of measurements, or `crossed` at every combination of them."""
    shape = (-1, *[1] * max(map(jnp.ndim, x)))
    points, two = sources.points.reshape(shape[:-1] + sources.points.shape[1:]), sources.two
    one = sources.one.reshape(shape[:-1] + sources.one.shape[1:])
    statistic = senses.readout.statistic(points, view(p, 0))
    likelihoods = []
    for channel, measurement in enumerate(x):
        noise = senses.assumed_noise(points, channel, p)
        exponent = -(((measurement - points) / noise) ** 2) / 2
        # Every field is a ratio, so each measurement's largest term can be scaled to 1.
        largest = jax.lax.stop_gradient(jnp.where(one > 0, exponent, -jnp.inf).max(axis=0))
        likelihoods.append(jnp.exp(jnp.minimum(exponent - largest, 200.0)) / noise)

    def both(first: Array, second: Array) -> Array:
        return first.T @ second if crossed else (first * second).sum(axis=0)

    if two is None or len(x) == 1:
        evidence = [(each * one).sum(axis=0) + _UNDERFLOW for each in likelihoods]
        alone = [
            (each * one * statistic).sum(axis=0) / total
            for each, total in zip(likelihoods, evidence, strict=True)
        ]
        if len(x) == 1:
            return Fields(jnp.zeros_like(alone[0]), *alone * 3)
        if crossed:
            evidence[0], alone[0] = evidence[0][:, None], alone[0][:, None]
            alone[1] = alone[1][None, :]
        log_apart = jnp.log(evidence[0]) + jnp.log(evidence[1])
    else:
        first, second = likelihoods
        paired, located = (jnp.tensordot(two, each, 1) for each in (second, second * statistic))
        apart = both(first, paired) + _UNDERFLOW
        alone = [both(first * statistic, paired), both(first, located)]
        alone, log_apart = [each / apart for each in alone], jnp.log(apart)
    first, second = likelihoods[0] * one, likelihoods[1]
    together = both(first, second)
    # Measurements too far apart for their product to be held get the nearest finite answer.
    held = together > _UNDERFLOW
    together = jnp.where(held, together, _UNDERFLOW)
    weight = 1 / (1 + (senses.sigma(0, p) / senses.sigma(1, p)) ** 2)
    between = weight * alone[0] + (1 - weight) * alone[1]
    fused = jnp.where(held, both(first * statistic, second) / together, between)
    return Fields(jnp.log(together) - log_apart, fused, *alone)
