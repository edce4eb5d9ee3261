"""A whole study: each model fitted to each group of trials."""

from __future__ import annotations

import hashlib
import inspect
import threading
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict, fields
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError
from cuefit.io import ReadOptions, read_trials
from cuefit.io.options import listed
from cuefit.io.read import Source
from cuefit.study.appraisal import Fitted, appraise
from cuefit.study.folder import OUTPUTS
from cuefit.study.jobs import Job, Progress, package_versions
from cuefit.study.result import RESERVED_COLUMNS, Key, Result, write_result
from cuefit.study.running import job_runner
from cuefit.study.settings import (
    DEFAULT_FOLDS,
    AppraisalOptions,
    ComparisonOptions,
    ModelOptions,
    Settings,
)
from cuefit.trials import Trials
from cuefit.trials.table import SUBJECT, find_column

if TYPE_CHECKING:
    from cuefit.inference import FitOptions, ModelPlan
    from cuefit.observer import Observer


def fit(
    trials: Trials | Source,
    models: str | Observer | Sequence[str | Observer] | None = None,
    *,
    progress: Progress = True,
    cancel: threading.Event | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Result:
    """Fit models to each subject, or to each group in `by`, and compare them.

    `trials` may also be anything that `read_trials` takes, or the path of a study.toml. The
    keywords are the fields of `Settings`, such as `by`, `fix`, `split` and `independent_reports`.
    With `out`, each fit is saved as it ends, and the same call resumes an interrupted run. Setting
    `cancel` raises `Cancelled`. A fit that cannot be made is listed in the result's `failures`.
    """
    from cuefit.inference import factor_families

    trials, given = read_study(trials, options)
    plan, settings = plan_study(trials, listed(models) or given.models, given)
    run = describe_run(trials, plan, settings) | settings.model_dump(
        include={*ComparisonOptions.model_fields, *AppraisalOptions.model_fields}
    )
    names, jobs, tasks = [], [], []
    for key, part in trials.groups(settings.by or []):
        inputs = {"trials": part.fingerprint(), **asdict(plan.options)}
        for observer, model in zip(plan.observers, run["models"], strict=True):
            names.append((key, observer.name))
            tasks.append((part, observer, plan.options))
            work = partial(_fit_one, part, observer, plan.options)
            jobs.append(Job(work, {"model": model, **inputs}))
    with job_runner(given, given.out, run, OUTPUTS, executor, progress, cancel) as run_all:
        outcomes = run_all(jobs)
        made = [
            Fitted(*task, outcome["values"], job.inputs)
            for task, job, outcome in zip(tasks, jobs, outcomes, strict=True)
            if not isinstance(outcome, CuefitError)
        ]
        appraisals = appraise(made, settings, run_all)
        notes = (*plan.notes, *_note_pooling(trials, settings.by or []))
        factors = factor_families(plan.observers)
        records, failed = _sorted_out(names, outcomes)
        result = Result(trials, settings, records, failed, notes, factors, run, appraisals)
        if given.out:
            write_result(result, given.out)
    return result


def describe_run(trials: Trials, plan: ModelPlan, settings: Settings) -> dict[str, Any]:
    """What identifies the likelihoods of a run."""
    return {
        "data": trials.fingerprint(),
        "models": [_identity(observer) for observer in plan.observers],
        "by": settings.by,
        **asdict(plan.options),
        "versions": package_versions(),
    }


def read_study(source: Trials | Source, options: dict[str, Any]) -> tuple[Trials, Settings]:
    """The trials and validated settings that the arguments of `fit` stand for."""
    if isinstance(source, Trials):
        settings = Settings.of(options)
        for name in settings.part(ReadOptions):
            raise CuefitError(f"These trials are read already. Give {name} to read_trials.")
        return source, settings
    if isinstance(source, pd.DataFrame):
        settings = Settings.of(options)
    else:
        settings = Settings.for_files(source, options)
        source = settings.files
    return read_trials(source, **settings.part(ReadOptions)), settings


def plan_study(
    trials: Trials, models: Sequence[str | Observer], given: Settings
) -> tuple[ModelPlan, Settings]:
    """Check the settings against the data, and fill in what is chosen by default."""
    from cuefit.inference import FitOptions, plan_models

    if not trials.has_responses:
        raise CuefitError(
            "The table has no responses. Name them resp_<cue> or resp_unity, "
            "with --rename or --response-column."
        )
    if given.evidence == "loo":
        raise CuefitError("loo comes from `cuefit sample`. Fits are cross-validated by cv.")
    by = _grouping(trials, given.by)
    options = given.model_dump(
        include={each.name for each in fields(FitOptions)}, exclude_none=True
    )
    options["split"] = {n: find_column(c, trials.conditions) for n, c in given.split.items()}
    plan = plan_models(trials, list(models) or None, FitOptions(**options), by)
    names = [observer.name for observer in plan.observers]
    chosen = {
        "models": names,
        "by": by,
        "folds": given.folds or (DEFAULT_FOLDS if given.evidence == "cv" else None),
        "families": _fitted_families(given, names),
        **{n: v for n, v in asdict(plan.options).items() if n in ModelOptions.model_fields},
    }
    return plan, Settings.of(
        given.part(ReadOptions, AppraisalOptions, ComparisonOptions)
        | chosen
        | {"files": given.files}
    )


def _grouping(trials: Trials, by: list[str] | None) -> list[str]:
    if by is None:
        return [SUBJECT] if SUBJECT in trials.conditions else []
    if by == ["none"]:
        return []
    columns = list(dict.fromkeys(find_column(name, trials.conditions) for name in by))
    for name in set(columns) & set(RESERVED_COLUMNS):
        raise CuefitError(
            f"The results have a column {name!r} of their own. Use --rename on yours."
        )
    return columns


def _fitted_families(settings: Settings, fitted: list[str]) -> dict[str, list[str]]:
    """The families without any model that coincided with another, checked before the long wait."""
    from cuefit.analysis.group import compare_models
    from cuefit.observer import as_observer

    families = {
        family: [name for member in members if (name := as_observer(member).name) in fitted]
        for family, members in settings.families.items()
    }
    if families:
        compare_models(pd.DataFrame(np.zeros((1, len(fitted))), columns=fitted), families)
    return families


def _identity(observer: Observer) -> str:
    """A model's name; with a user's own part, also a hash of that part's code and values."""
    own = ""
    for part in (observer.strategy, *observer.parts):
        if not type(part).__module__.startswith("cuefit."):
            own += repr(part)
            with suppress(OSError, TypeError):  # a class typed at a prompt has no source
                own += inspect.getsource(type(part))
    return observer.name + (f" #{hashlib.sha256(own.encode()).hexdigest()[:12]}" if own else "")


def _fit_one(trials: Trials, observer: Observer, options: FitOptions) -> dict[str, Any]:
    from cuefit.inference import fit_model

    return fit_model(trials, observer, options).to_dict()


def _sorted_out(names: list[tuple[Key, str]], outcomes: list[Any]) -> tuple[Any, Any]:
    """The fits that were made, and those that failed."""
    from cuefit.inference import Fit

    records, failed = [], []
    for (key, model), outcome in zip(names, outcomes, strict=True):
        if isinstance(outcome, CuefitError):
            failed.append((key, model, str(outcome)))
        else:
            records.append((key, Fit.from_dict(outcome)))
    if not records:
        raise CuefitError(f"No fit could be made. {failed[0][2]}")
    return tuple(records), tuple(failed)


def _note_pooling(trials: Trials, by: list[str]) -> list[str]:
    if SUBJECT in by or SUBJECT not in trials.conditions:
        return []
    if len(trials.table[[*by, SUBJECT]].drop_duplicates()) == len(trials.groups(by)):
        return []
    return [
        "Fits pool the trials of several subjects, so the comparison treats them all as one. "
        "Add --by subject for a verdict on the population."
    ]
