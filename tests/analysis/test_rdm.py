import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import fft, stats
from scipy.spatial.distance import pdist, squareform

from cuefit.analysis.rdm import hash_similarity, mean_rdm, rank_correlation, rdm, subject_rdms
from cuefit.errors import CuefitError


def values(seed, size=50):
    return pd.Series(np.random.default_rng(seed).normal(size=size))


@given(st.integers(0, 99))
def test_distances_and_their_rank_correlation_agree_with_scipy(seed):
    pair = values(seed, 8), values(seed + 100, 8)
    distances = [pdist(each.to_numpy()[:, None]) for each in pair]
    assert_allclose(rdm(pair[0]), squareform(distances[0]))
    expected = stats.spearmanr(*distances).statistic
    assert rank_correlation(*map(rdm, pair)) == pytest.approx(expected)


def test_the_mean_rdm_averages_distances_over_those_who_have_them():
    table = pd.DataFrame(
        {"subject": list("aaaabb"), "level": [1, 1, 2, 3, 1, 2], "x": [0, 2, 4, 9, 5, 0]}
    )
    mean = mean_rdm(subject_rdms(table, "x", ["level"]))
    assert_allclose(mean.iloc[0], [0, (3 + 5) / 2, 8])


def test_hash_similarity_is_that_of_the_low_frequencies_signs():
    one, other = rdm(values(0)).to_numpy(), rdm(values(0) + values(1) / 2).to_numpy()
    similarity = hash_similarity(one, other)
    assert similarity.shape == (19, 19)
    low = [fft.dctn(np.round(255 * m / m.max())[3:35, 7:39])[:8, :8] for m in (one, other)]
    assert similarity[3, 7] == np.equal(*(part > np.median(part) for part in low)).mean()
    assert (hash_similarity(one, 4 * one) == 1).all()
    assert hash_similarity(one, rdm(values(2))).mean() < similarity.mean() < 1


def test_unlike_or_small_rdms_are_refused():
    with pytest.raises(CuefitError, match="square and alike"):
        rank_correlation(np.eye(3), np.eye(4))
    with pytest.raises(CuefitError, match="window of 2 to 3"):
        hash_similarity(np.eye(3), np.eye(3))
