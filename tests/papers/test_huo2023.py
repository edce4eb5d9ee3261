"""The whole command, on simulated participants."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from cuefit.cli import main
from cuefit.errors import CuefitError
from cuefit.papers.huo2023.fitting import CAUSAL, OTHERS, Fitted, fit_models
from cuefit.papers.huo2023.population import TABLE_1_MEANS, simulated_participants
from cuefit.papers.huo2023.reproduce import reproduce


@pytest.fixture(scope="module")
def result():
    return reproduce(subjects=4)


def test_every_simulated_output_says_so(result, tmp_path):
    result.save(tmp_path)
    assert all(set(pd.read_csv(path)["data"]) == {"simulated"} for path in tmp_path.glob("*.csv"))
    assert len(list(tmp_path.glob("*.png"))) == 4
    assert all("SIMULATED" in figure.get_suptitle() for figure in result.figures.values())
    assert "SIMULATED" in result.summary()
    assert "SIMULATED" in (tmp_path / "report.html").read_text()
    with pytest.raises(CuefitError, match="exists already"):
        result.save(tmp_path)


def test_both_assumptions_score_the_same_trials_with_the_papers_parameters(result):
    fits = result.tables["fits"]
    assert (len(fits), set(fits.n_trials)) == (2 * 7 * 4, {150})
    counts = fits.groupby("model", sort=False).n_parameters.unique().map(list).tolist()
    assert counts == [[5], [5], [5], [4], [3], [3], [4]]
    assert len(result.tables["rdm_hash_similarity"]) == 361


def test_table_1_recovers_the_simulated_observer(result):
    row = result.tables["table1"].set_index("model").loc["BCI-MA"]
    for name, value in TABLE_1_MEANS.items():
        assert row[name] == pytest.approx(value, abs=0.1 if name == "p_common" else 1.5)


def test_a_labs_own_file_without_ratings_or_priors(tmp_path):
    table = simulated_participants(subjects=2).table.drop(columns="rating")
    table.rename(columns={"stim_visual": "seen"}).to_csv(tmp_path / "lab.csv", index=False)
    paths = ["--data", str(tmp_path / "lab.csv"), "--out", str(tmp_path / "out")]
    options = ["--rename", "seen=stim_visual", "--flat-prior", "--lapses"]
    assert main(["reproduce", "huo2023", *paths, *options]) == 0
    fits = pd.read_csv(tmp_path / "out" / "fits.csv")
    assert "data" not in fits
    assert np.isinf(fits.sigma_prior).tolist() == (~fits.model.str.startswith("BCI")).tolist()


def test_a_level_without_a_unisensory_trial_is_named():
    table = simulated_participants(subjects=2).table
    lacking = (table.subject == "S02") & (table.block == 1) & (table.stim_visual == 30)
    with pytest.raises(CuefitError, match="S02 at stim_visual = 30"):
        reproduce(table[~lacking])


@cache
def causal_fits(assumption, seed):
    trials = simulated_participants(20, seed, biased=assumption == "biased")
    return trials, fit_models(trials, CAUSAL, assumption, flat_prior=False, lapses=False)


TOO_FEW_TRIALS = pytest.mark.xfail(
    strict=True,
    reason="At the paper's biases, 150 trials gain less over segregation with a fitted prior "
    "than BIC charges for p_common.",
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("assumption", "flat_prior"),
    [
        ("unbiased", False),
        ("unbiased", True),
        ("biased", True),
        pytest.param("biased", False, marks=TOO_FEW_TRIALS),
    ],
)
def test_the_causal_family_wins_in_nine_seeds_of_ten(assumption, flat_prior):
    exceedances = []
    for seed in range(10):
        trials, causal = causal_fits(assumption, seed)
        fits = pd.concat([causal, fit_models(trials, OTHERS, assumption, flat_prior, lapses=False)])
        exceedances.append(Fitted(assumption, fits).family_exceedance)
        mean = fits.groupby("model").log_likelihood.mean()
        print(assumption, flat_prior, seed, exceedances[-1], mean["BCI-MA"] - mean["FS"])
    assert sum(each > 0.95 for each in exceedances) >= 9
