"""The report's sections on a recovery and a posterior sample, where they were run."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from cuefit import plots, study
from cuefit.errors import listing
from cuefit.report.figures import Drawing, drawn
from cuefit.report.tables import Table, table_of
from cuefit.study.folder import RUN, read_json

LEAST_RECOVERED = 0.7
"""Below this share of its own simulated subjects, a model is too often mistaken."""


class Section(NamedTuple):
    title: str
    text: str
    tables: list[Table]
    drawings: list[Drawing]
    cautions: list[str]
    methods: str


def sections_in(folder: Path, result: study.Result, best: str) -> list[Section]:
    """Those that the folder holds, provided that it is the folder of this result."""
    if not (folder / RUN).is_file() or read_json(folder, RUN)["data"] != result.run.get("data"):
        return []
    recovery, posterior = study.Recovery.inside(folder), study.Posterior.inside(folder)
    found = [_of_recovery(recovery, best)] if recovery else []
    return [*found, _of_posterior(posterior)] if posterior else found


def _of_recovery(recovery: study.Recovery, best: str) -> Section:
    estimates, confusion = recovery.estimates, recovery.confusion
    model = best if best in set(estimates["model"]) else estimates["model"].iloc[0]
    drawings = [
        drawn("recovery", name, partial(plots.plot_recovery, estimates, model, name))
        for name in estimates.loc[estimates["model"] == model, "parameter"].unique()
    ]
    tables, cautions = [table_of("Recovery of each parameter", recovery.parameters)], []
    if len(recovery.power):
        drawings += [
            drawn("recovery", "confusion", partial(plots.plot_confusion, confusion)),
            drawn("recovery", "power", partial(plots.plot_power, recovery.power)),
        ]
        tables.append(table_of("Studies that find their model", recovery.power))
        own = confusion[confusion["true_model"] == confusion["model"]]
        own = own[(own["n_trials"] == own["n_trials"].max()) & (own["share"] < LEAST_RECOVERED)]
        if len(own):
            shares = [f"{row.share:.0%} for {row.model}" for row in own.itertuples()]
            cautions.append(
                "In simulation this design confuses models. Of the subjects who follow a model, "
                f"it is the best fit of only {listing(shares, 4)}."
            )
    count = recovery.run["simulations"]
    text = (
        f"Subjects simulated from each model were fitted again. The scatter plots are of {model}."
    )
    methods = f"Recovery was assessed on {count} simulated subjects for each model."
    return Section(
        "Recovery", " ".join([*recovery.notes, text]), tables, drawings, cautions, methods
    )


def _of_posterior(posterior: study.Posterior) -> Section:
    table = posterior.parameters
    drawings = [
        drawn("posterior", name, partial(plots.plot_posterior, table, name))
        for name in dict.fromkeys(name.partition("[")[0] for name in table["parameter"])
        if not name.startswith("spread_")
    ]
    tables = [table_of("Posterior of each parameter", table), table_of("Priors", posterior.priors)]
    if len(posterior.effects):
        drawings.append(
            drawn("posterior", "effects", partial(plots.plot_effects, posterior.effects))
        )
        tables.append(table_of("Effects", posterior.effects))
    text = " ".join([*posterior.notes, posterior.verdict, "Drawn are medians and 95% intervals."])
    cautions = [] if posterior.trusted else ["The posterior's chains cannot be trusted; see below."]
    methods = (
        f"The posterior of {posterior.model} was sampled by the No-U-Turn sampler, "
        f"in {posterior.run['chains']} chains."
    )
    return Section(f"Posterior of {posterior.model}", text, tables, drawings, cautions, methods)
