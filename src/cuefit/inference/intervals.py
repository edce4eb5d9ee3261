"""Profile-likelihood intervals, which stay honest near a bound and on a ridge."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from cuefit.inference.optimiser import Point, best_step, climb
from cuefit.inference.problem import Problem

Z_95 = 1.959964
_NUDGE = 1e-3
_MAX_STRIDE = 1.5
_LEAST_SHARE = 0.2
_DAMPING = 1.0


class Higher(Exception):
    """The profile passed above the optimum, at this point."""

    def __init__(self, point: Point) -> None:
        self.point = point


class _Ridge(NamedTuple):
    """A place on a profile, with the quadratic that holds there."""

    u: np.ndarray
    gradient: np.ndarray
    curvature: np.ndarray
    root: float
    """Of twice the drop from the optimum."""


def observed_curvature(problem: Problem, top: Point) -> np.ndarray:
    """Minus the Hessian, from differences of the gradient, kept from falling to 0 by chance."""
    problem.match(top)
    # The error of a difference grows with the curvature, and would swamp that along a ridge.
    nudges = np.clip(0.1 / (np.diag(top.information) + 1e-9), 1e-6, _NUDGE)
    if problem.likelihood.is_bumpy:
        nudges = 0.5 / np.sqrt(np.diag(top.information) + 25)
    nudges = np.where(top.u + nudges > problem.space.high, -nudges, nudges)
    rows = np.array([top.gradient - problem.nearby(u).gradient for u in top.u + np.diag(nudges)])
    curvature = rows.reshape(len(nudges), len(nudges)) / nudges[:, None]
    curvature = (curvature + curvature.T) / 2
    # A coordinate that is pressed against its bound may curve any way; that must not spread.
    pressed = is_pressed(problem, top)
    curvature[pressed], curvature[:, pressed] = 0, 0
    sizes, directions = np.linalg.eigh(curvature)
    # A bend in one flat direction can cancel the curvature of others; the scores' own never does.
    least = _LEAST_SHARE * (directions * (top.information @ directions)).sum(axis=0)
    curvature = (directions * np.maximum(sizes, least)) @ directions.T
    return curvature + np.diag(np.diag(top.information) * pressed)


def on_bound(problem: Problem, u: np.ndarray) -> np.ndarray:
    return (u < problem.space.low + 1e-6) | (u > problem.space.high - 1e-6)


def is_pressed(problem: Problem, top: Point) -> np.ndarray:
    return on_bound(problem, top.u) & (np.abs(top.gradient) > 1e-3)


def profile_interval(
    problem: Problem, top: Point, curvature: np.ndarray, place: int, margin: float
) -> tuple[float, float]:
    """The coordinates between which the profile lies within the 95% drop from `top`.

    It raises `Higher` where the profile passes `top` by more than `margin`.
    """
    lower, upper = (_end(problem, top, curvature, place, side, margin) for side in (-1, 1))
    return lower, upper


def _end(
    problem: Problem, top: Point, curvature: np.ndarray, place: int, side: int, margin: float
) -> float:
    """Newton's method on the root of twice the drop, which is linear for a Gaussian likelihood."""
    space = problem.space
    limit = side * ((space.high if side > 0 else space.low)[place] - top.u[place])
    if limit < 1e-9:
        return float(top.u[place])
    variance = np.linalg.inv(curvature + 1e-3 * np.eye(len(top.u)))
    slope, size = min(side * top.gradient[place], 0.0), 1 / variance[place, place]
    wanted = (slope + math.sqrt(slope * slope + size * Z_95**2)) / size
    inside, outside = 0.0, math.inf
    last = within = _Ridge(top.u, top.gradient, curvature, 0.0)
    for _ in range(30):
        distance = min(wanted, limit, inside + max(_MAX_STRIDE, inside))
        follow = partial(_followed, problem, top, place, top.u[place] + side * distance, margin)
        ridge = follow(last)
        if last is not within and ridge.root > Z_95 + 0.1:
            # A stride too far may have landed on a lower ridge, which must not be followed back.
            ridge = min(ridge, follow(within), key=lambda each: each.root)
        rate = -side * ridge.gradient[place] / ridge.root
        wanted = distance + (Z_95 - ridge.root) / rate if rate > 1e-9 else math.inf
        if ridge.root < Z_95:
            inside, within = distance, ridge
        else:
            outside = distance
        is_near = abs(ridge.root - Z_95) < 0.25 and abs(wanted - distance) < 0.2 * distance
        if inside >= limit or is_near:
            break
        last = within if ridge.root > Z_95 + 0.5 else ridge
        if not inside < wanted < outside and outside < math.inf:
            wanted = (inside + outside) / 2
        if outside - inside < 0.01 * inside:
            break
    return float(top.u[place] + side * min(max(wanted, inside), limit, outside))


def _followed(
    problem: Problem, top: Point, place: int, held: float, margin: float, ridge: _Ridge
) -> _Ridge:
    """From one place on the profile to that where the coordinate is `held`."""
    u, gradient, model, _ = ridge
    low, high = problem.space.low.copy(), problem.space.high.copy()
    low[place] = high[place] = held
    # The other coordinates follow as far as the local quadratic says.
    shift = np.where(np.arange(len(u)) == place, low - u, 0.0)
    u, radius = u + shift, min(10 * abs(shift[place]) + 1e-9, 2 * _MAX_STRIDE)
    damped = model + _DAMPING * np.eye(len(u))
    u = u + best_step(damped, gradient - model @ shift, low - u, high - u, radius)[0]
    start = problem.nearby(np.clip(u, low, high))
    summit = climb(problem.nearby, start, low, high, 0.1, model, max_steps=12)
    if top.value - summit.point.value > 1:
        # Away from the optimum its curvature can stop a climb early; the scores' own cannot.
        again = climb(problem.nearby, summit.point, low, high, 0.3, max_steps=12)
        summit = again if again.point.value > summit.point.value + 0.1 else summit
    point, step, model = summit.point, summit.step, summit.curvature
    if point.value > top.value + margin:
        raise Higher(point)
    root = math.sqrt(2 * max(top.value - point.value - summit.gain, 1e-9))
    return _Ridge(point.u + step, point.gradient - model @ step, model, root)
