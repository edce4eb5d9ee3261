import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuefit
from cuefit import CuefitError
from cuefit.analysis import recovery
from cuefit.cli import main
from cuefit.study import Recovery
from cuefit.trials.design import factorial_design

POSITIONS = {"auditory": [-20, -10, 0, 10, 20], "visual": [-20, -10, 0, 10, 20]}
DESIGN = factorial_design(POSITIONS, repeats=15, unisensory_repeats=15)
GAUSSIAN = {"sigma_prior": np.inf, "prior_mean": 0, "sigma_motor": 0, "lapse": 0}


def assert_same_tables(first, second):
    for name in Recovery.TABLES:
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


def test_errors_shrink_with_trials_and_subjects_as_theory_says():
    sounds = DESIGN[DESIGN["ask"] == "auditory"]
    found = cuefit.recover(
        sounds,
        "segregation",
        fix=GAUSSIAN,
        parameters={"sigma_auditory": 4},
        simulations=80,
        trials=[50, 450],
        subjects=[4],
    )
    error = 4 / np.sqrt(2 * np.array([50, 450]))
    assert found.parameters["rmse"].to_numpy() == pytest.approx(error, rel=0.2)
    assert found.parameters["median_width"].to_numpy() == pytest.approx(3.92 * error, rel=0.05)
    assert found.parameters["coverage"].between(0.88, 1).all()
    assert found.group_parameters["rmse"].to_numpy() == pytest.approx(error / 2, rel=0.25)


def test_confusion_and_power_follow_the_binomial():
    wins = np.arange(100) < 70
    rows = [
        (100, "a", number, model, 50.0 * (won == (model == "a")))
        for number, won in enumerate(wins)
        for model in "ab"
    ]
    columns = ["n_trials", "true_model", "simulation", "model", "log_evidence"]
    fits = pd.DataFrame(rows, columns=columns)
    assert recovery.confusion(fits)["share"].tolist() == [0.7, 0.3]
    power = recovery.power(fits, [5, 41], seed=0)
    majority = stats.binom.sf([2, 20], [5, 41], 0.7)
    assert power["identified"].to_numpy() == pytest.approx(majority, abs=0.06)
    assert power["decisive"][0] < power["decisive"][1] < power["identified"][1]


def test_around_a_fit_from_the_command_line(study, tmp_path, capsys):
    from cuefit.plots.recovery import plot_confusion, plot_power, plot_recovery

    result = cuefit.fit(study, ["fusion", "segregation"], out=tmp_path)
    assert main(["recover", str(tmp_path), "--simulations", "3", "--subjects", "8"]) == 0
    assert "3 simulated subjects" in capsys.readouterr().out
    found = Recovery.inside(tmp_path)
    chosen = "model == 'fusion' and parameter == 'sigma_auditory'"
    truth = result.parameters.query(chosen)["estimate"].tolist()
    assert found.estimates.query(chosen)["true"].tolist() == truth
    assert found.confusion["share"].tolist() == [1, 0, 0, 1]
    assert_same_tables(found, cuefit.recover(result, simulations=3, subjects=8, workers=1))
    assert [text.get_text() for text in plot_confusion(found.confusion).texts][:2] == ["100%", "0%"]
    points = plot_recovery(found.estimates, "fusion", "sigma_auditory").collections[0]
    assert points.get_offsets()[:, 0].tolist() == truth
    assert plot_power(found.power).get_xticks().tolist() == [8]


def test_a_design_with_unity_reports_and_ranges():
    design = factorial_design(POSITIONS, repeats=12, ask=["unity"])
    found = cuefit.recover(
        design, "criterion", tie={"sigma_visual": "sigma_auditory"}, simulations=8,
        parameters={"criterion": (5, 25)},
    )  # fmt: skip
    own = found.estimates.query("parameter == 'criterion'")
    assert (
        own["true"].between(5, 25).all() and np.corrcoef(own["true"], own["estimate"])[0, 1] > 0.9
    )


def test_fits_that_cannot_be_made_are_counted():
    found = cuefit.recover(DESIGN, "segregation", simulations=2, trials=[5, 100])
    assert (found.fits["failure"] != "").tolist() == [True, True, False, False]
    assert "2 could not be made" in found.summary()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"parameters": {"sigma_audio": 3}}, "Did you mean 'sigma_auditory'"),
        ({"parameters": {"lapse": 2}}, "from 0 to 1"),
        ({"parameters": ["lapse=0.2,0.1"]}, "run upwards"),
        ({"simulations": 10**7}, "the limit is"),
        ({"trials": 0}, "Option trials"),
        ({"bootstrap": 100}, "Unknown option"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(CuefitError, match=words):
        cuefit.recover(DESIGN, "segregation", **options)


@pytest.mark.parametrize("simulations", [4, pytest.param(250, marks=pytest.mark.slow)])
def test_dask_gives_the_same_tables_when_a_worker_is_killed(cluster, simulations):
    address, workers = cluster

    def kill_one_midway(done, total):
        if done == total // 2:
            workers[0].kill()

    study = {"simulations": simulations, "trials": 100, "subjects": 5, "skip_intervals": True}
    models = ["fusion", "segregation"]
    remote = cuefit.recover(DESIGN, models, scheduler=address, progress=kill_one_midway, **study)
    assert workers[0].wait() and len(remote.fits) == 4 * simulations
    assert_same_tables(remote, cuefit.recover(DESIGN, models, **study))


@pytest.mark.slow
@pytest.mark.parametrize("model", ["averaging", "selection", "matching"])
def test_default_intervals_cover_the_truth(model, tmp_path):
    truth = {"p_common": 0.5, "sigma_auditory": 7, "sigma_visual": 2.5, "sigma_prior": 15}
    truth |= {"prior_mean": 0, "sigma_motor": 1.5, "lapse": 0.02}
    study = {"parameters": truth, "simulations": 400, "response_range": (-40, 40)}
    found = cuefit.recover(DESIGN, model, trials=[525, 150], out=tmp_path, **study)
    print(found)
    assert (found.parameters["n"] == 400).all()
    coverage = found.parameters.query("n_trials == 525").set_index("parameter")["coverage"]
    assert len(coverage) == len(truth) and (coverage >= 0.91).all()
    assert (coverage.drop(["lapse", "sigma_motor"]) <= 0.99).all()
