import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit import CuefitError
from cuefit.study import Evidence


def fits(winners, **columns):
    """A fits table in which each row's winner leads by 40 BIC."""
    groups = pd.DataFrame(columns).assign(winner=list(winners))
    table = groups.merge(pd.DataFrame({"model": ["a", "b"]}), how="cross")
    return table.assign(bic=100 + 40 * (table.pop("winner") != table["model"]), n_trials=50)


def test_a_subjects_fits_are_summed_first():
    table = fits("aaaaabb", session=range(7), subject=[1, 1, 1, 1, 1, 2, 3])
    verdict = cuefit.compare(table).set_index("model")
    # Certain attributions: the prior count of 1/2, plus one for each subject.
    assert verdict["frequency"].tolist() == pytest.approx([1.5 / 4, 2.5 / 4])
    assert verdict[["wins", "wins_per_fit", "relative_bic"]].values.tolist() == [
        [1, 5, 0],
        [2, 2, 120],
    ]


def test_subjects_by_models_from_a_frame_or_a_file(tmp_path):
    table = pd.DataFrame({"Subject": [1, 2, 3], "a": [0, -30, -30], "b": [-30, 0, 0], "c": -90})
    table.to_csv(tmp_path / "evidence.csv", index=False, sep=";")
    verdict = cuefit.compare(table.set_index("Subject"))
    assert verdict["wins"].tolist() == [1, 2, 0]
    assert cuefit.compare(tmp_path / "evidence.csv").equals(verdict)
    by_family = cuefit.compare(table, families={"x": ["a", "b"], "y": ["c"]})
    assert by_family["family_frequency"].tolist() == pytest.approx([3.5 / 4, 3.5 / 4, 0.5 / 4])


def test_between_groups_and_between_conditions():
    halves = ["x"] * 8 + ["y"] * 8
    groups = Evidence.of(fits("a" * 8 + "b" * 8, group=halves, subject=range(16)))
    assert groups.between("group")["same_frequencies"] < 0.01
    conditions = Evidence.of(fits("ab" * 8, task=halves, subject=[*range(8)] * 2))
    assert conditions.between("task")["exceedance_same"] > 0.99


def test_results_are_joined_only_on_the_same_trials(study):
    fusion = cuefit.fit(study, "fusion")
    together = cuefit.fit(study, ["fusion", "segregation"])
    assert cuefit.compare([fusion, cuefit.fit(study, "segregation")]).equals(together.comparison)
    for data, options in [
        (study[1:], {}),
        (study[study["subject"] != "007"], {}),
        (study.assign(resp_visual=study["resp_visual"] + 0.1), {}),
        (study, {"independent_reports": True}),
        (study, {"response_range": (-90, 90)}),
        (study, {"by": "block"}),
    ]:
        with pytest.raises(CuefitError, match="different trials"):
            cuefit.compare([fusion, cuefit.fit(data, "segregation", **options)])


def test_the_unit_is_the_subject_whatever_is_fitted_apart(study):
    study["session"] = study["subject"] + study["block"].astype(str)
    result = cuefit.fit(study, ["fusion", "segregation"], by="session", evidence="aic")
    assert (len(result.fits), len(result.attributions)) == (12, 3)
    sums = result.fits.groupby("model")[["aic", "bic"]].sum()
    relative = result.comparison[["relative_aic", "relative_bic"]]
    assert np.allclose(relative, sums - sums.min())
    pooled = cuefit.fit(study, ["fusion", "segregation"], by="block")
    assert len(pooled.attributions) == 1 and "pool" in pooled.notes[-1]


def test_a_factorial_set_is_compared_by_each_factor(study, tmp_path):
    cuefit.fit(study, "fusion|segregation+|offset(visual)", out=tmp_path, starts=1)
    result = cuefit.load(tmp_path)
    assert result.factors.groupby("factor")["frequency"].sum().tolist() == pytest.approx([1, 1])
    strategy = result.factors.query("factor == 'strategy'").set_index("family")
    assert strategy.loc["segregation", "wins"] == 3
    assert "Families by strategy" in result.summary()
