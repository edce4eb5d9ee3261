import numpy as np
import pandas as pd
import pytest
from designs import VALUES, crossed, simulated

import cuefit
from cuefit import CuefitError
from cuefit.inference import FitOptions, factor_families, model_space, plan_models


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


def test_defaults_adapt_to_the_unisensory_trials_and_named_models_do_not():
    truth = {"sigma_visual[light=dim]": 7.0, "gain_auditory": 1.7}
    trials = simulated(with_conditions(0, 30), "matching+gain(auditory)", **truth)
    adapted = plan_models(trials, None, FitOptions())
    assert adapted.options.split == {"sigma_visual": "light"}
    assert all(name.endswith("gain(auditory)") for name in names(adapted))

    named = plan_models(trials, ["matching"], FitOptions())
    assert (names(named), named.options.split) == (["matching"], {})
    assert "gain(auditory) to the model" in named.notes[0]
    assert "--split sigma_visual=light" in named.notes[1]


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
