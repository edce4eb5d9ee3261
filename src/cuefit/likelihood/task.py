"""What a kernel is compiled for, and what it is given row by row."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import NamedTuple

import jax.numpy as jnp

from cuefit.observer.decisions import NO, YES, Chance, RatingEdge, Threshold
from cuefit.observer.outcomes import Conditions, Outcome, needs
from cuefit.observer.parameters import SIGMA_MOTOR, Array, Parameter, Values
from cuefit.observer.part import Frozen
from cuefit.observer.percept import Aim, Signal
from cuefit.observer.priors import GaussianPrior
from cuefit.observer.questions import Question
from cuefit.observer.senses import Senses

ENDLESS = 1e30
"""Stands for an open end. Unlike infinity, it leaves derivatives finite."""
Window = tuple[Array | None, Array | None]
"""The ends of an interval. None is an open one."""


class Form(NamedTuple):
    discrete: bool
    sharp: bool
    """Whether nothing is added to the estimate."""

    @property
    def pinned(self) -> bool:
        """Whether the report gives its estimate exactly."""
        return self.sharp and not self.discrete


class Task(Frozen):
    """The outcomes that can give one kind of response. Models that agree on it share a kernel."""

    senses: Senses
    forms: tuple[Form, ...]
    terms: tuple[Outcome, ...]
    n_ratings: int

    @cached_property
    def needed(self) -> tuple[Parameter, ...]:
        return needs(self.senses, self.terms)

    @cached_property
    def inputs(self) -> tuple[Parameter, ...]:
        """What each of a row's moving inputs is: the motor noises, then all that is `needed`."""
        counts = (
            1 if each.scope == "observer" else len(self.senses.layout) for each in self.needed
        )
        spread = (each for each, n in zip(self.needed, counts, strict=True) for _ in range(n))
        return (*[SIGMA_MOTOR] * len(self.forms), *spread)


class Panel(NamedTuple):
    """One `among` equal shares of a quadrature rule. Refining a rule adds panels."""

    number: Array
    among: Array


class Report(NamedTuple):
    """A report that follows an estimate: the value `low`, or one from `low` to `high`."""

    form: Form
    aim: Aim
    low: Array
    high: Array
    noise: Array


class Row(NamedTuple):
    p: Values
    stimuli: tuple[Array, ...]
    reach: Array
    """How many standard deviations the integrals extend."""
    leeway: Array
    """How much further than its motor noise reaches an estimate may lie from its report."""
    outer: Panel
    inner: Panel
    levels: tuple[Array, ...]
    """Of each axis of a grid rule."""


class Integral(NamedTuple):
    """One panel's part of a term: `mass` times the exponential of `log_factor`."""

    log_factor: Array
    mass: Array


def task_for(
    question: Question, found: Iterable[Outcome], says: int | None, sharp: Iterable[bool]
) -> Task:
    """The task of explaining the unity report `says`, with the reports that were asked for."""
    pairs = zip(question.reports.values(), sharp, strict=True)
    forms = tuple(Form(bool(each.levels), still) for each, still in pairs)
    rated = tuple(
        (RatingEdge(question.n_ratings, upper), NO if upper else YES) for upper in (False, True)
    )
    terms = tuple(
        Outcome(each.conditions + rated * each.rates, each.aims, rates=each.rates)
        for each in found
        if each.says == says
    )
    senses = question.senses
    signals = {decision.signal for term in terms for decision, _ in term.conditions}
    if "odds" not in signals and not any(aim for term in terms for aim in term.aims):
        # Nothing is inferred, so what the observer believes is of no account.
        senses = replace(senses, noise=replace(senses.noise, known=False), prior=GaussianPrior())
    return Task(senses, forms, terms, question.n_ratings)


def reports_of(task: Task, term: Outcome, *values: Sequence[Array]) -> list[Report]:
    """The reports that are no guesses. Without `values` they only tell their kind."""
    columns = values or [[None] * len(task.forms)] * 3
    return [Report(*each) for each in zip(task.forms, term.aims, *columns, strict=True) if each[1]]


def any_pinned(reports: Iterable[Report]) -> bool:
    return any(each.form.pinned for each in reports)


def in_order(reports: Iterable[Report]) -> list[Report]:
    """Those that say most about the measurements first."""
    return sorted(reports, key=lambda each: (each.form.discrete, not each.form.sharp))


def gates_of(term: Outcome) -> Conditions:
    """The conditions that depend on the measurements."""
    return tuple(each for each in term.conditions if not isinstance(each[0], Chance))


def windows(gates: Conditions, p: Values) -> dict[Signal, Window]:
    """The interval to which thresholds confine each signal."""
    levels: dict[Signal, tuple[list[Array], list[Array]]] = {}
    for decision, result in gates:
        if isinstance(decision, Threshold) and decision.signal:
            levels.setdefault(decision.signal, ([], []))[result].append(decision.level(p))
    found = {}
    for signal, (lows, highs) in levels.items():
        low = reduce(jnp.maximum, lows) if lows else None
        high = reduce(jnp.minimum, highs) if highs else None
        found[signal] = low, high if low is None or high is None else jnp.maximum(low, high)
    return found
