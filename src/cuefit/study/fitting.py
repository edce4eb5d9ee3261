"""A whole study: each model fitted to each group of trials."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from cuefit.errors import CuefitError
from cuefit.io.options import listed
from cuefit.io.read import Source
from cuefit.study.appraisal import Fitted, appraise
from cuefit.study.folder import OUTPUTS
from cuefit.study.jobs import Job, Progress
from cuefit.study.planning import describe_run, plan_study, read_study
from cuefit.study.result import Key, Result, write_result
from cuefit.study.running import job_runner
from cuefit.study.settings import (
    AppraisalOptions,
    ComparisonOptions,
)
from cuefit.trials import Trials
from cuefit.trials.table import SUBJECT

if TYPE_CHECKING:
    from cuefit.inference import FitOptions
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
