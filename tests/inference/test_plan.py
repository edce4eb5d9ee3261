import numpy as np
import pandas as pd
import pytest
from designs import VALUES, crossed, simulated

import cuefit
from cuefit import CuefitError
from cuefit.inference import FitOptions, factor_families, model_space, plan_models
from cuefit.study.planning import plan_study
from cuefit.study.settings import Settings


def names(plan):
    return [observer.name for observer in plan.observers]


def with_conditions(seed, repeats=12):
    design, rng = crossed(repeats), np.random.default_rng(seed)
    return design.assign(
        light=rng.choice(["dim", "bright"], len(design)), block=rng.integers(3, size=len(design))
    )


def test_models_that_coincide_on_unity_reports_are_fitted_once():
    plan = plan_models(simulated(crossed(2, ask="unity").dropna()), None, FitOptions())
    assert names(plan) == ["averaging", "criterion", "stochastic"]
    assert "averaging, selection and matching predict the same" in plan.notes[0]


def test_following_the_only_reported_cue_is_segregation():
    trials = simulated(crossed(2, ask="visual"))
    plan = plan_models(trials, ["segregation", "only_visual", "only_auditory"], FitOptions())
    assert names(plan) == ["segregation", "only_auditory"]


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("reference", "part posterior_mass"),
        ("gain_visual", "part gain or measurement_gain"),
        ("sigma_visul", "Did you mean 'sigma_visual'"),
    ],
)
def test_a_parameter_that_no_model_has_points_to_its_part(name, hint):
    with pytest.raises(CuefitError, match=hint):
        plan_models(simulated(crossed(2)), "fusion", FitOptions(fix={name: 2}))


def test_default_models_suit_one_or_two():
    plan = plan_models(simulated(crossed(2), response="one-or-two"), None, FitOptions())
    assert names(plan) == ["averaging", "selection", "matching", "criterion", "stochastic"]


def test_a_misspelt_constraint_names_the_nearest_parameter():
    with pytest.raises(CuefitError, match="Did you mean 'prior_mean'"):
        plan_models(simulated(crossed(2)), None, FitOptions(fix={"prior_mena": 0}))


def test_a_factorial_space_and_its_families():
    space = model_space("averaging|selection+|linear_noise+gaussian_prior|uniform_prior")
    families = factor_families(space)
    assert len(space) == 8
    assert {role: list(levels) for role, levels in families.items()} == {
        "strategy": ["averaging", "selection"],
        "prior": ["gaussian_prior", "uniform_prior"],
        "noise": ["constant_noise", "linear_noise"],
    }


@pytest.fixture(scope="module")
def misfitting():
    truth = {"sigma_visual[light=dim]": 7.0, "gain_auditory": 1.7}
    return simulated(with_conditions(0, 30), "matching+gain(auditory)", **truth)


def test_defaults_adapt_to_the_unisensory_trials_and_named_models_do_not(misfitting):
    adapted = plan_models(misfitting, None, FitOptions())
    assert adapted.options.split == {"sigma_visual": "light"}
    assert all(name.endswith("gain(auditory)") for name in names(adapted))

    named = plan_models(misfitting, ["matching"], FitOptions())
    assert (names(named), named.options.split) == (["matching"], {})
    assert "+measurement_gain(auditory) to the model" in named.notes[0]
    assert "--split sigma_visual=light" in named.notes[1]


def test_a_remedy_suits_the_model_and_its_constraints(misfitting):
    options = FitOptions(split={"sigma_visual": "block"})
    notes = plan_models(misfitting, ["matching+gain(visual)"], options).notes
    assert "Add +gain(auditory)" in notes[0]
    assert "sigma_visual=light in place of your split" in notes[1]


def test_families_follow_the_adaptation(misfitting):
    families = [
        "causal=averaging,selection,matching,criterion",
        "not=stochastic,fusion,segregation",
    ]
    _, settings = plan_study(misfitting, [], Settings.of({"families": families}))
    assert settings.families["not"][1] == "fusion+measurement_gain(auditory)"


def test_a_family_holds_a_model_with_several_options():
    model = "matching+linear_noise(auditory,known=false)"
    assert Settings.of({"families": f"a={model},fusion"}).families == {"a": [model, "fusion"]}


def test_a_shift_is_not_taken_for_noise():
    trials = simulated(with_conditions(0, 30), "matching+offset", **{"offset_visual[light=dim]": 8})
    assert plan_models(trials, ["matching"], FitOptions()).notes == ()


def test_a_noise_law_explains_a_column_that_follows_the_stimulus():
    design, law = crossed(40), "matching+linear_noise(known=false)"
    design["far"] = design["stim_visual"].abs() > 10
    trials = simulated(design, law, noise_slope_visual=0.2)
    [note] = plan_models(trials, ["matching", law], FitOptions()).notes
    assert "changes with far" in note and "which matching cannot" in note


def test_overshoot_is_found_beside_left_right_answers():
    design = crossed(20, task=["places"] * 350 + ["sides"] * 350)
    kinds = {"": "continuous", "task=sides": "left-right"}
    design = cuefit.read_trials(design, response=kinds, response_range=(-40, 40))
    trials = cuefit.simulate(design, "matching+gain", VALUES | {"gain_auditory": 1.8}, seed=0)
    assert "auditory reports overshoot" in plan_models(trials, ["matching"], FitOptions()).notes[0]


def test_ratings_are_scored_by_all_models_or_said_to_be_left_out():
    design = crossed(2, ask="auditory+rating").dropna()
    trials = simulated(design, "matching+ratings", rating_threshold=0.0)
    assert "50 ratings are not scored" in plan_models(trials, ["matching"], FitOptions()).notes[0]
    with pytest.raises(CuefitError, match="all models, or to none"):
        plan_models(trials, ["matching+|ratings"], FitOptions())


@pytest.mark.slow
def test_idle_conditions_add_nothing():
    adapted = 0
    for seed in range(100):
        rng, n_subjects = np.random.default_rng(seed), 1 + seed % 4
        tables = []
        for subject in range(n_subjects):
            values = {name: VALUES[name] * rng.uniform(0.6, 1.6) for name in VALUES}
            trials = simulated(with_conditions(rng), seed=rng, **values)
            tables.append(trials.table.assign(subject=subject))
        study = cuefit.read_trials(pd.concat(tables))
        adapted += bool(plan_models(study, None, FitOptions(), ["subject"]).notes)
    print(f"{adapted} of 100 plain studies were adapted")
    assert adapted <= 5
