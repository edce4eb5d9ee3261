import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cuefit
from cuefit import CuefitError
from cuefit.analysis.checks import entropy
from cuefit.cli import main
from cuefit.inference import FitOptions
from cuefit.inference.resampling import folds_of, resized
from cuefit.trials.design import factorial_design

POSITIONS = {"auditory": [-20, -10, 0, 10, 20], "visual": [-20, -10, 0, 10, 20]}
DESIGN = cuefit.read_trials(factorial_design(POSITIONS, 12, 12))
TRUTH = {"p_common": 0.5, "sigma_auditory": 7, "sigma_visual": 2, "sigma_prior": 15}
TRUTH |= {"sigma_motor": 1.5, "lapse": 0.02}
# With these fixed, an auditory report is Gaussian around the stimulus: the answers are known.
GAUSSIAN = {"sigma_prior": np.inf, "prior_mean": 0, "sigma_motor": 0, "lapse": 0}


def lone_sounds(n=200):
    rng = np.random.default_rng(0)
    stimuli = rng.choice([-10.0, 0.0, 10.0], n)
    errors = rng.normal(0, 4, n)
    table = {"stim_auditory": stimuli, "stim_visual": np.nan, "resp_auditory": stimuli + errors}
    return cuefit.read_trials(pd.DataFrame(table)), errors


def condition_of(trials):
    return trials.table.groupby(["stim_auditory", "stim_visual"], dropna=False).ngroup()


@given(st.integers(2, 13), st.integers(0, 99))
def test_folds_share_out_every_condition(n_folds, seed):
    counts = pd.crosstab(
        condition_of(DESIGN), pd.Series(folds_of(DESIGN, n_folds, FitOptions(seed=seed)))
    )
    assert counts.shape[1] == n_folds
    assert np.ptp(counts.to_numpy(), axis=1).max() <= 1 and np.ptp(counts.sum()) <= 1


@given(st.integers(35, 1500))
def test_a_resized_design_keeps_its_proportions(n_trials):
    counts = condition_of(resized(DESIGN, n_trials, (), np.random.default_rng(0))).value_counts()
    assert counts.sum() == n_trials and len(counts) == 35 and np.ptp(counts) <= 1


def test_cross_validation_and_the_bootstrap_agree_with_gaussian_theory():
    trials, errors = lone_sounds()
    result = cuefit.fit(trials, "segregation", fix=GAUSSIAN, folds=5, bootstrap=200)
    fold = folds_of(trials, 5, FitOptions())
    expected = sum(
        stats.norm.logpdf(errors[fold == k], 0, np.sqrt(np.mean(errors[fold != k] ** 2))).sum()
        for k in range(5)
    )
    assert result.fits["cv"].item() == pytest.approx(expected, abs=0.02)
    found = result.parameters.set_index("parameter")
    sigma = found.loc["sigma_auditory"]
    error = np.std(errors**2) / np.sqrt(len(errors)) / (2 * sigma["estimate"])
    assert sigma["bootstrap_se"] == pytest.approx(error, rel=0.15)
    ends = sigma[["bootstrap_lower", "bootstrap_upper"]].to_numpy(float) - sigma["estimate"]
    assert ends == pytest.approx(1.96 * error * np.array([-1, 1]), rel=0.25)
    assert np.isnan(found.loc["lapse", "bootstrap_se"])


def test_one_stray_trial_does_not_decide_cross_validation():
    table = lone_sounds()[0].table
    table.loc[0, "resp_auditory"] = 70
    fix = {name: value for name, value in GAUSSIAN.items() if name != "lapse"}
    fit = cuefit.fit(table, "segregation", fix=fix, evidence="cv").fits.iloc[0]
    assert fit["log_likelihood"] - 5 < fit["cv"] < fit["log_likelihood"]


@pytest.mark.parametrize("chances", [[0.5, 0.5], [0.9, 0.1], [0.4, 0.3, 0.2, 0.1]])
def test_the_entropy_of_a_small_sample_is_nearly_unbiased(chances):
    counts = np.random.default_rng(0).multinomial(15, chances, 20_000)
    assert entropy(counts).mean() == pytest.approx(stats.entropy(chances), abs=0.01)


def test_the_true_model_reaches_the_ceiling_and_a_wrong_one_does_not():
    trials = cuefit.simulate(DESIGN, "selection", TRUTH, seed=1)
    result = cuefit.fit(trials, ["selection", "fusion"], predictive_checks=True)
    right, wrong = (row for _, row in result.fits.iterrows())
    # One study's value scatters by about 0.02, so the ceiling is checked on the mean of three.
    further = (cuefit.simulate(DESIGN, "selection", TRUTH, seed=seed) for seed in (2, 3))
    others = [cuefit.fit(each, "selection", predictive_checks=True).fits for each in further]
    goodness = [right["goodness"], *(fits["goodness"].item() for fits in others)]
    assert np.mean(goodness) == pytest.approx(1, abs=0.03) and right["goodness_p"] > 0.05
    assert wrong["goodness"] < 0.7 and wrong["goodness_p"] < 0.01

    checks = result.predictive_checks
    missed = (checks["p"] < 0.05).groupby(checks["model"]).mean()
    assert missed["selection"] < 0.1 and missed["fusion"] > 0.3
    cell = "stim_auditory == 20 and stim_visual == -10"
    row = checks.query(f"{cell} and response == 'auditory' and statistic == 'mean'").iloc[0]
    assert row["observed"] == pytest.approx(trials.table.query(cell)["resp_auditory"].mean())


def test_all_three_work_from_a_study_file_and_are_kept(study, tmp_path, capsys):
    study.to_csv(tmp_path / "trials.csv", index=False)
    (tmp_path / "study.toml").write_text(
        'files = ["trials.csv"]\nmodels = ["fusion", "segregation"]\nout = "out"\n'
        'folds = 3\nevidence = "cv"\npredictive_checks = true\n'
    )
    assert main(["fit", str(tmp_path / "study.toml"), "--bootstrap", "20"]) == 0
    printed = capsys.readouterr().out
    assert "by cv" in printed and "Goodness of fit" in printed
    result = cuefit.load(tmp_path / "out")
    summed = result.fits.groupby("model", sort=False)["cv"].sum()
    assert result.comparison["relative_cv"].to_numpy() == pytest.approx(2 * (summed.max() - summed))
    for name, column in [("parameters", "bootstrap_lower"), ("predictive_checks", "predicted")]:
        saved = pd.read_csv(tmp_path / "out" / f"{name}.csv")[column].to_numpy()
        assert saved == pytest.approx(getattr(result, name)[column].to_numpy(), nan_ok=True)


def test_a_fit_that_cannot_be_cross_validated_says_so():
    result = cuefit.fit(lone_sounds(12)[0], "segregation", fix=GAUSSIAN, folds=13)
    assert result.fits["cv"].isna().all() and "too few for 13 folds" in result.summary()
    with pytest.raises(CuefitError, match="Option folds"):
        cuefit.fit(lone_sounds()[0], folds=1)
