"""A recovery study: simulate subjects whose truth is known, and fit them."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from cuefit.errors import CuefitError
from cuefit.io.describe import printable
from cuefit.io.options import Options, Pairs, comma_separated, listed, option
from cuefit.study.evidence import to_log_evidence
from cuefit.study.jobs import Job, Progress
from cuefit.study.planning import describe_run, plan_study
from cuefit.study.sequel import Sequel, open_source
from cuefit.study.settings import Settings
from cuefit.study.summary import indented, wrapped

if TYPE_CHECKING:
    from cuefit.inference import ModelPlan
    from cuefit.observer import Observer
    from cuefit.study.truths import Truth

MOST_FITS = 1_000_000
Split = BeforeValidator(comma_separated)
_FITS = ("n_trials", "true_model", "simulation", "model")
_OUTCOME = ("log_likelihood", "log_evidence", "converged", "failure")
_ESTIMATE = ("parameter", "true", "estimate", "lower", "upper", "status")


class RecoveryOptions(Options):
    """The simulated studies."""

    simulations: Annotated[int, Field(ge=2)] = option(
        "Simulated subjects for each model and size; 50 by default.", 50, takes="NUMBER"
    )
    parameters: Pairs[Annotated[list[float], Field(min_length=1, max_length=2), Split]] = option(
        "A parameter's true value, or the range to draw it from.",
        takes="NAME=VALUE[,HIGH]...",
        flag="--parameter",
    )
    trials: Annotated[list[Annotated[int, Field(ge=1, le=100_000)]], Split] = option(
        "Trials for each subject; by default as in the design.", takes="NUMBER,NUMBER..."
    )
    subjects: Annotated[list[Annotated[int, Field(ge=1, le=1000)]], Split] = option(
        "Subjects in a study; by default 5, 10 and 20.", [5, 10, 20], takes="NUMBER,NUMBER..."
    )
    skip_intervals: bool = option("Save the time that intervals and their coverage take.", False)


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Sequel):
    """How well simulated subjects were recovered. Every table begins with `n_trials`."""

    KIND = "recovery"
    TABLES = ("parameters", "confusion", "power", "group_parameters", "estimates", "fits")

    parameters: pd.DataFrame
    """For each model and parameter: bias, error, rank correlation and coverage."""
    confusion: pd.DataFrame
    """The `share` of each `true_model`'s subjects whom each `model` fits best."""
    power: pd.DataFrame
    """How often a study of `n_subjects` finds the model that they all follow."""
    group_parameters: pd.DataFrame
    """The error of the mean estimate of `n_subjects`."""
    estimates: pd.DataFrame
    """Each simulated subject's true values, beside the true model's estimates."""
    fits: pd.DataFrame
    """Every model on every simulated subject."""

    def summary(self) -> str:
        fits, failed = self.fits, self.fits["failure"][self.fits["failure"] != ""]
        lines = [
            *self.notes,
            f"{self.run['simulations']} simulated subjects for each model and size. "
            f"{fits['converged'].sum()} of {len(fits)} fits converged.",
            *(f"{len(failed)} could not be made, and count nowhere. {x}" for x in failed[:1]),
        ]
        sections = [wrapped(lines)]
        shown = ["bias", "rmse", "correlation", "coverage"]
        for (model, n_trials), own in self.parameters.groupby(["model", "n_trials"], sort=False):
            table = own.set_index("parameter")[shown].dropna(axis="columns", how="all")
            table = table.map(lambda value: float(f"{value:.3g}"))
            sections.append(f"Parameters of {model}, from {n_trials} trials\n{indented(table)}")
        for n_trials, own in self.power.groupby("n_trials", sort=False):
            confused = self.confusion[self.confusion["n_trials"] == n_trials]
            sections += [
                f"Subjects of each model (rows) whom each model wins by {self.run['evidence']}, "
                f"from {n_trials} trials\n{_matrix(confused, 'model', 'share')}",
                f"Studies of so many subjects that find their model decisively, from {n_trials} "
                f"trials\n{_matrix(own, 'n_subjects', 'decisive')}",
            ]
        return printable("\n\n".join(sections))


