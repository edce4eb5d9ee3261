"""The normal distribution, accurate in both tails."""

import math

import jax.numpy as jnp
from jax.lax import erfc, rsqrt

from cuefit.observer.parameters import Array

LOG_ROOT_TAU = math.log(2 * math.pi) / 2


def density(z: Array) -> Array:
    return jnp.exp(-z * z / 2 - LOG_ROOT_TAU)


def above(z: Array) -> Array:
    return erfc(z * math.sqrt(0.5)) / 2


def between(low: Array, high: Array) -> Array:
    side = jnp.where(low + high > 0, 1.0, -1.0)
    return side * (above(side * low) - above(side * high))


def blurred_window(low: Array | None, high: Array | None, noise: Array, blur: Array) -> Array:
    """The chance that `noise` falls from `low` to `high`, made fit for summing over nodes.

    A sharp edge between two nodes would make the sum jump. This smooths the edges over `blur` and
    takes the smoothing's variance out again, which leaves an error of fourth order.
    """
    variance = noise * noise + blur * blur + 1e-60
    scale, excess = rsqrt(variance), blur * blur / variance / 2
    if low is None or high is None:
        z = -high * scale if low is None else low * scale  # type: ignore[operator]
        return above(z) - excess * z * density(z)
    low, high = low * scale, high * scale
    return between(low, high) + excess * (high * density(high) - low * density(low))
