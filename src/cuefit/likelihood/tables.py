"""Inference for any prior and noise law, tabulated once for all trials with equal parameters.

A table holds the fields and their derivatives by the parameters, so that each trial still gets its
own score.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.likelihood import splines
from cuefit.observer.binding import unpack
from cuefit.observer.parameters import Array, Parameter, Values, view
from cuefit.observer.senses import Senses
from cuefit.observer.summation import Fields, Sources, sources_for, sum_over_sources

SIZES = (64, 112, 192, 320, 512)
"""The points along each measurement, from the coarsest table to the finest."""
_FOCUS = 0.6
"""From 0 for nearly even points, to 1 for points that crowd within the noise at the centre."""
_ROOMS = (112, 512)
"""Splines are padded to one of these sizes, so that few kernels need compiling to read them."""


class Grid(NamedTuple):
    """Points `centre + width * sinh(first + step * k)`: closest where priors and noise peak."""

    centre: Array
    width: Array
    first: Array
    step: Array
    size: Array

    def points(self, size: int) -> Array:
        return self.centre + self.width * jnp.sinh(self.first + self.step * np.arange(size))

    def place(self, x: Array) -> Array:
        return (_arcsinh((x - self.centre) * (1 / self.width)) - self.first) * (1 / self.step)


@jax.custom_jvp
def _arcsinh(x: Array) -> Array:
    """Several times faster than the library's, and exact enough in a table's range."""
    return jnp.log(x + jnp.sqrt(x * x + 1))


_arcsinh.defjvps(lambda moved, _, x: moved * jax.lax.rsqrt(x * x + 1))


class Table(NamedTuple):
    grids: tuple[Grid, ...]
    splines: Fields
    slope_splines: Fields
    """Of the derivatives by each of `believed`, along a last axis."""
    listed: Sources | None = None
    """The sources of a prior that has so few that summing them beats reading the splines."""
    fields: Fields = Fields(None, None, None, None)
    """At the grids' points. A kernel that reads only splines is not given them."""
    ratio_slopes: Array = None

    def without_points(self) -> "Table":
        return Table(self.grids, self.splines, self.slope_splines, self.listed)


def table_needs(senses: Senses) -> tuple[Parameter, ...]:
    return tuple(dict.fromkeys((*senses.needs_to_measure(), *senses.needs_to_estimate())))


def believed(senses: Senses) -> list[tuple[Parameter, int]]:
    """The parameters that the fields depend on, each with its channel."""
    unaware = (*senses.distortions, *(() if senses.noise.known else (senses.noise,)))
    unknown = {parameter for part in unaware for parameter in part.needs()}
    return [
        (parameter, channel)
        for parameter in table_needs(senses)
        if parameter not in unknown
        for channel in range(len(senses.layout) if parameter.scope == "cue" else 1)
    ]


def tabulate(
    senses: Senses, size: int, inputs: Array, span: Array, extent: Array, listed: Sources | None
) -> Table:
    """The table for stimuli within `span` (channels x 2), out to some times their noise.

    `extent` holds that reach, and a factor by which the grids and the sources are made coarser.
    """
    reach, stretch = extent
    p = unpack(senses, table_needs(senses), inputs)
    grids, covered = [], []
    for channel, ends in enumerate(span):
        mean, spread = senses.measure(jnp.linspace(ends[0], ends[1], 9), channel, p)
        low, high = (mean - reach * spread).min(), (mean + reach * spread).max()
        covered += [low, high]
        centre, width = jnp.clip(0.0, low, high), (high - low) / 12
        least = senses.assumed_noise(centre, channel, p)
        width *= jnp.minimum(least / width, 1) ** _FOCUS
        first, last = (jnp.arcsinh((end - centre) / width) for end in (low, high))
        step = stretch * (last - first) / (size - 3)  # A spline needs a point beyond each end.
        first = (first + last - step * (size - 1)) / 2
        grids.append(Grid(centre, width, first, step, jnp.asarray(float(size))))
    x = [grid.points(size) for grid in grids]
    low, high = jnp.stack(covered).min(), jnp.stack(covered).max()

    def fields(change: Array) -> Fields:
        moved = _moved(senses, p, change)
        sources = listed or sources_for(senses, low, high, 2 * size, moved, stretch)
        return sum_over_sources(senses, sources, x, moved, crossed=True)

    values, slopes = with_slopes(fields, len(believed(senses)))
    room = min(each for each in _ROOMS if each >= size)
    fitted, fitted_slopes = jax.tree.map(
        partial(splines.coefficients, len(x), room), (values, slopes)
    )
    return Table(tuple(grids), fitted, fitted_slopes, None, values, slopes.log_ratio)


def with_slopes(function: Callable[[Array], Any], n: int) -> tuple[Any, Any]:
    """A function of `n` changes where they are 0, and its derivatives along a last axis."""

    def along(direction: Array) -> tuple[Any, Any]:
        return jax.jvp(function, (jnp.zeros(n),), (direction,))

    return jax.vmap(along, out_axes=(None, -1))(jnp.eye(n))


def _moved(senses: Senses, p: Values, change: Array) -> Values:
    moved = dict(p)
    for k, (parameter, channel) in enumerate(believed(senses)):
        value = moved[parameter.name]
        if isinstance(value, tuple):
            value = (*value[:channel], value[channel] + change[k], *value[channel + 1 :])
        moved[parameter.name] = value if isinstance(value, tuple) else value + change[k]
    return moved


def change_of(senses: Senses, p: Values) -> Array:
    """Zeros, rows x `believed`, that carry the derivative by each parameter."""
    values = [view(p, channel)[parameter.name] for parameter, channel in believed(senses)]
    stacked = jnp.stack(values, axis=-1)
    return stacked - jax.lax.stop_gradient(stacked)
