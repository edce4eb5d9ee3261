"""How reports were given, and how to tell from the reports themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast, get_args

import numpy as np

from cuefit.errors import CuefitError, unknown

ResponseKind = Literal["continuous", "levels", "left-right", "one-or-two"]
RESPONSE_KINDS: tuple[str, ...] = get_args(ResponseKind)

MAX_INFERRED_LEVELS = 12
MIN_REPORTS_PER_LEVEL = 3
MIN_SHARE_OF_TWO_THAT_DIFFER = 0.9


@dataclass(frozen=True)
class ResponseFormat:
    """One response type, with the values that its reports can take."""

    kind: ResponseKind
    levels: tuple[float, ...]
    range: tuple[float, float]
    resolution: float
    """The step to which reports were rounded."""

    @property
    def borders(self) -> np.ndarray:
        """The values halfway between neighbouring levels."""
        levels = np.array(self.levels)
        return (levels[1:] + levels[:-1]) / 2

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """The reports that these values lead to."""
        return (
            np.array(self.levels)[np.searchsorted(self.borders, values)] if self.levels else values
        )

    def __str__(self) -> str:
        if self.levels:
            return f"{self.kind} ({', '.join(f'{level:g}' for level in self.levels)})"
        return f"{self.kind} (range {self.range[0]:g} to {self.range[1]:g})"


def infer_format(
    reports: np.ndarray,
    stimuli: np.ndarray,
    unity: np.ndarray,
    kind: str | None = None,
    levels: Sequence[float] | None = None,
    response_range: Sequence[float] | None = None,
) -> ResponseFormat:
    """The format of `reports` (trials x cues), with whatever is not given read off the data."""
    values = distinct(reports)
    if kind is None:
        kind = "levels" if levels else _infer_kind(reports, unity, values)
    if kind not in RESPONSE_KINDS:
        raise unknown("response type", kind, RESPONSE_KINDS)
    if levels and kind != "levels":
        raise CuefitError(f"Levels were given, but the response type is {kind}. Drop one of them.")
    if kind == "left-right":
        return ResponseFormat("left-right", (-1.0, 1.0), (-1.0, 1.0), 2.0)
    if kind == "levels":
        return _levels_format(np.unique(levels) if levels else _with_unused_counts(values))
    low, high = _checked_range(response_range) if response_range else _span(values, stimuli)
    return ResponseFormat(
        cast(ResponseKind, kind), (), (low, high), _resolution(values, high - low)
    )


def _infer_kind(reports: np.ndarray, unity: np.ndarray, values: np.ndarray) -> str:
    if np.array_equal(values, [-1, 1]):
        return "left-right"
    if reports.shape[1] == 2 and _count_is_unity(reports, unity):
        return "one-or-two"
    few = 2 <= values.size <= MAX_INFERRED_LEVELS
    if few and np.isfinite(reports).sum() >= MIN_REPORTS_PER_LEVEL * values.size:
        return "levels"
    return "continuous"


def _count_is_unity(reports: np.ndarray, unity: np.ndarray) -> bool:
    one, two = unity == 1, unity == 0
    if not one.any() or (reports[one, 0] != reports[one, 1]).any():
        return False
    return (
        np.abs(reports[two, 0] - reports[two, 1]) > 0
    ).sum() >= MIN_SHARE_OF_TWO_THAT_DIFFER * two.sum()


def distinct(values: np.ndarray) -> np.ndarray:
    """The sorted values that occur, blanks aside."""
    ordered = np.sort(values.ravel(order="K"))
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: ordered.size]]


def are_counts(values: np.ndarray) -> bool:
    """Whether the values, blanks aside, are all whole and not negative."""
    return not ((values < 0) | (values > np.floor(values))).any()


def _with_unused_counts(values: np.ndarray) -> np.ndarray:
    """A count that nobody gave, between two that were given, was still a choice."""
    consecutive = are_counts(values) and (np.diff(values) == 1).any()
    if consecutive and np.ptp(values) < MAX_INFERRED_LEVELS:
        return np.arange(values[0], values[-1] + 1)
    return values


def _levels_format(levels: np.ndarray) -> ResponseFormat:
    if levels.size < 2 or not np.isfinite(levels).all():
        raise CuefitError(
            "Reports in levels need at least two finite levels. List them, as in --levels 0,1,2,3."
        )
    choices = tuple(float(level) for level in levels)
    return ResponseFormat(
        "levels", choices, (choices[0], choices[-1]), float(np.diff(levels).min())
    )


def _checked_range(given: Sequence[float]) -> tuple[float, float]:
    if len(given) != 2 or not np.isfinite(given).all() or given[0] >= given[1]:
        raise CuefitError(f"The response range must be two finite numbers, low then high: {given}.")
    return float(given[0]), float(given[1])


def _span(values: np.ndarray, stimuli: np.ndarray) -> tuple[float, float]:
    """The span of the reports; where they have none, as in a design, that of the stimuli too."""
    if values.size < 2:
        values = distinct(np.append(values, stimuli))
    if values.size >= 2:
        return float(values[0]), float(values[-1])
    centre = float(values.sum())
    half_width = abs(centre) or 1.0
    return centre - half_width, centre + half_width


def _resolution(values: np.ndarray, width: float) -> float:
    """The step of the lattice that the sorted distinct `values` lie on, or else a tiny one."""
    gaps = np.diff(values)
    if gaps.size:
        # A low quantile, not the minimum: a lattice of pixels is blurred by a second rounding.
        step = np.quantile(gaps, 0.1, method="lower")
        if (np.abs(gaps - step) < 0.05 * step).sum() >= max(4, 0.1 * gaps.size):
            return float(step)
    return float(np.clip(gaps.min(initial=np.inf), 1e-6 * width, 1e-4 * width))
