"""The general integral over one or two measurements, a slice at a time.

A posterior mean rises with its own measurement. So in each slice, where the other measurement is
fixed, the first report confines that one to an interval, or to a point, between two roots. The
nodes go there, however narrow the motor noise is. Where a gate's signal has one peak along the
slice, the gate cuts the interval exactly; otherwise its edge is smoothed over the nodes.
"""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.likelihood import cuts, normal, roots
from cuefit.likelihood.chances import blur_on_grid, gate_chances, report_chance
from cuefit.likelihood.rules import PIECES, legendre
from cuefit.likelihood.slicing import (
    can_be_pieced,
    cutting_gates,
    follows_second,
    has_corners,
    is_plain_interval,
    is_same,
    is_slanted,
)
from cuefit.likelihood.task import Panel, Report, Row, any_pinned, in_order, windows
from cuefit.observer.outcomes import Conditions
from cuefit.observer.parameters import Array
from cuefit.observer.percept import AVERAGED, SEGREGATED, Aim, Perceive, Percept
from cuefit.observer.senses import Senses

OUTER_NODES, INNER_NODES = 16, 12

stop = jax.lax.stop_gradient


class Axis(NamedTuple):
    mean: Array
    spread: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, mean: Array, spread: Array, reach: Array) -> "Axis":
        return cls(mean, spread, mean - reach * spread, mean + reach * spread)

    def density(self, x: Array) -> Array:
        scale = 1 / self.spread
        return normal.density((x - self.mean) * scale) * scale


