"""Against values worked by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cuefit.analysis.statistics import anova, friedman, holm, post_hoc, wilcoxon

ORDERED = pd.DataFrame(np.arange(1, 21)[:, None] * [1.0, 2, 4], columns=list("abc"))


def test_wilcoxon_when_all_twenty_agree():
    result = wilcoxon(ORDERED.b, ORDERED.a)
    assert result.statistic == pytest.approx(105 / np.sqrt(20 * 21 * 41 / 24))
    assert result.p == pytest.approx(2 / 2**20)
    assert wilcoxon(ORDERED.a, ORDERED.b).statistic == -result.statistic


def test_wilcoxon_pairs_by_subject_and_bears_equal_columns():
    first = pd.Series({"x": 1.0, "y": 5.0, "z": 9.0, "only": 2.0})
    result = wilcoxon(first, first[["z", "y", "x"]])
    assert (result.n, result.statistic, result.p) == (3, 0, 1)


def test_friedman_and_post_hoc_when_all_rank_alike():
    result = friedman(ORDERED)
    assert (result.statistic, result.p, result.df) == (40, pytest.approx(np.exp(-20)), "2")
    assert_allclose(post_hoc(ORDERED).p_holm, 3 * 2 / 2**20)


def test_holm_steps_down():
    assert_allclose(holm([0.01, 0.04, 0.03, 0.005]), [0.03, 0.06, 0.06, 0.02])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=10))
def test_holm_lies_between_no_correction_and_bonferroni(p):
    p = np.array(p)
    assert ((p <= holm(p)) & (holm(p) <= np.minimum(1, len(p) * p))).all()


def test_anova():
    result = anova([1, 2, 3], [4, 5, 6])
    assert (result.statistic, result.df) == (pytest.approx(13.5), "1, 4")
