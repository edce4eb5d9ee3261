"""Simulated responses, and the observer's expected estimates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from math import prod
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import pandas as pd
from scipy.special import ndtri

from cuefit.errors import CuefitError
from cuefit.io import as_trials
from cuefit.observer.binding import Binding, splits_in, unpack, unsplit
from cuefit.observer.decisions import YES, Probable, RatingEdge
from cuefit.observer.engine import row_kernel
from cuefit.observer.observer import Observer, as_observer
from cuefit.observer.outcomes import Outcome, branches, needs, outcomes
from cuefit.observer.parameters import Array
from cuefit.observer.percept import FUSED, SEGREGATED, Aim
from cuefit.observer.questions import Asked, Question, listed_sources, questions
from cuefit.observer.readouts import Sampled
from cuefit.observer.reporting import Ratings
from cuefit.observer.senses import Senses
from cuefit.observer.summation import Sources, perceive_by_summing, sources_for
from cuefit.trials import Trials

N_SOURCES = 1024


class Perceived(NamedTuple):
    """Each outcome's chance, estimates and posterior spreads, with trials on the last axis."""

    one_cause: np.ndarray
    rating: np.ndarray
    chances: np.ndarray
    estimates: np.ndarray
    spreads: np.ndarray


def simulate(
    trials: Trials | pd.DataFrame,
    model: str | Observer,
    parameters: Mapping[str, float],
    seed: Any = None,
) -> Trials:
    """The same design, with new responses from this observer.

    Ratings are drawn by a model with the `ratings` part, on the table's own scale or, in a design
    without responses, from 1 up to one more than the number of thresholds given.
    """
    trials, observer = as_trials(trials), as_observer(model)
    rated = trials.asked_rating & observer.has(Ratings)
    if rated.any() and not trials.rating_levels:
        n_levels = 2 + sum(name.startswith("rating_step_") for name in parameters)
        scale = np.arange(1.0, n_levels + 1)
        trials = replace(trials, rating_levels=tuple(scale.tolist()))
    if len(trials) and not (trials.asked.any() or trials.asked_unity.any() or rated.any()):
        raise CuefitError(f"These trials ask only for ratings. Use {observer.name}+ratings.")
    rng = np.random.default_rng(seed)
    reports = np.full_like(trials.stimuli, np.nan)
    unity, rating = np.full((2, len(trials)), np.nan)
    asked = Asked(np.arange(len(trials)), trials.asked, trials.asked_unity, rated)
    binding = Binding(trials, observer, splits_in(parameters))
    for question, rows in questions(trials, observer, asked):
        found = outcomes(observer, question)
        noise = rng.standard_normal((len(question.columns), len(rows)))
        perceived, motor = _perceive(binding, parameters, question, found, rows, noise)
        total = perceived.chances.cumsum(axis=0)
        taken = (total < rng.random(len(rows)) * total[-1]).sum(axis=0)
        one = np.array([outcome.says == YES for outcome in found])[taken]
        for place, (channel, form) in enumerate(question.reports.items()):
            at = taken, place, np.arange(len(rows))
            spread = np.hypot(perceived.spreads[at], motor[place])
            meant = form.nearest(rng.normal(perceived.estimates[at], spread))
            guessed = np.array([outcome.aims[place] is None for outcome in found])[taken]
            guess = (
                rng.choice(form.levels, len(rows))
                if form.levels
                else rng.uniform(*form.range, len(rows))
            )
            reports[rows, question.columns[channel]] = np.where(guessed, guess, meant)
        if question.unity:
            unity[rows] = one
        if question.counted:
            reports[rows[one], question.columns[1]] = reports[rows[one], question.columns[0]]
        if question.n_ratings:
            rates = np.array([outcome.rates for outcome in found])[taken]
            places = np.where(
                rates, perceived.rating, rng.integers(question.n_ratings, size=len(rows))
            )
            rating[rows] = np.array(trials.rating_levels)[places.astype(int)]
    binding.check_names(parameters)
    return trials.with_responses(reports, unity, rating)


