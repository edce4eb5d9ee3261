import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose
from scipy import special

from cuefit.analysis.dirichlet import exceedance
from cuefit.analysis.group import between_conditions, between_groups, compare_models
from cuefit.errors import CuefitError

evidences = arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.floats(-30, 30))


def frame(values):
    return pd.DataFrame(values).rename(columns=str)


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference" / "group_selection.json").read_text())


@pytest.mark.parametrize(("run", "prior"), [("converged", None), ("converged_unit_prior", 1)])
def test_matches_the_vba_toolbox(reference, run, prior):
    for case in reference["cases"].values():
        expected = case[run]
        families = {f"f{i}": list(map(str, f)) for i, f in enumerate(case.get("families", []))}
        result = compare_models(frame(np.transpose(case["log_evidence"])), families, prior)
        pairs = [
            (result.table.frequency, expected["expected_frequency"]),
            (result.table.frequency_sd**2, expected["frequency_covariance"]),
            (result.table.exceedance, expected["ep_quadrature"]),
            (result.attributions.T, expected["attributions"]),
            (result.free_energy, expected["free_energy"]),
        ]
        if families:
            pairs += [
                (result.families.frequency, expected["family"]["expected_frequency"]),
                (result.families.exceedance, expected["family"]["ep_quadrature"]),
            ]
            # The toolbox's null is a lower bound where the families differ in size.
            assert result.family_omnibus_risk >= expected["bor"]
        else:
            pairs += [
                (result.omnibus_risk, expected["bor"]),
                (result.table.protected_exceedance, expected["pxp_quadrature"]),
            ]
        for ours, theirs in pairs:
            assert_allclose(ours, theirs, atol=1e-4, rtol=0)


def test_between_groups_matches_the_toolbox(reference):
    for case in reference["between_groups"].values():
        groups = {i: frame(np.transpose(group)) for i, group in enumerate(case["log_evidence"])}
        assert between_groups(groups) == pytest.approx(case["p_same_frequencies"], abs=1e-4)


@pytest.mark.parametrize("name", ["stable", "switching"])
def test_between_conditions_matches_the_toolbox(reference, name):
    case = reference["between_conditions"][name]
    result = between_conditions(dict(enumerate(map(frame, np.transpose(case["log_evidence"])))))
    family = case["tuple_fit"]["family"]
    # These two reference runs stop after 5 and 7 iterations, and sample their exceedance.
    assert result.frequency_same == pytest.approx(family["expected_frequency"][0], abs=1e-3)
    assert result.exceedance_same == pytest.approx(case["ep_same"], abs=1e-4)
    if name == "switching":  # Families of equal size, where the toolbox's null is exact.
        assert result.omnibus_risk == pytest.approx(case["tuple_fit"]["bor"], abs=1e-6)
        assert result.protected_exceedance_same == pytest.approx(case["pxp_same"], abs=1e-4)


@given(st.floats(0.01, 5000), st.floats(1, 5000))
def test_exceedance_of_two_is_a_beta_tail(a, b):
    assert exceedance(np.array([a, b]))[1] == pytest.approx(special.betainc(a, b, 0.5), abs=1e-9)


def test_exceedance_agrees_with_sampling():
    counts = np.array([0.05, 0.3, 2.0, 2.5, 1.0])
    winners = np.random.default_rng(0).dirichlet(counts, 400_000).argmax(axis=1)
    assert_allclose(exceedance(counts), np.bincount(winners) / len(winners), atol=3e-3)


@given(evidences)
def test_probabilities_sum_to_one_and_wins_to_the_subjects(values):
    result = compare_models(frame(values))
    totals = result.table[["frequency", "exceedance", "protected_exceedance", "wins"]].sum()
    assert_allclose(totals, [1, 1, 1, len(values)])
    assert_allclose(result.attributions.sum(axis=1), 1)
    assert result.table.relative_bic.min() == 0


@given(st.integers(0, 1000))
def test_order_and_each_subjects_constant_do_not_matter(seed):
    rng = np.random.default_rng(seed)
    table = frame(rng.normal(0, 3, (8, 4)))
    shifted = table.add(rng.normal(0, 1e5, 8), axis=0).iloc[::-1, ::-1]
    one, other = (compare_models(t).table.set_index("model").sort_index() for t in (table, shifted))
    assert_allclose(one, other, atol=1e-6)


def test_one_outlier_decides_summed_bic_but_not_the_frequencies():
    table = pd.DataFrame({"a": [0.0] * 12, "b": [-5.0] * 11 + [1000]})
    result = compare_models(table).table.set_index("model")
    assert result.relative_bic.tolist() == [2 * (1000 - 55), 0]
    assert result.wins.tolist() == [11, 1]
    assert result.exceedance["a"] > 0.99


def test_switching_within_a_family_counts_as_the_same():
    first = pd.DataFrame({"a": [9.0] * 10, "b": 0.0, "c": 0.0})
    conditions = {"one": first, "two": first.rename(columns={"a": "b", "b": "a"})}
    assert between_conditions(conditions).exceedance_same < 0.01
    assert between_conditions(conditions, {"ab": ["a", "b"], "c": ["c"]}).exceedance_same > 0.99


GOOD = pd.DataFrame({"a": [1.0, 2.0], "b": [0.0, 1.0]}, index=["s1", "s2"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compare_models(GOOD.replace(2.0, np.nan)), "row s2, column 'a'"),
        (lambda: compare_models(GOOD.reset_index()), "go in the index"),
        (lambda: compare_models(GOOD.iloc[:0]), "empty"),
        (lambda: compare_models(GOOD, {"f": ["a"]}), "'b' is listed 0 times"),
        (lambda: compare_models(GOOD, {"f": ["a", "z"]}), "Unknown model 'z'"),
        (lambda: compare_models(GOOD, prior_counts=[1, 0]), "positive"),
        (lambda: between_groups({"x": GOOD, "y": GOOD[["a"]]}), "same models"),
        (lambda: between_conditions({"x": GOOD, "y": GOOD.iloc[:1]}), "same subjects"),
        (lambda: between_conditions(dict.fromkeys(range(20), GOOD)), "combinations"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(CuefitError, match=message):
        call()
