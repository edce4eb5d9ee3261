import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cuefit.analysis import behaviour
from cuefit.errors import CuefitError
from cuefit.io import read_trials
from cuefit.papers.huo2023.design import design


def linear_observer(weight, gain=1.0):
    """Reports a fixed mix of two cues, and `gain` times a lone one."""
    trials = read_trials(design(subjects=2), response="continuous")
    mixed = trials.stimuli @ [weight, 1 - weight]
    reports = np.where(np.isnan(mixed), gain * np.nansum(trials.stimuli, axis=1), mixed)
    return trials.with_responses(np.where(trials.asked, reports[:, None], np.nan))


@given(st.floats(0, 1))
def test_the_weight_of_a_linear_observer_is_its_own(weight):
    trials = linear_observer(weight)
    table = behaviour.cue_weight(trials, low_up_to=10)
    assert len(table) == 2 * 2 * 2
    assert_allclose(table.weight, weight, atol=1e-9)
    other = behaviour.cue_weight(trials, "proprioceptive")
    assert 0 not in set(other.disparity)
    assert_allclose(other.weight, 1 - weight, atol=1e-9)


def test_unisensory_bias_of_an_undershoot():
    table = behaviour.unisensory_bias(linear_observer(0.5, gain=0.8))
    assert table.n.tolist() == [6] * 20
    assert_allclose(table.bias, -0.2 * table.stimulus)
    assert_allclose(table.accuracy, 0.8)


def test_disparity_is_the_asked_cue_minus_the_other():
    table = behaviour.matching_accuracy(linear_observer(1.0)).query("subject == 'S01'")
    accuracy = table.set_index(["cue", "disparity"]).accuracy
    assert_allclose(accuracy["visual"], 1)
    assert_allclose(accuracy["proprioceptive"][[-40, 0, 40]], [50 / 10, 1, 10 / 50])


def test_unity_by_distance_without_subjects():
    table = pd.DataFrame(
        {"stim_a": [0.1, 0.3, 0.4, 0.1], "stim_b": [0.3, 0.1, 0.2, 0.1], "resp_unity": [0, 0, 1, 1]}
    )
    result = behaviour.unity_by_disparity(table)
    assert_allclose(result[["disparity", "n", "unity"]], [[0, 1, 1], [0.2, 3, 1 / 3]])


def test_three_cues_are_refused():
    table = pd.DataFrame({"stim_a": [1.5], "stim_b": 2.0, "stim_c": 3.0, "resp_a": 1.2})
    with pytest.raises(CuefitError, match="two cues"):
        behaviour.reports_table(table)
