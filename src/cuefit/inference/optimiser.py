"""A trust-region climb within bounds, on the curvature that the trials' scores give.

The scores' outer product is the curvature of a well-specified model at its optimum. Near the
optimum, the last few changes of the gradient correct it for what the model gets wrong.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_MEMORY = 8
_FAR = 10.0
"""A step that gains more than this came from where the curvature was another."""


class Point(NamedTuple):
    u: np.ndarray
    value: float
    gradient: np.ndarray
    information: np.ndarray
    """The sum of the outer products of the scores."""


class Summit(NamedTuple):
    point: Point
    converged: bool
    step: np.ndarray
    """To where the local quadratic has its top."""
    gain: float
    curvature: np.ndarray
    error: float = math.nan
    """The largest in a trial's log-likelihood there, once that has been measured."""


def climb(
    evaluate: Callable[[np.ndarray], Point],
    point: Point,
    low: np.ndarray,
    high: np.ndarray,
    tolerance: float,
    curvature: np.ndarray | None = None,
    is_known: Callable[[Summit], bool] | None = None,
    max_steps: int = 300,
    roughness: float = 0.0,
) -> Summit:
    """Climb from `point` until less than `tolerance` is left to gain.

    A `curvature` that is known takes the place of the scores'. The climb is given up at a place
    that `is_known` to lead to a summit found before. Values may disagree with the gradients
    by `roughness`, and then the top is where the gradient vanishes.
    """
    radius = 1.0
    secants: list[tuple[np.ndarray, np.ndarray]] = []
    for _ in range(max_steps):
        point = _off_the_cliff(evaluate, point, low, high)
        model = _corrected(point.information if curvature is None else curvature, secants)
        room = low - point.u, high - point.u
        step, gain = best_step(model, point.gradient, *room, max(radius, 1.0))
        summit = Summit(point, gain < tolerance, step, gain, model)
        if summit.converged or (is_known and is_known(summit)):
            break
        if radius < 1e-7:
            # What is left is the roughness of the quadrature, unless much was promised.
            return summit._replace(converged=gain < 100 * tolerance, gain=0.0)
        if radius < 1 and step @ step > radius * radius:
            step, gain = best_step(model, point.gradient, *room, radius)
        tried = evaluate(np.clip(point.u + step, low, high))
        length = math.sqrt(step @ step)
        if tried.value - point.value < 0.1 * gain:
            if tried.value > point.value - roughness and gain < roughness:
                onward, left = best_step(model, tried.gradient, low - tried.u, high - tried.u, 1.0)
                if left < min(gain / 10, 10 * tolerance):
                    return Summit(tried, True, onward, left, model)
            # A step along a curved ridge falls off its side. A short one back up may save it.
            back, regain = best_step(
                model, tried.gradient, low - tried.u, high - tried.u, length / 4
            )
            if tried.value + regain - point.value > 0.4 * gain and back @ step > -0.1 * length**2:
                tried = evaluate(np.clip(tried.u + back, low, high))
                step = tried.u - point.u
        rise = tried.value - point.value
        if not abs(rise) < _FAR:
            secants = secants if rise < 0 else []
        elif (change := point.gradient - tried.gradient) @ step > 0:
            secants = [*secants[1 - _MEMORY :], (step, change)]
        if not rise > 0.1 * gain:
            radius = length / (2 if rise > 0 else 4)
        elif rise > 0.6 * gain:
            radius = min(max(radius, 2.5 * length), 3.0)
        if rise > 0:
            point = tried
    return summit


def _off_the_cliff(
    evaluate: Callable[[np.ndarray], Point], point: Point, low: np.ndarray, high: np.ndarray
) -> Point:
    """Without lapses, one stray trial has a score so large that it hides every other slope."""
    steep = (point.information.diagonal() > 1e8) & (low < high)
    if not steep.any():
        return point
    moved = evaluate(np.clip(point.u + 0.05 * np.sign(point.gradient) * steep, low, high))
    return max(point, moved, key=lambda each: each.value)


def best_step(
    curvature: np.ndarray, gradient: np.ndarray, low: np.ndarray, high: np.ndarray, radius: float
) -> tuple[np.ndarray, float]:
    """The step of at most `radius`, from `low` to `high`, up a quadratic; and what it gains."""
    free = ~(((low >= 0) & (gradient <= 0)) | ((high <= 0) & (gradient >= 0)))
    step = np.zeros(len(gradient))
    while free.any():
        pull = (gradient - curvature @ (step * ~free))[free]
        target = step.copy()
        target[free] = _within_radius(curvature[free][:, free], pull, radius)
        ends = np.minimum(np.maximum(target, low), high)
        beyond = np.flatnonzero((ends != target) & free)
        if not len(beyond):
            step = target
            break
        # Go as far as the first bound in the way, hold that coordinate, and aim again.
        shares = (ends - step)[beyond] / (target - step)[beyond]
        first = beyond[shares.argmin()]
        step += shares.min() * (target - step)
        step[first], free[first] = ends[first], False
    return step, float(step @ (gradient - curvature @ step / 2))


def _within_radius(curvature: np.ndarray, gradient: np.ndarray, radius: float) -> np.ndarray:
    sizes, directions = np.linalg.eigh(curvature)
    pulls = gradient @ directions
    sizes = np.maximum(sizes, 1e-9)
    for _ in range(20):
        step = pulls / sizes
        square = step @ step
        if square <= 1.1 * radius * radius:
            break
        sizes += square / (step @ (step / sizes)) * (math.sqrt(square) / radius - 1)
    return directions @ step


def _corrected(curvature: np.ndarray, secants: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The BFGS updates of `curvature` by each step and change of the gradient."""
    for step, change in secants:
        expected = curvature @ step
        curvature = (
            curvature
            + change[:, None] * (change / (change @ step))
            - expected[:, None] * (expected / (expected @ step + 1e-300))
        )
    return curvature
