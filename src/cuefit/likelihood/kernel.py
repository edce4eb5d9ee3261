"""The likelihood of one kind of trial: the sum of its terms, and its derivatives."""

from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from math import log, prod

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.likelihood import cloud, linear, lookup, table_sums, tables
from cuefit.likelihood import gates as gate_integrals
from cuefit.likelihood.folds import Folds
from cuefit.likelihood.methods import Method, method_for, nodes_per_panel, rule_for
from cuefit.likelihood.rules import Rule
from cuefit.likelihood.slices import Slices
from cuefit.likelihood.task import (
    Integral,
    Panel,
    Report,
    Row,
    Task,
    any_pinned,
    gates_of,
    reports_of,
    windows,
)
from cuefit.observer.binding import unpack
from cuefit.observer.decisions import Chance, Soft
from cuefit.observer.engine import row_kernel
from cuefit.observer.outcomes import Outcome
from cuefit.observer.parameters import Array
from cuefit.observer.readouts import Sampled


@cache
def compiled_task(task: Task) -> tuple[Callable[..., np.ndarray], Rule, bool]:
    """The task's kernel, its quadrature rule, and whether reports enter it numerically."""
    methods = {method_for(task, term) for term in task.terms}
    rule, batch = rule_for(task)
    kernel = row_kernel(task, partial(_kernel, task), batch)

    def run(inputs: np.ndarray, table: tables.Table | None) -> np.ndarray:
        return kernel(
            inputs, table.without_points() if table and Method.TABLE not in methods else table
        )

    return run, rule, bool(methods & {Method.SLICES, Method.CLOUD})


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
    """A kernel for the leeway that folds call for, and the likelihood that is missed in them."""

    def kernel(inputs: Array, table: tables.Table) -> Array:
        moving, data = _parted(task, inputs)
        leeways = [0 * data[0]]

        def missed(task: Task, term: Outcome, reports: list[Report], row: Row) -> Integral:
            if not reports:
                return Integral(0.0, 0.0)
            folds = Folds(_tabled_slices(table, task, term, reports, row), table)
            leeways.append(folds.leeway())
            return Integral(0.0, folds.missed(gates_of(term)))

        value, (scale, _) = _likelihood(missed, task, data, moving)
        return jnp.stack([reduce(jnp.maximum, leeways), jnp.exp(scale) * value])

    run = row_kernel(("folds", task), kernel, 8)
    return lambda inputs, table: run(inputs, table.without_points())


def _parted(task: Task, inputs: Array) -> tuple[list[Array], Array]:
    """The motor noises and parameters, and the data."""
    n = len(task.inputs)
    return list(inputs[:n]), inputs[n:]


def _likelihood(
    integrate: Callable[..., Integral], task: Task, data: Array, moving: Sequence[Array]
) -> tuple[Array, tuple[Array, Array]]:
    n_reports, inputs = len(task.forms), iter(data)
    stimuli = tuple(next(inputs) for _ in task.senses.layout)
    lows, highs, log_guesses = ([next(inputs) for _ in task.forms] for _ in range(3))
    rating, reach, leeway, *panels = inputs
    p = {**unpack(task.senses, task.needed, moving[n_reports:]), "rating": rating}
    row = Row(p, stimuli, reach, leeway, Panel(*panels[:2]), Panel(*panels[2:4]), tuple(panels[4:]))
    parts = []
    for term in task.terms:
        reports = reports_of(task, term, lows, highs, moving[:n_reports])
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


def _tabled_slices(
    table: tables.Table, task: Task, term: Outcome, reports: list[Report], row: Row
) -> Slices:
    perceivers = lookup.perceivers(task.senses, table, row.p, any_pinned(reports))
    return Slices(task.senses, reports, gates_of(term), row, *perceivers)


def _integrate(
    table: tables.Table | None, task: Task, term: Outcome, reports: list[Report], row: Row
) -> Integral:
    senses, method, gates = task.senses, method_for(task, term), gates_of(term)
    n_panels = row.outer.among * row.inner.among
    if method is Method.GUESS:
        return Integral(0.0, 1 / n_panels)
    if table is not None:
        if method is Method.TABLE:
            return Integral(0.0, table_sums.judged(senses, table, gates, row) / n_panels)
        return Integral(0.0, _tabled_slices(table, task, term, reports, row).mass())

    belief = senses.gaussian_belief(row.p)
    if isinstance(senses.readout, Sampled):
        reports = [
            each._replace(noise=jnp.sqrt(each.noise**2 + belief.variance(each.aim)))
            for each in reports
        ]
    if method is Method.CLOUD:
        return cloud.integrate(senses, reports, gates, row, nodes_per_panel(task))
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
    decision = gates[0][0]
    assert decision.signal is not None
    if method is Method.THRESHOLD_IN_BIN:
        window = windows(gates, row.p)[decision.signal]
        passed = gate_integrals.within_bin(decision.signal, spread, belief, reports[0], window, row)
        return Integral(0.0, passed / row.inner.among)
    shape = gate_integrals.saddle(decision.signal, spread, belief, any_pinned(reports))
    for soft, result in gates:
        if isinstance(soft, Soft):
            confined = windows(gates, row.p).get(decision.signal)
            return Integral(log_density, gate_integrals.softly(shape, soft, result, confined, row))
    passed = gate_integrals.within(shape, *windows(gates, row.p)[decision.signal], row)
    return Integral(log_density, passed / row.inner.among)
