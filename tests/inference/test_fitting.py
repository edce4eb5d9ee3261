from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from designs import VALUES, crossed, simulated
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import chi2

import cuefit
from cuefit import CuefitError
from cuefit.inference import Fit, FitOptions, fit_model
from cuefit.inference.intervals import profile_interval
from cuefit.inference.optimiser import Point, climb
from cuefit.inference.problem import Problem
from cuefit.inference.search import maximise, polish


@pytest.fixture(scope="module")
def trials():
    return simulated(crossed(16, block=["a", "b"] * 280))


@pytest.fixture(scope="module")
def fit(trials):
    return fit_model(trials, "matching")


def rows(fit):
    return pd.DataFrame(fit.parameters).set_index("parameter")


def test_it_recovers_the_observer(trials, fit):
    found = rows(fit)
    assert fit.converged
    assert fit.n_parameters == len(VALUES)
    assert ((found["estimate"] - pd.Series(VALUES)).abs() < 3.5 * found["se"]).all()
    exact = cuefit.log_likelihood(trials, "matching", fit.values).sum()
    assert fit.log_likelihood == pytest.approx(exact, abs=5e-3)
    assert fit.bic == pytest.approx(7 * np.log(560) - 2 * fit.log_likelihood)
    assert Fit.from_dict(fit.to_dict()) == fit


@pytest.mark.parametrize("name", ["p_common", "sigma_prior", "lapse"])
def test_an_interval_ends_where_the_profile_has_dropped(trials, fit, name):
    for end in rows(fit).loc[name, ["lower", "upper"]]:
        held = fit_model(trials, "matching", FitOptions(fix={name: end}), intervals=False)
        drop = fit.log_likelihood - held.log_likelihood
        assert drop == pytest.approx(chi2.ppf(0.95, 1) / 2, abs=0.1)


def test_constraints(trials):
    options = FitOptions(
        fix={"prior_mean": 0, "lapse[block=a]": 0.01},
        bounds={"p_common": (0.8, 0.9)},
        tie={"sigma_motor": "sigma_visual[block=a]"},
        split={"sigma_visual": "block", "lapse": "block"},
    )
    fit = fit_model(trials, "matching", options)
    found = rows(fit)
    assert fit.n_parameters == 6
    assert fit.values["sigma_motor"] == fit.values["sigma_visual[block=a]"]
    assert found.loc["p_common", "estimate"] == pytest.approx(0.8)
    assert found.loc[["p_common", "sigma_motor", "prior_mean"], "status"].tolist() == [
        "at bound",
        "tied",
        "fixed",
    ]
    assert "p_common sits on its lower bound, 0.8." in fit.notes


def test_a_parameter_that_cannot_reach_the_likelihood_is_not_counted(trials):
    auditory = trials.with_responses(np.where([True, False], trials.reports, np.nan))
    assert set(rows(fit_model(auditory, "segregation")).index) == {
        "sigma_auditory",
        "sigma_prior",
        "prior_mean",
        "sigma_motor",
        "lapse",
    }


def test_noises_that_only_enter_as_a_sum_are_called_unidentified():
    judged = simulated(crossed(20, ask="unity").dropna(), "criterion", criterion=8)
    fit = fit_model(judged, "criterion")
    assert rows(fit)["status"]["sigma_auditory":"sigma_visual"].tolist() == ["unidentified"] * 2
    assert rows(fit).loc["criterion", "status"] == "free"
    assert any("do not identify sigma_auditory, sigma_visual" in note for note in fit.notes)


def test_p_common_is_called_unidentified_under_the_widest_prior():
    fit = fit_model(simulated(crossed(16), seed=2, sigma_prior=2000, p_common=0.01), "matching")
    assert fit.values["sigma_prior"] > 300
    assert rows(fit).loc["p_common", "status"] == "unidentified"


def test_an_interval_follows_a_curved_ridge():
    trials = simulated(crossed(16), sigma_prior=2000, p_common=0.01)
    fit = fit_model(trials, "matching")
    lowest = FitOptions(fix={"p_common": rows(fit).loc["p_common", "lower"]})
    drop = fit.log_likelihood - fit_model(trials, "matching", lowest, False).log_likelihood
    assert drop == pytest.approx(chi2.ppf(0.95, 1) / 2, abs=0.1)


def test_an_interval_does_not_follow_a_lower_ridge_back():
    """The first stride lands in a trough that lies beyond the 95% drop all the way back."""

    def evaluate(u):
        heights = np.array(
            [-(u[0] ** 4) * 8 - (u[1] ** 2) / 2, -2.2 - 0.1 * u[0] - (u[1] - 2) ** 2 / 2]
        )
        k = heights.argmax()
        gradient = [np.array([-32 * u[0] ** 3, -u[1]]), np.array([-0.1, 2 - u[1]])][k]
        return Point(u, heights[k], gradient, np.eye(2))

    space = SimpleNamespace(low=np.full(2, -9.0), high=np.full(2, 9.0))
    problem, top = SimpleNamespace(space=space, nearby=evaluate), evaluate(np.zeros(2))
    upper = profile_interval(problem, top, np.eye(2), 0, 0.005)[1]
    assert upper == pytest.approx((chi2.ppf(0.95, 1) / 16) ** 0.25, abs=0.05)