class Slices:
    """One term's integral. Arrays are slices x nodes in a slice x rows.

    `still` is `perceive` with nothing in it to differentiate, for placing nodes.
    """

    def __init__(
        self,
        senses: Senses,
        reports: Sequence[Report],
        gates: Conditions,
        row: Row,
        perceive: Perceive,
        still: Perceive,
    ) -> None:
        self.senses, self.row = senses, row
        self.perceive, self.still = perceive, still
        self.reports = in_order(reports)
        # The reports of one estimate bound the slice together.
        self.bounding = [each for each in self.reports if is_same(each.aim, self.reports[0].aim)]
        self.further = self.reports[len(self.bounding) :]
        self.cutting = cutting_gates(senses, reports, gates)
        self.gates = tuple(each for each in gates if each not in self.cutting)
        self.blurs = bool(windows(self.gates, row.p)) or any(
            each.form.discrete for each in self.further
        )
        axes = [Axis.of(*each, row.reach) for each in senses.measure_all(row.stimuli, row.p)]
        self.follows_second = follows_second(self.reports, [axis.spread for axis in axes])
        axes = self.swapped(axes)
        self.own, self.other = axes[0], axes[1] if len(axes) == 2 else None
        self.slant: Array | None = None
        if is_slanted(senses, reports, gates):
            self._slant(*axes)
        else:
            self.others, self.weights = self._slices()

    def _slant(self, own: Axis, other: Axis) -> None:
        """Number the slices by `other - slant * own`. In each, `own` is Gaussian once more."""
        self.slant = stop(other.spread / jnp.hypot(own.spread, other.spread))
        mean, reach = other.mean - self.slant * own.mean, self.row.reach
        spread = jnp.hypot(other.spread, self.slant * own.spread)
        self.other = Axis.of(mean, spread, reach)
        self.others, self.weights = self._slices()
        shift = self.slant * (own.spread / spread) ** 2 * (self.others - mean)
        self.own = Axis.of(own.mean - shift, own.spread * other.spread / spread, reach)

    def mass(self) -> Array:
        other, weights = self.others, self.weights
        first = self.reports[0] if self.reports else None
        if first and first.form.pinned:
            own, inside = self._point(first, other)
        else:
            low, high = self._ends(other)
            if self.cutting:
                low, high = self._cut(low, high, other)
            if is_plain_interval(self.reports, self.gates):
                ends = ((end - self.own.mean) / self.own.spread for end in (low, high))
                return (normal.between(*ends) * weights).sum(axis=(0, 1)) / self.row.inner.among
            own, inside = self._nodes(low, high, crowded=not first or first.form.discrete)
        weights = weights * inside * self.own.density(own)
        return (weights * self._chances(self.percept(self.perceive, own, other))).sum(axis=(0, 1))

    def percept(self, perceive: Perceive, own: Array, other: Array) -> Percept:
        other = other if self.slant is None else other + self.slant * own
        return perceive(self.swapped([own, other][: len(self.senses.layout)]))

    def swapped(self, pair: list[Any]) -> list[Any]:
        """From the order of the channels to own and other, or back."""
        if isinstance(self.follows_second, bool):
            return pair[::-1] if self.follows_second else pair
        return jax.tree.map(partial(jnp.where, self.follows_second), pair[::-1], pair)

    def _estimate(self, perceive: Perceive, aim: Aim, other: Array, own: Array) -> Array:
        return self.percept(perceive, own, other).estimate(aim) + 0 * own

    def _near_root(self, target: Array, other: Array) -> Array:
        """Where in each slice the first estimate is `target`, without a derivative."""
        still = partial(self._estimate, self.still, self.reports[0].aim, stop(other))
        return roots.search(still, target, target + 0 * other, self.own.low, self.own.high)

    def _root(self, perceive: Perceive, target: Array, other: Array) -> tuple[Array, Array]:
        """The same, exact and with its derivative: within reach, and if not confined."""
        aim, root = self.reports[0].aim, self._near_root(target, other)
        still = partial(self._estimate, self.still, aim, stop(other))
        free = roots.polish(partial(self._estimate, perceive, aim, other), still, target, root)
        return jnp.clip(free, self.own.low, self.own.high), free

    def _point(self, report: Report, other: Array) -> tuple[Array, Array]:
        own, free = self._root(self.perceive, report.low, other)
        slope = roots.with_slope(partial(self._estimate, self.perceive, report.aim, other), own)[1]
        return own, (own == free) / jnp.maximum(slope, 1e-12) / self.row.inner.among

    def _ends(self, other: Array) -> tuple[Array, Array]:
        if not self.reports:
            return self.own.low, self.own.high
        low = reduce(jnp.maximum, (each.low - self._pad(each) for each in self.bounding))
        high = reduce(jnp.minimum, (each.high + self._pad(each) for each in self.bounding))
        targets = jnp.stack([low, jnp.maximum(low, high)])
        # A cut is tilted about the middle of the ends, so there too their movement counts.
        if self.cutting or any(each.form.discrete for each in self.bounding):
            ends = self._root(self.perceive, targets, other)[0]
        else:  # The integrand has died away at these ends, so their movement does not count.
            ends = self._near_root(targets, other)
        return ends[:, :1], ends[:, 1:]

    def _pad(self, report: Report) -> Array:
        return 0.0 if report.form.sharp else self.row.reach * report.noise + self.row.leeway

    def _cut(self, low: Array, high: Array, other: Array) -> tuple[Array, Array]:
        """What the gates leave of each interval: a piece on either side of the signal's apex."""
        [(signal, window)] = windows(self.cutting, self.row.p).items()

        def along(perceive: Perceive, other: Array, own: Array) -> Array:
            return self.percept(perceive, own, other).signal(signal) + 0 * other

        centre, tilt = self.own.mean, 0.0
        if self.other is not None:
            is_narrowed = bool(self.reports) and not self.reports[0].form.discrete
            narrowed = (low + high) / 2, (high - low) / (2 * self.row.reach) + 1e-12
            centre, spread = narrowed if is_narrowed else self.own[:2]
            tilt = cuts.tilt(partial(along, self.perceive, other), centre, spread)

        def moving(own: Array) -> Array:
            return along(self.perceive, other, own) + tilt * (own - centre)

        def still(own: Array) -> Array:
            return along(self.still, stop(other), own) + stop(tilt) * (own - stop(centre))

        if cuts.is_parabola(self.senses, signal):
            crossings = partial(cuts.of_parabola, moving, *stop(self.own[:2]))
        else:
            crossings = partial(cuts.of_peak, moving, still, low, high)
        rounding = (
            self.own.spread / 2 if has_corners(self.senses, self.reports, self.cutting) else None
        )
        return cuts.pieces(crossings, window, low, high, rounding)

    def _nodes(self, low: Array, high: Array, crowded: bool) -> tuple[Array, Array]:
        """Nodes from `low` to `high`, `crowded` towards ends where the integrand is cut."""
        if self.cutting:
            t, weights = legendre(self.row.inner)
            low, widths = low[:, :, None], (high - low)[:, :, None]
            own, weights = low + widths * t, widths * weights
            return tuple(each.reshape(len(each), -1, each.shape[-1]) for each in (own, weights))
        t, weights = _midpoints(self.row.inner, INNER_NODES, self.blurs)
        if crowded and self.reports:
            angle = 2 * jnp.pi * t
            t, weights = t - jnp.sin(angle) / (2 * jnp.pi), weights * (1 - jnp.cos(angle))
        return low + (high - low) * t, (high - low) * weights

    def _slices(self) -> tuple[Array, Array]:
        """The other measurement in each slice, and the slice's weight."""
        if self.other is None:
            return jnp.zeros((1, 1, 1)), 1 / self.row.outer.among
        panel = self.row.outer
        nodes = _midpoints(panel, OUTER_NODES, self.blurs or bool(self.cutting))
        if can_be_pieced(self.senses, self.reports, self.cutting + self.gates):
            # Midpoints beat Gauss's nodes on a whole bell, but not on a piece of one.
            is_piece = panel.among >= 1 << PIECES.start
            nodes = jax.tree.map(partial(jnp.where, is_piece), legendre(panel, OUTER_NODES), nodes)
        t, weights = (each[:, None] for each in nodes)
        low, high = self.other.low, self.other.high
        if self.further and not self.further[0].form.discrete:
            low, high = stop(self._span_of_both_reports(low, high))
        first = self.reports[0] if self.reports else None
        is_averaged = first and not first.form.discrete and first.aim.structure == AVERAGED
        if first and is_averaged and self.slant is None:
            # Where the other cue dominates the fused estimate, it must lie close to the report.
            width = stop(self._fused_width(first))
            low, high = (jnp.arcsinh((end - first.low) / width) for end in (low, high))
            growth = jnp.exp(low + (high - low) * t)
            other = first.low + width * (growth - 1 / growth) / 2
            weights = weights * (high - low) * width * (growth + 1 / growth) / 2
        else:
            other, weights = low + (high - low) * t, weights * (high - low)
        return other, weights * self.other.density(other)

    def _fused_width(self, report: Report) -> Array:
        own, other = self.swapped([self.senses.sigma(c, self.row.p) for c in (0, 1)])
        ratio = (other / own) ** 2
        width = jnp.hypot(report.noise * (1 + ratio), ratio * own)
        return 2 * (width + own * self.still([report.low, report.low]).posterior[SEGREGATED])

    def _span_of_both_reports(self, low: Array, high: Array) -> tuple[Array, Array]:
        """The slices in which the second estimate, too, can come near its report.

        Along a line on which the first estimate is constant, the second rises from slice to slice.
        """
        first, second = self.reports[0], self.further[0]
        lines = stop(first.low + self._pad(first) * np.array([-1, 0, 1])[:, None, None])
        edges = stop(second.low + self._pad(second) * np.array([-1, 1])[:, None])

        def second_estimate(other: Array) -> Array:
            own = self._root(self.still, lines, other)[0]
            return self._estimate(self.still, second.aim, other, own)

        corners = roots.search(second_estimate, edges, edges + 0 * lines, low, high)
        margin = 2e-4 * (high - low)
        return corners.min(axis=(0, 1)) - margin, corners.max(axis=(0, 1)) + margin

    def _chances(self, percept: Percept) -> Array:
        """The probability of the reports and of passing the gates, at each node."""
        blur = partial(blur_on_grid, percept)
        chances = gate_chances(percept, self.gates, self.row.p, blur)
        pinned = any_pinned(self.reports)
        for place, report in enumerate(self.bounding):
            if not report.form.sharp or (place and pinned):
                chances *= report_chance(percept, report, lambda _: 0.0)
        for report in self.further:
            chances *= report_chance(percept, report, blur)
        return chances


def _midpoints(panel: Panel, n_nodes: int, bordered: bool) -> tuple[Array, Array]:
    """A panel's nodes in (0, 1). A border of weightless nodes serves differences at its ends."""
    places = np.arange(-bordered, n_nodes + bordered)[:, None]
    step = 1 / (panel.among * n_nodes)
    weighted = (places >= 0) & (places < n_nodes)
    return (panel.number * n_nodes + places + 0.5) * step, step * weighted
