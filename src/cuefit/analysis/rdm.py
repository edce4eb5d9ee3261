"""Representational dissimilarity matrices (RDMs), and how alike two of them are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cuefit.errors import CuefitError


def rdm(values: pd.Series) -> pd.DataFrame:
    """The absolute difference between every two conditions, which are the index of `values`."""
    column = values.to_numpy(float)[:, None]
    return pd.DataFrame(np.abs(column - column.T), index=values.index, columns=values.index)


def subject_rdms(
    table: pd.DataFrame, value: str, conditions: Sequence[str], unit: str = "subject"
) -> dict[str, pd.DataFrame]:
    """Each subject's RDM of the mean `value` per condition; blank where a subject lacks one."""
    means = table.groupby([unit, *conditions])[value].mean().unstack(unit).sort_index()
    return {str(subject): rdm(column) for subject, column in means.items()}


def mean_rdm(rdms: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The mean across the subjects who have each pair of conditions."""
    first = next(iter(rdms.values()))
    mean = np.ma.masked_invalid(np.stack(list(rdms.values()))).mean(axis=0).filled(np.nan)
    return pd.DataFrame(mean, index=first.index, columns=first.columns)


def rank_correlation(one: ArrayLike, other: ArrayLike) -> float:
    """Spearman's correlation above the diagonal, over the pairs that both RDMs have."""
    first, second = _same_square(one, other)
    upper = np.triu_indices(len(first), k=1)
    pairs = pd.DataFrame({"one": first[upper], "other": second[upper]})
    return float(pairs.corr(method="spearman").iloc[0, 1])


def hash_similarity(one: ArrayLike, other: ArrayLike, window: int = 32) -> np.ndarray:
    """The share of 64 perceptual-hash bits that agree, in every window (Huo's Eq. 21).

    Each RDM becomes a grey image, white at its own largest value. The windows overlap, so they
    are no independent sample: test `rank_correlation` across subjects instead.
    """
    from imagehash import phash
    from PIL import Image

    matrices = _same_square(one, other)
    if not 2 <= window <= len(matrices[0]) or not np.isfinite(matrices).all():
        raise CuefitError(
            f"Hashing needs complete RDMs and a window of 2 to {len(matrices[0])} conditions."
        )
    bits = []
    for matrix in matrices:
        grey = np.round(255 * matrix / (matrix.max() or 1)).astype(np.uint8)
        windows = np.lib.stride_tricks.sliding_window_view(grey, (window, window))
        bits.append([[phash(Image.fromarray(part)).hash for part in row] for row in windows])
    return np.equal(bits[0], bits[1]).mean(axis=(2, 3))


def _same_square(one: ArrayLike, other: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    first, second = np.asarray(one, dtype=float), np.asarray(other, dtype=float)
    if first.ndim != 2 or not first.shape == second.shape == second.T.shape:
        raise CuefitError(f"RDMs must be square and alike, not {first.shape} and {second.shape}.")
    return first, second
