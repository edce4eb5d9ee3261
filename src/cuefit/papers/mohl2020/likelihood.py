"""The likelihood behind the published numbers, on its grid of 1° bins.

It is kept to reproduce them, and is no sound default: "MA" mixes distributions, which is
probability matching; "MS" has a total mass of up to 1.125; the joint fit counts the number of
saccades twice. It shares no code with cuefit's own observer, because it is not that observer.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, xlogy

from cuefit.errors import CuefitError, unknown

PARAMETERS = ("sigma_auditory", "sigma_visual", "sigma_prior", "p_common", "lapse")
MODELS = (
    "unity_Bay",
    "unity_PF",
    *(f"{task}_{rule}" for task in ("localization", "joint") for rule in ("MA", "MS", "PF")),
)
GRID = np.arange(-49.5, 50)
_TRAPEZOID = np.r_[0.5, np.ones(len(GRID) - 2), 0.5]
_SQUARES = GRID**2
_SQUARED_GAPS = (GRID[:, None] - GRID) ** 2
_LARGEST_EXPONENT = 690


class Cells(NamedTuple):
    """The occupied cells of the conditions' tables."""

    condition: np.ndarray
    auditory: np.ndarray
    visual: np.ndarray
    trials: np.ndarray


@dataclass(frozen=True)
class Binned:
    """Bimodal trials as counts: of saccades per condition, and of reports per cell."""

    targets: np.ndarray
    ones: np.ndarray
    twos: np.ndarray
    cells: Cells

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Binned":
        both = table.dropna(subset=["stim_auditory", "stim_visual"])
        bins = np.floor(both[["resp_auditory", "resp_visual"]].to_numpy() + 50)
        if both.empty or not ((bins >= 0) & (bins < len(GRID))).all():
            raise CuefitError(
                "The published likelihood needs two-cue trials in every recording, with both "
                "reports between -50 and 50 degrees."
            )
        stimuli = both[["stim_auditory", "stim_visual"]].to_numpy()
        targets, condition = np.unique(stimuli, axis=0, return_inverse=True)
        ones = np.bincount(condition, both["resp_unity"])
        cells, count = np.unique(np.c_[condition, bins].astype(int), axis=0, return_counts=True)
        twos = np.bincount(condition) - ones
        return cls(targets, ones, twos, Cells(cells[:, 0], cells[:, 1], cells[:, 2], count))

    @property
    def n_trials(self) -> int:
        return int(self.cells.trials.sum())


