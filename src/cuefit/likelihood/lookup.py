"""The percept at any measurements, for an observer whose inference needs a table."""

from collections.abc import Sequence
from functools import partial

import jax
import jax.numpy as jnp

from cuefit.likelihood import splines
from cuefit.likelihood.tables import Table, change_of
from cuefit.observer.parameters import Array, Values
from cuefit.observer.percept import Perceive, Percept
from cuefit.observer.senses import Senses
from cuefit.observer.summation import Fields, perceive_by_summing


def perceivers(senses: Senses, table: Table, p: Values, mixed: bool) -> tuple[Perceive, Perceive]:
    """From any measurements to the percept, with and without derivatives by the parameters.

    If `mixed`, the percept's slope along a measurement has such derivatives too.
    """
    still = jax.lax.stop_gradient(p)
    if table.listed:
        direct = partial(perceive_by_summing, senses, table.listed)
        return partial(direct, p), partial(direct, still)
    return partial(_moving, senses, table, p, mixed), partial(_interpolated, table, still)


def _interpolated(table: Table, p: Values, x: Sequence[Array]) -> Percept:
    return Fields(*map(partial(splines.read, _stencils(table, x)), table.splines)).percept(x, p)


def _moving(senses: Senses, table: Table, p: Values, mixed: bool, x: Sequence[Array]) -> Percept:
    change, stencils = change_of(senses, p), _stencils(table, x)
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
