"""Designs and observers drawn afresh from a seed, and the trials simulated from them."""

from itertools import product

import numpy as np
import pandas as pd

import cuefit

CUES = ("visual", "auditory", "tactile")
OPTIONS = {"levels": {"levels": range(5), "absent": "none"}}


def design(n_trials, rng, response="continuous", n_cues=2, dimensions=("",), **columns):
    """Every combination of some stimulus values and absences, repeated to `n_trials`."""
    if response == "levels":
        values = [1.0, 2.0, 3.0]
    else:
        n_values = 5 if n_cues * len(dimensions) == 2 else 3 if len(dimensions) == 1 else 2
        values = np.linspace(-1, 1, n_values) * round(rng.uniform(10, 20))
    stimuli = [*product(values, repeat=len(dimensions)), (np.nan,) * len(dimensions)]
    rows = np.array([sum(each, ()) for each in product(stimuli, repeat=n_cues)][:-1])
    names = [f"stim_{cue}{'__' * bool(each)}{each}" for cue in CUES[:n_cues] for each in dimensions]
    table = pd.DataFrame(rows[np.arange(n_trials) % len(rows)], columns=names).assign(**columns)
    if columns.get("ask") == "unity":
        table = table.dropna()
    span = {} if response in ("levels", "left-right") else {"response_range": (-45, 45)}
    return cuefit.read_trials(table, response=response, **OPTIONS.get(response, span))


def observer(trials, rng, motor=True):
    """Plausible values, on the scale of the design."""
    low, high = next(iter(trials.stimulus_range.values()))
    scale = (high - low) / 2
    values = {"p_common": rng.uniform(0.35, 0.75), "lapse": 0.01}
    for channel in trials.channels:
        usual = {"visual": 0.15, "auditory": 0.4, "tactile": 0.25}[channel.partition("__")[0]]
        usual *= 2 if trials.response == "levels" else 1
        values[f"sigma_{channel}"] = usual * scale * rng.uniform(0.8, 1.25)
    for suffix in (f"__{each}" if each else "" for each in trials.dimensions):
        values[f"sigma_prior{suffix}"] = scale * rng.uniform(0.8, 1.5)
        values[f"prior_mean{suffix}"] = (low + high) / 2 + scale * rng.uniform(-0.2, 0.2)
        values[f"sigma_motor{suffix}"] = 0.08 * scale * motor
    return values


def simulated(n_trials, seed, response="continuous", model="averaging", motor=None, **layout):
    """One subject's trials, and the values behind them."""
    rng = np.random.default_rng(seed)
    trials = design(n_trials, rng, response, **layout)
    motor = response in ("continuous", "one-or-two") if motor is None else motor
    values = observer(trials, rng, motor)
    if len(trials.cues) == 3 and "all_or_none" not in model:
        values["p_pair"] = rng.uniform(0.3, 0.7)
    return cuefit.simulate(trials, model, values, seed=rng), values


def study(n_subjects, n_trials, seed, **options):
    """A table of several subjects."""
    return pd.concat(
        simulated(n_trials, [seed, subject], **options)[0].table.assign(subject=f"s{subject}")
        for subject in range(n_subjects)
    )
