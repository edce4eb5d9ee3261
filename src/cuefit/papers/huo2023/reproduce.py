"""The whole analysis, on the user's trials or on simulated participants."""

from pathlib import Path
from typing import Any

import pandas as pd

from cuefit.analysis.behaviour import reports_table
from cuefit.errors import CuefitError
from cuefit.io import read_trials
from cuefit.observer import Biased
from cuefit.papers.huo2023 import figures
from cuefit.papers.huo2023.analysis import Analysis
from cuefit.papers.huo2023.design import CUES
from cuefit.papers.huo2023.fitting import ASSUMPTIONS, Fitted, fit_assumption
from cuefit.papers.huo2023.population import simulated_participants
from cuefit.papers.reproduction import Announce, Reproduction
from cuefit.trials import Trials

_HEADLINES = {
    "table1": "Table 1. Unbiased estimation, mean ± SD across participants",
    "table2": "Table 2. Biased estimation, mean ± SD across participants",
    "statistics": "Tests across participants",
}
_SIMULATED = "SIMULATED DATA"


def reproduce(
    data: str | Path | pd.DataFrame | None = None,
    announce: Announce = lambda _: None,
    *,
    subjects: int = 20,
    seed: int = 0,
    flat_prior: bool = False,
    lapses: bool = False,
    **read_options: Any,
) -> Reproduction:
    """The analysis of Huo et al. 2023 on `data`, or else on `subjects` simulated from `seed`.

    `announce` hears of each stage. For `flat_prior` and `lapses` see `fit_assumption`.
    `read_options` are those of `read_trials`.
    """
    if data is None and read_options:
        raise CuefitError(
            f"Option {next(iter(read_options))} is for reading --data. Give that too."
        )
    if data is None:
        trials = simulated_participants(subjects, seed)
    else:
        trials = _checked(read_trials(data, **read_options))
    fitted = {}
    for assumption in ASSUMPTIONS:
        announce(f"Fitting seven models under {assumption} estimation")
        fitted[assumption] = fit_assumption(trials, assumption, flat_prior, lapses)
    announce("Drawing the figures")
    analysis = Analysis(trials, fitted)
    drawn = {
        "figure2": figures.figure_2(analysis),
        "figure3": figures.figure_3(analysis),
        "figure4": figures.figure_4(analysis),
        "figure5": figures.figure_5(analysis),
    }
    title = "The analysis of Huo et al. 2023 (doi:10.1016/j.isci.2023.106706)"
    notes = [*trials.notes, *map(_verdict, fitted.values())]
    result = Reproduction(title, notes, analysis.tables(), drawn, _HEADLINES)
    return result if data is not None else _labelled_as_simulated(result, subjects, seed)


def _checked(trials: Trials) -> Trials:
    """Refuse, before any fitting, what the analysis cannot use."""
    if set(trials.channels) != set(CUES) or "subject" not in trials.conditions:
        raise CuefitError(
            "This analysis needs the columns subject, stim_visual and stim_proprioceptive, and "
            "their resp_ columns. Name yours with --rename OLD=NEW."
        )
    reports = reports_table(trials).dropna(subset="other")
    tasks = reports[reports["disparity"] != 0].groupby("subject")["cue"].nunique()
    for subject in sorted(set(trials.labels("subject")) - set(tasks.index[tasks == 2])):
        raise CuefitError(
            f"Subject {subject} needs reports about each cue on trials where the two differ. "
            f"Add them, or use --drop subject={subject}."
        )
    Biased().centres(trials)
    return trials


def _verdict(fitted: Fitted) -> str:
    best = fitted.group.table.sort_values("frequency").iloc[-1]
    failed = int((~fitted.fits["converged"]).sum())
    return (
        f"Under {fitted.assumption} estimation, {best['model']} is the most frequent model "
        f"(protected exceedance {best['protected_exceedance']:.2f}), and the three causal "
        f"strategies as a family have an exceedance of {fitted.family_exceedance:.3f}. The figures "
        f"show {fitted.winner}, the most frequent of those three."
        + (
            f" {failed} of {len(fitted.fits)} fits did not converge: see fits.csv."
            if failed
            else ""
        )
    )


def _labelled_as_simulated(result: Reproduction, subjects: int, seed: int) -> Reproduction:
    for figure in result.figures.values():
        figure.suptitle(f"{_SIMULATED}, not the paper's\n{figure.get_suptitle()}")
    about = (
        f"{_SIMULATED}: {subjects} participants (seed {seed}) who all average, without bias, at "
        "the means of the paper's Table 1. So Table 2 shows a wrong assumption at work. The "
        "paper's data are not public, and none of these values is a finding of it. Give your own "
        "trials with --data."
    )
    return Reproduction(
        f"{result.title} on {_SIMULATED}",
        [about, *result.notes],
        {name: table.assign(data="simulated") for name, table in result.tables.items()},
        result.figures,
        {name: f"{caption} ({_SIMULATED})" for name, caption in result.headlines.items()},
    )
