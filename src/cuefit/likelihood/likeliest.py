"""The chance that one of five causal structures is the likeliest, exactly along parallel lines.

Its lead over each rival is a parabola there, so the chance is a sum of normal tails at their roots.
Where two roots meet, between two lines, each line takes the mean over the cell that it stands for.
Arrays end in rivals x lines x rows.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.likelihood import normal
from cuefit.likelihood.linear import dot
from cuefit.likelihood.roots import of_square
from cuefit.observer.gaussian import GaussianBelief
from cuefit.observer.parameters import Array

_ANGLES = np.arange(16)[:, None] * np.pi / 16
_SIDES = np.array([-1.0, 1.0])[:, None, None, None]

stop = jax.lax.stop_gradient


class _Leads(NamedTuple):
    """`peak + y' form y`, for measurements at y from the prior's mean."""

    peak: Array
    form: list[list[Array]]

    @classmethod
    def of(cls, structure: int, belief: GaussianBelief) -> "_Leads":
        unit, scale = np.eye(3), stop(belief.sigmas[0])
        probes = np.array([np.zeros(3), *(a + b for a, b in product(unit, unit))]).T[..., None]
        x = [belief.views[0]["prior_mean"] + scale * each for each in probes]
        weights = list(belief.perceive(x).log_weights)
        leads = weights.pop(structure) - jnp.stack(weights)
        sums = ((leads[:, 1:] - leads[:, :1]) / scale**2).reshape(len(leads), 3, 3, 1, -1)
        form = [
            [sums[:, i, j] / 2 - (sums[:, i, i] + sums[:, j, j]) / 8 for j in range(3)]
            for i in range(3)
        ]
        return cls(leads[:, :1], form)

    def times(self, y: Sequence[Array]) -> list[Array]:
        return [dot(row, y) for row in self.form]


def chance(
    structure: int,
    belief: GaussianBelief,
    mean: list[Array],
    axes: Array,
    z: list[Array],
    spacings: list[Array],
    drifts: list[list[Array]],
) -> Array:
    """On lines in the plane of the first two `axes`, which `z` numbers.

    `drifts` are the changes of the `mean` from node to node, along each axis of a hidden value.
    """
    leads = _Leads.of(structure, belief)
    along, *across = _directions(leads, axes)[: len(z) + 1]
    y = [
        each - belief.views[0]["prior_mean"] + dot([axis[channel] for axis in across], z)
        for channel, each in enumerate(mean)
    ]
    pull, pulled = leads.times(along), leads.times(y)
    bend = -dot(pull, along)
    flatness = 1 / jnp.where(jnp.abs(bend) > 1e-13, bend, 1e-13)  # As under a very narrow prior.
    apex = dot(pull, y) * flatness
    square = (leads.peak + dot(pulled, y)) * flatness + apex * apex

    # How far the apex and the square move from a line to its cell's border, along each axis.
    steps = [[each * spacings[k] for each in axis] for k, axis in enumerate(across)] + drifts
    shifts = [dot(pull, step) * flatness / 2 for step in steps]
    pairs = zip(steps, shifts, strict=True)
    growths = [dot(pulled, step) * flatness + 2 * apex * shift for step, shift in pairs]
    spread = _length(growths)
    half_width = _unbiased(partial(_mean_root, square), spread)
    rate = _SIDES * half_width / (2 * jnp.maximum(square, spread))
    moves = [shift + rate * growth for shift, growth in zip(shifts, growths, strict=True)]
    return _all_hold(apex + _SIDES * half_width, flatness > 0, moves)


def _directions(leads: _Leads, axes: Array) -> list[list[Array]]:
    """Along the lines, then across. An edge that ran along them would be a jump between two."""

    def at(angle: Array) -> list[Array]:
        return [jnp.cos(angle) * a + jnp.sin(angle) * b for a, b in zip(*axes[:2], strict=True)]

    bends = stop(jnp.abs(dot(leads.times(at(_ANGLES)), at(_ANGLES))))
    steepness = (bends / (bends.max(axis=1, keepdims=True) + 1e-300)).min(axis=0)
    angle = steepness.argmax(axis=0) * _ANGLES[1]
    return [at(angle), at(angle + np.pi / 2), list(axes[2])]


def _all_hold(roots: Array, within: Array, moves: list[Array]) -> Array:
    """The normal mass where each lead holds: `within` its two roots, or else outside them."""

    def holds(lead: int, t: Array) -> Array:
        inside = 1.0 * (roots[0, lead] < t) - (roots[1, lead] < t)
        return jnp.where(within[lead], inside, 1 - inside)

    # From 0 outwards, each root at which the other leads hold adds its tail or takes it away.
    leads = range(len(within))
    begins, side = jnp.where(within, -_SIDES, _SIDES), jnp.where(roots >= 0, 1.0, -1.0)
    held = [jnp.where(np.equal(leads, k)[:, None, None], 1.0, holds(k, roots)) for k in leads]
    total = prod(holds(k, 0.0) for k in leads)
    total += (prod(held) * begins * side * normal.above(side * roots)).sum(axis=(0, 1))
    # Each root makes a corner with those of the leads before it.
    bell = stop(begins * jnp.exp(-roots * roots / 4 - normal.LOG_ROOT_TAU / 2))
    for k, end in product(leads[1:], (0, 1)):
        spread = _length([each[:, :k] - each[end, k] for each in moves])
        rounding = _unbiased(partial(_mean_corner, jnp.abs(roots[:, :k] - roots[end, k])), spread)
        is_open = prod(held[other][:, :k] for other in leads if other != k)
        total -= (is_open * bell[:, :k] * bell[end, k] * rounding).sum(axis=(0, 1))
    return total


def _length(parts: Sequence[Array]) -> Array:
    return jnp.sqrt(stop(sum(each * each for each in parts))) + 1e-30


def _unbiased(mean: Callable[[Array], Array], spread: Array) -> Array:
    """Set against the mean over twice the cell, a mean's bias cancels to fourth order."""
    return (4 * mean(spread) - mean(2 * spread)) / 3


def _mean_root(square: Array, spread: Array) -> Array:
    """The mean square root within `spread` of `square`, where there is one."""
    most, least = of_square(square + spread), of_square(square - spread)
    covered = jnp.clip(0.5 + square / (2 * spread), 0, 1)
    return covered * 2 / 3 * (most + least * least / (most + least + 1e-30))


def _mean_corner(gap: Array, spread: Array) -> Array:
    """How far the mean of max(x, 0) within `spread` of `gap` lies above its value there."""
    return jnp.maximum(spread - gap, 0) ** 2 / (4 * spread)
