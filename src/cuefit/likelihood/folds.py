"""Where an estimate falls along a slice, so that a report has several roots in it.

That cannot happen under constant noise. Under a known noise law it can: a far-off measurement
speaks for a source at which the noise is large.
"""

from functools import partial

import jax.numpy as jnp
import numpy as np

from cuefit.likelihood.chances import blur_on_grid, gate_chances, report_chance
from cuefit.likelihood.slices import Slices
from cuefit.likelihood.tables import Table
from cuefit.observer.outcomes import Conditions
from cuefit.observer.parameters import Array
from cuefit.observer.percept import Percept

_PROBES = (np.arange(80)[:, None] + 0.5) / 80


class Folds:
    """Those in one term's slices, seen at probes that crowd as the table's points do."""

    def __init__(self, slices: Slices, table: Table) -> None:
        self.slices, self.first = slices, slices.reports[0]
        grid, own = slices.swapped(list(table.grids))[0], slices.own
        low, high = (jnp.arcsinh((end - grid.centre) / grid.width) for end in (own.low, own.high))
        places = (low + (high - low) * _PROBES)[(None,) * (jnp.ndim(low) < 3)]
        probes = grid.centre + grid.width * jnp.sinh(places)
        spacing = grid.width * jnp.cosh(places) * (high - low) / len(_PROBES)
        self.mass = slices.weights * own.density(probes) * spacing
        self.percept = slices.percept(slices.still, probes, slices.others)
        self.estimate = self.percept.estimate(self.first.aim) + 0 * self.mass
        pad = slices.row.reach * self.first.noise
        self.low, self.high = self.first.low - pad, self.first.high + pad

    def leeway(self) -> Array:
        """How far beyond the report a root must lie for no fold to lead back to the report.

        Between such roots, nodes find all of a report with motor noise.
        """
        row, estimate = self.slices.row, self.estimate
        if self.first.form.sharp:
            return 0 * row.reach
        counts = self.mass > jnp.exp(-(row.reach**2) / 2) / row.outer.among / 10
        has_risen = _after(counts & (estimate > self.low))
        will_fall = _before(counts & (estimate < self.high))
        depths = jnp.maximum(has_risen * (self.low - estimate), will_fall * (estimate - self.high))
        return jnp.maximum(depths.max(axis=(0, 1)), 0)

    def missed(self, gates: Conditions) -> Array:
        """For a report without motor noise, roughly the likelihood that lies beyond its roots."""
        if not self.first.form.sharp:
            return 0.0
        cut_off = _before(self.estimate < self.low) | _after(self.estimate > self.high)
        mass = self.mass * cut_off * (jnp.asarray(jnp.gradient(self.estimate, axis=1)) < 0)
        blur = partial(blur_on_grid, self.percept)
        for each in self.slices.reports:
            # A density must be widened to be seen at the probes.
            width = 0.0 if each.form.discrete else blur(partial(Percept.estimate, aim=each.aim))
            widened = each._replace(noise=jnp.hypot(each.noise, width) + 1e-12)
            mass *= report_chance(self.percept, widened, lambda _: 0.0)
        mass *= gate_chances(self.percept, gates, self.slices.row.p, blur)
        return jnp.abs(mass).sum(axis=(0, 1))


def _after(found: Array) -> Array:
    """Whether a probe lies at or after the first one found in its slice."""
    return jnp.where(found, _PROBES, 1.0).min(axis=1, keepdims=True) <= _PROBES


def _before(found: Array) -> Array:
    return jnp.where(found, _PROBES, 0.0).max(axis=1, keepdims=True) >= _PROBES
