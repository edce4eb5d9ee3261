"""Simulated participants in the paper's design. Its own data are not public."""

import numpy as np

from cuefit.io import read_trials
from cuefit.observer import simulate
from cuefit.papers.huo2023.design import ANGLES, design
from cuefit.trials import Trials

TABLE_1_MEANS = {
    "p_common": 0.13,
    "prior_mean": 7.43,
    "sigma_prior": 7.95,
    "sigma_proprioceptive": 8.20,
    "sigma_visual": 6.93,
}
"""The BCI-MA row of the paper's Table 1, taken only as a plausible observer."""

UNISENSORY_ACCURACY = {
    "visual": (0.963, 0.584, 0.508, 0.426, 0.443),
    "proprioceptive": (0.963, 0.963, 0.883, 0.929, 0.966),
}
"""The paper's medians at each angle. For 10° it says only that the cues do not differ."""

# The paper has no model of ratings. These thresholds on the log odds spread them over the scale.
_RATINGS = {"rating_threshold": -4.0} | {f"rating_step_{k}": 1.0 for k in range(2, 7)}
_MIDDLE_RATING = 4


def simulated_participants(
    subjects: int = 20, seed: int = 0, strategy: str = "averaging", biased: bool = False
) -> Trials:
    """Participants who all have `TABLE_1_MEANS`, with ratings from -3 to 3.

    If `biased`, their unisensory reports scatter around the paper's `UNISENSORY_ACCURACY`, and
    their two-cue measurements are centred on their own means of those reports.
    """
    rng = np.random.default_rng(seed)
    values = TABLE_1_MEANS | _RATINGS
    schedule = read_trials(design(subjects, seed), response="continuous")
    trials = simulate(schedule, f"{strategy}+ratings", values, rng)
    reports, rating = trials.reports, trials.rating
    if biased:
        alone = (trials.n_cues == 1)[:, None]
        reports = np.where(alone, _biased_reports(schedule, rng), reports)
        trials = trials.with_responses(reports, rating=rating)
        again = simulate(trials, f"{strategy}+ratings+biased", values, rng)
        reports, rating = np.where(alone, reports, again.reports), again.rating
    table = schedule.with_responses(reports, rating=rating - _MIDDLE_RATING).table
    return read_trials(table.drop(columns="ask"), response="continuous")


def _biased_reports(schedule: Trials, rng: np.random.Generator) -> np.ndarray:
    """The measurements themselves: biased estimation takes a lone cue's report for one."""
    columns = []
    for cue, angles in zip(schedule.cues, schedule.stimuli.T, strict=True):
        centres = angles * np.interp(angles, ANGLES, UNISENSORY_ACCURACY[cue])
        columns.append(rng.normal(centres, TABLE_1_MEANS[f"sigma_{cue}"]))
    return np.column_stack(columns)
