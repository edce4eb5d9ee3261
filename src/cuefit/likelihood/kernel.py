"""The likelihood of one kind of trial: each term by the fastest integrator that is exact for it."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache, partial, reduce
from math import log, prod

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.likelihood import cloud, folds, linear, tables
from cuefit.likelihood import gates as gate_integrals
from cuefit.likelihood.rules import N_HERMITE, GridRule, PanelRule, Rule
from cuefit.likelihood.slices import Slices, has_inner_nodes, is_pinned
from cuefit.likelihood.task import Integral, Panel, Report, Row, Task, gates_of, windows
from cuefit.observer.binding import unpack
from cuefit.observer.decisions import Chance, Soft, Threshold
from cuefit.observer.engine import row_kernel
from cuefit.observer.gaussian import structures_of
from cuefit.observer.outcomes import Outcome
from cuefit.observer.parameters import Array
from cuefit.observer.percept import AVERAGED
from cuefit.observer.readouts import PosteriorMass, Sampled

OUTER, INNER = 0, 1


class Method(Enum):
    GUESS = auto()
    CLOSED_FORM = auto()
    THRESHOLD = auto()
    THRESHOLD_IN_BIN = auto()
    SOFT = auto()
    SLICES = auto()
    TABLE = auto()
    CLOUD = auto()


def method_for(task: Task, term: Outcome) -> Method:
    senses, gates, reports = task.senses, gates_of(term), _reports(task, term)
    if not gates and not reports:
        return Method.GUESS
    if not senses.gaussian:
        return Method.SLICES if reports else Method.TABLE
    aims = [each.aim for each in reports]
    discrete = [each.aim for each in reports if each.form.discrete]
    two_cues = senses.layout == ((0, 0), (1, 0))
    if AVERAGED not in dict(aims) and not isinstance(senses.readout, PosteriorMass):
        structures = structures_of(senses.layout, senses.pairs)
        sources = {each for s, channel in discrete for each in structures[s] if channel in each}
        if not gates and len(sources) == len(discrete):
            return Method.CLOSED_FORM
        decisions = [decision for decision, _ in gates]
        if two_cues and len({each.signal for each in decisions}) == 1:
            if all(isinstance(each, Threshold) for each in decisions):
                if not discrete:
                    return Method.THRESHOLD
                if len(reports) == 1 and reports[0].form.sharp and len(set(decisions)) == 1:
                    return Method.THRESHOLD_IN_BIN
            elif not discrete and len(decisions) == 1 and isinstance(decisions[0], Soft):
                return Method.SOFT
    return Method.SLICES if two_cues or len(senses.layout) == 1 else Method.CLOUD


@cache
def compiled_task(task: Task) -> tuple[Callable[..., np.ndarray], Rule, bool]:
    """The task's kernel, its quadrature rule, and whether reports enter it numerically."""
    methods = {method_for(task, term) for term in task.terms}
    axes = tuple(sorted({axis for term in task.terms for axis in _axes_of(task, term)}))
    # The edges of a second discrete report are smoothed, which the coarsest rule can misjudge.
    rule: Rule = PanelRule(axes, int(sum(form.discrete for form in task.forms) > 1))
    batch = 256 if len(axes) < 2 else 32
    if methods & {Method.SLICES, Method.THRESHOLD_IN_BIN}:
        batch = 64 if len(axes) < 2 else 16
    if Method.TABLE in methods:
        batch = 96
    if Method.CLOUD in methods:
        rule = _grid_rule(task, axes)
        batch = 1152 // rule.panel
    kernel = row_kernel(task, partial(_kernel, task), batch)

    def run(inputs: np.ndarray, table: tables.Table | None) -> np.ndarray:
        splines_suffice = table is not None and Method.TABLE not in methods
        return kernel(inputs, tables.Table(*table[:4]) if splines_suffice else table)

    return run, rule, bool(methods & {Method.SLICES, Method.CLOUD})


def _grid_rule(task: Task, axes: tuple[int, ...]) -> GridRule:
    focused = any(cloud.is_focused(_reports(task, term)) for term in task.terms)
    gated = any(gates_of(term) for term in task.terms)
    smooth = not (focused or gated or len(task.forms) > 1)
    n_strong = cloud.n_disparities(task.senses)
    return GridRule(axes, n_strong, N_HERMITE - smooth, 288 if focused else 72)


def _axes_of(task: Task, term: Outcome) -> tuple[int, ...]:
    """The axes along which this term's integral can be refined."""
    method, gates, reports = method_for(task, term), gates_of(term), _reports(task, term)
    pinned = any(map(is_pinned, reports))
    if method in (Method.THRESHOLD, Method.SOFT):
        outer = not pinned and gates[0][0].signal == "odds"
        return (OUTER,) * outer + (INNER,) * (method is Method.SOFT)
    if method is Method.THRESHOLD_IN_BIN:
        return (OUTER,)
    if method is Method.SLICES:
        inner = has_inner_nodes(task.senses, reports, gates)
        return (OUTER,) * (len(task.senses.layout) == 2) + (INNER,) * inner
    return tuple(range(cloud.n_axes(task.senses, reports, gates))) if method is Method.CLOUD else ()


def _kernel(task: Task, inputs: Array, table: tables.Table | None) -> Array:
    """A panel's part of each row's likelihood, and its derivatives by the first inputs.

    The outputs are a log scale, which is the same for all panels of a row, then as multiples of
    it: the part that guessing explains, the whole, and the derivatives.
    """
    moving, data = _parted(task, inputs)
    summed = partial(_likelihood, partial(_integrate, table), task, data)
    value, pull_back, known = jax.vjp(summed, moving, has_aux=True)
    return jnp.stack([*known, value, *pull_back(jnp.ones_like(value))[0]])


