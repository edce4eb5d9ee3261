"""Sums over a table's own points, for trials without a report that follows an estimate."""

from functools import partial

import jax
import jax.numpy as jnp

from cuefit.likelihood import normal
from cuefit.likelihood.chances import blur_on_grid, gate_chances
from cuefit.likelihood.tables import Table, change_of, with_slopes
from cuefit.likelihood.task import Row
from cuefit.observer.outcomes import Conditions
from cuefit.observer.parameters import Array
from cuefit.observer.senses import Senses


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
    # Rows that share a table and a block have equal parameters.
    common = jax.lax.stop_gradient(jax.tree.map(lambda value: jnp.ravel(value)[0], dict(row.p)))

    def passing(change: Array) -> Array:
        p = common | {name: common[name] + change[k] for k, name in enumerate(names)}
        log_ratio = table.fields.log_ratio + table.ratio_slopes @ change[len(names) :]
        percept = table.fields._replace(log_ratio=log_ratio).percept([x[0][:, None], x[1]], p)
        return gate_chances(percept, gates, p, partial(blur_on_grid, percept))

    moved = [row.p[name] - jax.lax.stop_gradient(row.p[name]) + 0 * row.reach for name in names]
    change = jnp.hstack([jnp.stack(moved, axis=-1), change_of(senses, row.p)])
    chances, slopes = with_slopes(passing, change.shape[1])
    first, second = jax.lax.stop_gradient(weights)
    by_parameter = (second.T[..., None] * jnp.tensordot(first.T, slopes, 1)).sum(axis=1)
    return (weights[0] * (chances @ weights[1])).sum(axis=0) + (by_parameter * change).sum(axis=1)
