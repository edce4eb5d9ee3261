"""Fits to other people's data, against their results."""

import json
import time

import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.inference import FitOptions, fit_model, model_space, plan_models
from cuefit.study import executor_for

COLUMNS = ["stim_visual", "stim_auditory", "resp_visual", "resp_auditory"]
AS_BCITOOLBOX = {"fix": {"sigma_motor": 0}, "independent_reports": True}


@pytest.fixture(scope="module")
def localization(shared):
    return pd.read_csv(shared / "data" / "bcitoolbox" / "localization.csv", names=COLUMNS)


@pytest.mark.parametrize(("model", "best"), [("matching", -2233.62), ("averaging", -2243.69)])
def test_every_seed_reaches_the_optimum(localization, model, best):
    trials = cuefit.read_trials(localization, response_range=(-50, 50))
    for seed in range(5):
        fit = fit_model(trials, model, FitOptions(**AS_BCITOOLBOX, seed=seed))
        assert fit.log_likelihood == pytest.approx(best, abs=0.005)


def test_another_unit_only_rescales_the_fit(localization):
    plain, scaled = (fit_model(cuefit.read_trials(localization * k), "matching") for k in (1, 1000))
    assert scaled.log_likelihood + 900 * np.log(1000) == pytest.approx(
        plain.log_likelihood, abs=1e-3
    )
    for name, value in plain.values.items():
        unit = 1 if name in ("p_common", "lapse") else 1000
        assert scaled.values[name] == pytest.approx(value * unit, rel=1e-3)


@pytest.mark.parametrize("stray", [45.0, -80.0])
def test_one_stray_report_barely_moves_the_noise(localization, stray):
    spoilt = localization.copy()
    spoilt.loc[2, "resp_visual"] = stray
    before, after = (
        fit_model(cuefit.read_trials(each), "matching") for each in (localization, spoilt)
    )
    for name in ("sigma_visual", "sigma_auditory"):
        assert after.values[name] == pytest.approx(before.values[name], rel=0.05)


def test_acerbis_unity_fits(shared):
    reference = json.loads((shared / "reference" / "acerbi2018_unity.json").read_text())
    table = pd.read_csv(shared / "data" / "acerbi2018" / "trials.csv").query("task == 'unity'")
    bounds = {"sigma_visual": (0.5, 80), "sigma_vestibular": (0.5, 80), "lapse": (0.005, 0.5)}
    options = FitOptions(bounds=bounds, split={"sigma_visual": "coherence"})
    for each in reference["subjects"]:
        fit = fit_model(
            cuefit.read_trials(table[table["subject"] == each["subject"]]), "criterion", options
        )
        assert fit.log_likelihood == pytest.approx(each["max_loglik"], abs=0.01)
        assert fit.n_parameters == 6


@pytest.mark.parametrize(
    ("study", "column", "part"),
    [
        ("liu2026", "visual_reliability", "+measurement_gain(auditory)"),
        ("acerbi2018", "coherence", ""),
    ],
)
def test_defaults_adapt(shared, study, column, part):
    trials = cuefit.read_trials(shared / "data" / study / "trials.csv")
    plan = plan_models(trials, None, FitOptions(), ["subject"])
    assert plan.options.split == {"sigma_visual": column}
    assert plan.observers[0].name == f"averaging{part}"


@pytest.mark.slow
def test_all_of_mohls_recordings(shared):
    result = cuefit.fit(shared / "data" / "mohl2020" / "trials.csv", by="session")
    bic = result.fits.pivot(index="session", columns="model", values="bic")
    assert result.trials.response == "one-or-two"
    assert result.fits["converged"].all()
    assert len(bic) == 26
    assert (bic[["averaging", "selection", "matching"]].min(axis=1) < bic["stochastic"]).sum() >= 24
    assert result.comparison["wins"].sum() == 9


