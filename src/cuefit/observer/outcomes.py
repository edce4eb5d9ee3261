"""Every way in which a trial can go. Simulation draws one of them; the likelihood sums them."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from cuefit.observer.decisions import COIN, NO, YES, Chance, Decision
from cuefit.observer.observer import Observer
from cuefit.observer.parameters import LAPSE, Parameter
from cuefit.observer.percept import AVERAGED, FUSED, SEGREGATED, Aim
from cuefit.observer.questions import Question
from cuefit.observer.readouts import Sampled
from cuefit.observer.reporting import (
    CUE_LAPSE,
    JUDGEMENT_LAPSE,
    LAPSE_SHARE,
    RATING_LAPSE,
    UNITY_LAPSE,
    SeparateLapses,
    UnityRule,
)
from cuefit.observer.senses import Senses
from cuefit.observer.strategies import Averaging, Matching

Conditions = tuple[tuple[Decision, int], ...]
"""Decisions, each with the result that it must have."""


class Outcome(NamedTuple):
    conditions: Conditions
    aims: tuple[Aim | None, ...]
    """For each report, the estimate behind it; None for a guess."""
    says: int | None = None
    """The unity report, as YES or NO."""
    rates: bool = False
    """Whether a rating follows the percept; otherwise it is a guess."""


def outcomes(observer: Observer, question: Question) -> tuple[Outcome, ...]:
    """Outcomes that exclude each other, and whose probabilities sum to 1."""
    found: list[Outcome] = []
    for conditions, lapsed in _lapses(observer, question):
        rates = bool(question.n_ratings) and "rating" not in lapsed
        if question.counted and not lapsed:
            found += (
                each._replace(rates=rates) for each in _counts(observer, question, conditions)
            )
            continue
        for chosen, aims in branches(observer, question, conditions, lapsed):
            rule = COIN if "unity" in lapsed else _unity_rule(observer)
            answers = _results(chosen, rule) if question.unity else [(chosen, None)]
            found += (Outcome(said, aims, says, rates) for said, says in answers)
    return tuple(found)


def branches(
    observer: Observer, question: Question, conditions: Conditions = (), lapsed: Iterable = ()
) -> Iterator[tuple[Conditions, tuple[Aim | None, ...]]]:
    """The strategy's ways to the estimates that are reported."""
    senses, strategy = question.senses, observer.strategy
    if isinstance(strategy, Averaging) and isinstance(senses.readout, Sampled):
        strategy = Matching()
    several_cues = any(cue for cue, _ in senses.layout)
    deciding = several_cues and set(question.reports) - set(lapsed)
    choice = strategy.choice(senses.n_structures) if deciding else SEGREGATED
    for chosen, structure in _results(conditions, choice, senses.n_structures):
        aims = (
            None
            if channel in lapsed
            else Aim(structure, channel if question.only is None else question.only)
            for channel in question.reports
        )
        yield chosen, tuple(aims)


def needs(senses: Senses, found: Iterable[Outcome]) -> tuple[Parameter, ...]:
    """The parameters that the probabilities and estimates of these outcomes depend on."""
    decisions = [decision for outcome in found for decision, _ in outcome.conditions]
    aims = [aim for outcome in found for aim in outcome.aims if aim]
    signals = {decision.signal for decision in decisions}
    infers = "odds" in signals or any(aim.structure == AVERAGED for aim in aims)
    needed = [
        *(senses.needs_to_infer() if infers else ()),
        *(senses.needs_to_measure() if infers or aims or "closeness" in signals else ()),
        *(senses.needs_to_estimate() if infers or aims else ()),
        *(parameter for decision in decisions for parameter in decision.needs()),
    ]
    return tuple(dict.fromkeys(needed))


def _results(
    conditions: Conditions, choice: Decision | int, n_structures: int = 2
) -> list[tuple[Conditions, int]]:
    """Each result of a decision. One that was taken before keeps its result."""
    if isinstance(choice, int):
        return [(conditions, choice)]
    if choice in dict(conditions):
        return [(conditions, dict(conditions)[choice])]
    return [
        ((*conditions, (choice, result)), result)
        for result in range(n_structures if choice.among_structures else 2)
    ]


def _unity_rule(observer: Observer) -> Decision:
    rule = observer.part(UnityRule)
    return rule.decision() if rule else observer.strategy.unity()


def _lapses(observer: Observer, question: Question) -> Iterator[tuple[Conditions, set]]:
    """Each set of reports that can lapse together."""
    rates: dict[int | str, Chance] = {each: Chance(CUE_LAPSE, each) for each in question.reports}
    if question.unity:
        rates["unity"] = Chance(JUDGEMENT_LAPSE)
    if question.n_ratings:
        rates["rating"] = Chance(RATING_LAPSE)
    if not observer.has(SeparateLapses):
        yield ((Chance(LAPSE), NO),), set()
        yield ((Chance(LAPSE), YES),), set(rates)
        return
    for results in product((NO, YES), repeat=len(rates)):
        lapsed = {report for report, result in zip(rates, results, strict=True) if result == YES}
        yield tuple(zip(rates.values(), results, strict=True)), lapsed


def _counts(observer: Observer, question: Question, conditions: Conditions) -> Iterator[Outcome]:
    """The outcomes of a one-or-two trial that is no lapse."""
    slipped = (*conditions, (Chance(UNITY_LAPSE), YES))
    apart = tuple(Aim(SEGREGATED, channel) for channel in question.reports)
    yield Outcome((*slipped, (COIN, NO)), apart, NO)
    share = Chance(LAPSE_SHARE) if question.reports else 0
    for chosen, cue in _results((*slipped, (COIN, YES)), share):
        yield Outcome(chosen, (Aim(SEGREGATED, cue),) * len(apart), YES)

    steady = (*conditions, (Chance(UNITY_LAPSE), NO))
    choice = observer.strategy.choice(2) if question.only is None else YES
    for chosen, says in _results(steady, _unity_rule(observer) if choice == AVERAGED else choice):
        if says == YES and question.only is None:
            yield Outcome(chosen, (Aim(FUSED, 0),) * len(apart), YES)
        else:
            yield from (Outcome(*way, says) for way in branches(observer, question, chosen))
