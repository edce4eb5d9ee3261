"""From a trial's endpoints to its reports."""

import numpy as np

from cuefit.errors import CuefitError
from cuefit.gaze.rules import SaccadeRules

_LEAST_EXPLAINED = 0.25


def calibration_line(endpoints: list[np.ndarray], targets: np.ndarray) -> tuple[float, float]:
    """The gain and offset in `endpoint = gain * target + offset`, on each nearest endpoint."""
    if len(np.unique(targets)) < 2:
        raise CuefitError("it has sharp-cue trials with a saccade at fewer than two targets")
    nearest = [x[np.abs(x - target).argmin()] for x, target in zip(endpoints, targets, strict=True)]
    gain, offset = np.polyfit(targets, nearest, 1)
    if not np.var(gain * targets) > _LEAST_EXPLAINED * np.var(nearest) > 0:
        raise CuefitError("its endpoints on sharp-cue trials do not follow the targets")
    return float(gain), float(offset)


def without_corrections(x: np.ndarray, rules: SaccadeRules) -> np.ndarray:
    """Which endpoints stand: those that the next one does not merely refine."""
    return np.abs(np.diff(x, append=np.inf)) > rules.corrective


def assign(x: np.ndarray, sharp: float, other: float, rules: SaccadeRules) -> tuple[int, int]:
    """The endpoint that reports the sharp cue, and the other cue; -1 for an absent cue."""
    if rules.label == "order":
        if np.isnan(sharp) or np.isnan(other):
            return (-1, 0) if np.isnan(sharp) else (0, -1)
        return 0, min(1, len(x) - 1)
    for_sharp = -1 if np.isnan(sharp) else int(np.abs(x - sharp).argmin())
    if np.isnan(other):
        return for_sharp, -1
    nearest, *rest = np.argsort(np.abs(x - other), kind="stable").tolist()
    if nearest == for_sharp and rest and abs(x[rest[0]] - other) <= rules.second_within:
        return for_sharp, rest[0]
    return for_sharp, nearest
