"""From a study's settings to the posterior that is to be sampled."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from cuefit.errors import CuefitError, missing_extra
from cuefit.io.options import Names, Options, Pairs, listed, option
from cuefit.study.jobs import Progress
from cuefit.study.planning import describe_run, plan_study
from cuefit.study.posterior import Posterior
from cuefit.study.ranking import ranked_models
from cuefit.study.sequel import Source, open_source
from cuefit.trials import Trials, label
from cuefit.trials.table import SUBJECT, find_column

if TYPE_CHECKING:
    from cuefit.inference import FitOptions
    from cuefit.inference.sampling.layout import Layout
    from cuefit.observer import Observer

LEAST_SUBJECTS = 3
_LOO_DRAWS, _LEAST_LOO_DRAWS, _MOST_LOO_VALUES = 1000, 200, 20_000_000


def _merged(entries: Any) -> Any:
    """Entries for one parameter add up, as in `--effect lapse=group --effect lapse=block`."""
    if isinstance(entries, Mapping):
        return entries
    columns: dict[str, list[str]] = {}
    for entry in listed(entries):
        name, _, column = str(entry).partition("=")
        columns.setdefault(name.strip(), []).append(column.strip())
    return columns


class SamplingOptions(Options):
    """The posterior, and the chains that sample it."""

    hierarchical: bool = option("Sample all subjects as one population.", False)
    effects: Annotated[Pairs[Names], BeforeValidator(_merged)] = option(
        "Let groups or conditions act on a parameter.",
        takes="NAME=COLUMN[,COLUMN]...",
        flag="--effect",
    )
    priors: Pairs[str] = option(
        "Replace a prior, as in 'p_common=beta(2,2)'.", takes="NAME=PRIOR...", flag="--prior"
    )
    chains: Annotated[int, Field(ge=2, le=64)] = option("Chains; 4 by default.", 4, takes="NUMBER")
    draws: Annotated[int, Field(ge=20, le=100_000)] | None = option(
        "Draws kept from each chain; by default 1000, or 2000 for a population.", takes="NUMBER"
    )
    warmup: Annotated[int, Field(ge=20, le=100_000)] | None = option(
        "Draws that tune each chain; by default 500, or 150 for a population.", takes="NUMBER"
    )
    target_accept: Annotated[float, Field(ge=0.5, lt=1)] = option(
        "Higher values take smaller steps; 0.8 by default.", 0.8, takes="SHARE"
    )


def sample(
    source: Any,
    model: str | Observer | None = None,
    *,
    progress: Progress = True,
    cancel: threading.Event | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Posterior:
    """Sample one model's posterior with NUTS: for each subject apart, or `hierarchical`ly.

    `source` is anything that `fit` takes, or a result or its folder, whose settings and leading
    model are then the defaults. The keywords are the fields of `SamplingOptions`, such as `effects`
    and `priors`, and those of `fit`. Read the result's `verdict` first.
    """
    try:
        versions = {name: version(name) for name in ("numpyro", "arviz", "h5netcdf")}
    except PackageNotFoundError:
        raise missing_extra("bayes", "Sampling") from None
    from cuefit.study.chains import assemble, run_chains

    opened, asked = open_source(source, options, SamplingOptions, Posterior.KIND)
    trials, given = opened.trials, opened.given
    models = _one_model(opened, model or options.get("models"))
    plan, settings = plan_study(trials, models, given)
    if len(plan.observers) > 1:
        raise CuefitError("One model is sampled at a time. Name it with --model.")
    groups = trials.groups(settings.by or [])
    parts, names = [part for _, part in groups], [" ".join(map(label, key)) for key, _ in groups]
    fit_options, between = _with_effects(plan.options, trials, parts, asked)
    if fit_options.split != plan.options.split:  # What the models lack depends on the splits.
        plan = plan_study(trials, models, given.model_copy(update={"split": fit_options.split}))[0]
    plan = replace(plan, options=_with_uniform_bounds(fit_options, asked))
    layouts = _layouts(trials, parts, plan.observers[0], plan.options, between, asked)

    warmup, draws = (150, 2000) if asked.hierarchical else (500, 1000)
    warmup, draws = asked.warmup or warmup, asked.draws or draws
    asked = asked.model_copy(update={"warmup": warmup, "draws": draws})
    described = describe_run(trials, plan, settings) | {"sampler": versions["numpyro"]}
    run = Posterior.run_of(opened, described | asked.model_dump())
    n_kept = np.clip(_MOST_LOO_VALUES // len(trials), _LEAST_LOO_DRAWS, _LOO_DRAWS)
    thinning = min(max(asked.chains * draws // int(n_kept), 1), draws // 10)
    with Posterior.runner(opened, run, executor, progress, cancel) as run_all:
        chains = run_chains(layouts, asked, thinning, run, run_all)
        subjects = [name or "all" for name in names]
        found = assemble(layouts, subjects, chains, thinning, list(plan.notes), run)
        if opened.out:
            found.write(opened.out)
    return found


def _one_model(opened: Source, named: Any) -> list[Any]:
    if opened.result and not named:
        return ranked_models(opened.result)[:1]
    if not (models := listed(named) or opened.given.models):
        raise CuefitError("Name the model to sample with --model, or give a results folder.")
    return models


def _with_effects(
    options: FitOptions, trials: Trials, parts: list[Trials], asked: SamplingOptions
) -> tuple[FitOptions, dict[str, list[str]]]:
    """A column that varies within a subject splits the parameter. The rest mark groups."""
    split, between = dict(options.split), {}
    for name, given in asked.effects.items():
        columns = list(dict.fromkeys(find_column(each, trials.conditions) for each in given))
        within = [c for c in columns if any(len(set(part.labels(c))) > 1 for part in parts)]
        if len({*within, *listed(split.get(name))}) > 1:
            raise CuefitError(
                f"{name} can vary with one column within subjects. Combine them into one column."
            )
        if within:
            split[name] = within[0]
        between[name] = [column for column in columns if column not in within]
        if between[name] and not asked.hierarchical:
            raise CuefitError(
                f"{between[name][0]} differs only between subjects, so its effect on {name} "
                "needs --hierarchical."
            )
        n_groups = len(trials.groups(between[name]))
        if between[name] and not 1 < n_groups < len(parts):
            raise CuefitError(
                f"{', '.join(between[name])} puts {len(parts)} subjects in {n_groups} groups. An "
                "effect needs two groups or more, and fewer groups than subjects."
            )
    return replace(options, split=split), between


def _with_uniform_bounds(options: FitOptions, asked: SamplingOptions) -> FitOptions:
    """A uniform prior's ends are the parameter's bounds, unless it has others."""
    from cuefit.inference.sampling.priors import is_uniform, parse

    parsed = {name: parse(name, text) for name, text in asked.priors.items()}
    ends = {
        name: tuple(map(float, prior.support()))
        for name, prior in parsed.items()
        if is_uniform(prior) and not name.startswith(("spread_", "effect_"))
    }
    return replace(options, bounds={**ends, **options.bounds})  # type: ignore[dict-item]


def _layouts(
    trials: Trials,
    parts: list[Trials],
    observer: Observer,
    options: FitOptions,
    between: dict[str, list[str]],
    asked: SamplingOptions,
) -> list[Layout]:
    from cuefit.inference.sampling.layout import check_names, population_layout, single_layout

    if not asked.hierarchical:
        layouts = [single_layout(part, observer, options, asked.priors) for part in parts]
    elif len(parts) < LEAST_SUBJECTS:
        raise CuefitError(
            f"A population needs at least {LEAST_SUBJECTS} subjects, and there are {len(parts)}. "
            "Name their column with --by, or drop --hierarchical."
        )
    elif SUBJECT in trials.conditions and 1 < len(trials.groups(SUBJECT)) < len(parts):
        raise CuefitError(
            "In a population each subject counts once. Use --by subject, and give the other "
            "column as an --effect."
        )
    else:
        layouts = [population_layout(trials, parts, observer, options, between, asked.priors)]
    check_names(layouts, asked.priors, list(asked.effects))
    return layouts
