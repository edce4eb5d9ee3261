"""Cubic splines on a table's points. Unlike local cubics, they leave a likelihood smooth."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.observer.parameters import Array

# 1 − δ²/6 + δ⁴/36 − δ⁶/216: the start of the series that undoes a B-spline's smoothing.
_SHARPEN = np.array([-1, 12, -75, 344, -75, 12, -1]) / 216


class Stencil(NamedTuple):
    """Along one axis, the first of four coefficients, and their weights."""

    first: Array
    weights: list[Array]

    @classmethod
    def at(cls, place: Array, size: Array) -> "Stencil":
        place = jax.lax.clamp(1.0, place, size - 2.0)
        below = jnp.minimum(jnp.floor(jax.lax.stop_gradient(place)), size - 3)
        t, s = place - below, 1 - (place - below)
        weights = [s**3 / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2), t**3 / 6]
        return cls(below.astype(jnp.int32) - 1, weights)


def coefficients(n_axes: int, room: int, values: Array) -> Array:
    """Of the spline through `values` along their first axes, padded there to `room`."""
    lengths = values.shape[:n_axes]
    for axis, size in enumerate(lengths):
        if size > 1:
            values = jnp.moveaxis(jnp.tensordot(_sharpening(size), values, (1, axis)), 0, axis)
    margins = [(0, room - size if size > 1 else 0) for size in lengths]
    return jnp.pad(values, margins + [(0, 0)] * (values.ndim - n_axes))


def _sharpening(size: int) -> np.ndarray:
    """`_SHARPEN` as a matrix, which XLA applies far faster than a filter."""
    padded = np.pad(np.eye(size), ((3, 3), (0, 0)), "reflect", reflect_type="odd")
    return np.tensordot(_SHARPEN, [padded[k : k + size] for k in range(len(_SHARPEN))], 1)


def read(stencils: Sequence[Stencil], spline: Array) -> Array:
    """The spline's values. An axis beyond those of the stencils stays last."""
    lengths, further = spline.shape[: len(stencils)], spline.shape[len(stencils) :]
    flat = spline.reshape(-1, *further)

    def along(axes: list[tuple[int, Stencil]], index: Array) -> Array:
        if not axes:
            return flat.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)
        (length, (first, weights)), *rest = axes
        return sum(
            along(rest, index * length + first + k) * (weight[..., None] if further else weight)
            for k, weight in enumerate(weights)
        )

    return along([each for each in zip(lengths, stencils, strict=True) if each[0] > 1], 0)
