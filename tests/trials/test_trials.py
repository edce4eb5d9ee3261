import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from cuefit import CuefitError, read_trials

NAN = np.nan


def pointing(step=None, count=300):
    rng = np.random.default_rng(1)
    stimuli = rng.choice([-10.0, 0, 10], (count, 2))
    reports = stimuli + rng.normal(0, 4, stimuli.shape)
    reports = np.round(reports / step) * step if step else reports
    columns = ["stim_a", "stim_v", "resp_a", "resp_v"]
    return pd.DataFrame(np.hstack([stimuli, reports]), columns=columns)


@pytest.mark.parametrize("step", [None, 0.105, 1])
def test_units_only_rescale_the_format(step):
    [degrees], [scaled] = (read_trials(pointing(step) * unit).formats for unit in (1, 1000))
    assert degrees.kind == scaled.kind == "continuous"
    assert scaled.resolution == pytest.approx(1000 * degrees.resolution)
    assert scaled.range == pytest.approx(1000 * np.array(degrees.range))
    assert degrees.resolution == pytest.approx(step or 0, abs=1e-3)


def test_one_or_two_needs_equal_reports_on_every_unity_trial():
    table = pointing().assign(resp_unity=[0, 1] * 150)
    assert read_trials(table).response == "continuous"
    table.loc[1::2, "resp_v"] = table["resp_a"]
    assert read_trials(table).response == "one-or-two"
    table.loc[1, "resp_v"] += 1
    assert read_trials(table).response == "continuous"
    with pytest.raises(CuefitError, match=r"Row 1, .*reports differ"):
        read_trials(table, response="one-or-two")


def test_an_unused_count_is_still_a_level():
    table = pd.DataFrame({"stim_a": [1, 2, 3] * 5, "resp_a": [1, 2, 4] * 5})
    assert read_trials(table).formats[0].levels == (1, 2, 3, 4)


def test_one_row_is_usable():
    row = pd.DataFrame({"stim_a": [2], "stim_v": [2], "resp_a": [2]})
    assert read_trials(row).formats[0].range == (0, 4)
    assert read_trials(row, levels=range(5)).formats[0].levels == (0, 1, 2, 3, 4)


def test_each_dimension_has_its_own_format():
    table = pointing().add_suffix("__time")
    for name in ("stim_a", "stim_v", "resp_a"):
        table[f"{name}__number"] = [1, 2, 3] * 100
    trials = read_trials(table)
    assert (trials.cues, trials.dimensions) == (("a", "v"), ("time", "number"))
    kinds = [trials.formats[index].kind for index in trials.format_index[0]]
    assert kinds == ["continuous", "continuous", "levels", "levels"]
    assert trials.stimulus_range == {"time": (-10, 10), "number": (1, 3)}


def test_groups_share_the_formats_of_the_whole():
    trials = read_trials(pointing().assign(Block=[10, 2, None] * 100))
    groups = trials.groups("block")
    assert [key for key, _ in groups] == [(2,), (10,), (None,)]
    assert all(part.formats == trials.formats for _, part in groups)
    assert_array_equal(groups[0][1].reports, trials.reports[1::3])


def test_a_design_says_what_to_ask():
    design = read_trials(pd.DataFrame({"stim_a": 1, "stim_v": [2, 3], "ask": ["a+unity", "v"]}))
    assert_array_equal(design.asked, [[True, False], [False, True]])
    assert_array_equal(design.asked_unity, [True, False])
    answered = design.with_responses(np.array([[1.5, NAN], [NAN, 9]]), np.array([1, NAN]))
    assert answered.formats == design.formats
    assert_array_equal(answered.asked, design.asked)


def test_the_fingerprint_follows_the_content():
    table = pointing()
    trials = read_trials(table)
    assert pickle.loads(pickle.dumps(trials)).fingerprint() == trials.fingerprint()
    assert read_trials(table, response_range=(-50, 50)).fingerprint() != trials.fingerprint()
    table.loc[5, "resp_a"] += 1e-9
    assert read_trials(table).fingerprint() != trials.fingerprint()
