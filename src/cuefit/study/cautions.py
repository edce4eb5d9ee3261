"""All that undermines a finding, in plain sentences."""

from collections import Counter

from cuefit.errors import listing
from cuefit.study.ranking import ranked_models
from cuefit.study.result import Result
from cuefit.trials import label

FEW_SUBJECTS, MANY_LAPSES = 5, 0.15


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


def _about_parameters(result: Result, model: str) -> list[str]:
    table = result.parameters_of(model)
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
