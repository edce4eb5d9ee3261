"""Inference for any prior and noise law, tabulated once for all trials with equal parameters.

A table holds the fields and their derivatives by the parameters, so that each trial still gets its
own score.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.likelihood import normal, splines
from cuefit.likelihood.chances import blur_on_grid, gate_chances
from cuefit.likelihood.task import Row
from cuefit.observer.binding import unpack
from cuefit.observer.outcomes import Conditions
from cuefit.observer.parameters import Array, Parameter, Values, view
from cuefit.observer.percept import Perceive, Percept
from cuefit.observer.senses import Senses
from cuefit.observer.summation import Fields, Sources, sources_for, sum_over_sources

SIZES = (64, 112, 192, 320, 512)
"""The points along each measurement, from the coarsest table to the finest."""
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

    `extent` holds that reach, and a factor by which the grids are then stretched.
    """
    reach, stretch = extent
    p = unpack(senses, table_needs(senses), inputs)
    grids = []
    for channel, ends in enumerate(span):
        mean, spread = senses.measure(jnp.linspace(ends[0], ends[1], 9), channel, p)
        low, high = (mean - reach * spread).min(), (mean + reach * spread).max()
        margin = (stretch - 1) * (high - low) / 2
        low, high = low - margin, high + margin
        centre, width = jnp.clip(0.0, low, high), (high - low) * stretch / 12
        first, last = (jnp.arcsinh((end - centre) / width) for end in (low, high))
        step = (last - first) / (size - 3)  # A spline needs a point beyond each end.
        grids.append(Grid(centre, width, first - step, step, jnp.asarray(float(size))))
    x = [grid.points(size) for grid in grids]
    low, high = jnp.stack(x).min(), jnp.stack(x).max()

    def fields(change: Array) -> Fields:
        moved = _moved(senses, p, change)
        sources = listed or sources_for(senses, low, high, 2 * size, moved)
        return sum_over_sources(senses, sources, x, moved, crossed=True)

    values, slopes = _with_slopes(fields, len(believed(senses)))
    room = min(each for each in _ROOMS if each >= size)
    fitted = jax.tree.map(partial(splines.coefficients, len(x), room), (values, slopes))
    return Table(tuple(grids), *fitted, None, values, slopes.log_ratio)


def perceivers(senses: Senses, table: Table, p: Values, mixed: bool) -> tuple[Perceive, Perceive]:
    """From any measurements to the percept, with and without derivatives by the parameters.

    If `mixed`, the percept's slope along a measurement has such derivatives too.
    """
    still = jax.lax.stop_gradient(p)
    if table.listed:
        return partial(_summed, senses, table.listed, p), partial(
            _summed, senses, table.listed, still
        )
    return partial(_moving, senses, table, p, mixed), partial(_interpolated, table, still)


def _summed(senses: Senses, sources: Sources, p: Values, x: Sequence[Array]) -> Percept:
    return sum_over_sources(senses, sources, x, p, crossed=False).percept(x, p)


def _interpolated(table: Table, p: Values, x: Sequence[Array]) -> Percept:
    return Fields(*map(partial(splines.read, _stencils(table, x)), table.splines)).percept(x, p)


def _moving(senses: Senses, table: Table, p: Values, mixed: bool, x: Sequence[Array]) -> Percept:
    change, stencils = _change(senses, p), _stencils(table, x)
    shift = _shift if mixed else _unworked_shift
    fields = (
        splines.read(stencils, values) + shift(splines.read(stencils, slopes), change)
        for values, slopes in zip(table.splines, table.slope_splines, strict=True)
    )
    return Fields(*fields).percept(x, p)


def _stencils(table: Table, x: Sequence[Array]) -> list[splines.Stencil]:
    pairs = zip(table.grids, x, strict=True)
    return [splines.Stencil.at(grid.place(each), grid.size) for grid, each in pairs]


def _shift(slopes: Array, change: Array) -> Array:
    return jnp.einsum("...rp,rp->...r", slopes, change)


@jax.custom_jvp
def _unworked_shift(slopes: Array, change: Array) -> Array:
    """The change is 0, so only the first derivative of `_shift` needs working out."""
    return jnp.zeros(slopes.shape[:-1])


_unworked_shift.defjvps(None, lambda moved, _, slopes, change: _shift(slopes, moved))


def point_weights(senses: Senses, table: Table, row: Row) -> tuple[list[Array], list[Array]]:
    """The table's points along each measurement, and their probabilities (points x rows)."""
    x, weights = [grid.points(len(table.fields.fused)) for grid in table.grids], []
    measured = senses.measure_all(row.stimuli, row.p)
    for grid, points, (mean, spread) in zip(table.grids, x, measured, strict=True):
        spacing = jnp.hypot(points - grid.centre, grid.width)[:, None]
        bell = normal.density((points[:, None] - mean) / spread) * spacing
        weights.append(bell / (bell.sum(axis=0) + 1e-150))
    return x, weights


def judged(senses: Senses, table: Table, gates: Conditions, row: Row) -> Array:
    """The chance of passing the gates, summed over the table's own points.

    Only the weights of the points differ between rows, so this is a product of matrices.
    """
    x, weights = point_weights(senses, table, row)
    own = [each.name for decision, _ in gates for each in decision.needs()]
    names = list(dict.fromkeys(["p_common", *own]))
    common = jax.lax.stop_gradient(jax.tree.map(lambda value: jnp.ravel(value)[0], dict(row.p)))

    def passing(change: Array) -> Array:
        p = common | {name: common[name] + change[k] for k, name in enumerate(names)}
        log_ratio = table.fields.log_ratio + table.ratio_slopes @ change[len(names) :]
        percept = table.fields._replace(log_ratio=log_ratio).percept([x[0][:, None], x[1]], p)
        return gate_chances(percept, gates, p, partial(blur_on_grid, percept))

    moved = [row.p[name] - jax.lax.stop_gradient(row.p[name]) + 0 * row.reach for name in names]
    change = jnp.hstack([jnp.stack(moved, axis=-1), _change(senses, row.p)])
    chances, slopes = _with_slopes(passing, change.shape[1])
    first, second = jax.lax.stop_gradient(weights)
    by_parameter = (second.T[..., None] * jnp.tensordot(first.T, slopes, 1)).sum(axis=1)
    return (weights[0] * (chances @ weights[1])).sum(axis=0) + (by_parameter * change).sum(axis=1)


def _with_slopes(function: Callable[[Array], Any], n: int) -> tuple[Any, Any]:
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


def _change(senses: Senses, p: Values) -> Array:
    """Zeros, rows x `believed`, that carry the derivative by each parameter."""
    values = [view(p, channel)[parameter.name] for parameter, channel in believed(senses)]
    stacked = jnp.stack(values, axis=-1)
    return stacked - jax.lax.stop_gradient(stacked)
