"""Which models are fitted to a table, and under which options."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

from cuefit.errors import CuefitError, listing, unknown
from cuefit.inference.misfit import Misfit, misfits
from cuefit.inference.options import FitOptions
from cuefit.inference.problem import likelihood_for
from cuefit.inference.space import Space
from cuefit.likelihood import Likelihood
from cuefit.observer import Biased, Gain, MeasurementGain, Observer, as_observer
from cuefit.observer.observer import PLUS_OUTSIDE_BRACKETS
from cuefit.trials import Trials, cue_of

MAX_MODELS = 500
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


def plan_models(
    trials: Trials,
    models: str | Observer | Iterable[str | Observer] | None,
    options: FitOptions,
    by: Sequence[str] = (),
) -> ModelPlan:
    """Check the models and options against the trials, and merge the models that coincide.

    With no `models`, those that suit the response type are adapted to the unisensory trials.
    """
    observers = model_space(models) if models else []
    found = misfits(trials, by)
    if observers:
        notes = [
            f"{_finding(each)}, which {listing(lacking)} cannot express. The estimates and the "
            f"comparison may mislead. {_remedy(each)}"
            for each in found
            if (lacking := [one.name for one in observers if not _covers(one, options, each)])
        ]
    else:
        observers, options, notes = _adapted(default_models(trials), options, found)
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
            raise unknown("parameter", name, valid)
    notes += [
        f"On these trials {listing([each.name for each in same])} predict the same, so they are "
        f"fitted once, as {same[0].name}."
        for same in kept.values()
        if len(same) > 1
    ]
    if idle := [name for name in named if name not in used]:
        notes.append(f"No model here has {listing(idle)}, so that constraint has no effect.")
    return ModelPlan(tuple(same[0] for same in kept.values()), options, tuple(notes))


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
        factors = [factor.split("|") for factor in PLUS_OUTSIDE_BRACKETS.split(model)]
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


def _adapted(
    observers: list[Observer], options: FitOptions, found: list[Misfit]
) -> tuple[list[Observer], FitOptions, list[str]]:
    notes = []
    for misfit in found:
        if _covers(observers[0], options, misfit):
            continue
        if misfit.column:
            options = replace(options, split={**options.split, _sigma(misfit): misfit.column})
            change = f"{_sigma(misfit)} is split by {misfit.column}"
        else:
            observers = [each.with_parts(MeasurementGain(misfit.channel)) for each in observers]
            change = f"gain_{misfit.channel} is free"
        notes.append(f"{_finding(misfit)}, so {change} in all models and fits.")
    return observers, options, notes


def _covers(observer: Observer, options: FitOptions, misfit: Misfit) -> bool:
    """Whether the model allows for the misfit, or the user has settled that parameter."""
    if misfit.column:
        return any(_sigma(misfit) in each for each in (options.split, options.fix, options.tie))
    meant = (None, misfit.channel, cue_of(misfit.channel))
    gains = (part for part in observer.parts if isinstance(part, Gain | MeasurementGain))
    return observer.has(Biased) or any(part.cue in meant for part in gains)


def _sigma(misfit: Misfit) -> str:
    return f"sigma_{misfit.channel}"


def _finding(misfit: Misfit) -> str:
    what = f"noise changes with {misfit.column}" if misfit.column else "reports overshoot"
    return f"On unisensory trials the {misfit.channel} {what} ({misfit.evidence:.0f} log units)"


def _remedy(misfit: Misfit) -> str:
    if misfit.column:
        return f"Add --split {_sigma(misfit)}={misfit.column}, or name no model."
    return f"Add +{MeasurementGain(misfit.channel).name} to the model, or name no model."
