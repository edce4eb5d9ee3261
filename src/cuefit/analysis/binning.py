"""Classes of stimuli and of reports, so that continuous designs draw like factorial ones."""

from typing import NamedTuple

import numpy as np

from cuefit.trials import ResponseFormat

ABSENT = "absent"
# Values that differ by less than this share of their span are one class.
_CLOSE = 0.01
_COMMON = 0.2


class Classes(NamedTuple):
    code: np.ndarray
    """Each value's class. Blanks, if there are any, are class 0."""
    centres: np.ndarray
    labels: list[str]


def classes(values: np.ndarray, most: int, bins: int) -> Classes:
    """The distinct values if there are at most `most`, and otherwise `bins` quantile bins."""
    present = ~np.isnan(values)
    known = values[present]
    distinct = np.unique(known)
    # Classes begin after each gap. In a dense cloud, one such class would span too much.
    starts = distinct[1:][np.diff(distinct) > _CLOSE * np.ptp(distinct if known.size else [0])]
    if len(starts) >= most or len(distinct) > 4 * most:
        starts = _quantile_starts(known, bins)
    distinct, code = np.unique(np.searchsorted(starts, known, "right"), return_inverse=True)
    members = [known[code == number] for number in range(len(distinct))]
    centres = [each.mean() for each in members]
    labels = [_span(each.min(), each.max()) for each in members]
    blanks = int(not present.all())
    codes = np.zeros(len(values), dtype=int)
    codes[present] = code + blanks
    return Classes(codes, np.array([np.nan] * blanks + centres), [ABSENT] * blanks + labels)


def report_edges(values: np.ndarray, form: ResponseFormat, bins: int) -> np.ndarray:
    """Histogram edges: one bin a level, or about `bins` that hold equally many rounded values."""
    if form.levels:
        levels = np.array(form.levels)
        gaps = np.diff(levels) if len(levels) > 1 else np.ones(1)
        return np.r_[levels[0] - gaps[0] / 2, form.borders, levels[-1] + gaps[-1] / 2]
    # A few stray reports must not squeeze the rest into one bin.
    low, high = np.nanquantile(values, [0.002, 0.998], method="nearest")
    margin = 0.04 * (high - low) + form.resolution
    low, high = (
        round(end / form.resolution) * form.resolution for end in (low - margin, high + margin)
    )
    steps = max(1, round((high - low) / bins / form.resolution))
    width = steps * form.resolution
    return low - form.resolution / 2 + width * np.arange((high - low) // width + 2)


def number(value: float) -> str:
    """Three significant digits, without an exponent for everyday sizes."""
    return f"{float(f'{value:.3g}') + 0.0:g}".replace("-", "−", 1 if value < 0 else 0)


def _quantile_starts(values: np.ndarray, bins: int) -> np.ndarray:
    """Where each bin but the first begins. A value that is very common, often 0, stands alone."""
    distinct, counts = np.unique(values, return_counts=True)
    common = distinct[counts.argmax()]
    if counts.max() < _COMMON * len(values):
        return np.quantile(values, np.arange(1, bins) / bins, method="higher")
    starts = [common]
    for side in (values[values < common], values[values > common]):
        if side.size:
            share = max(1, round((bins - 1) * side.size / (len(values) - counts.max())))
            starts += np.quantile(side, np.arange(share) / share, method="higher").tolist()
    return np.sort(starts)


def _span(low: float, high: float) -> str:
    ends = dict.fromkeys([number(low), number(high)])
    return " to ".join(ends)
