import numpy as np
import oracle
import pandas as pd
import pytest
from designs import VALUES, crossed, simulated
from hypothesis import given
from hypothesis import strategies as st

import cuefit
from cuefit import CuefitError, Observer
from cuefit.observer import Gain, LaplacePrior, LinearNoise, Parameter, estimates

PARTS = [
    ["linear_noise(known=false)", "plateau_noise(visual)", "power_noise"],
    ["laplace_prior(cut=45.5)", "mixture_prior(components=3)", "uniform_prior"],
    ["gain(auditory)", "measurement_gain"],
    ["ratings", "sampled", "biased"],
]


@given(
    st.sampled_from(["averaging", "soft_criterion", "only_visual"]),
    st.tuples(*(st.none() | st.sampled_from(each) for each in PARTS)),
)
def test_a_name_reads_back_as_the_same_observer(strategy, parts):
    observer = Observer(strategy, *filter(None, parts))
    assert observer.name == "+".join([strategy, *filter(None, parts)])
    assert Observer(observer.name) == observer


def test_parts_and_text_make_the_same_immutable_observer():
    observer = Observer("selection", LinearNoise(), LaplacePrior(cut=45), Gain("visual"))
    assert observer == Observer("Selection + linear_noise + laplace_prior(cut=45) + gain(visual)")
    with pytest.raises(AttributeError):
        observer.parts = ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("averging", "Did you mean 'averaging'"),
        ("averaging+linear_nois", "Did you mean 'linear_noise'"),
        ("averaging+laplace_prior(cutt=3)", "Did you mean 'cut'"),
        ("averaging+laplace_prior(cut=far)", "Give a number"),
        ("averaging+uniform_prior+laplace_prior", "two parts for its prior"),
        ("averaging+gain(auditory,visual)", r"write gain\(auditory\)\+gain\(visual\)"),
        ("averaging+laplace_prior(45)", r"as in laplace_prior\(cut=45\)"),
        ("averaging+laplace_prior(cut=true)", "Give a number"),
        ("averaging+linear_noise(known=3)", "Give true or false"),
        ("gain+averaging", "begins with its strategy"),
    ],
)
def test_a_bad_name_says_what_would_do(text, message):
    with pytest.raises(CuefitError, match=message):
        Observer(text)


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        ("matching", {"sigma_visul": 1}, "Did you mean 'sigma_visual'"),
        ("matching", {"p_common": 1.2}, "from 0 to 1"),
        ("matching", {"sigma_visual": 0}, "above 0"),
        ("matching", {"sigma_prior": np.inf}, "cannot be infinite"),
        ("matching", {"sigma_motor": 0}, "sigma_motor above 0"),
        ("criterion", {}, "needs a value for criterion"),
        ("only_touch", {}, "Unknown cue"),
        ("matching+sampled+uniform_prior", {}, "sampled needs a Gaussian prior"),
        ("matching+gaussian_prior(cut=5)", {}, "rules out the stimuli at 14"),
        ("matching+separate_lapses", {}, "Unknown parameter 'lapse'"),
        ("matching+gain(visual)", {"gain_auditory": 2}, "Unknown parameter 'gain_auditory'"),
    ],
)
def test_what_cannot_be_computed_is_refused(model, changes, message):
    with pytest.raises(CuefitError, match=message):
        cuefit.log_likelihood(simulated(crossed(1)), model, VALUES | changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"unit": "lenght"}, "Did you mean 'length'"), ({"start": 5}, "within its bounds")],
)
def test_a_mistyped_parameter_is_refused(changes, message):
    with pytest.raises(CuefitError, match=message):
        Parameter(**{"name": "width", "start": 1, "bounds": (0.1, 2)} | changes)


def test_ratings_alone_are_not_simulated_without_their_part():
    with pytest.raises(CuefitError, match=r"Use matching\+ratings"):
        simulated(crossed(1, ask="rating").dropna())


def test_a_seed_repeats_a_simulation():
    first, again, other = (simulated(crossed(2), seed=seed).reports for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert np.nanmin(np.abs(first - other)) > 0


def test_fusion_without_a_prior_is_the_reliability_weighted_mean():
    table = pd.DataFrame({"stim_auditory": 0.0, "stim_visual": 10.0, "resp_visual": [6.0, 9.0]})
    values = {"sigma_auditory": 4, "sigma_visual": 2, "sigma_prior": np.inf}
    found = cuefit.log_likelihood(
        cuefit.read_trials(table, response="continuous"), "fusion", values
    )
    np.testing.assert_allclose(found, np.log(oracle.normal(table["resp_visual"], 8, 3.2**0.5)))


def test_estimates_are_averages_over_the_measurements():
    design = pd.DataFrame({"stim_auditory": [-3.0], "stim_visual": [6.0]})
    x = np.random.default_rng(0).normal([[-3], [6]], [[5], [2]], (2, 400_000))
    odds, fused, alone, _ = oracle.inference(*x, VALUES)
    posterior = 1 / (1 + np.exp(-odds))
    found = estimates(design, "averaging", VALUES).iloc[0]
    assert found["posterior"] == pytest.approx(posterior.mean(), abs=0.003)
    assert found["fused"] == pytest.approx(fused.mean(), abs=0.02)
    assert found["final_auditory"] == pytest.approx(
        np.mean(alone + posterior * (fused - alone)), abs=0.03
    )


def test_biased_estimation_centres_on_the_unisensory_means():
    table = pd.DataFrame(
        [(10, np.nan, 13.0), (10, np.nan, 15.0), (10, 20, 16.0)],
        columns=["stim_a", "stim_v", "resp_a"],
    ).assign(resp_v=np.nan)
    values = {"sigma_a": 2, "sigma_v": 2, "sigma_prior": np.inf}
    with pytest.raises(CuefitError, match="none at stim_v = 20"):
        cuefit.log_likelihood(
            cuefit.read_trials(table, response="continuous"), "fusion+biased", values
        )
    table.loc[3] = np.nan, 20, np.nan, 22.0
    trials = cuefit.read_trials(table, response="continuous")
    found = cuefit.log_likelihood(trials, "fusion+biased", values, score="bisensory")
    np.testing.assert_allclose(found, [0, 0, np.log(oracle.normal(16, 18, 2**0.5)), 0])
