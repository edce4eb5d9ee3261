import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    """Sixty made-up trials of two subjects, with absent cues and a stimulus at 0."""
    rng = np.random.default_rng(0)
    stimuli = rng.choice([-12.5, -6, 0, 6, 12.5], (60, 2))
    stimuli[::6, 0] = stimuli[1::6, 1] = np.nan
    reports = np.round(stimuli + rng.normal(0, 3, stimuli.shape), 2)
    return pd.DataFrame(
        {
            "subject": np.repeat(["007", "Zoë"], 30),
            "stim_auditory": stimuli[:, 0],
            "stim_visual": stimuli[:, 1],
            "resp_auditory": reports[:, 0],
            "resp_visual": reports[:, 1],
            "contrast": np.tile([0.25, 1], 30),
        }
    )
