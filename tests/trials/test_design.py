import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuefit.cli import main
from cuefit.errors import CuefitError
from cuefit.io import read_trials
from cuefit.papers.huo2023.design import design as huo2023
from cuefit.papers.mohl2020.design import design as mohl2020
from cuefit.trials.design import factorial_design

STIMULI = {"visual": [-10, 0, 10], "auditory": [-5, 5]}


@given(st.integers(1, 4), st.integers(0, 3), st.integers(1, 3), st.integers(0, 99))
def test_every_subject_gets_every_cell_equally_often(repeats, alone, subjects, seed):
    table = factorial_design(
        STIMULI, repeats, alone, ["visual", "unity"], {"noise": "ab"}, False, subjects, seed
    )
    counts = table.drop(columns="trial").value_counts(dropna=False).reset_index()
    both = counts.stim_visual.notna() & counts.stim_auditory.notna()
    assert counts["count"][both].tolist() == [repeats] * (subjects * 6 * 2 * 2)
    assert counts["count"][~both].tolist() == [alone] * (subjects * 5 * 2 if alone else 0)


def test_the_order_follows_the_seed_and_the_subject_alone():
    one, two = (factorial_design(STIMULI, subjects=n, seed=4) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two[:60])
    assert not np.array_equal(one.stim_visual, two.stim_visual[60:])
    assert not one.equals(factorial_design(STIMULI, seed=5))


def test_a_lone_cue_keeps_all_its_dimensions():
    stimuli = {f"{cue}__{each}": [1, 2] for cue in ("a", "v") for each in ("number", "time")}
    table = factorial_design(stimuli, 1, unisensory_repeats=1, ask=["v__number"])
    alone = table[table["stim_v__number"].isna()]
    assert len(alone) == 4 and set(alone["ask"]) == {"a__number"}
    assert alone[["stim_a__number", "stim_a__time"]].notna().all(axis=None)


def test_huos_four_blocks():
    table = huo2023(subjects=1)
    assert table.block.is_monotonic_increasing
    assert table.groupby(["block", "ask"]).size().to_dict() == {
        (1, "visual"): 30,
        (2, "proprioceptive"): 30,
        (3, "visual+rating"): 75,
        (4, "proprioceptive+rating"): 75,
    }
    trials = read_trials(table)
    assert (trials.asked.sum(), trials.asked_rating.sum()) == (210, 150)


@pytest.mark.parametrize("species", ["human", "monkey"])
def test_mohls_pairs_are_those_of_the_recordings(shared, species):
    real = pd.read_csv(shared / "data" / "mohl2020" / "trials.csv").query("species == @species")
    real_pairs, pairs = (
        set(t[["stim_auditory", "stim_visual"]].dropna().itertuples(index=False))
        for t in (real, mohl2020(species))
    )
    assert pairs == real_pairs


def test_the_command_writes_what_python_gives(tmp_path):
    out = tmp_path / "design.csv"
    options = "--stimulus visual=-10,0,10 --stimulus auditory=-5,5 --ask unity --seed 3"
    assert main(["design", *options.split(), "--out", str(out)]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(out), factorial_design(STIMULI, ask="unity", seed=3))
    assert main(["design", "huo2023", "--blocked", "--out", str(tmp_path / "other.csv")]) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repeats": 10**9}, "limit"),
        ({"repeats": 0}, "at least one"),
        ({"ask": ["visul"]}, "Did you mean 'visual'"),
        ({"conditions": {"trial": [1]}}, "own use"),
    ],
)
def test_bad_designs_are_refused(options, message):
    with pytest.raises(CuefitError, match=message):
        factorial_design(STIMULI, **options)
