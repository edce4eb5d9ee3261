"""The small simulated study that the tutorial and `cuefit fit --example` use."""

from dataclasses import replace

import pandas as pd

from cuefit.io import read_trials
from cuefit.trials import Trials
from cuefit.trials.design import factorial_design

POSITIONS = (-20, -10, 0, 10, 20)
MODEL = "averaging"
_SHARED = {"sigma_prior": 18.0, "prior_mean": 0.0, "sigma_motor": 1.5, "lapse": 0.02}
TRUE_PARAMETERS = {
    f"simulated_{number}": {
        "p_common": p_common,
        "sigma_auditory": auditory,
        "sigma_visual": visual,
        **_SHARED,
    }
    for number, (p_common, auditory, visual) in enumerate(
        [(0.3, 6, 2), (0.4, 8, 1.5), (0.5, 7, 2.5), (0.6, 9, 2), (0.7, 6, 3), (0.8, 8, 2.5)], 1
    )
}


def example() -> Trials:
    """Six simulated `averaging` observers, who each locate a sound and a light 260 times."""
    from cuefit.observer import simulate

    stimuli = {"auditory": POSITIONS, "visual": POSITIONS}
    design = read_trials(factorial_design(stimuli, repeats=8, unisensory_repeats=6))
    tables = [
        simulate(design, MODEL, parameters, seed=seed).table.assign(subject=subject)
        for seed, (subject, parameters) in enumerate(TRUE_PARAMETERS.items())
    ]
    columns = ["subject", *(f"{kind}_{cue}" for kind in ("stim", "resp") for cue in stimuli)]
    trials = read_trials(pd.concat(tables)[columns].round(1))
    return replace(trials, notes=(f"These trials are simulated, from the {MODEL} model.",))
