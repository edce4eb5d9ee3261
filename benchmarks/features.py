"""Every response type, model, family of parts and command, at the usual size and ten times that."""

import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import workloads
from timing import command, header, row, timed

import cuefit

USUAL = 525
MODELS = [
    "averaging",
    "selection",
    "matching",
    "criterion",
    "stochastic",
    "fusion",
    "segregation",
    "only_visual",
]
RESPONSES = {
    "one location": {"ask": "auditory"},
    "a location and unity": {"ask": "auditory+unity"},
    "unity": {"ask": "unity"},
    "levels": {"response": "levels"},
    "left-right": {"response": "left-right", "ask": "auditory"},
    "one-or-two": {"response": "one-or-two"},
}
PARTS = [
    "gain+offset+bisensory_noise",
    "sampled",
    "unity_threshold",
    "linear_noise",
    "laplace_prior",
    "stimulus_prior",
]
DESIGNS = {"three cues": {"n_cues": 3}, "two dimensions": {"dimensions": ("x", "time")}}


def one_fit(name, model, seed, **layout):
    tables = [workloads.simulated(size, seed, **layout)[0] for size in (USUAL, 10 * USUAL)]
    runs = [timed(partial(cuefit.fit, tables[k], model)) for k in (0, 0, 1)]
    (first, small, large), results = zip(*runs, strict=True)
    converged = all(each.fits["converged"].all() for each in results)
    row(name, first, small, large, large / small, converged)


def run_fits(seed, data):
    seconds = "With compiling, s", f"{USUAL} trials, s", "Ten times, s"
    header("One fit in Python", *seconds, "Growth", "Converged")
    for model in MODELS:
        one_fit(f"{model}, two locations", model, seed)
    for (name, layout), model in product(RESPONSES.items(), ("averaging", "matching")):
        one_fit(f"{model}, {name}", model, seed, **layout)
    for part in PARTS:
        ask = "auditory+unity" if "unity" in part else "auditory"
        one_fit(f"averaging+{part}, {ask}", f"averaging+{part}", seed, ask=ask)
    for (name, layout), model in product(DESIGNS.items(), ("averaging", "matching")):
        one_fit(f"{model}, {name}, all locations", model, seed, **layout)
    one_fit("selection, three cues, all locations", "selection", seed, n_cues=3)


def eye_traces(n_trials, rng):
    """A long table of samples at 500 Hz, with one saccade to a light on each trial."""
    time, targets = np.arange(0, 1200, 2.0), rng.choice([-18.0, -6, 6, 18], n_trials)
    x = targets[:, None] / (1 + np.exp((500 - time) / 8)) + rng.normal(
        0, 0.05, (n_trials, len(time))
    )
    columns = {"time": np.tile(time, n_trials), "x": x.ravel(), "y": 0.0, "go_time": 300.0}
    trials = {
        "trial": np.arange(n_trials),
        "stim_visual": targets,
        "stim_auditory": np.nan * targets,
    }
    return pd.DataFrame({name: each.repeat(len(time)) for name, each in trials.items()} | columns)


def commands(folder, scale, seed):
    """Each command's arguments, for `scale` times the usual number of subjects or trials."""
    trials, traces, fitted = (folder / f"{name}{scale}" for name in ("trials", "traces", "fitted"))
    trials, traces, one = (
        trials.with_suffix(".csv"),
        traces.with_suffix(".csv"),
        folder / f"one{scale}.csv",
    )
    workloads.study(4 * scale, USUAL, seed).to_csv(trials, index=False)
    eye_traces(200 * scale, np.random.default_rng(seed)).to_csv(traces, index=False)
    subject, values = workloads.simulated(USUAL * scale, seed)
    subject.table.to_csv(one, index=False)
    cuefit.fit(trials, ["matching", "fusion"], out=fitted)
    given = [f"--set={name}={value}" for name, value in values.items()]
    return {
        "check, 4 subjects": (["check", trials], False),
        "fit, 4 subjects, three strategies": (
            ["fit", trials, *(f"--model={m}" for m in MODELS[:3])],
            True,
        ),
        "compare": (["compare", fitted], False),
        "report": (["report", fitted], False),
        "simulate": (["simulate", one, "--model=matching", *given], True),
        "saccades, 200 trials": (["saccades", traces], True),
        "recover, 4 simulations, two models": (
            ["recover", fitted, "--simulations", 4 * scale],
            True,
        ),
        "sample, one subject, 2 chains of 500": (
            ["sample", one, "--model=matching", "--chains=2", "--draws=500"],
            True,
        ),
    }


def run_commands(seed, data):
    header("Whole command", "Empty cache, s", "Warm, s", "Peak GB", "Ten times, s", "Peak GB")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        usual, large = (commands(folder, scale, seed) for scale in (1, 10))
        for place, (title, (line, out)) in enumerate(usual.items()):
            cache = folder / f"cache{place}"
            cold = command(*line, cache=cache, out=out)[0]
            warm = command(*line, cache=cache, out=out)
            row(title, cold, *warm, *command(*large[title][0], cache=cache, out=out))


def run_cores(seed, data):
    header("100 subjects, three strategies", "One core, s", "Two cores, s", "Ratio", "Peak GB")
    with tempfile.TemporaryDirectory() as name:
        files, cache = [Path(name) / f"{n}.csv" for n in ("few", "many")], Path(name) / "cache"
        for file, n_subjects in zip(files, (2, 100), strict=True):
            workloads.study(n_subjects, USUAL, seed).to_csv(file, index=False)
        models = [f"--model={each}" for each in MODELS[:3]]
        command("fit", files[0], *models, cache=cache)
        (one, _), (two, peak) = (
            command("fit", files[1], *models, cache=cache, cores=n) for n in (1, 2)
        )
    row("the whole command, warm cache", one, two, one / two, peak)
