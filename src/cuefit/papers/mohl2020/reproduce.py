"""The whole paper, from eye traces or a trial table."""

from pathlib import Path
from typing import Any

import pandas as pd

from cuefit.analysis.behaviour import unisensory_bias, unity_by_disparity
from cuefit.papers.mohl2020 import figures, fitting, tables
from cuefit.papers.mohl2020.data import load
from cuefit.papers.mohl2020.likelihood import PARAMETERS
from cuefit.papers.reproduction import Announce, Reproduction

_WHY_THEY_DIFFER = [
    "published: the paper's values. rerun: its likelihood and search, run again. They differ a "
    "little because one Nelder-Mead run on a stepped surface stops where rounding takes it, and "
    "because the paper has one more recording of monkey Yoko.",
    "optimum: the same likelihood at the best point found. The published search rejects any point "
    "at which a probability underflows, which holds the visual noise at about 1.4° or more, and it "
    "stops early.",
    "cuefit: one normalised likelihood for a trial's count and locations, with motor noise, lapses "
    "and the unisensory trials. The paper's MA mixes distributions, which is probability matching, "
    "so Table 1 gives cuefit's matching (PM), with its unity_lapse as the lapse, and "
    "its true averaging (MA) is in the joint fit alone. The paper's MS "
    "has a total mass of up to 1.125, which favours it, and its joint fit counts each trial's "
    "number of saccades twice.",
]
_FLAT_PRIOR = 100
_HEADLINES = {
    "unisensory_accuracy": "Unisensory accuracy (°), mean ± SE across subjects",
    "table1": "Table 1. Parameters of the joint fit, mean ± SE across subjects",
    "protected_exceedance": "Protected exceedance probabilities",
}


def reproduce(
    data: str | Path | None = None, announce: Announce = lambda _: None, **read_options: Any
) -> Reproduction:
    """Mohl et al. 2020 from raw files, a trial table, or else the authors' downloaded files.

    `announce` hears of each stage. `read_options` are those of `read_trials`, for a table.
    """
    announce("Reading the recordings")
    trials, saccades = load(Path(data) if data else None, **read_options)
    announce("Fitting the published likelihood, by its own procedure and to its optimum")
    published = fitting.published_fits(trials)
    announce("Fitting cuefit's observer")
    own = fitting.own_fits(trials)
    announce("Drawing the figures")
    fits = pd.concat([published, own], ignore_index=True)
    table_1, comparison = tables.table_1(fits), tables.model_comparison(fits)
    exceedance = tables.protected_exceedance(comparison)
    shown = tables.illustrated(fits)
    predicted = fitting.predictions(trials, shown)
    results = {
        "unisensory_accuracy": tables.unisensory_accuracy(trials),
        "table1": table_1,
        "protected_exceedance": exceedance,
        "comparison": comparison,
        "fits": fits,
        "unisensory_bias": unisensory_bias(trials),
        "unity_by_disparity": unity_by_disparity(trials, "session"),
        "trials": trials.table,
    }
    notes = [_contents(trials.table), *trials.notes, *_WHY_THEY_DIFFER]
    flat = shown.loc[shown["sigma_prior"] > _FLAT_PRIOR, "subject"].unique()
    if len(flat):
        notes.append(
            f"For {', '.join(flat)} a fitted prior is wider than {_FLAT_PRIOR}°. Such a prior is "
            "flat over the targets: its width is not identified, and inflates Table 1's mean."
        )
    if unconverged := int((~own["converged"]).sum()):
        notes.append(f"{unconverged} of cuefit's {len(own)} fits did not converge: see fits.csv.")
    if saccades:
        results["dropped_trials"] = saccades.dropped.rename_axis("rule").reset_index(name="trials")
    else:
        notes.append("Figure 1 has no eye traces, since a trial table was given.")
    drawn = {
        "figure1": figures.figure_1(trials, saccades),
        "figure2": figures.figure_2(table_1["rerun"].to_numpy()[: len(PARAMETERS)]),
        "figure3": figures.figure_3(trials, predicted),
        "figure4": figures.figure_4(trials, predicted),
        "figure5": figures.figure_5(comparison, exceedance),
    }
    title = "Mohl, Pearson & Groh 2020 (doi:10.1152/jn.00046.2020), reproduced"
    return Reproduction(title, notes, results, drawn, _HEADLINES)


def _contents(table: pd.DataFrame) -> str:
    subjects = table.groupby("species")["subject"].nunique()
    return (
        f"{len(table):,} trials in {table['session'].nunique()} recording(s), of "
        f"{subjects.get('human', 0)} human(s) and {subjects.get('monkey', 0)} monkey(s). "
        "The paper has 7 humans and 2 monkeys; with fewer, its values are no target."
    )
