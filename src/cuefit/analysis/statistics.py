"""Tests across subjects, on SciPy. Each gives one row that can be stacked into a table."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from cuefit.errors import CuefitError


@dataclass(frozen=True)
class Outcome:
    """A test's `statistic` (Z, χ² or F), its degrees of freedom, and its two-sided `p`."""

    test: str
    statistic: float
    p: float
    n: int
    df: str = ""


def wilcoxon(first: pd.Series | ArrayLike, second: pd.Series | ArrayLike) -> Outcome:
    """The signed-rank test on pairs; Z is positive where `first` is larger.

    Series are paired by their index, and `n` counts the complete pairs. `p` is exact for up to
    50 pairs without ties, as in SciPy, so it may differ a little from that of Z.
    """
    first, second = pd.Series(first), pd.Series(second)
    if len(first) != len(second) and isinstance(first.index, pd.RangeIndex):
        raise CuefitError(f"Pairs need equally many values, not {len(first)} and {len(second)}.")
    differences = (first - second).dropna().to_numpy(float)
    if not differences.any():
        return Outcome("Wilcoxon", 0.0, 1.0, len(differences))
    z = stats.wilcoxon(differences, alternative="greater", method="asymptotic").zstatistic
    return Outcome(
        "Wilcoxon", float(z), float(stats.wilcoxon(differences).pvalue), len(differences)
    )


def friedman(table: pd.DataFrame) -> Outcome:
    """Whether the columns differ, with a row per subject; incomplete rows are not counted."""
    values = table.dropna().to_numpy(float)
    if values.shape[1] < 3 or not len(values):
        raise CuefitError("Friedman's test needs at least three columns and one complete row.")
    chi_squared, p = stats.friedmanchisquare(*values.T) if np.ptp(values, axis=1).any() else (0, 1)
    return Outcome("Friedman", float(chi_squared), float(p), len(values), str(values.shape[1] - 1))


def post_hoc(table: pd.DataFrame) -> pd.DataFrame:
    """Wilcoxon tests between every two columns, with Holm's correction in `p_holm`."""
    pairs = pd.DataFrame(
        {"first": first, "second": second} | vars(wilcoxon(table[first], table[second]))
        for first, second in combinations(table.columns, 2)
    )
    return pairs.drop(columns="df").assign(p_holm=holm(pairs["p"]))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's step-down adjustment, which controls the chance of any false positive."""
    p = np.asarray(p_values, dtype=float)
    order, adjusted = np.argsort(p), np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def anova(*groups: ArrayLike) -> Outcome:
    """The one-way analysis of variance between independent groups."""
    samples = [np.ravel(group) for group in groups]
    n = sum(map(len, samples))
    if not 2 <= len(samples) < n:
        raise CuefitError("An ANOVA needs at least two groups, and more values than groups.")
    f, p = stats.f_oneway(*samples) if np.ptp(np.concatenate(samples)) else (0, 1)
    return Outcome("ANOVA", float(f), float(p), n, f"{len(samples) - 1}, {n - len(samples)}")
