"""What the root search misses where an estimate falls as its own measurement rises.

That cannot happen under constant noise. Under a known noise law it can: a far-off measurement
speaks for a source at which the noise is large.
"""

from collections.abc import Sequence
from functools import partial

import jax
import jax.numpy as jnp

from cuefit.likelihood.chances import blur_on_grid, gate_chances, report_chance
from cuefit.likelihood.slicing import follows_second
from cuefit.likelihood.table_sums import point_weights
from cuefit.likelihood.tables import Table
from cuefit.likelihood.task import Report, Row, in_order
from cuefit.observer.outcomes import Conditions
from cuefit.observer.parameters import Array
from cuefit.observer.percept import Percept
from cuefit.observer.senses import Senses


def missed(
    senses: Senses, table: Table, reports: Sequence[Report], gates: Conditions, row: Row
) -> Array:
    """Roughly the likelihood on falling stretches that lie beyond the first report's roots."""
    x, weights = point_weights(senses, table, row)
    if len(x) == 2:
        x, weights = [x[0][:, None], x[1][None]], [weights[0][:, None] * weights[1]]
    # Points x points x rows, also for a lone cue.
    x, fields = jax.tree.map(lambda each: each.reshape(len(each), -1, 1), (x, table.fields))
    percept = fields.percept(x, row.p)
    blur = partial(blur_on_grid, percept)
    first = in_order(reports)[0]
    estimate, pad = percept.estimate(first.aim), row.reach * first.noise

    def is_missed(axis: int) -> Array:
        if estimate.shape[axis] == 1:
            return False
        cut_off = jax.lax.cummin(estimate, axis, reverse=True) < first.low - pad
        cut_off |= jax.lax.cummax(estimate, axis) > first.high + pad
        return cut_off & (jnp.asarray(jnp.gradient(estimate, axis=axis)) < 0)

    spreads = [each.spread for each in senses.measure_all(row.stimuli, row.p)]
    mass = weights[0].reshape(len(weights[0]), -1, len(row.reach))
    mass *= jnp.where(follows_second([first], spreads), is_missed(1), is_missed(0))
    for report in reports:
        # A density must be widened to be seen on the table's points.
        width = 0.0 if report.form.discrete else blur(partial(Percept.estimate, aim=report.aim))
        mass *= report_chance(
            percept, report._replace(noise=jnp.hypot(report.noise, width) + 1e-12), lambda _: 0.0
        )
    return jnp.abs(mass * gate_chances(percept, gates, row.p, blur)).sum(axis=(0, 1))