def test_a_split_frees_the_reference():
    design = crossed(12, ask="visual", side=["low", "high"] * 210)
    truth = {"sigma_motor": 0, "reference[side=low]": -4, "reference[side=high]": 4}
    trials = simulated(design, "fusion+posterior_mass", response="left-right", **truth)
    options = FitOptions(fix={"prior_mean": 1, "sigma_prior": 14}, split={"reference": "side"})
    values = fit_model(trials, "fusion+posterior_mass", options, intervals=False).values
    assert values["reference[side=low]"] == pytest.approx(-4, abs=1.5)
    assert values["reference[side=high]"] == pytest.approx(4, abs=1.5)


def test_the_motor_noise_of_joint_reports_stays_above_their_resolution():
    exact = simulated(crossed(8), sigma_motor=0.01)
    rounded = cuefit.read_trials(exact.table.round(), response="continuous")
    assert fit_model(rounded, "matching").values["sigma_motor"] == pytest.approx(12**-0.5)
    with pytest.raises(CuefitError, match="resolution"):
        fit_model(rounded, "matching", FitOptions(fix={"sigma_motor": 0.1}))


def test_a_climb_from_a_lapse_of_zero_gets_past_a_stray_report(trials):
    reports = trials.reports.copy()
    reports[0, 0] = 39.0
    problem = Problem(trials.with_responses(reports), cuefit.Observer("matching"), FitOptions())
    summit = polish(problem, problem.space.at(VALUES | {"lapse": 0.0, "sigma_auditory": 3.0}))
    assert summit.point.value == pytest.approx(maximise(problem).point.value, abs=0.01)


def test_too_few_trials_are_refused(trials):
    with pytest.raises(CuefitError, match="too few"):
        fit_model(trials.select(slice(10)), "matching")


def test_many_reports_to_a_condition_reach_the_exact_optimum():
    many = simulated(crossed(120, ask="auditory"))
    fit = fit_model(many, "matching", FitOptions(fix={"sigma_motor": 1.0}))
    for each in (each for each in fit.parameters if each.status == "free"):
        for side in (-1, 1):
            moved = fit.values | {each.parameter: each.estimate + side * each.se / 10}
            assert cuefit.log_likelihood(many, "matching", moved).sum() < fit.log_likelihood


def test_fits_of_other_responses_have_another_fingerprint(trials, fit):
    quick = FitOptions(starts=1)
    assert fit_model(trials, "segregation", quick, False).fingerprint == fit.fingerprint
    fewer = replace(quick, score="bisensory")
    assert fit_model(trials, "segregation", fewer, False).fingerprint != fit.fingerprint


@given(st.integers(0, 10_000))
def test_the_climb_finds_the_top_of_a_bounded_quadratic(seed):
    rng = np.random.default_rng(seed)
    root, top = rng.normal(size=(7, 5)) * 3, rng.normal(size=5) * 2
    curvature, bounds = root.T @ root, np.array([[-1.0] * 5, [1.5] * 5])

    def evaluate(u):
        gradient = curvature @ (top - u)
        return Point(u, -(top - u) @ gradient / 2, gradient, np.diag(np.diag(curvature)))

    summit = climb(evaluate, evaluate(np.zeros(5)), *bounds, 1e-7)
    best = minimize(lambda u: -evaluate(u).value, np.zeros(5), bounds=bounds.T, tol=1e-12)
    assert summit.converged
    assert summit.point.value == pytest.approx(-best.fun, abs=1e-4)


@pytest.mark.parametrize(("roughness", "is_found"), [(0.01, True), (1e-4, False)])
def test_a_climb_ends_where_the_gradient_vanishes_if_values_are_that_rough(roughness, is_found):
    def evaluate(u):
        # The value's own top lies 0.07 from the gradient's, and 0.0025 above it.
        return Point(u, -((u[0] - 0.07) ** 2) / 2, -u, np.eye(1))

    start, bounds = evaluate(np.array([0.07])), np.array([[-1.0], [1.0]])
    summit = climb(evaluate, start, *bounds, 2e-5, roughness=roughness)
    assert summit.converged == is_found
    assert summit.point.u[0] == pytest.approx(0.0 if is_found else 0.07)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["averaging", "matching+all_or_none"])
def test_three_cues_are_recovered(model):
    design = crossed(6, (-10, 0, 10), ("auditory", "visual", "tactile"))
    truth = {"sigma_tactile": 3.0, "sigma_motor": 0.0} | ({} if "+" in model else {"p_pair": 0.4})
    options = FitOptions(fix={"sigma_motor": 0}, independent_reports=True)
    found = rows(fit_model(simulated(design, model, **truth), model, options)).dropna()
    off = ((found["estimate"] - pd.Series(VALUES | truth)) / found["se"]).dropna()
    assert len(off) >= 6 and (off.abs() < 4).all()


@pytest.mark.slow
@pytest.mark.parametrize("model", ["averaging", "matching"])
def test_two_dimensions_are_recovered(model):
    channels = [f"{cue}__{each}" for cue in ("auditory", "visual") for each in ("x", "time")]
    design = crossed(40, (-8, 8), channels).dropna()
    alone = [design[:150].filter(like=cue) for cue in ("auditory", "visual")]
    truth = {"p_common": 0.55, "lapse": 0.02}
    for each, unit in (("x", 1.0), ("time", 0.6)):
        sizes = {"sigma_auditory": 5, "sigma_visual": 2, "sigma_prior": 14, "sigma_motor": 1}
        truth |= {f"{name}__{each}": unit * size for name, size in sizes.items()}
    design = cuefit.read_trials(pd.concat([design, *alone]), response_range=(-40, 40))
    found = rows(fit_model(cuefit.simulate(design, model, truth, seed=0), model)).dropna()
    off = ((found["estimate"] - pd.Series(truth)) / found["se"]).dropna()
    assert len(off) >= 9 and (off.abs() < 4).all()
