"""The integral over three cues, or several dimensions, on a grid in standard normal coordinates.

The coordinates are conditioned on the reports, and turned so that the first ones carry the
disparities between cues. Along the others the evidence hardly changes, and few nodes do.
"""

from collections.abc import Callable, Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtri
from scipy.special import roots_hermitenorm

from cuefit.likelihood import focus, likeliest, linear, normal, roots
from cuefit.likelihood.chances import BLUR, Field, gate_chances, report_chance
from cuefit.likelihood.rules import GRID_SIZES, N_HERMITE
from cuefit.likelihood.task import Integral, Report, Row, in_order
from cuefit.observer.decisions import Likeliest
from cuefit.observer.gaussian import GaussianBelief, Source, structures_of
from cuefit.observer.outcomes import Conditions
from cuefit.observer.parameters import Array, Values
from cuefit.observer.percept import AVERAGED, FUSED
from cuefit.observer.senses import Senses

stop = jax.lax.stop_gradient
_HERMITE = np.hstack(
    [np.pad(roots_hermitenorm(size), ((0, 0), (0, 8 - size))) for size in GRID_SIZES[:N_HERMITE]]
)


def n_disparities(senses: Senses) -> int:
    return sum(cue > 0 for cue, _ in senses.layout)


def is_focused(reports: Sequence[Report]) -> bool:
    """Whether several averaged estimates are each reported with some motor noise."""
    return _is_averaged(reports) and sum(not each.form.discrete for each in reports) > 1


def is_lined(senses: Senses, reports: Sequence[Report], gates: Conditions) -> bool:
    """Whether one axis gives way to exact lines, which need two measurements to be left open."""
    selects = [isinstance(decision, Likeliest) for decision, _ in gates] == [True]
    # Each sharp report fixes one, and each discrete one adds an axis that would need many nodes.
    special = [each.form.sharp for each in reports if each.form.sharp or each.form.discrete]
    return selects and len(senses.layout) == 3 and special in ([], [True])


def n_axes(senses: Senses, reports: Sequence[Report], gates: Conditions) -> int:
    """One for each measurement that the reports leave open, and each value that they hide."""
    n = len(senses.layout)
    if is_focused(reports):
        return n
    if _is_averaged(reports):
        first = in_order(reports)[0]
        return n - 1 + (not first.form.sharp) + _needs_position(reports, gates)
    fresh = [each for each in reports if not _repeats(senses, reports, each)]
    n -= is_lined(senses, reports, gates)
    return n + sum(each.form.discrete - each.form.sharp for each in fresh)


def integrate(
    senses: Senses, reports: Sequence[Report], gates: Conditions, row: Row, n_nodes: int
) -> Integral:
    z, spacings, weights = _nodes(row, n_nodes)
    reports, belief = in_order(reports), senses.gaussian_belief(row.p)
    given = partial(_conditioned, senses, reports, gates, row)
    if is_lined(senses, reports, gates):
        log_factor, spread, mass, free = given(row.p, z)
        drift = jax.linearize(lambda z: given(stop(row.p), z)[1].mean, z)[1]
        hidden = range(len(free), n_axes(senses, reports, gates))
        lines = _axes(spread, belief), free, spacings, [drift(_step(spacings, k)) for k in hidden]
        mass *= likeliest.chance(gates[0][1], belief, spread.mean, *lines)
        return Integral(log_factor, (mass * weights).sum(axis=0))
    if is_focused(reports):
        unmet, place = reports, focus.placement(senses, reports, row)
    elif _is_averaged(reports):
        unmet, place = reports[1:], partial(_on_roots, senses, reports, gates, row)
    else:
        unmet, place = [], partial(_on_planes, senses, given)
    log_factor, x, mass = place(row.p, z)
    percept = belief.perceive(x)

    def blur(n_resolving: int, field: Field) -> Array:
        still = stop(row.p)
        belief = senses.gaussian_belief(still)
        change = jax.linearize(lambda z: field(belief.perceive(place(still, z)[1])), z)[1]
        steps = (_step(spacings, axis) for axis in range(n_resolving))
        return stop(BLUR * jnp.sqrt(sum(change(step) ** 2 for step in steps)))

    # Summed over the disparities, a gate is already smooth along the other axes.
    mass *= weights * gate_chances(percept, gates, row.p, partial(blur, n_disparities(senses)))
    for report in unmet:
        mass *= report_chance(percept, report, partial(blur, len(z)))
    return Integral(log_factor, mass.sum(axis=0))


