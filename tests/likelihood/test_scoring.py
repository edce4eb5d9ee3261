"""How a trial's reports combine, and agreement between the integrators."""

import numpy as np
import pandas as pd
import pytest
from designs import VALUES, crossed, simulated
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

import cuefit
from cuefit import Observer
from cuefit.likelihood import Likelihood
from cuefit.likelihood.pool import Pool


def test_independent_reports_are_the_product_of_the_marginals():
    trials = simulated(crossed(1))
    alone = [trials.with_responses(np.where(keep, trials.reports, np.nan)) for keep in np.eye(2)]
    np.testing.assert_allclose(
        cuefit.log_likelihood(trials, "matching", VALUES, independent_reports=True),
        sum(cuefit.log_likelihood(each, "matching", VALUES) for each in alone),
    )


def test_locations_alone_are_given_the_count():
    trials = simulated(crossed(1), "selection", response="one-or-two")
    whole, count, locations = (
        cuefit.log_likelihood(trials, "selection", VALUES, score=score)
        for score in ("all", "unity", "locations")
    )
    np.testing.assert_allclose(whole, count + locations, atol=1e-12)
    assert (count[trials.n_cues == 1] == 0).all()
    assert (count[trials.n_cues == 2] < 0).all()


def test_a_report_outside_the_range_has_the_lapse_density():
    trials = simulated(crossed(1)).select([5])
    stray = trials.with_responses(trials.reports + 500)
    assert cuefit.log_likelihood(stray, "matching", VALUES)[0] == pytest.approx(np.log(0.02 / 80))


@given(st.floats(-3, 3), st.floats(-50, 50))
def test_units_and_origin_do_not_matter(log_unit, origin):
    unit, trials = 10**log_unit, simulated(crossed(1))
    moved = cuefit.read_trials(
        (trials.table + origin) * unit,
        response="continuous",
        response_range=((origin - 40) * unit, (origin + 40) * unit),
        absent="none",
    )
    values = {name: value * unit if "sigma" in name else value for name, value in VALUES.items()}
    values["prior_mean"] = (VALUES["prior_mean"] + origin) * unit
    jacobian = trials.asked.sum(axis=1) * np.log(unit)
    np.testing.assert_allclose(
        cuefit.log_likelihood(moved, "matching", values) + jacobian,
        cuefit.log_likelihood(trials, "matching", VALUES),
        atol=1e-4,
    )


def test_an_asynchrony_alone_has_a_window_in_closed_form():
    asynchrony = np.array([-300.0, -100, 0, 50, 200])
    trials = cuefit.read_trials(pd.DataFrame({"stim_soa": asynchrony, "resp_unity": 1}))
    noise, width, p_common = 80.0, 250.0, 0.7
    total = noise**2 + width**2
    half = np.sqrt(noise**2 * total / width**2 * (2 * np.log(0.7 / 0.3) + np.log(total / noise**2)))
    values = {"sigma_soa": noise, "sigma_prior": width, "p_common": p_common}
    np.testing.assert_allclose(
        np.exp(cuefit.log_likelihood(trials, "averaging", values)),
        ndtr((half - asynchrony) / noise) - ndtr((-half - asynchrony) / noise),
        rtol=1e-4,
    )


def test_trials_that_share_a_table_keep_their_own_ratings_and_odds():
    design = crossed(2, positions=(-6, 0, 6), ask="rating").dropna()
    values = VALUES | {"rating_threshold": -1.0, "rating_step_2": 1.5}
    values |= {"p_common[block=0]": 0.2, "p_common[block=1]": 0.8}
    trials = simulated(design.assign(block=[0, 1] * 9), "averaging+ratings", **values)
    expected = cuefit.log_likelihood(trials, "averaging+ratings", values)
    tabled = Observer("averaging+ratings+gaussian_prior(cut=1000)")
    np.testing.assert_allclose(cuefit.log_likelihood(trials, tabled, values), expected, atol=1e-3)

    likelihood = Likelihood(trials, tabled, split={"p_common": "block"}, fixed={})
    vector = likelihood.binding.vector(values)
    pooled, _ = Pool([likelihood], [len(vector)]).evaluate([vector])
    assert pooled == pytest.approx(likelihood.evaluate(vector)[0] @ likelihood.weights)


def test_a_sketch_keeps_the_sum_with_far_fewer_rows():
    trials = simulated(crossed(200, ask="auditory"))
    likelihood = Likelihood(trials, Observer("matching"), split={}, fixed={})
    vector, sketch = likelihood.binding.vector(VALUES), likelihood.sketch()
    assert sketch.n_rows < likelihood.n_rows / 10
    rough, exact = (each.evaluate(vector)[0] @ each.weights for each in (sketch, likelihood))
    assert rough == pytest.approx(exact, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "response", "ask"),
    [
        ("averaging", "continuous", "auditory"),
        ("averaging", "continuous", "auditory+visual"),
        ("selection", "continuous", "visual"),
        ("selection", "one-or-two", "auditory+visual"),
        ("matching", "left-right", "auditory"),
        ("averaging", "continuous", "unity"),
        ("criterion", "continuous", "auditory+unity"),
    ],
)
def test_the_general_integrator_agrees_with_the_gaussian_one(model, response, ask):
    values = VALUES | {"criterion": 7.0, "sigma_motor": 0.0 if response == "left-right" else 1.0}
    trials = simulated(crossed(2, ask=ask), model, response=response, **values)
    np.testing.assert_allclose(
        cuefit.log_likelihood(trials, f"{model}+gaussian_prior(cut=1000)", values),
        cuefit.log_likelihood(trials, model, values),
        atol=1e-3,
    )


@pytest.mark.slow
def test_the_coarsest_rule_has_its_own_gradient_under_little_motor_noise():
    values = VALUES | {"sigma_motor": 0.05}
    trials = simulated(crossed(2, ask="auditory+unity").dropna(), "averaging", **values)
    likelihood = Likelihood(trials, Observer("averaging"), split={}, fixed={})
    vector = likelihood.binding.vector(values)
    for score, nudge in zip(likelihood.evaluate(vector)[1], np.diag(1e-6 * vector), strict=True):
        above, below = (likelihood.evaluate(vector + side * nudge)[0] for side in (1, -1))
        found, expected = score * nudge.sum() * 1e6, (above - below) * 5e5
        # The spacing of the slices is not differentiated, which shows a little at so few.
        np.testing.assert_allclose(found, expected, rtol=0.1, atol=0.02)


@pytest.mark.slow
def test_a_fold_without_motor_noise_is_not_passed_over_in_silence():
    values = VALUES | {"noise_slope_auditory": 0.2, "noise_slope_visual": 0.2, "sigma_motor": 0.0}
    trials = simulated(crossed(4, ask="auditory"), "fusion+linear_noise", **values)
    with pytest.warns(UserWarning, match="cannot be integrated"):
        cuefit.log_likelihood(trials, "fusion+linear_noise", values)