LIU_MODELS = {
    ("constant", "SingleGaussian"): "gaussian_prior",
    ("constant", "GaussianLaplaceBothFixedZero"): "laplace_prior(cut=45)",
    ("exp", "SingleGaussian"): "plateau_noise+gaussian_prior(cut=45)",
    ("exp", "GaussianLaplaceBothFixedZero"): "plateau_noise+laplace_prior(cut=45)",
    ("exp", "TwoGaussiansBothFixedZero"): "plateau_noise+two_gaussian_prior(cut=45)",
}


@pytest.mark.slow
@pytest.mark.parametrize("subject", range(1, 9))
@pytest.mark.parametrize(("noise", "prior"), LIU_MODELS)
def test_lius_averaging_models(shared, noise, prior, subject):
    published = pd.read_csv(shared / "reference" / "liu2026_fits.csv")
    published = published.set_index(["strategy", "noise", "prior", "subject"])
    theirs = published.loc["ModelAveraging", noise, prior, subject]
    table = pd.read_csv(shared / "data" / "liu2026" / "trials.csv")
    trials = cuefit.read_trials(table[table["subject"] == subject], response_range=(-45, 45))
    [model] = model_space(
        f"averaging+measurement_gain(auditory)+bisensory_noise+{LIU_MODELS[noise, prior]}"
    )
    options = FitOptions(fix={"prior_mean": 0}, split={"sigma_visual": "visual_reliability"})
    start = time.perf_counter()
    with executor_for() as cores:
        fit = cores.submit(fit_model, trials, model, options, intervals=False).result()
    lead = theirs["nll"] + fit.log_likelihood
    print(f"lead {lead:.1f} in {time.perf_counter() - start:.0f} s", fit.converged, *fit.notes[:1])
    assert fit.converged
    afresh = cuefit.log_likelihood(trials, model, fit.values).sum()
    print(f"integrated afresh, it differs by {afresh - fit.log_likelihood:.3f}")
    assert afresh == pytest.approx(fit.log_likelihood, abs=0.1)
    if (noise, prior, subject) != ("constant", "GaussianLaplaceBothFixedZero", 7):
        assert lead > -5
        return
    # Their grid cannot hold a prior this narrow, so it overrates their own estimates.
    names = {"sigma_a": "sigma_auditory", "gain_a": "gain_auditory"}
    names |= {f"bisensory_scale_{cue[0]}": f"bisensory_scale_{cue}" for cue in trials.cues}
    values = theirs.rename(names).filter(fit.values).to_dict()
    for level in ("high", "medium", "low"):
        scale = theirs.get(f"scale_{level}", 1)
        values[f"sigma_visual[visual_reliability={level}]"] = scale * theirs["sigma_v"]
    exact = cuefit.log_likelihood(trials, model, values).sum()
    print(f"their estimates give {exact:.1f}, and ours {fit.log_likelihood:.1f}")
    assert exact < fit.log_likelihood


@pytest.mark.slow
def test_acerbis_joint_fits(shared):
    start = time.perf_counter()
    result = cuefit.fit(
        shared / "data" / "acerbi2018" / "trials.csv",
        "averaging|criterion+posterior_mass+gaussian_prior(cut=90)+constant_noise|cosine_noise",
        split={"sigma_visual": "coherence"},
        fix={"prior_mean": 0},
    )
    print(result, f"{time.perf_counter() - start:.0f} s", sep="\n")
    best = result.fits.pivot(index="subject", columns="model", values="log_likelihood")
    assert best.shape == (11, 4) and result.fits["converged"].all()
    # Constant noise is the eccentric law with a slope of 0.
    gains = best.filter(like="cosine").to_numpy() - best.filter(like="constant").to_numpy()
    assert (gains > -0.05).all()


@pytest.mark.slow
def test_flashes_and_beeps_by_location(shared):
    start = time.perf_counter()
    file = shared / "data" / "chan_flashbeep" / "trials.csv"
    bounds = {"sigma_prior": (0.5, 25), "sigma_auditory": (0.05, 10)}
    result = cuefit.fit(file, "averaging", absent=0, by=["subject", "location"], bounds=bounds)
    print(result, f"{time.perf_counter() - start:.0f} s", sep="\n")
    assert len(result.fits) == 40 and result.fits["converged"].all()
