"""Where rising functions reach their targets, with derivatives."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from cuefit.observer.parameters import Array

Rising = Callable[[Array], Array]
_MAX_STEPS = 40


def with_slope(function: Rising, x: Array) -> tuple[Array, Array]:
    return jax.jvp(function, (x,), (jnp.ones_like(x),))


def search(function: Rising, target: Array, start: Array, low: Array, high: Array) -> Array:
    """The point from `low` to `high` at which `function` is nearest to `target`.

    These are Newton steps, replaced by halving wherever they leave the bracket or stall. The
    result has no derivative; `polish` gives it one.
    """
    target, start, low, high = jax.lax.stop_gradient((target, start, low, high))
    tolerance = 1e-4 * (high - low)

    def unfinished(state: Any) -> Array:
        *_, step, count = state
        return (step > tolerance).any() & (count < _MAX_STEPS)

    def advance(state: Any) -> Any:
        x, below, above, last_step, count = state
        value, slope = with_slope(function, x)
        below, above = jnp.where(value < target, x, below), jnp.where(value < target, above, x)
        newton = jnp.clip(x + (target - value) / jnp.maximum(slope, 1e-12), low, high)
        # Until both sides are seen, a step may go to the very end, where a root beyond it stops.
        trusted = (above - below == jnp.inf) | (jnp.abs(newton - x) <= last_step / 2 + tolerance)
        trusted &= (newton >= below) & (newton <= above)
        moved = jnp.where(trusted, newton, (below + above) / 2)
        return moved, below, above, jnp.abs(moved - x), count + 1

    x = jnp.clip(start, low, high)
    endless = jnp.full_like(x, jnp.inf)
    return jax.lax.while_loop(unfinished, advance, (x, -endless, endless, endless, 0))[0]


def polish(function: Rising, still: Rising, target: Array, root: Array) -> Array:
    """One more Newton step, whose derivative is that of the root.

    `still` is the same function with nothing in it to differentiate.
    """
    slope = with_slope(still, root)[1]
    return root + (target - function(root)) / jnp.maximum(slope, 1e-12)


def of_square(square: Array) -> Array:
    """The square root where there is one, and otherwise 0, with a finite derivative."""
    return jnp.where(square > 0, jnp.sqrt(jnp.maximum(square, 1e-30)), 0.0)