class Prediction:
    """One point's probabilities in each condition. Tables are auditory x visual measurements."""

    def __init__(self, point: np.ndarray, targets: np.ndarray) -> None:
        self.var_a, self.var_v, self.var_p = np.square(point[:3])
        self.p_common, self.lapse = point[3:]
        self.weights_a = _weights(targets[:, 0], self.var_a)
        self.weights_v = _weights(targets[:, 1], self.var_v)
        spread = self.var_a * self.var_v + self.var_p * (self.var_a + self.var_v)
        self.log_one_cause = _SQUARED_GAPS * (-0.5 * self.var_p / spread)
        self.log_one_cause -= (0.5 * self.var_v / spread) * _SQUARES[:, None]
        self.log_one_cause -= 0.5 * (self.var_a / spread * _SQUARES + np.log(4 * np.pi**2 * spread))
        self.log_odds = self.log_one_cause - _log_normal(_SQUARES, self.var_v + self.var_p)
        self.log_odds += logit(self.p_common) - _log_normal(
            _SQUARES[:, None], self.var_a + self.var_p
        )

    def one_saccade(self, rule: str = "Bay") -> np.ndarray:
        """The probability of a single saccade in each condition."""
        if rule == "PF":
            unity = np.full(len(self.weights_a), self.p_common)
        else:
            unity = ((self.weights_a @ (self.log_odds > 0)) * self.weights_v).sum(axis=1)
        return self.lapse / 2 + (1 - self.lapse) * np.minimum(unity, 1)

    def locations(
        self, rule: str, condition: np.ndarray, bins: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """S at each given condition and bin; then A and V, as conditions x bins."""
        fused, apart, stray = self._branch_weights(rule)
        prior = np.exp(_log_normal(_SQUARES, self.var_p))
        seen_a, seen_v = _measurement_table(self.var_a), _measurement_table(self.var_v)
        # A posterior is likelihood x prior / evidence. Kept apart, these factors make each
        # expectation a matrix product, where the fused posterior itself has a million cells.
        over_a = self.weights_a * _inverse(_log_normal(_SQUARES, self.var_a + self.var_p))
        over_v = self.weights_v * _inverse(_log_normal(_SQUARES, self.var_v + self.var_p))
        auditory = (over_a * (self.weights_v @ apart.T)) @ seen_a * prior
        visual = (over_v * (self.weights_a @ apart)) @ seen_v * prior
        near_a, near_v = seen_a[bins], seen_v[bins]
        summed = (self.weights_a[condition] * near_a) @ (fused * _inverse(self.log_one_cause))
        single = (summed * near_v * self.weights_v[condition]).sum(axis=1)
        single += stray * (over_a[condition] * near_a + over_v[condition] * near_v).sum(axis=1)
        return single * prior[bins], auditory, visual

    def _branch_weights(self, rule: str) -> tuple[np.ndarray, np.ndarray, float]:
        if rule == "PF":
            fused = np.full_like(self.log_odds, self.p_common)
            return fused, 1 - fused, 0.0
        if rule == "MA":
            fused = (1 - self.lapse) * expit(self.log_odds)
            return fused, 1 - fused - self.lapse / 2, self.lapse / 4
        chosen = self.log_odds > 0
        return (1 - self.lapse) * chosen, 1 - (1 - self.lapse / 2) * chosen, self.lapse / 4


def negative_log_likelihood(
    point: np.ndarray, data: Binned, model: str, wall: bool = False
) -> float:
    """Minus the log-likelihood at a point, whose values follow `PARAMETERS`.

    With `wall`, it is infinite wherever a cell off the diagonal of any condition's table
    underflows, as 0 · log 0 made it for the authors. That forbids a visual noise below about 1.4°.
    """
    if model not in MODELS:
        raise unknown("published model", model, MODELS)
    task, rule = model.split("_")
    total = 0.0
    with np.errstate(all="ignore"):
        prediction = Prediction(np.asarray(point, dtype=float), data.targets)
        if task != "localization":
            one = prediction.one_saccade(rule if task == "unity" else "Bay")
            total -= (xlogy(data.ones, one) + xlogy(data.twos, 1 - one)).sum()
        if task != "unity":
            total -= _localization(prediction, data.cells, rule, wall)
    return float(total) if np.isfinite(total) else np.inf


def _localization(prediction: Prediction, cells: Cells, rule: str, wall: bool) -> float:
    same = cells.auditory == cells.visual
    single, auditory, visual = prediction.locations(rule, cells.condition[same], cells.visual[same])
    visual /= visual.sum(axis=1, keepdims=True)
    if wall and _underflows(auditory, visual):
        return -np.inf
    mass = auditory[cells.condition, cells.auditory] * visual[cells.condition, cells.visual]
    mass[same] += single
    return cells.trials @ np.log(mass)


def _underflows(auditory: np.ndarray, visual: np.ndarray) -> bool:
    """Whether any off-diagonal product is 0. The least takes one factor's smallest bin."""
    rows = np.arange(len(auditory))
    for one, other in ((auditory, visual), (visual, auditory)):
        least = one.argmin(axis=1)
        products = one[rows, least, None] * other
        products[rows, least] = 1
        if not (products > 0).all():
            return True
    return False


def _log_normal(squares: np.ndarray, variance: float) -> np.ndarray:
    return -0.5 * (squares / variance + np.log(2 * np.pi * variance))


def _inverse(log_value: np.ndarray) -> np.ndarray:
    """1 / value. The cap touches only measurements that lie 37 SD from what they are held to."""
    return np.exp(np.minimum(-log_value, _LARGEST_EXPONENT))


def _weights(targets: np.ndarray, variance: float) -> np.ndarray:
    weights = np.exp((GRID - targets[:, None]) ** 2 * (-0.5 / variance)) * _TRAPEZOID
    return weights / weights.sum(axis=1, keepdims=True)


def _measurement_table(variance: float) -> np.ndarray:
    """N(measurement; source, variance) on the grid, which depends on their distance alone."""
    densities = np.exp(_log_normal(np.arange(1 - len(GRID), len(GRID)) ** 2, variance))
    return np.lib.stride_tricks.sliding_window_view(densities, len(GRID))[::-1].copy()
