import numpy as np
import pytest
from numpy.testing import assert_allclose

from cuefit.analysis import estimates
from cuefit.errors import CuefitError
from cuefit.papers.huo2023.population import TABLE_1_MEANS, simulated_participants

VALUES = {"S01": TABLE_1_MEANS, "S02": TABLE_1_MEANS | {"sigma_visual": 2.0}}


@pytest.fixture(scope="module")
def trials():
    return simulated_participants(subjects=2)


def test_fused_and_segregated_estimates_are_the_precision_weighted_means(trials):
    table = estimates.by_condition(estimates.estimates_table(trials, "averaging", VALUES))
    assert len(table) == 2 * 50
    own = table.query("subject == 'S02' and cue == 'proprioceptive'")
    felt, seen, prior = 8.2**-2, 2.0**-2, 7.95**-2
    alone = felt * own.stimulus + prior * 7.43
    assert_allclose(own.segregated, alone / (felt + prior), atol=0.01)
    assert_allclose(own.fused, (alone + seen * own.other) / (felt + seen + prior), atol=0.01)


def test_the_generating_model_predicts_its_own_reports_and_ratings():
    trials = simulated_participants(subjects=20)
    values = dict.fromkeys(trials.labels("subject"), TABLE_1_MEANS)
    table = estimates.estimates_table(trials, "averaging", values)
    residual = (table.report - table.final).groupby([table.cue, table.disparity])
    assert (residual.mean().abs() < 4 * residual.sem()).all()
    assert (estimates.rating_correlation(table) > 0.3).all()
    posterior = estimates.posterior_by_disparity(table).groupby("disparity").posterior.mean()
    assert posterior[0] > posterior[20] > posterior[40]
    exact = estimates.prediction_error(table.assign(accuracy=table.model_accuracy + 0.25))
    assert_allclose(exact.error, 0.25)


def test_r_squared_is_the_share_of_variance_that_a_normal_model_removes():
    # The null's density matches that of a normal with SD 10, and the model's SD is 4.
    width, per_trial = (np.sqrt(2 * np.pi * np.e) * sd for sd in (10, 4))
    assert estimates.r_squared(-150 * np.log(per_trial), 150, width) == pytest.approx(1 - 0.16)


def test_a_subject_without_parameters_is_named(trials):
    with pytest.raises(CuefitError, match="subject 'S02'"):
        estimates.estimates_table(trials, "averaging", {"S01": TABLE_1_MEANS})
