"""Where the climbs begin."""

import numpy as np

from cuefit.inference.space import Space
from cuefit.observer.parameters import SIGMA
from cuefit.observer.priors import MIX_WEIGHT
from cuefit.trials import Trials

# The likelihood's separate summits differ in these, so the first starts spread them on purpose.
_OFFSETS = {
    "p_common": (0.0, 1.8, -1.5, 0.8),
    "criterion": (0.0, 0.8, -0.9, 0.3),
    "sigma_prior": (0.0, 0.7, 0.0, -0.9),
    "sigma_motor": (0.0, -0.6, 0.3, 0.9),
}
# Either part of a mixture may be the narrow one.
_IN_MIXTURES = {"sigma_prior": (0.0, 0.7, -3.5, -1.8), "laplace_scale": (0.0, -1.5, 1.0, 1.5)}
# Answers of left or right say so little about the prior that a very narrow one may be best.
_WITHOUT_LOCATIONS = {"sigma_prior": (0.0, 0.7, 0.0, -3.0)}


def starting_points(space: Space, trials: Trials, n_starts: int, seed: int) -> np.ndarray:
    """The first follows the data alone; the others scatter around it, ever more widely."""
    first = space.centre.copy()
    for place, coordinate in enumerate(space.coordinates):
        if coordinate.named.parameter is SIGMA and (
            noise := _noise(trials, coordinate.named.column)
        ):
            first[place] = coordinate.at(max(noise, 0.03 * coordinate.scale))
    number = np.arange(n_starts)
    spread = np.select([number == 0, number < 4], [0.0, 0.2], 0.8)[:, None]
    starts = first + spread * np.random.default_rng(seed).standard_normal((n_starts, len(space)))
    kinds = [each.named.parameter.name for each in space.coordinates]
    is_sided = all(each.kind == "left-right" for each in trials.formats)
    offsets = _OFFSETS | (_WITHOUT_LOCATIONS if is_sided else {})
    offsets |= _IN_MIXTURES if MIX_WEIGHT.name in kinds else {}
    for place, kind in enumerate(kinds):
        starts[:, place] += np.resize(offsets.get(kind, 0.0), n_starts)
    return np.clip(starts, space.low, space.high)


def in_units(trials: Trials, column: int) -> np.ndarray:
    """On which trials a report about this channel is in the units of the stimulus."""
    is_sided = np.array([each.kind == "left-right" for each in trials.formats])
    return ~is_sided[trials.format_index[:, column]]


def _noise(trials: Trials, column: int) -> float | None:
    """The typical error of reports about a channel, from its unisensory trials if it has any."""
    errors = trials.reports[:, column] - trials.stimuli[:, column]
    usable = ~np.isnan(errors) & in_units(trials, column)
    alone = usable & (trials.n_cues == 1)
    errors = errors[alone if alone.sum() >= 10 else usable]
    if not len(errors):
        return None
    step = trials.formats[trials.format_index[usable, column][0]]
    rounding = np.diff(step.levels).min() / 4 if step.levels else 0.0
    return float(np.hypot(1.48 * np.median(np.abs(errors - np.median(errors))), rounding))
