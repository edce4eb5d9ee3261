"""Which responses are scored, and how a trial's likelihood is made up of factors."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from cuefit.errors import unknown
from cuefit.observer.questions import Asked
from cuefit.trials import Trials

Score = Literal["all", "unity", "locations", "bisensory"]


class Factors(NamedTuple):
    asked: Asked
    power: np.ndarray
    """1 for a factor, and -1 for a probability that is conditioned on."""


def factors(trials: Trials, score: str, independent: bool, rated: bool) -> Factors:
    """One joint factor for each trial, or with `independent` reports, one for each report.

    In one-or-two the count decides what the locations mean, so they are always scored with it, and
    the count's own probability is divided out as often as that takes it too many times.
    """
    if score not in get_args(Score):
        raise unknown("score", score, get_args(Score))
    several = trials.n_cues > 1
    reports = ~np.isnan(trials.reports) & ~np.isnan(trials.stimuli) & (score != "unity")
    if score == "bisensory":
        reports &= several[:, None]
    saccadic = np.array([each.kind == "one-or-two" for each in trials.formats])
    has_unity = ~np.isnan(trials.unity) & several
    counted = saccadic[trials.format_index].all(axis=1) & has_unity
    reports[counted & (trials.unity == 1), 1:] = False  # The one location stands in both columns.
    unity = has_unity & (score != "locations")
    rating = ~np.isnan(trials.rating) & several & rated & (score != "locations")

    never, no_reports = np.zeros_like(unity), np.zeros_like(reports)
    if independent:
        masks = [reports & own for own in np.eye(reports.shape[1], dtype=bool)]
        parts = [(mask, counted & mask.any(axis=1), never) for mask in masks]
        parts += [(no_reports, unity & ~counted, never), (no_reports, never, rating)]
    else:
        parts = [(reports, unity | (counted & reports.any(axis=1)), rating)]
    powers = [np.ones(len(trials))] * len(parts)
    parts.append((no_reports, counted, never))
    powers.append(unity - np.sum([part[1] for part in parts[:-1]], axis=0))

    asked = Asked(
        np.tile(np.arange(len(trials)), len(parts)), *map(np.concatenate, zip(*parts, strict=True))
    )
    power = np.concatenate(powers)
    kept = (asked.reports.any(axis=1) | asked.unity | asked.rating) & (power != 0)
    return Factors(Asked(*(each[kept] for each in asked)), power[kept])
