"""The whole command, on the authors' data."""

import numpy as np
import pandas as pd
import pytest

from cuefit.cli import main
from cuefit.papers.mohl2020 import tables
from cuefit.papers.mohl2020.data import load
from cuefit.papers.mohl2020.fitting import published_distributions
from cuefit.papers.mohl2020.likelihood import Prediction
from cuefit.papers.mohl2020.reproduce import reproduce


@pytest.fixture(scope="module")
def whole(shared):
    return reproduce(shared / "data" / "mohl2020" / "trials.csv").tables


def test_the_unisensory_accuracy_is_the_papers(shared):
    table = tables.unisensory_accuracy(load(shared / "data" / "mohl2020" / "trials.csv")[0])
    assert ((table.rerun - table.published).abs() < 0.5 * table.published_se).all()


def test_the_drawn_distributions_hold_one_or_two_saccades_a_trial():
    prediction = Prediction(np.array([4, 1.5, 20, 0.6, 0.1]), np.array([[-6.0, 6], [12, 12]]))
    single, auditory, visual = published_distributions(prediction).sum(axis=2)
    np.testing.assert_allclose([single + auditory, single + visual], 1, atol=1e-6)


def test_pooled_fits_replace_a_subjects_recordings_in_the_comparison():
    rows = [
        ("a", "1", 0, 30),
        ("a", "2", 0, 30),
        ("a", None, 8, 0),
        ("b", "3", 1, 0),
        ("b", "4", 2, 0),
    ]
    fits = pd.DataFrame(rows, columns=["subject", "session", "MA", "MS"])
    fits = fits.melt(["subject", "session"], var_name="model", value_name="bic")
    table = tables.model_comparison(fits.assign(method="rerun", species="monkey", task="joint"))
    assert table.relative_bic.tolist() == [8 + 1 + 2, 0]


@pytest.mark.slow
def test_the_command_runs_from_one_raw_file(shared, tmp_path, capsys):
    [raw] = (shared / "data" / "mohl2020" / "raw").glob("Yoko*")
    assert main(["reproduce", "mohl2020", "--data", str(raw), "--out", str(tmp_path)]) == 0
    assert "1 monkey(s)" in capsys.readouterr().out
    assert sorted(path.stem for path in tmp_path.glob("*.png")) == [f"figure{n}" for n in "12345"]
    table = pd.read_csv(tmp_path / "table1.csv").set_index("parameter")
    assert table[["published", "rerun", "optimum", "cuefit"]].notna().all(axis=None)
    assert table.optimum["sigma_visual"] < 1.3 < table.rerun["sigma_visual"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--seed 1", "for huo2023 alone"),
        ("--data {}", "holds no .mat"),
        ("--data {}/x.csv", "no file"),
    ],
)
def test_bad_options_are_refused(tmp_path, capsys, options, message):
    options = [option.format(tmp_path) for option in options.split()]
    assert main(["reproduce", "mohl2020", "--out", str(tmp_path / "out"), *options]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_rerun_gives_table_1_and_the_unity_exceedances(whole):
    table = whole["table1"]
    assert len(table) == 10
    assert ((table.rerun - table.published).abs() <= 1.5 * table.published_se).all()
    unity = whole["protected_exceedance"].query("model == 'Bay'")
    assert (unity.rerun - unity.published).abs().tolist() == pytest.approx([0, 0], abs=0.01)


@pytest.mark.slow
def test_nine_optima_in_ten_reach_the_best_known(whole, shared):
    best = pd.read_csv(shared / "reference" / "mohl2020_best_fits.csv")
    ours = whole["fits"].query("method == 'optimum'")
    keys = [ours.session.fillna(ours.subject + "_pooled"), ours.task + "_" + ours.model]
    excess = (
        -ours.set_index(keys).log_likelihood[zip(best.session, best.model, strict=True)]
        - best.nll.to_numpy()
    )
    assert (excess < 1).mean() >= 0.9
