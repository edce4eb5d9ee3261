"""A result in plain text."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from typing import TYPE_CHECKING

import pandas as pd

from cuefit.io.describe import describe_briefly, printable
from cuefit.study.ranking import ranked_models
from cuefit.trials import label

if TYPE_CHECKING:
    from cuefit.analysis.group import GroupComparison
    from cuefit.study.evidence import Evidence
    from cuefit.study.result import Key, Result

MOST_NOTES = 8
VERDICT = ["frequency", "exceedance", "protected_exceedance"]
HEADINGS = {
    "frequency": "frequency",
    "exceedance": "exceedance",
    "protected_exceedance": "protected",
    "relative_bic": "relative BIC",
    "wins": "wins",
    "wins_per_fit": "wins per fit",
}


def summarise(result: Result) -> str:
    best, *rivals = ranked_models(result)
    sections = [
        wrapped(list(result.notes)),
        wrapped(describe_briefly(result.trials)),
        describe_comparison(result.evidence, result.group) if rivals else "",
        _factors(result.factors),
        _parameters(result, best),
        _goodness(result),
        _cautions(result, best),
        _listing("Not fitted", [(reason, key, model) for key, model, reason in result.failed]),
    ]
    return printable("\n\n".join(filter(None, sections)))


def describe_comparison(evidence: Evidence, group: GroupComparison) -> str:
    subjects, fits = len(group.attributions), len(evidence.by_fit)
    shown = [name for name in HEADINGS if name != "wins_per_fit" or fits > subjects]
    title = f"Comparison of {subjects} subjects (omnibus risk {group.omnibus_risk:.3f})"
    if subjects == 1:
        shown, title = ["relative_bic", *shown[5:]], "Comparison"
    if evidence.measure != "bic":
        title += f", by {evidence.measure}"
        shown += group.table.columns.intersection([f"relative_{evidence.measure}"]).tolist()
    lines = [title, _table(group.table, "model", shown)]
    if group.families is not None:
        lines += ["", _table(group.families, "family", VERDICT)]
    return printable("\n".join([*lines, *evidence.notes]))


def _factors(factors: pd.DataFrame | None) -> str:
    roles = () if factors is None else factors.groupby("factor", sort=False)
    return "\n\n".join(
        f"Families by {role}\n{_table(table, 'family', VERDICT)}" for role, table in roles
    )


def _table(table: pd.DataFrame, name: str, columns: list[str]) -> str:
    ranked = table.sort_values("frequency", ascending=False, kind="stable").set_index(name)[columns]
    digits = {c: "{:g}" if "wins" in c else "{:.1f}" if "rel" in c else "{:.3f}" for c in columns}
    text = pd.DataFrame({HEADINGS.get(c, c): ranked[c].map(digits[c].format) for c in columns})
    return indented(text)


def indented(table: pd.DataFrame) -> str:
    widths = {column: len(str(column)) + 2 for column in table}
    text = table.rename_axis(index=None).to_string(col_space=widths, na_rep="", float_format="%.4g")
    return textwrap.indent(text, "  ")


def _parameters(result: Result, model: str) -> str:
    own = result.parameters_of(model)
    if own.empty:
        return ""
    if own["parameter"].is_unique:
        table = own.set_index("parameter")
        table = table.filter(regex="^(estimate|status)$|(lower|upper)$")
        return f"Parameters of {model}, with 95% intervals\n{indented(table)}"
    spread = own.groupby("parameter", sort=False)["estimate"].agg(["median", "min", "max"])
    return f"Parameters of {model}, across fits\n{indented(spread)}"


def _goodness(result: Result) -> str:
    if "goodness" not in result.fits:
        return ""
    fits = result.fits.assign(rejected=result.fits["goodness_p"] < 0.01)
    table = fits.groupby("model", sort=False).agg(
        median=("goodness", "median"), min=("goodness", "min"), rejected=("rejected", "sum")
    )
    table = table.round(3).rename(columns={"rejected": "fits with p < 0.01"})
    return f"Goodness of fit, from guessing (0) to the data's ceiling (1)\n{indented(table)}"


def _cautions(result: Result, best: str) -> str:
    """Every fit that did not converge, and all that qualifies the leading model."""
    shown = [(key, fit) for key, fit in result.records if fit.model == best or not fit.converged]
    shown.sort(key=lambda record: record[1].converged)
    notes = [(note, key, fit.model) for key, fit in shown for note in fit.notes]
    for (key, fit), appraisal in zip(result.records, result.appraisals, strict=True):
        notes += [(note, key, fit.model) for note in appraisal.notes]
    converged = sum(fit.converged for _, fit in result.records)
    title = f"{converged} of {len(result.records)} fits converged."
    return _listing(title, notes) or title


def _listing(title: str, entries: list[tuple[str, Key, str]]) -> str:
    """Sentences, each once, with the fits that it concerns."""
    concerned: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for sentence, key, model in entries:
        concerned[sentence][model].append(" ".join(map(label, key)))
    lines = [
        f"- {'; '.join(_fits_named(*each) for each in models.items())}: {sentence}"
        for sentence, models in concerned.items()
    ]
    if len(lines) > MOST_NOTES:
        lines[MOST_NOTES:] = [f"- and {len(lines) - MOST_NOTES} more, in the tables."]
    return wrapped([title, *lines]) if lines else ""


def _fits_named(model: str, groups: list[str]) -> str:
    named = ", ".join(groups) if len(groups) <= 3 else f"{len(groups)} fits"
    return f"{model} ({named})" if named else model


def wrapped(lines: list[str]) -> str:
    wrap = textwrap.TextWrapper(100, subsequent_indent="  ", break_on_hyphens=False).fill
    return "\n".join(map(wrap, lines))
