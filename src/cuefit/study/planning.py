"""Before any job runs: a study's trials, its settings as applied, and what identifies it."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError
from cuefit.io import ReadOptions, read_trials
from cuefit.io.read import Source
from cuefit.study.jobs import package_versions
from cuefit.study.result import RESERVED_COLUMNS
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
    from cuefit.inference import ModelPlan
    from cuefit.observer import Observer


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
    chosen = {
        "models": [observer.name for observer in plan.observers],
        "by": by,
        "folds": given.folds or (DEFAULT_FOLDS if given.evidence == "cv" else None),
        "families": _fitted_families(given, plan),
        **{n: v for n, v in asdict(plan.options).items() if n in ModelOptions.model_fields},
    }
    return plan, Settings.of(
        given.part(ReadOptions, AppraisalOptions, ComparisonOptions)
        | chosen
        | {"files": given.files}
    )


def describe_run(trials: Trials, plan: ModelPlan, settings: Settings) -> dict[str, Any]:
    """What identifies the likelihoods of a run."""
    return {
        "data": trials.fingerprint(),
        "models": [_identity(observer) for observer in plan.observers],
        "by": settings.by,
        **asdict(plan.options),
        "versions": package_versions(),
    }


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


def _fitted_families(settings: Settings, plan: ModelPlan) -> dict[str, list[str]]:
    """The families as adapted, less any model that coincided with another, checked in advance."""
    from cuefit.analysis.group import compare_models
    from cuefit.observer import as_observer

    def adapted(member: str) -> str:
        return as_observer(member).with_parts(*plan.added).name

    fitted = [observer.name for observer in plan.observers]
    families = {
        family: [name for name in map(adapted, members) if name in fitted]
        for family, members in settings.families.items()
    }
    if families:
        compare_models(pd.DataFrame(np.zeros((1, len(fitted))), columns=fitted), families)
    return families


def _identity(observer: Observer) -> str:
    """A model's name; with a user's own part, also a hash of that part's code and values."""
    own = ""
    for part in observer.all_parts:
        if not type(part).__module__.startswith("cuefit."):
            own += repr(part)
            with suppress(OSError, TypeError):  # a class typed at a prompt has no source
                own += inspect.getsource(type(part))
    return observer.name + (f" #{hashlib.sha256(own.encode()).hexdigest()[:12]}" if own else "")