def estimates(
    trials: Trials | pd.DataFrame, model: str | Observer, parameters: Mapping[str, float]
) -> pd.DataFrame:
    """What the observer concludes on each trial, on average over its measurements.

    The columns are `posterior` (of one cause; blank for a model without `p_common`), `fused`,
    `segregated_<cue>` and `final_<cue>`. With several dimensions there is a `fused__<dimension>`
    for each. The averages are over 2,048 fixed quasi-random measurements.
    """
    from scipy.stats import qmc  # Slow to import, and needed nowhere else in a fit.

    trials, observer = as_trials(trials), as_observer(model)
    n_nodes = 2048
    present, nothing = ~np.isnan(trials.stimuli), np.zeros(len(trials), dtype=bool)
    table: dict[str, np.ndarray] = {}

    def column(name: str) -> np.ndarray:
        return table.setdefault(name, np.full(len(trials), np.nan))

    column("posterior")
    binding = Binding(trials, observer, splits_in(parameters))
    conditions = [pd.factorize(trials.labels(name))[0] for name in splits_in(parameters).values()]
    asked = Asked(np.arange(len(trials)), present, nothing, nothing)
    for question, rows in questions(trials, observer, asked):
        keys = np.column_stack([binding.stimuli[:, question.columns], *conditions])[rows]
        _, first, same = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        channels = list(question.reports)
        several = trials.n_cues[rows[0]] > 1
        infers = several and "p_common" in {unsplit(name)[0] for name in parameters}
        infers = infers and np.isfinite(parameters.get("sigma_prior", 0.0))
        found = (
            Outcome(((Probable(), YES),) if infers else (), tuple(Aim(FUSED, c) for c in channels)),
            Outcome((), tuple(Aim(SEGREGATED, channel) for channel in channels)),
            *(Outcome(*way) for way in branches(observer, question)),
        )
        nodes = qmc.Sobol(len(channels), scramble=False).random(n_nodes) + 0.5 / n_nodes
        noise = np.tile(ndtri(nodes.T), len(first))
        repeated = np.repeat(rows[first], n_nodes)
        perceived, _ = _perceive(binding, parameters, question, found, repeated, noise)
        final = (perceived.chances[2:, None] * perceived.estimates[2:]).sum(axis=0)
        kinds = np.stack([*perceived.estimates[:2], final])
        means = kinds.reshape(3, len(channels), -1, n_nodes).mean(axis=-1)[..., same]
        if infers:
            column("posterior")[rows] = perceived.one_cause.reshape(-1, n_nodes).mean(axis=1)[same]
        for place, channel in enumerate(channels):
            name = trials.channels[question.columns[channel]]
            if several:
                column("fused" + "".join(name.partition("__")[1:]))[rows] = means[0, place]
            column(f"segregated_{name}")[rows] = means[1, place]
            column(f"final_{name}")[rows] = means[2, place]
    order = ("posterior", "fused", "segregated", "final")
    return pd.DataFrame(table)[sorted(table, key=lambda name: order.index(name.split("_")[0]))]


def _perceive(
    binding: Binding,
    parameters: Mapping[str, float],
    question: Question,
    found: tuple[Outcome, ...],
    rows: np.ndarray,
    noise: np.ndarray,
) -> tuple[Perceived, np.ndarray]:
    """What follows from this sensory `noise` on these trials, and each report's motor noise."""
    senses, trials = question.senses, binding.trials
    edge = RatingEdge(question.n_ratings, upper=True) if question.n_ratings else None
    needed = needs(senses, [*found, Outcome(((edge, YES),) if edge else (), ())])
    places = binding.places(question, needed, rows)
    motor = binding.motor_places(question, rows)
    vector = binding.vector(parameters)
    stimuli = binding.stimuli[rows][:, question.columns].T
    inputs = np.vstack([stimuli, noise, *(vector[each] for each in places)])
    kernel = partial(_kernel, senses, found, edge, needed)
    key = "simulation", senses, found, edge
    batch = 1024 if senses.gaussian else 32
    outputs = row_kernel(key, kernel, batch)(inputs, listed_sources(trials, question))
    chances, rest = np.split(outputs[2:], [len(found)])
    aimed = rest.reshape(2, len(found), len(question.reports), len(rows))
    return Perceived(outputs[0], outputs[1], chances, *aimed), np.array([vector[m] for m in motor])


def _kernel(
    senses: Senses,
    found: Sequence[Outcome],
    edge: RatingEdge | None,
    needed: Sequence[Any],
    inputs: Array,
    listed: Sources | None,
) -> Array:
    n = len(senses.layout)
    p = unpack(senses, needed, inputs[2 * n :])
    measured = senses.measure_all(inputs[:n], p)
    x = [mean + spread * z for (mean, spread), z in zip(measured, inputs[n : 2 * n], strict=True)]
    if senses.gaussian:
        belief = senses.gaussian_belief(p)
        percept = belief.perceive(x)
    else:
        span = reduce(jnp.minimum, x), reduce(jnp.maximum, x)
        sources = listed or sources_for(senses, *span, N_SOURCES, p)
        percept = perceive_by_summing(senses, sources, p, x)
    rating = 0.0
    if edge:
        rating = sum(
            edge.chances(percept, {**p, "rating": k})[YES] * 1.0 for k in range(edge.n_levels)
        )
    chances = [
        prod(each.chances(percept, p)[result] for each, result in outcome.conditions)
        for outcome in found
    ]
    aims = [aim for outcome in found for aim in outcome.aims]
    means = [percept.estimate(aim) if aim else 0.0 for aim in aims]
    sampled = isinstance(senses.readout, Sampled)
    spreads = [belief.variance(aim) ** 0.5 if aim and sampled else 0.0 for aim in aims]
    return jnp.stack(
        jnp.broadcast_arrays(percept.posterior[0], rating, *chances, *means, *spreads, x[0])[:-1]
    )
