import numpy as np
import pandas as pd
import pytest

import cuefit

PARAMETERS = [
    "p_common",
    "sigma_auditory",
    "sigma_visual",
    "sigma_prior",
    "prior_mean",
    "sigma_motor",
]
READING = {
    "left_right": {"response": "left-right"},
    "count": {"response": "levels", "levels": range(5), "absent": "none"},
}


@pytest.mark.parametrize("report", ["single", "dual", "unity", "unity_dual", "left_right", "count"])
def test_brute_force_values(shared, report):
    reference = pd.read_csv(shared / "reference" / "likelihoods.csv").query("report == @report")
    for model, rows in reference.groupby("model"):
        table = rows.filter(regex="^(stim|resp)_").assign(row=rows.index)
        trials = cuefit.read_trials(table, **READING.get(report, {"response": "continuous"}))
        values = {
            f"{name}[row={row}]": rows.loc[row, name] for name in PARAMETERS for row in rows.index
        }
        found = cuefit.log_likelihood(trials, model, values)
        np.testing.assert_allclose(found, rows["log_likelihood"], atol=2e-4, rtol=0)
