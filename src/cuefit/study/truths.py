"""The simulated subjects of a recovery study: their designs and their true parameters."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from cuefit.errors import CuefitError, unknown
from cuefit.inference import FitOptions, ModelPlan
from cuefit.inference.problem import Problem
from cuefit.inference.space import Space, setting
from cuefit.observer import Observer
from cuefit.observer.binding import data_scale
from cuefit.study.result import Result
from cuefit.trials import Trials

Stated = Mapping[str, Sequence[float]]
"""For a parameter, its one true value or the two ends of its range."""
N_RATINGS = 4
# How far true values lie from the usual start, in the fit's coordinates: a width within a factor
# of 2, p_common from 0.2 to 0.8, and a position within a quarter of the stimuli's half span.
_REACH = {"probability": 1.4, "real": 0.25}
_USUAL_REACH = 0.7


class Truth(NamedTuple):
    design: Trials
    observer: Observer
    number: int
    values: dict[str, float]
    seed: list[int]


def truths(
    groups: list[tuple[tuple, Trials]],
    plan: ModelPlan,
    result: Result | None,
    stated: Stated,
    n_simulations: int,
) -> list[Truth]:
    """Each model's subjects, who take the groups' designs in turn; around a fit, its values too."""
    found: list[Truth] = []
    names: dict[str, None] = {}
    for observer in plan.observers:
        sources = list(
            _sources(
                groups[:n_simulations] if not result else groups, observer, plan.options, result
            )
        )
        for _, space, _ in sources:
            names |= dict.fromkeys(n for each in space.binding.named.values() for n in each[:2])
        for number, (design, space, fitted) in zip(range(n_simulations), cycle(sources)):
            # By name, so that adding a model changes nothing about the others.
            seed = [plan.options.seed, zlib.crc32(observer.name.encode()), number]
            values = _drawn(space, fitted, stated, np.random.default_rng(seed))
            found.append(Truth(design, observer, number, values, seed))
    for name in stated:
        if name not in names:
            raise unknown("parameter", name, names)
    return found


def with_placeholders(design: Trials, stated: Stated) -> Trials:
    """A design with unremarkable responses, from which a likelihood learns what is asked."""
    if design.has_responses:
        return design
    rng = np.random.default_rng(0)
    scales = np.array([data_scale(design, column)[1] for column in range(len(design.channels))])
    reports = design.stimuli + rng.normal(0, 0.2 * scales, design.stimuli.shape)
    for place, form in enumerate(design.formats):
        own = design.format_index == place
        reports[own] = form.nearest(reports[own])
    n_steps = sum(name.startswith("rating_step_") for name in stated)
    scale = np.arange(1.0, 1 + (n_steps + 2 if n_steps else N_RATINGS))
    if design.asked_rating.any() and not design.rating_levels:
        design = replace(design, rating_levels=tuple(scale.tolist()))
    return design.with_responses(
        np.where(design.asked, reports, np.nan),
        np.where(design.asked_unity, rng.integers(2, size=len(design)), np.nan),
        np.where(design.asked_rating, rng.choice(design.rating_levels or 1, len(design)), np.nan),
    )


def _sources(
    groups: list[tuple[tuple, Trials]],
    observer: Observer,
    options: FitOptions,
    result: Result | None,
) -> Iterator[tuple[Trials, Space, dict[str, float] | None]]:
    records = result.records if result else ()
    fitted = {key: fit.values for key, fit in records if fit.model == observer.name}
    if result and not fitted:
        raise unknown("fitted model", observer.name, result.fits["model"].unique())
    for key, design in groups:
        if not result or key in fitted:
            yield design, Problem(design, observer, options).space, fitted.get(key)


def _drawn(
    space: Space, fitted: dict[str, float] | None, stated: Stated, rng: np.random.Generator
) -> dict[str, float]:
    parameters = [each.named.parameter for each in space.coordinates]
    reach = np.array(
        [
            _USUAL_REACH if "lapse" in p.name else _REACH.get(p.kind, _USUAL_REACH)
            for p in parameters
        ]
    )
    # Where a bound cuts into the range, the range moves over as far as there is room.
    low = np.maximum(np.minimum(space.centre - reach, space.high - 2 * reach), space.low)
    values = dict(fitted or space.values(rng.uniform(low, np.minimum(low + 2 * reach, space.high))))
    for named in space.binding.named.values():
        if ends := setting(stated, named):
            least, most = (
                space.binding.checked(named.name, named.parameter, ends[k]) for k in (0, -1)
            )
            if least > most or (least < most and not np.isfinite(most)):
                raise CuefitError(f"The range of {named.name} must be finite, and run upwards.")
            values[named.name] = least if least == most else float(rng.uniform(least, most))
    return values | {name: values[leader] for name, leader in space.tied.items()}
