"""`cuefit compare`: group selection among finished fits."""

from pathlib import Path
from typing import Any

from cuefit.cli.options import with_options
from cuefit.io import write_table
from cuefit.study import Evidence
from cuefit.study.settings import ComparisonOptions
from cuefit.study.summary import describe_comparison

MEANINGS = {
    "same_frequencies": "Probability that the groups have the same model frequencies",
    "frequency_same": "Share of subjects who keep their model across conditions",
    "exceedance_same": "Probability that most do",
    "protected_exceedance_same": "The same, protected",
    "omnibus_risk": "Omnibus risk",
}


@with_options(ComparisonOptions)
def compare(
    *results: Path, between: str | None = None, out: Path | None = None, **options: Any
) -> None:
    """Compare fitted models across subjects.

    Parameters
    ----------
    results
        Results folders or fits.csv files of the same trials, or one table of log evidence
        with a row for each subject and a column for each model.
    between
        Also ask whether models differ between the groups or conditions in this column.
    out
        A CSV file for the comparison.
    """
    families = ComparisonOptions.of(options).families
    evidence = Evidence.of(results, options.get("evidence"), carry=between)
    group = evidence.compare(families)
    differences = evidence.between(between, families) if between else {}
    print(describe_comparison(evidence, group))
    for name, value in differences.items():
        print(f"{MEANINGS[name]}: {value:.3f}")
    if out:
        write_table(group.table, out)