def _step(spacings: list[Array], axis: int) -> list[Array]:
    """From each node to the next along one axis."""
    return [each * (k == axis) for k, each in enumerate(spacings)]


def _nodes(row: Row, n_nodes: int) -> tuple[list[Array], list[Array], Array]:
    """This panel's nodes along each axis, their spacing there, and their weights."""
    index = row.outer.number * n_nodes + np.arange(n_nodes)[:, None]
    z, spacings, weights = [], [], jnp.ones(())
    for level in row.levels:
        size = jnp.asarray(GRID_SIZES, dtype=float)[level.astype(int)]
        rest = jnp.floor((index + 0.5) / size)
        index, digit = rest, index - rest * size
        is_hermite = level < N_HERMITE
        entry = jnp.where(is_hermite, level * 8 + digit, 0).astype(int)
        step = 2 * row.reach / size
        node = jnp.where(
            is_hermite, jnp.asarray(_HERMITE[0])[entry], (digit + 0.5) * step - row.reach
        )
        bell = normal.density(node)
        weight = jnp.where(
            is_hermite, jnp.asarray(_HERMITE[1])[entry] * normal.density(0.0), bell * step
        )
        z.append(node)
        spacings.append(jnp.where(is_hermite, weight / bell, step))
        weights *= weight
    return z, spacings, weights * (index == 0)


def _on_planes(
    senses: Senses, given: Callable[..., tuple], p: Values, z: list[Array]
) -> tuple[Array, list[Array], Array]:
    log_factor, spread, mass, free = given(p, z)
    return log_factor, _turned(spread, senses.gaussian_belief(p), free), mass


def _conditioned(
    senses: Senses,
    reports: Sequence[Report],
    gates: Conditions,
    row: Row,
    p: Values,
    z: list[Array],
) -> tuple[Array, linear.Spread, Array, list[Array]]:
    """Measurements given reports that are linear in them, and the axes that are still free.

    A discrete report hides a value, which takes up an axis.
    """
    belief = senses.gaussian_belief(p)
    spread = linear.Spread.of(senses.measure_all(row.stimuli, p))
    z = z[: n_axes(senses, reports, gates)]
    log_factor, mass = 0.0, 1.0
    seen: dict[Source, Array] = {}
    for report in reports:
        if _repeats(senses, reports, report):
            value = seen[belief.source(report.aim)]
            mass *= (report.low < value) & (value <= report.high)
            continue
        if report.form.discrete:
            mean, deviation = linear.moments(spread, belief, report)
            chance, inside = _within(
                (report.low - mean) / deviation, (report.high - mean) / deviation, z[-1]
            )
            z, mass = z[:-1], mass * chance
            report = report._replace(low=mean + deviation * inside)
        log_density, spread = linear.given(spread, belief, report)
        log_factor += 0.0 if report.form.discrete else log_density
        seen[belief.source(report.aim)] = report.low
    return log_factor, spread, mass, z


