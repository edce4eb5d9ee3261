"""What the unisensory trials say against the plain model: noise that changes, and overshoot."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cuefit.inference.options import FitOptions
from cuefit.inference.problem import Problem
from cuefit.inference.search import maximise
from cuefit.inference.starts import in_units
from cuefit.observer import Observer
from cuefit.observer.binding import full_name, motor_names
from cuefit.observer.distortions import GAIN, OFFSET
from cuefit.observer.parameters import PRIOR_MEAN, SIGMA, SIGMA_PRIOR
from cuefit.trials import Trials

MAX_LEVELS, MIN_TRIALS_PER_LEVEL = 6, 10
OVERSHOOT = 1.1
"""A prior only shrinks reports, so the plain model cannot give a slope clearly above 1."""
CLEAR = 5.0
"""The log units by which the evidence must exceed BIC's penalty, summed over all fits."""


class Misfit(NamedTuple):
    channel: str
    column: str | None
    """The condition that changes the channel's noise; None where its reports overshoot."""
    evidence: float


def misfits(trials: Trials, by: Sequence[str]) -> list[Misfit]:
    """For each cue, the condition that most clearly changes its noise, and any overshoot."""
    found = []
    for place, channel in enumerate(trials.channels):
        alone = (trials.n_cues == 1) & ~np.isnan(
            trials.reports[:, place] + trials.stimuli[:, place]
        )
        if alone.sum() < 2 * MIN_TRIALS_PER_LEVEL:
            continue
        others = np.arange(len(trials.channels)) != place
        lone = trials.with_responses(np.where(others, np.nan, trials.reports)).select(alone)
        groups = [each for _, each in lone.groups(by) if len(each) >= 2 * MIN_TRIALS_PER_LEVEL]
        columns = list(_designed_conditions(trials, place, alone, groups, by))
        steep = [each for each in groups if _slope(each, place) > OVERSHOOT]
        splits = []
        for column in columns:
            # Each level has a line of its own, so that a shift does not pass for noise.
            line = {full_name(each, channel): column for each in (GAIN, OFFSET)}
            noise = line | {full_name(SIGMA, channel): column}
            gained = sum(_best(each, place, noise) - _best(each, place, line) for each in groups)
            n_more = len(set(lone.labels(column))) - 1
            splits.append(Misfit(channel, column, gained - n_more * _penalty(groups)))
        found += sorted(splits, key=lambda each: each.evidence)[-1:]
        gained = sum(_best(each, place, {}) - _best(each, place, {}, OVERSHOOT) for each in steep)
        found.append(Misfit(channel, None, gained - _penalty(groups)))
    return [each for each in found if each.evidence > CLEAR]


def _designed_conditions(
    trials: Trials, place: int, alone: np.ndarray, groups: list[Trials], by: Sequence[str]
) -> Iterator[str]:
    """The columns that look set by the experimenter: a few levels, that most fits meet often, in
    like shares on unisensory and other trials. A count of saccades, say, is an outcome instead."""
    elsewhere = ~np.isnan(trials.stimuli[:, place]) & ~alone
    for column in trials.conditions:
        if (
            column in by
            or column == "subject"
            or trials.table[column][alone].nunique() > MAX_LEVELS
        ):
            continue
        labels = trials.labels(column)
        levels = sorted(set(labels[alone]))
        if len(levels) < 2 or "" in levels or not set(labels[elsewhere]) <= set(levels):
            continue
        counts = [[(each.labels(column) == level).sum() for level in levels] for each in groups]
        met = sum(min(each) >= MIN_TRIALS_PER_LEVEL for each in counts)
        shares = [
            [np.mean(labels[rows] == level) for level in levels]
            for rows in (alone, elsewhere)
            if rows.any()
        ]
        if 2 * met > len(groups) and np.ptp(shares, axis=0).max() < 0.2:
            yield column


def _slope(trials: Trials, place: int) -> float:
    """Of the reports on the stimuli; 0 where that has no meaning."""
    stimuli, reports = (
        each[in_units(trials, place), place] for each in (trials.stimuli, trials.reports)
    )
    if len(np.unique(stimuli)) < 2:
        return 0.0
    stimuli = stimuli - stimuli.mean()
    return float(stimuli @ reports / (stimuli @ stimuli))


def _best(
    trials: Trials, place: int, split: dict[str, str], most_gain: float = GAIN.bounds[1]
) -> float:
    """The log-likelihood of a straight line through the reports, with lapses."""
    channel = trials.channels[place]
    fix = dict.fromkeys(motor_names(trials), 0.0)
    fix |= {full_name(SIGMA_PRIOR, channel): math.inf, full_name(PRIOR_MEAN, channel): 0.0}
    gain, bounds = full_name(GAIN, channel), {}
    if trials.response == "left-right":
        fix[gain] = 1.0
    else:
        bounds[gain] = GAIN.bounds[0], most_gain
    options = FitOptions(fix, bounds, split=split, starts=1)
    return maximise(Problem(trials, Observer("segregation+gain+offset"), options)).point.value


def _penalty(groups: list[Trials]) -> float:
    """BIC's, in log units, for one more parameter in each fit."""
    return sum(math.log(len(each)) / 2 for each in groups)
