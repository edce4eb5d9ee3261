import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import cuefit
from cuefit.analysis.binning import classes, report_edges
from cuefit.report.tables import below_median
from cuefit.study.exploring import adjustables, explore, teaching_design
from cuefit.trials import ResponseFormat
from cuefit.trials.design import factorial_design

VALUES = {"sigma_auditory": 4.0, "sigma_visual": 2.0, "sigma_prior": 1e4, "sigma_motor": 1.0}
VALUES["unity_rate"] = 0.5
DESIGN = factorial_design({"auditory": (-10, 0, 10), "visual": (-10, 0, 10)}, 4, 4)


def test_bias_of_fusion_is_the_other_cues_weight():
    curve = explore(teaching_design(), {"fusion": VALUES}).bias("auditory")
    assert curve["x"].tolist() == list(range(-40, 41, 10))
    np.testing.assert_allclose(curve["y"], 16 / (16 + 4) * curve["x"], atol=0.25)


def test_unity_of_a_criterion_is_a_difference_of_normals():
    curve = explore(teaching_design(), {"criterion": VALUES | {"criterion": 8}}).unity()
    difference = norm(curve["x"], np.hypot(4, 2))
    np.testing.assert_allclose(curve["y"], difference.cdf(8) - difference.cdf(-8), atol=0.02)


def test_distributions_of_segregation_are_gaussian():
    table = explore(teaching_design(), {"segregation": VALUES}).distributions("auditory")
    report = norm(table["at"], np.hypot(4, 1))
    expected = report.cdf(table["high"]) - report.cdf(table["low"])
    np.testing.assert_allclose(table["share"], expected, atol=0.05)
    assert list(table["other"].cat.categories) == ["absent", "−20", "−10", "0", "10", "20"]


def test_fused_reports_lie_on_the_diagonal_and_segregated_ones_do_not():
    table = explore(teaching_design(), {"fusion": VALUES, "segregation": VALUES}).joint()
    near = table[(table["x"] - table["y"]).abs() < 5].groupby("source")["share"].sum()
    assert near["fusion"] > 0.97 and near["segregation"] < 0.4


def test_the_data_are_summarised_as_pandas_does(made_up, answered):
    table = answered(DESIGN, subjects=3)
    curve = cuefit.predict(made_up(table, VALUES, {"fusion": 0})).bias("visual")
    error = table["resp_visual"] - table["stim_visual"]
    expected = error.groupby(table["stim_auditory"] - table["stim_visual"]).agg(["mean", "size"])
    np.testing.assert_allclose(curve.query("source == 'data'")[["y", "n"]], expected)


def test_each_subject_is_predicted_by_their_own_fit(made_up, answered):
    shuffled = answered(DESIGN, subjects=2).sample(frac=1, random_state=0)
    result = made_up(shuffled, VALUES, {"fusion": 0})
    object.__setattr__(result.records[1][1], "values", VALUES | {"sigma_visual": 8.0})
    pooled = cuefit.predict(result)
    for subject, weight in (("s0", 0.8), ("s1", 0.2)):
        where = {"subject": subject}
        for predictions in (pooled.where(where), cuefit.predict(result, where=where)):
            curve = predictions.bias("auditory").query("source == 'fusion'")
            np.testing.assert_allclose(curve["y"], weight * curve["x"], atol=0.5)
    pd.testing.assert_frame_equal(pooled.bias(), cuefit.predict(result).bias())
    with pytest.raises(cuefit.CuefitError, match="s0, s1"):
        cuefit.predict(result, where={"subject": "s9"})
    with pytest.raises(cuefit.CuefitError, match="fitted model"):
        cuefit.predict(result, "matching")


@pytest.mark.parametrize("model", ["selection", "criterion+gain(auditory)"])
def test_every_end_of_every_slider_can_be_drawn(model):
    sliders = adjustables(teaching_design(), model)
    values = {each.name: each.value for each in sliders}
    for each in sliders:
        for end in (each.low, each.high):
            curve = explore(teaching_design(), {model: values | {each.name: end}}).bias()
            assert len(curve) == 9


@given(st.lists(st.floats(-1e6, 1e6) | st.just(np.nan), min_size=1, max_size=80))
def test_classes_are_few_and_ordered(values):
    values = np.array(values)
    code, centres, labels = classes(values, most=10, bins=5)
    assert len(labels) <= 11 and set(code) == set(range(len(centres)))
    known = ~np.isnan(values)
    assert (np.diff(code[known][np.argsort(values[known])]) >= 0).all()


@given(st.integers(5, 400), st.sampled_from([0.1, 1.0, 2.5]))
def test_bins_hold_equally_many_rounded_values(count, step):
    form = ResponseFormat("continuous", (), (0.0, count * step), step)
    edges = report_edges(step * np.arange(count + 1), form, 26)
    held = np.histogram(step * np.arange(-count, 3 * count), edges)[0]
    assert held.min() == held.max() > 0


def test_the_interval_of_a_median_is_that_of_the_sign_test():
    ranks = {n: below_median(pd.Series(np.arange(1.0, n + 1))) for n in (5, 6, 9, 20, 100)}
    assert np.isnan(ranks.pop(5)) and ranks == {6: 1, 9: 2, 20: 6, 100: 40}