def _on_roots(
    senses: Senses,
    reports: Sequence[Report],
    gates: Conditions,
    row: Row,
    p: Values,
    z: list[Array],
) -> tuple[Array, list[Array], Array]:
    """Measurements at which the averaged estimate, which rises with its own, is the report."""
    report, belief, measured = (
        reports[0],
        senses.gaussian_belief(p),
        senses.measure_all(row.stimuli, p),
    )
    channel, n_others = report.aim.channel, len(measured) - 1
    mean, spread = measured[channel]
    measured[channel] = measured[channel]._replace(spread=0.0)
    x = _turned(linear.Spread.of(measured), belief, z[:n_others])

    def estimate(belief: GaussianBelief, x: list[Array], own: Array) -> Array:
        return belief.perceive([*x[:channel], own, *x[channel + 1 :]]).estimate(report.aim)

    moving = partial(estimate, belief, x)
    still = partial(estimate, senses.gaussian_belief(stop(p)), stop(x))
    targets = jnp.stack([report.low, report.high][: 1 + report.form.discrete])[:, None]
    targets = targets + (0 * z[0] if report.form.sharp else report.noise * z[n_others])
    low, high = stop((mean - row.reach * spread, mean + row.reach * spread))
    free = roots.polish(moving, still, targets, roots.search(still, targets, targets, low, high))
    ends = jnp.clip(free, low, high)
    if report.form.discrete:
        mass, inside = _within((ends[0] - mean) / spread, (ends[1] - mean) / spread, z[-1])
        own = mean + spread * inside
    else:
        own = ends[0]
        slope = jnp.maximum(roots.with_slope(moving, own)[1], 1e-12)
        mass = (own == free[0]) * normal.density((own - mean) / spread) / (spread * slope)
    return 0.0, [*x[:channel], own, *x[channel + 1 :]], mass


def _turned(spread: linear.Spread, belief: GaussianBelief, z: Sequence[Array]) -> list[Array]:
    """The measurements at `z`."""
    axes = _axes(spread, belief)
    return [
        mean + sum(axes[axis, channel] * each for axis, each in enumerate(z))
        for channel, mean in enumerate(spread.mean)
    ]


def _axes(spread: linear.Spread, belief: GaussianBelief) -> Array:
    """Axes x channels x rows, in the order of their effect on the disparities."""
    shape = jnp.shape(belief.precisions[0])
    loadings = jnp.array(
        [[jnp.broadcast_to(each, shape) for each in row] for row in spread.loadings]
    )
    metric: Array = 0.0
    for source in belief.structures[FUSED]:
        rows, precisions = stop(
            (loadings[np.array(source)], jnp.stack([belief.precisions[c] for c in source]))
        )
        # Unequal weights keep the axes from tying, where rounding would turn them at random.
        precisions *= 1 + np.array(source)[:, None] / 4
        shared = (precisions[:, None] * rows).sum(axis=0)
        metric += jnp.einsum("cir,cr,cjr->rij", rows, precisions, rows)
        # A little of what the cues share is kept, to rank it above what the reports have fixed.
        metric -= 0.99 * jnp.einsum("ir,jr->rij", shared, shared / precisions.sum(axis=0))
    return jnp.einsum("cir,rij->jcr", loadings, jnp.linalg.eigh(metric)[1][..., ::-1])


def _within(low: Array, high: Array, z: Array) -> tuple[Array, Array]:
    """The standard normal mass from `low` to `high`, and the point there of the same rank as z."""
    mass, side = normal.between(low, high), jnp.where(low + high > 0, 1.0, -1.0)
    beyond = normal.above(jnp.where(side > 0, high, -low)) + mass * normal.above(side * z)
    return mass, -side * ndtri(jnp.clip(beyond, 1e-100, 1 - 1e-15))


def _is_averaged(reports: Sequence[Report]) -> bool:
    return any(each.aim.structure == AVERAGED for each in reports)


def _needs_position(reports: Sequence[Report], gates: Conditions) -> bool:
    return in_order(reports)[0].form.discrete and (bool(gates) or len(reports) > 1)


def _repeats(senses: Senses, reports: Sequence[Report], report: Report) -> bool:
    """Whether an earlier report has already fixed the same estimate exactly."""
    structure = structures_of(senses.layout, senses.pairs)[report.aim.structure]
    source = next(each for each in structure if report.aim.channel in each)
    first = next(each for each in in_order(reports) if each.aim.channel in source)
    return first is not report and first.form.sharp and report.form.sharp
