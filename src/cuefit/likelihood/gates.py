"""The chance that two Gaussian measurements pass a gate on the evidence for one cause.

In the right coordinates either signal is `peak + u² − v²`, with u and v independent. The spread
of u is always the smaller, and a threshold leaves an interval in v.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import roots_hermitenorm

from cuefit.likelihood import normal
from cuefit.likelihood.linear import Spread, dot, given, moments
from cuefit.likelihood.roots import of_square
from cuefit.likelihood.rules import MAX_PANELS, legendre
from cuefit.likelihood.task import ENDLESS, Panel, Report, Row, Window
from cuefit.observer.decisions import Soft
from cuefit.observer.gaussian import GaussianBelief
from cuefit.observer.parameters import Array
from cuefit.observer.percept import Signal

_HERMITE_PER_PANEL, _MIDPOINTS_PER_PANEL = 4, 24
# The rule of n panels starts at panel n − 1 of this table.
_HERMITE = np.hstack(
    [roots_hermitenorm(_HERMITE_PER_PANEL * 2**k) for k in range(MAX_PANELS.bit_length())]
).reshape(2, -1, _HERMITE_PER_PANEL)


class Saddle(NamedTuple):
    peak: Array
    u: Array
    v: Array
    u_spread: Array | None
    """None where u has one value."""
    v_spread: Array


def saddle(signal: Signal, spread: Spread, belief: GaussianBelief, on_a_line: bool) -> Saddle:
    """The distribution of the signal, for measurements that may be confined to a line."""
    shape = _signed_saddle(signal, spread, belief, on_a_line)
    return shape._replace(u=jnp.abs(shape.u), v=jnp.abs(shape.v))


def _signed_saddle(
    signal: Signal, spread: Spread, belief: GaussianBelief, on_a_line: bool
) -> Saddle:
    if signal == "closeness":
        difference = spread.along([1.0, -1.0])
        distance = spread.mean[0] - spread.mean[1]
        return Saddle(0.0, 0.0, distance, None, jnp.sqrt(dot(difference, difference)))
    centre, prior = belief.views[0]["prior_mean"], belief.views[0]["sigma_prior"] ** 2
    first, second = (sigma**2 for sigma in belief.sigmas)
    scales = [jax.lax.rsqrt(first + prior), jax.lax.rsqrt(second + prior)]
    correlation = prior * scales[0] * scales[1]
    unshared = (first * second + prior * (first + second)) * (scales[0] * scales[1]) ** 2
    along = jnp.sqrt(correlation / (1 + correlation)) / 2
    across = jnp.sqrt(correlation * (1 + correlation) / unshared) / 2
    # u + v and u − v. Scaling one up and the other down to equal spreads decorrelates u and v.
    offsets = [mean - centre for mean in spread.mean]
    sides = [[(along + s * across) * scales[0], (along - s * across) * scales[1]] for s in (1, -1)]
    plus, minus = ([dot(side, offsets), *spread.along(side)] for side in sides)
    boost = jnp.sqrt(jnp.sqrt(dot(minus[1:], minus[1:]) / dot(plus[1:], plus[1:])))
    u, v = (
        [(a * boost + sign * b / boost) / 2 for a, b in zip(plus, minus, strict=True)]
        for sign in (1, -1)
    )
    return Saddle(
        belief.perceive([centre, centre]).log_odds,
        u[0],
        v[0],
        None if on_a_line else jnp.sqrt(dot(u[1:], u[1:]) + 1e-12),
        jnp.sqrt(dot(v[1:], v[1:])),
    )


def within(shape: Saddle, low: Array | None, high: Array | None, row: Row) -> Array:
    """The chance that the signal lies in an interval."""
    if low is None or high is None:
        return _beyond(shape, high if low is None else low, -1.0 if low is None else 1.0, row)
    # Subtract the two tails that are smaller.
    side = jnp.where(low + high > 2 * (shape.peak + shape.u**2 - shape.v**2), 1.0, -1.0)
    return side * (_beyond(shape, low, side, row) - _beyond(shape, high, side, row))


def _beyond(shape: Saddle, level: Array, side: Array, row: Row) -> Array:
    """The chance that the signal lies above `level`, or for a negative `side`, below it."""
    height = shape.peak - level

    def in_v(half_width: Array) -> Array:
        near, far = (shape.v - half_width) / shape.v_spread, (shape.v + half_width) / shape.v_spread
        return normal.above(side * near) - side * normal.above(far)

    if shape.u_spread is None:
        return in_v(of_square(height + shape.u**2)) / row.outer.among

    def mass(low: Array, high: Array) -> Array:
        """That of |u|."""
        ends = [[(end + s * shape.u) / shape.u_spread for end in (low, high)] for s in (1, -1)]
        return normal.between(*ends[0]) + normal.between(*ends[1])

    # The nodes are even in |u| + half width, in which the hyperbola has no square-root edge.
    vertex, extent = of_square(-height), row.reach * shape.u_spread
    nearest = jnp.maximum(shape.u - extent, vertex)
    farthest = shape.u + jnp.hypot(jnp.maximum(vertex - shape.u, 0), extent)
    start = jnp.where(
        shape.u - extent > vertex,
        nearest + of_square(height + nearest**2),
        jnp.sqrt(jnp.abs(height) + 1e-30),
    )
    step = (farthest + of_square(height + farthest**2) - start) / row.outer.among
    ends = [start + step * (row.outer.number + k) for k in (0, 1)]
    t, spacing = legendre(Panel(0, 1))
    cone = ends[0] + step * t
    inverse = 1 / cone
    u, half_width = (cone - height * inverse) / 2, (cone + height * inverse) / 2
    low, high = ((end - height / end) / 2 for end in ends)
    # Only the shape of the weights is taken from the nodes; the panel's mass is exact.
    closest = jax.lax.stop_gradient(jnp.clip(shape.u, low, high) - shape.u)
    precision = 0.5 / shape.u_spread**2
    bells = (jnp.exp((closest**2 - (u + s * shape.u) ** 2) * precision) for s in (1, -1))
    weights = sum(bells) * half_width * inverse * spacing
    passed = (weights * in_v(half_width)).sum(axis=0) / (weights.sum(axis=0) + 1e-100)
    is_first, is_last = row.outer.number == 0, row.outer.number == row.outer.among - 1
    panel = mass(jnp.where(is_first, vertex, low), jnp.where(is_last, 1e30, high))
    return passed * panel + jnp.where(is_first & (side < 0), mass(0.0, vertex), 0.0)


def within_bin(
    signal: Signal,
    spread: Spread,
    belief: GaussianBelief,
    report: Report,
    window: Window,
    row: Row,
) -> Array:
    """The chance of a discrete report without motor noise, with the signal beyond one level.

    Each value of the estimate confines the measurements to a line, and moves u and v in proportion.
    The bin is cut in three where the interval in v closes and opens, or comes nearest to that.
    """
    mean, deviation = moments(spread, belief, report)
    values = mean + deviation * np.array([[0.0], [1.0]])
    on_lines = given(spread, belief, report._replace(low=values))[1]
    peak, u, v, _, v_spread = _signed_saddle(signal, on_lines, belief, on_a_line=True)
    u = u + 0 * values
    low, high = (jnp.clip((end - mean) / deviation, -row.reach, row.reach) for end in report[2:4])
    if signal == "odds":
        vertex = of_square(sum(end for end in window if end is not None) - peak)
        cuts = (jnp.stack([-vertex, vertex]) - u[0]) / (jnp.abs(u[1] - u[0]) + 1e-12)
    else:
        cuts = np.array([[-1.0], [1.0]])
    ends = jax.lax.stop_gradient(jnp.clip(cuts, low, high))
    ends = jnp.concatenate([low[None], ends, high[None]])[:, None]
    # Nodes crowd towards the ends of each piece, which takes the edge off a square root.
    t, spacing = legendre(row.outer)
    widths = ends[1:] - ends[:-1]
    z = ends[:-1] + widths * t * t * (3 - 2 * t)
    weights = widths * 6 * t * (1 - t) * spacing * row.outer.among * normal.density(z)
    shape = Saddle(
        peak, u[0] + z * (u[1] - u[0]), jnp.abs(v[0] + z * (v[1] - v[0])), None, v_spread
    )
    return (weights * within(shape, *window, row)).sum(axis=(0, 1))


def softly(shape: Saddle, decision: Soft, result: int, window: Window | None, row: Row) -> Array:
    """The mean chance of one result of a soft decision, where the signal lies in its window."""
    if shape.u_spread is None:
        u, weights = jnp.asarray(shape.u)[None], 1 / row.outer.among[None]
    else:
        nodes, weights = _hermite(row.outer)
        u = shape.u + shape.u_spread * nodes
    height = (shape.peak + u * u)[:, None]
    if window is None:
        places = row.inner.number * _MIDPOINTS_PER_PANEL + np.arange(_MIDPOINTS_PER_PANEL)[:, None]
        step = 2 * row.reach / (row.inner.among * _MIDPOINTS_PER_PANEL)
        z = (places + 0.5) * step - row.reach
    else:
        z, step = _nodes_within(shape, height, window, row)
    v = shape.v + shape.v_spread * z
    chances = decision.either(height - v * v, row.p)[result] * weights[:, None]
    if window is None:  # All values of u share their nodes.
        return (chances.sum(axis=0) * normal.density(z)).sum(axis=0) * step
    return (chances * normal.density(z) * step).sum(axis=(0, 1))


def _nodes_within(shape: Saddle, height: Array, window: Window, row: Row) -> tuple[Array, Array]:
    """Standard scores of v, and their spacing, on the two stretches that the window leaves."""
    far = ENDLESS if window[0] is None else of_square(height - window[0])
    near = 0.0 if window[1] is None else of_square(height - window[1])
    t, spacing = legendre(row.inner)
    ends = [
        jnp.clip((end - shape.v) / shape.v_spread, -row.reach, row.reach) + 0 * height
        for end in (-far, -near, near, far)
    ]
    pieces = (ends[:2], ends[2:])
    return (
        jnp.concatenate([low + (high - low) * t for low, high in pieces], axis=1),
        jnp.concatenate([(high - low) * spacing for low, high in pieces], axis=1),
    )


def _hermite(panel: Panel) -> tuple[Array, Array]:
    nodes, weights = jnp.asarray(_HERMITE)[:, (panel.among - 1 + panel.number).astype(int)]
    return nodes.T, weights.T * normal.density(0.0)
