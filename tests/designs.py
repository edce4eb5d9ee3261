"""Small designs and observers that several tests simulate from."""

from itertools import product

import numpy as np
import pandas as pd

import cuefit

VALUES = {
    "p_common": 0.55,
    "sigma_auditory": 5.0,
    "sigma_visual": 2.0,
    "sigma_prior": 14.0,
    "prior_mean": 1.0,
    "sigma_motor": 1.0,
    "lapse": 0.02,
}


def crossed(repeats, positions=(-14, -7, 0, 7, 14), cues=("auditory", "visual"), **columns):
    """Every combination of positions and absences, as a table of stimuli."""
    rows = list(product([*positions, np.nan], repeat=len(cues)))[:-1] * repeats
    return pd.DataFrame(rows, columns=[f"stim_{cue}" for cue in cues]).assign(**columns)


def simulated(design, model="matching", seed=0, response="continuous", **changes):
    options = {"response_range": (-40, 40)} if response in ("continuous", "one-or-two") else {}
    trials = cuefit.read_trials(design, response=response, **options)
    return cuefit.simulate(trials, model, VALUES | changes, seed=seed)
