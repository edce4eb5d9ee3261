import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from cuefit.errors import CuefitError
from cuefit.papers.mohl2020.likelihood import (
    GRID,
    PARAMETERS,
    Binned,
    Prediction,
    negative_log_likelihood,
)
from cuefit.papers.mohl2020.procedure import fit_published

SESSION = "Juno_AVD2_2018_02_01"


@pytest.fixture(scope="module")
def recordings(shared):
    table = pd.read_csv(shared / "data" / "mohl2020" / "trials.csv")
    return {session: Binned.of(part) for session, part in table.groupby("session")}


def test_matches_the_authors_own_values(shared, recordings):
    for _, row in pd.read_csv(
        shared / "reference" / "mohl2020_published_likelihood.csv"
    ).iterrows():
        point = row[list(PARAMETERS)].to_numpy(float)
        ours = negative_log_likelihood(point, recordings[row.session], row.model)
        assert ours == pytest.approx(row.nll, abs=1e-6)


@pytest.mark.parametrize("sigmas", [(2.3, 0.75, 7), (7, 5, 300), (0.8, 3, 4)])
def test_the_factored_fused_posterior_is_the_direct_sum(sigmas):
    prediction = Prediction(np.array([*sigmas, 0.4, 0]), np.array([[-24.0, 12.0]]))
    single, _, _ = prediction.locations("PF", np.zeros(100, int), np.arange(100))
    precision = 1 / np.square(sigmas)
    means = (precision[0] * GRID[:, None] + precision[1] * GRID) / precision.sum()
    fused = norm.pdf(GRID[:, None, None], means, precision.sum() ** -0.5)
    direct = 0.4 * prediction.weights_v[0] @ (prediction.weights_a[0] @ fused).T
    likely = direct > 1e-100
    np.testing.assert_allclose(single[likely], direct[likely], rtol=1e-9)


def test_the_wall_forbids_a_sharp_visual_sense(recordings):
    def walled(sigma_visual):
        point = np.array([4, sigma_visual, 23, 0.6, 0.09])
        return negative_log_likelihood(point, recordings[SESSION], "joint_MA", wall=True)

    assert np.isinf(walled(1.3))
    assert np.isfinite(walled(1.6))


def test_the_optimum_passes_the_rerun_and_reaches_the_best_known(shared):
    table = pd.read_csv(shared / "data" / "mohl2020" / "trials.csv").query("session == @SESSION")
    best = pd.read_csv(shared / "reference" / "mohl2020_best_fits.csv").query("session == @SESSION")
    nll = fit_published({SESSION: table}).pivot_table("nll", "model", "method").loc[best.model]
    assert (nll.optimum < np.minimum(nll.rerun, best.nll.to_numpy()) + 1).all()


def test_reports_off_the_grid_are_refused():
    columns = ["stim_auditory", "stim_visual", "resp_auditory", "resp_visual", "resp_unity"]
    with pytest.raises(CuefitError, match="between -50 and 50"):
        Binned.of(pd.DataFrame([[6, 6, 50, 50, 1]], columns=columns))