@cache
def compiled_folds(task: Task) -> Callable[..., np.ndarray]:
    """A kernel for the log of the likelihood that the task's own kernel misses in folds."""

    def kernel(inputs: Array, table: tables.Table) -> Array:
        def missed(task: Task, term: Outcome, reports: list[Report], row: Row) -> Integral:
            lost = (
                folds.missed(task.senses, table, reports, gates_of(term), row) if reports else 0.0
            )
            return Integral(0.0, lost)

        moving, data = _parted(task, inputs)
        value, (scale, _) = _likelihood(missed, task, data, moving)
        return (scale + jnp.log(value))[None]

    return row_kernel(("folds", task), kernel, 4)


def _parted(task: Task, inputs: Array) -> tuple[list[Array], Array]:
    """The motor noises and parameters, and the data."""
    channels = len(task.senses.layout)
    n = len(task.forms) + sum(1 if each.scope == "observer" else channels for each in task.needed)
    return list(inputs[:n]), inputs[n:]


def _likelihood(
    integrate: Callable[..., Integral], task: Task, data: Array, moving: Sequence[Array]
) -> tuple[Array, tuple[Array, Array]]:
    n_reports, inputs = len(task.forms), iter(data)
    stimuli = tuple(next(inputs) for _ in task.senses.layout)
    lows, highs, log_guesses = ([next(inputs) for _ in task.forms] for _ in range(3))
    rating, reach, *panels = inputs
    p = {**unpack(task.senses, task.needed, moving[n_reports:]), "rating": rating}
    row = Row(p, stimuli, reach, Panel(*panels[:2]), Panel(*panels[2:4]), tuple(panels[4:]))
    parts = []
    for term in task.terms:
        reports = _reports(task, term, lows, highs, moving[:n_reports])
        log_factor, mass = integrate(task, term, reports, row)
        log_factor += sum(each for each, aim in zip(log_guesses, term.aims, strict=True) if not aim)
        if task.n_ratings and not term.rates:
            log_factor -= log(task.n_ratings)
        chances = (each.shares(p)[k] for each, k in term.conditions if isinstance(each, Chance))
        parts.append((log_factor + 0 * reach, prod(chances), mass))
    sizes = (log_factor + jnp.log(share + 0 * reach) for log_factor, share, _ in parts)
    scale = jax.lax.stop_gradient(reduce(jnp.maximum, sizes, jnp.full_like(reach, -1e300)))
    terms = [
        jnp.exp(jnp.minimum(factor - scale, 200.0)) * share * mass for factor, share, mass in parts
    ]
    pairs = zip(terms, task.terms, strict=True)
    guesses = (value for value, term in pairs if method_for(task, term) is Method.GUESS)
    return sum(terms, 0 * reach), (scale, sum(guesses, 0 * reach))


def _reports(task: Task, term: Outcome, *values: Sequence[Array]) -> list[Report]:
    """The reports that are no guesses. Without `values` they only tell their kind."""
    columns = values or [[None] * len(task.forms)] * 3
    return [Report(*each) for each in zip(task.forms, term.aims, *columns, strict=True) if each[1]]


def _integrate(
    table: tables.Table | None, task: Task, term: Outcome, reports: list[Report], row: Row
) -> Integral:
    senses, method, gates = task.senses, method_for(task, term), gates_of(term)
    n_panels = row.outer.among * row.inner.among
    if method is Method.GUESS:
        return Integral(0.0, 1 / n_panels)
    if table is not None:
        if method is Method.TABLE:
            return Integral(0.0, tables.judged(senses, table, gates, row) / n_panels)
        perceivers = tables.perceivers(senses, table, row.p, any(map(is_pinned, reports)))
        return Integral(0.0, Slices(senses, reports, gates, row, *perceivers).mass())

    belief = senses.gaussian_belief(row.p)
    if isinstance(senses.readout, Sampled):
        reports = [
            each._replace(noise=jnp.sqrt(each.noise**2 + belief.variance(each.aim)))
            for each in reports
        ]
    if method is Method.CLOUD:
        return cloud.integrate(senses, reports, gates, row, _grid_rule(task, ()).panel)
    if method is Method.SLICES:
        frozen = senses.gaussian_belief(jax.lax.stop_gradient(row.p))
        return Integral(
            0.0, Slices(senses, reports, gates, row, belief.perceive, frozen.perceive).mass()
        )

    log_density, spread = 0.0, linear.Spread.of(senses.measure_all(row.stimuli, row.p))
    for report in reports:
        if not report.form.discrete:
            log_factor, spread = linear.given(spread, belief, report)
            log_density += log_factor
    if method is Method.CLOSED_FORM:
        chances = (linear.chance(spread, belief, each) for each in reports if each.form.discrete)
        return Integral(log_density, prod(chances) / n_panels)
    decision, result = gates[0]
    assert decision.signal is not None
    if method is Method.THRESHOLD_IN_BIN:
        window = windows(gates, row.p)[decision.signal]
        passed = gate_integrals.within_bin(decision.signal, spread, belief, reports[0], window, row)
        return Integral(0.0, passed / row.inner.among)
    shape = gate_integrals.saddle(decision.signal, spread, belief, any(map(is_pinned, reports)))
    if isinstance(decision, Soft):
        return Integral(log_density, gate_integrals.softly(shape, decision, result, row))
    passed = gate_integrals.within(shape, *windows(gates, row.p)[decision.signal], row)
    return Integral(log_density, passed / row.inner.among)
