"""The finding in plain sentences, as strong as the evidence."""

from collections.abc import Iterable

import pandas as pd

from cuefit.analysis.group import DECISIVE
from cuefit.errors import listing
from cuefit.study.evidence import CRITERIA
from cuefit.study.ranking import ranked_models
from cuefit.study.result import Result

# The customary grades of a difference in BIC.
GRADES = ((10, "very strong"), (6, "strong"), (2, "moderate"))
SUGGESTIVE = 0.75
INFERRING = ("averaging", "selection", "matching", "criterion", "soft_criterion")
INDIFFERENT = ("stochastic", "fusion", "segregation", "only_")
MOST_NAMED = 12


def findings(result: Result) -> list[str]:
    """What the comparison shows."""
    return _briefly(result, _findings(result))


def short_names(models: Iterable[str]) -> dict[str, str]:
    """The names without the parts that all of these models have."""
    parts = {model: model.split("+") for model in models}
    shared = set.intersection(*(set(each[1:]) for each in parts.values()))
    return {model: "+".join(p for p in each if p not in shared) for model, each in parts.items()}


def _briefly(result: Result, sentences: list[str]) -> list[str]:
    """A part that every model has is named once, at the end."""
    names = short_names(result.settings.models)
    first = result.settings.models[0]
    if len(names) == 1 or names[first] == first:
        return sentences
    for name in sorted(names, key=len, reverse=True):
        sentences = [sentence.replace(name, names[name]) for sentence in sentences]
    shared = [part for part in first.split("+") if part not in names[first].split("+")]
    return [*sentences, f"All models include {listing(shared)}."]


def _findings(result: Result) -> list[str]:
    ranked = ranked_models(result)
    if len(ranked) == 1:
        return [f"Only {ranked[0]} was fitted, so nothing here shows that it is the right model."]
    if len(result.evidence.by_subject) == 1:
        return _of_one_subject(result, ranked) + _of_inference(result)
    sentences = _of_a_group(result, ranked[0]) + _of_inference(result)
    if result.families is not None:
        sentences.append(_of_families("families", result.families))
    if result.factors is not None:
        roles = result.factors.groupby("factor", sort=False)
        sentences += [_of_families(f"choices of {role}", table) for role, table in roles]
    return sentences


def scale_of(measure: str) -> str:
    """What minus twice a log evidence of this kind is called."""
    return measure.upper() if measure in CRITERIA else f"deviance ({measure})"


def probability(value: float) -> str:
    return "above 0.99" if value > 0.99 else "below 0.01" if value < 0.01 else f"{value:.2f}"


def _of_one_subject(result: Result, ranked: list[str]) -> list[str]:
    evidence = result.evidence.by_subject.iloc[0]
    behind = 2 * (evidence.max() - evidence[ranked])
    scale = scale_of(result.evidence.measure)
    grade = next((word for least, word in GRADES if behind.iloc[1] >= least), None)
    if grade:
        return [
            f"Of the {len(ranked)} models fitted, {ranked[0]} accounts best for these trials. The "
            f"evidence against the next, {ranked[1]}, is {grade}: a difference of "
            f"{behind.iloc[1]:,.1f} in {scale}."
        ]
    close = behind.index[behind < GRADES[-1][0]].tolist()
    sentences = [
        f"These trials do not tell {listing(close, MOST_NAMED)} apart: they differ by less than 2 "
        f"in {scale}."
    ]
    if poor := behind.index[behind >= GRADES[0][0]].tolist():
        sentences.append(f"They speak very strongly against {listing(poor, MOST_NAMED)}.")
    return sentences


def _of_a_group(result: Result, best: str) -> list[str]:
    table, subjects = result.comparison.set_index("model"), len(result.evidence.by_subject)
    protected = table.loc[best, "protected_exceedance"]
    verdict = f"These {subjects} subjects do not single out one model; {best} leads"
    if protected >= DECISIVE:
        verdict = f"Of the {len(table)} models fitted, {best} is the most frequent among subjects"
    elif protected >= SUGGESTIVE:
        verdict = f"Of the {len(table)} models fitted, {best} leads, but not decisively"
    wins = table["wins"].sort_values(ascending=False, kind="stable")
    winners = [f"{model} for {count:.3g}" for model, count in wins.items() if count]
    return [
        f"{verdict} (protected exceedance probability {probability(protected)}).",
        f"Of the {subjects} subjects, the best fit is {listing(winners, 5)}.",
    ]


def _of_inference(result: Result) -> list[str]:
    """Often the strategy is in doubt while it is plain that the cues' distance matters."""
    evidence = result.evidence.by_subject
    inferring, indifferent = (
        evidence.loc[:, evidence.columns.str.startswith(kind)] for kind in (INFERRING, INDIFFERENT)
    )
    if inferring.empty or indifferent.empty:
        return []
    lead = 2 * (inferring.max(axis="columns") - indifferent.max(axis="columns"))
    whom = f" in {(lead > GRADES[1][0]).sum()} of the {len(lead)} subjects" if len(lead) > 1 else ""
    claim = "that whether cues are fused depends on their disparity"
    if not (lead > GRADES[1][0]).any():
        return [f"There is no strong evidence {claim}."]
    return [f"There is strong evidence{whom} {claim}."]


def _of_families(what: str, table: pd.DataFrame) -> str:
    best = table.loc[table["protected_exceedance"].idxmax()]
    protected = best["protected_exceedance"]
    verdict = "is the most frequent" if protected >= DECISIVE else "leads, but not decisively"
    return (
        f"Among the {what}, {best['family']} {verdict} "
        f"(protected exceedance probability {probability(protected)})."
    )
