"""The probability of a report, and of passing gates, at the nodes of a numerical integral."""

from collections.abc import Callable
from functools import partial
from math import prod

import jax
import jax.numpy as jnp

from cuefit.likelihood import normal
from cuefit.likelihood.task import Report, windows
from cuefit.observer.decisions import Likeliest, Threshold
from cuefit.observer.outcomes import Conditions
from cuefit.observer.parameters import Array, Values
from cuefit.observer.percept import Percept

Field = Callable[[Percept], Array]
Blur = Callable[[Field], Array]
"""How much an edge in a field must be smoothed, given its change between neighbouring nodes."""
BLUR = 0.65
"""The smoothing of an edge, in node spacings: the least that hides where the nodes fall."""


def gate_chances(percept: Percept, gates: Conditions, p: Values, blur: Blur) -> Array:
    chances = 1.0
    for signal, ends in windows(gates, p).items():
        pairs = percept.pairs()
        if signal == "closeness" and len(pairs) > 1:
            # The largest of the distances has kinks; each by itself has none.
            level = next(end for end in ends if end is not None)
            close = prod(
                _within(percept, partial(Percept.closeness, pair=pair), level, None, blur)
                for pair in pairs
            )
            chances *= close if ends[1] is None else 1 - close
        else:
            chances *= _within(percept, partial(Percept.signal, signal=signal), *ends, blur)
    for decision, result in gates:
        if isinstance(decision, Likeliest):
            for rival in set(range(len(percept.posterior))) - {result}:
                chances *= _within(percept, partial(_lead, result, rival), 0.0, None, blur)
        elif not isinstance(decision, Threshold):
            chances *= decision.chances(percept, p)[result]
    return chances


def report_chance(percept: Percept, report: Report, blur: Blur) -> Array:
    field = partial(Percept.estimate, aim=report.aim)
    low, high = report.low - field(percept), report.high - field(percept)
    if report.form.discrete:
        return normal.blurred_window(low, high, report.noise, blur(field))
    scale = 1 / report.noise
    return normal.density(low * scale) * scale


def blur_on_grid(percept: Percept, field: Field) -> Array:
    """For nodes that are evenly numbered along the first two axes."""
    values = jax.lax.stop_gradient(field(percept))
    changes = (
        jnp.asarray(jnp.gradient(values, axis=axis)) ** 2
        for axis in (0, 1)
        if values.shape[axis] > 1
    )
    return BLUR * jnp.sqrt(sum(changes) + 0.0)


def _within(
    percept: Percept, field: Field, low: Array | None, high: Array | None, blur: Blur
) -> Array:
    low, high = (None if end is None else end - field(percept) for end in (low, high))
    return normal.blurred_window(low, high, 0.0, blur(field))


def _lead(structure: int, rival: int, percept: Percept) -> Array:
    return percept.log_weights[structure] - percept.log_weights[rival]
