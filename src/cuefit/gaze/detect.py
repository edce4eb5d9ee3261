"""Saccades in one trace, at any sampling rate."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from cuefit.gaze.rules import SaccadeRules


class Detection(NamedTuple):
    """`saccades` has rows of start, end, x, y; `gaps` has rows of start, end. Times in ms."""

    saccades: np.ndarray
    gaps: np.ndarray


def detect(samples: np.ndarray, rules: SaccadeRules) -> Detection:
    """Find the saccades in rows of time, x, y, where a missing row or a NaN is lost signal.

    A saccade's end is the moment at which its endpoint is read.
    """
    seen = np.isfinite(samples).all(axis=1) & (np.abs(samples[:, 2]) <= rules.blink_position)
    if seen.sum() < 2:
        return Detection(np.empty((0, 4)), np.array([[-np.inf, np.inf]]))
    step = np.median(np.diff(samples[:, 0]))
    known_time, known_x, known_y = samples[seen].T
    time = known_time[0] + step * np.arange(round(np.ptp(known_time) / step) + 1)
    position = np.column_stack([np.interp(time, known_time, v) for v in (known_x, known_y)])
    width = 2 * int(min(rules.smoothing_ms / step, len(time)) / 2) + 1
    position = uniform_filter1d(position, width, axis=0, mode="nearest")
    speed = np.hypot(*np.diff(position, axis=0).T) * 1000 / step

    edges = np.r_[samples[0, 0], known_time, samples[-1, 0]]
    lost = np.flatnonzero(np.diff(edges) - step > max(rules.bridged_gap_ms, step / 2))
    gaps = np.column_stack([edges[lost], edges[lost + 1]])
    # The eye may have moved unseen. A blink returns to where it began and fails on amplitude.
    for first, last in np.searchsorted(time, gaps):
        speed[first:last] = np.inf

    start, stop = _movements(speed, step, rules)
    end = np.minimum(stop + np.round(rules.settle_ms / step), len(time) - 1).astype(int)
    large = np.hypot(*(position[end] - position[start]).T) >= rules.least_amplitude
    return Detection(np.column_stack([time[start], time[end], position[end]])[large], gaps)


def _movements(speed: np.ndarray, step: float, rules: SaccadeRules) -> tuple[np.ndarray, ...]:
    """The samples at which each fast run leaves, and returns to, slow movement."""
    fast = np.flatnonzero(speed > rules.onset_speed)
    if not len(fast):
        return fast, fast
    breaks = np.flatnonzero(np.diff(fast) > max(rules.merge_ms / step, 1))
    first, last = fast[np.r_[0, breaks + 1]], fast[np.r_[breaks, -1]]
    slow = np.r_[-1, np.flatnonzero(speed < rules.offset_speed), len(speed)]
    start = slow[np.searchsorted(slow, first) - 1] + 1
    stop = slow[np.searchsorted(slow, last)]
    # Runs with no slow sample between them have reached out to the same saccade.
    start, unique = np.unique(start, return_index=True)
    return start, stop[unique]
