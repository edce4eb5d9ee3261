"""Which models are fitted to a table, and under which options."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from cuefit.errors import CuefitError, listing
from cuefit.inference.adaptation import adapted, left_unexplained
from cuefit.inference.misfit import misfits
from cuefit.inference.options import FitOptions
from cuefit.inference.problem import likelihood_for
from cuefit.inference.space import Space
from cuefit.likelihood import Likelihood
from cuefit.observer import Biased, Observer, Part, Ratings, as_observer
from cuefit.observer.binding import unknown_parameter
from cuefit.observer.observer import PLUS_OUTSIDE_BRACKETS
from cuefit.trials import Trials

MAX_MODELS = 500
_BAR_OUTSIDE_BRACKETS = re.compile(r"\|(?![^(]*\))")
_CAUSAL = ("averaging", "selection", "matching")
_PLAIN = {
    "noise": "constant_noise",
    "prior": "gaussian_prior",
    "readout": "posterior_mean",
}


@dataclass(frozen=True)
class ModelPlan:
    observers: tuple[Observer, ...]
    options: FitOptions
    notes: tuple[str, ...]
    """To be read before the results: what was adapted, what will misfit, what coincides."""
    added: tuple[Part, ...] = ()
    """The parts that every default model was given."""


def plan_models(
    trials: Trials,
    models: str | Observer | Iterable[str | Observer] | None,
    options: FitOptions,
    by: Sequence[str] = (),
) -> ModelPlan:
    """Check the models and options against the trials, and merge the models that coincide.

    With no `models`, those that suit the response type are adapted to the unisensory trials.
    """
    observers = model_space(models) if models else default_models(trials)
    about_ratings = _check_ratings(trials, observers, options)
    found = misfits(trials, by)
    added, options, notes = ((), options, []) if models else adapted(options, found)
    observers = [each.with_parts(*added) for each in observers]
    notes += [*left_unexplained(trials, observers, options, found), *about_ratings]
    kept: dict[Hashable, list[Observer]] = {}
    valid: dict[str, None] = {}
    used: set[str] = set()
    for observer in observers:
        # A subject who lacks a unisensory level loses only their own fits, so that is met later.
        unbiased = Observer(observer.strategy, *(p for p in observer.parts if p != Biased()))
        likelihood = likelihood_for(trials, unbiased, options)
        Space(likelihood, options)
        valid |= dict.fromkeys(likelihood.binding.valid_names())
        used |= {name for each in likelihood.binding.named.values() for name in each[:2]}
        kept.setdefault((_signature(likelihood), observer.has(Biased)), []).append(observer)
    named = dict.fromkeys(
        [*options.fix, *options.bounds, *options.tie, *options.tie.values(), *options.split]
    )
    for name in named:
        if name not in valid:
            raise unknown_parameter(name, valid, trials)
    notes += [
        f"On these trials {listing([each.name for each in same])} predict the same, so they are "
        f"fitted once, as {same[0].name}."
        for same in kept.values()
        if len(same) > 1
    ]
    if idle := [name for name in named if name not in used]:
        notes.append(f"No model here has {listing(idle)}, so that constraint has no effect.")
    return ModelPlan(tuple(same[0] for same in kept.values()), options, tuple(notes), added)


def default_models(trials: Trials) -> list[Observer]:
    if not (trials.n_cues > 1).any():
        return [Observer("segregation")]
    names = [*_CAUSAL, *["criterion"] * (len(trials.dimensions) == 1), "stochastic"]
    # Observers who always look once, or always twice, are no account of one-or-two reports.
    names += ["fusion", "segregation"] * (trials.response != "one-or-two")
    return [Observer(name) for name in names]


def model_space(models: str | Observer | Iterable[str | Observer]) -> list[Observer]:
    """The models, with every combination of the alternatives written as `a|b`.

    `"averaging|selection+constant_noise|linear_noise"` is four models. An empty alternative, as in
    `averaging+|gain`, leaves the part out.
    """
    observers = []
    for model in [models] if isinstance(models, str | Observer) else models:
        if not isinstance(model, str):
            observers.append(as_observer(model))
            continue
        factors = [
            _BAR_OUTSIDE_BRACKETS.split(factor) for factor in PLUS_OUTSIDE_BRACKETS.split(model)
        ]
        for strategy, *parts in product(*factors):
            observers.append(Observer(strategy, *filter(str.strip, parts)))
            if len(observers) > MAX_MODELS:
                raise CuefitError(f"At most {MAX_MODELS} models are fitted in one run.")
    return list(dict.fromkeys(observers))


def factor_families(models: Iterable[str | Observer]) -> dict[str, dict[str, list[str]]]:
    """For each role in which the models differ, their names gathered by the part that they have.

    Empty unless they differ in two roles or more, since each family would be a single model.
    """
    observers = [as_observer(model) for model in models]
    roles = dict.fromkeys(part.role for each in observers for part in each.all_parts)
    factors: dict[str, dict[str, list[str]]] = {role: {} for role in roles}
    for role, observer in product(roles, observers):
        level = "+".join(part.name for part in observer.all_parts if part.role == role)
        factors[role].setdefault(level or _PLAIN.get(role, "none"), []).append(observer.name)
    return {role: each for role, each in factors.items() if 1 < len(each) < len(observers)}


def _signature(likelihood: Likelihood) -> Hashable:
    """Equal for two models that give every trial the same likelihood."""
    names = frozenset(each.name for each in likelihood.binding.named.values())
    return tuple(block.task for block in likelihood.blocks), names


def _check_ratings(trials: Trials, observers: list[Observer], options: FitOptions) -> list[str]:
    """Models are compared only on the same responses. Gives a note on any that none scores."""
    n_ratings = np.isfinite(trials.rating).sum() * (options.score != "locations")
    lacking = [each.name for each in observers if not each.has(Ratings)]
    if len(lacking) == len(observers):
        note = f"The {n_ratings:,} ratings are not scored. Add +ratings to the models for that."
        return [note] * bool(n_ratings)
    if n_ratings and lacking:
        raise CuefitError(
            f"{listing(lacking, 4)} would leave out the ratings that other models score, so they "
            "cannot be compared. Give +ratings to all models, or to none."
        )
    return ["No ratings are scored, so +ratings has no effect."] * (not n_ratings)