def recover(
    source: Any,
    models: str | Observer | Sequence[str | Observer] | None = None,
    *,
    progress: Progress = True,
    cancel: threading.Event | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Recovery:
    """Simulate subjects from each model, and fit every model to each of them.

    `source` is a design, trials whose stimuli serve as one, or a result or its folder, whose
    estimates are then the true values. The keywords are the fields of `RecoveryOptions`, such as
    `simulations`, `parameters`, `trials` and `subjects`, and those of `fit`.
    """
    from cuefit.analysis import recovery
    from cuefit.study.truths import truths, with_placeholders

    opened, asked = open_source(source, options, RecoveryOptions, Recovery.KIND)
    trials = with_placeholders(opened.trials, asked.parameters)
    plan, settings = plan_study(trials, listed(models) or opened.given.models, opened.given)
    if opened.result and settings.by != opened.result.by:
        raise CuefitError("A recovery around a fit keeps that fit's groups. Drop --by.")
    sizes: list[int | None] = [*dict.fromkeys(asked.trials)] or [None]
    if (n_fits := asked.simulations * len(sizes) * len(plan.observers) ** 2) > MOST_FITS:
        raise CuefitError(
            f"That would take {n_fits:,} fits, and the limit is {MOST_FITS:,}. "
            "Use fewer simulations, sizes or models."
        )
    groups = trials.groups(settings.by or [])
    subjects = truths(groups, plan, opened.result, asked.parameters, asked.simulations)
    described = describe_run(trials, plan, settings)
    method = {"evidence": settings.evidence, "folds": settings.folds}
    run = Recovery.run_of(opened, described | method | asked.model_dump())

    shared = [described["models"], asdict(plan.options), method, asked.skip_intervals]
    prints = {id(design): design.fingerprint() for _, design in groups}
    cases = [(size, truth) for size in sizes for truth in subjects]
    jobs = [
        Job(
            partial(_simulate_and_fit, truth, size, plan, settings, not asked.skip_intervals),
            [shared, prints[id(truth.design)], truth.values, truth.seed, size],
        )
        for size, truth in cases
    ]
    with Recovery.runner(opened, run, executor, progress, cancel) as run_all:
        usual = int(np.median([len(design) for _, design in groups]))
        fits, estimates = _tables([(n or usual, truth) for n, truth in cases], run_all(jobs))
        n_subjects = sorted(set(asked.subjects))
        found = Recovery(
            list(plan.notes),
            run,
            recovery.parameter_recovery(estimates),
            recovery.confusion(fits),
            recovery.power(fits, n_subjects, plan.options.seed),
            recovery.group_recovery(estimates, n_subjects),
            estimates,
            fits,
        )
        if opened.out:
            found.write(opened.out)
    return found


def _simulate_and_fit(
    truth: Truth, n_trials: int | None, plan: ModelPlan, settings: Settings, intervals: bool
) -> dict[str, Any]:
    """For each model, the fields of `_OUTCOME` and, for the true one, its estimates."""
    from cuefit.inference import fit_model
    from cuefit.inference.resampling import held_out_log_likelihood, resized
    from cuefit.observer import simulate

    options, n_folds = plan.options, settings.folds or 0
    n_trials = n_trials or len(truth.design)
    rng = np.random.default_rng([*truth.seed, n_trials])
    design = resized(truth.design, n_trials, options.split.values(), rng)
    trials = simulate(design, truth.observer, truth.values, rng)
    found: dict[str, Any] = {"fits": {}, "estimates": []}
    for observer in plan.observers:
        is_true = observer.name == truth.observer.name
        try:
            fit = fit_model(trials, observer, options, intervals and is_true)
            if settings.evidence == "cv":
                held_out = partial(held_out_log_likelihood, trials, observer, options, n_folds)
                evidence = sum(map(held_out, range(n_folds)))
            else:
                evidence = getattr(fit, settings.evidence)
        except CuefitError as error:
            found["fits"][observer.name] = np.nan, np.nan, False, str(error)
            continue
        evidence *= to_log_evidence(settings.evidence)
        found["fits"][observer.name] = fit.log_likelihood, evidence, fit.converged, ""
        found["estimates"] += [
            asdict(each) | {"true": truth.values.get(each.parameter, np.nan)}
            for each in fit.parameters
            if is_true and each.status not in ("fixed", "tied")
        ]
    return found


def _tables(
    cases: list[tuple[int, Truth]], outcomes: list[Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    fits, estimates = [], []
    for (n_trials, truth), outcome in zip(cases, outcomes, strict=True):
        if isinstance(outcome, CuefitError):
            raise CuefitError(f"{truth.observer.name} could not be simulated. {outcome}")
        case = n_trials, truth.observer.name, truth.number
        fits += [(*case, model, *row) for model, row in outcome["fits"].items()]
        estimates += [(*case, *map(each.get, _ESTIMATE)) for each in outcome["estimates"]]
    if all(row[-1] for row in fits):
        raise CuefitError(f"No fit could be made. {fits[0][-1]}")
    return (
        pd.DataFrame(fits, columns=[*_FITS, *_OUTCOME]),
        pd.DataFrame(estimates, columns=["n_trials", "model", "simulation", *_ESTIMATE]),
    )


def _matrix(table: pd.DataFrame, columns: str, values: str) -> str:
    wide = table.pivot_table(values, "true_model", columns, sort=False)
    return indented(wide.rename_axis(columns=None).map("{:.0%}".format))
