"""The finding in plain sentences, as strong as the evidence, and all that undermines it."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from cuefit.errors import listing
from cuefit.study.evidence import CRITERIA
from cuefit.study.ranking import ranked_models
from cuefit.study.result import Result
from cuefit.trials import label

# The customary grades of a difference in BIC.
GRADES = ((10, "very strong"), (6, "strong"), (2, "moderate"))
DECISIVE, SUGGESTIVE = 0.95, 0.75
INFERRING = ("averaging", "selection", "matching", "criterion", "soft_criterion")
INDIFFERENT = ("stochastic", "fusion", "segregation", "only_")
MOST_NAMED = 12
FEW_SUBJECTS, MANY_LAPSES = 5, 0.15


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


def cautions(result: Result) -> list[str]:
    """What weakens the finding, the gravest first."""
    best = ranked_models(result)[0]
    found = []
    if unconverged := [record for record in result.records if not record[1].converged]:
        named = [" ".join([fit.model, *map(label, key)]) for key, fit in unconverged]
        found.append(
            f"{len(named)} of {len(result.records)} fits did not converge ({listing(named, 4)}), "
            "so their models may be ranked too low."
        )
    for reason, count in Counter(reason for _, _, reason in result.failed).most_common(3):
        found.append(f"{_count(count, 'fit')} could not be made: {reason}")
    found += result.evidence.notes[:3]
    subjects = len(result.evidence.by_subject)
    summed = result.evidence.by_fit.sum().idxmax()
    if summed != best:
        found.append(
            f"Summed over subjects, the evidence favours {summed} instead of {best}. "
            "A few subjects weigh heavily in that sum, or subjects differ in strategy."
        )
    if 1 < subjects < FEW_SUBJECTS and len(result.comparison) > 1:
        found.append(f"{subjects} subjects say little about a population.")
    if "goodness_p" in result.fits:
        chances = result.fits.loc[result.fits["model"] == best, "goodness_p"]
        if rejected := int((chances < 0.01).sum()):
            found.append(
                f"In {rejected} of {_count(len(chances), 'fit')}, the data lie further from {best} "
                "than 99% of studies simulated from it."
            )
    return found + _about_parameters(result, best)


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


def _about_parameters(result: Result, model: str) -> list[str]:
    table = result.parameters[result.parameters["model"] == model]
    fits = (result.fits["model"] == model).sum()
    lapsing = table["parameter"].str.match(r"lapse(\[|$)") & (table["estimate"] > MANY_LAPSES)
    # A subject who never lapses puts that rate on its bound, which is no cause for doubt.
    never = table["parameter"].str.contains("lapse") & (table["estimate"] < 1e-3)
    doubts = {
        "the data do not identify {}; read the intervals, not the estimates": (
            table["status"] == "unidentified"
        ),
        "a bound holds back {}": (table["status"] == "at bound") & ~never,
        f"more than {MANY_LAPSES:.0%} of trials are put down to guessing by {{}}": lapsing,
    }
    sentences = []
    for wording, rows in doubts.items():
        counts = table.loc[rows, "parameter"].value_counts(sort=False)
        named = [f"{name} ({n} of {fits} fits)" if fits > 1 else name for name, n in counts.items()]
        if named:
            sentences.append(f"In {model}, {wording.format(listing(named, 6))}.")
    return sentences


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
