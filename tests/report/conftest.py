import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.inference import Estimate, Fit
from cuefit.study import Result, Settings
from cuefit.study.appraisal import Appraisal


@pytest.fixture(scope="session")
def made_up():
    """Builds a result from given parameters and likelihoods, since drawing it needs no fit."""

    def build(table, values, advantage=None, statuses=None, converged=True, read=None, **options):
        trials = cuefit.read_trials(table, **(read or {}))
        advantage = advantage or {"selection": 20, "fusion": 0}
        by = ["subject"] if "subject" in trials.conditions else []
        records = []
        for place, (key, part) in enumerate(trials.groups(by)):
            estimates = tuple(
                Estimate(name, v, v / 10, 0.8 * v, 1.2 * v, (statuses or {}).get(name, "free"))
                for name, v in values.items()
            )
            for model, gain in advantage.items():
                height = -1000.0 + np.resize(gain, place + 1)[place]
                fit = Fit(model, height, len(part), 5, height, converged, estimates, values, (), "")
                records.append((key, fit))
        settings = Settings.of({"models": list(advantage), "by": by, "starts": 4, **options})
        run = {"versions": {"cuefit": cuefit.__version__}}
        appraisals = (Appraisal(),) * len(records)
        return Result(trials, settings, tuple(records), (), (), {}, run, appraisals)

    return build


@pytest.fixture(scope="session")
def answered():
    """Gives a design random answers: a figure must cope with them whatever they are."""

    def answer(design, kind="continuous", subjects=0):
        rng = np.random.default_rng(0)
        table = pd.concat([design.assign(subject=f"s{n}") for n in range(subjects)] or [design])
        blank = table.drop(columns="subject", errors="ignore")
        trials = cuefit.read_trials(blank, absent="none")
        noisy = trials.stimuli + rng.normal(0, 1, trials.stimuli.shape)
        reports = {"left-right": np.sign(noisy), "levels": noisy.round().clip(0, 4)}.get(
            kind, noisy
        )
        unity = np.where(trials.asked_unity, rng.integers(2, size=len(table)), np.nan)
        rating = np.where(trials.asked_rating, rng.integers(1, 4, size=len(table)), np.nan)
        if kind == "one-or-two":
            reports[unity == 1, 1] = reports[unity == 1, 0]
        filled = trials.with_responses(np.where(trials.asked, reports, np.nan), unity, rating).table
        return filled.assign(subject=table["subject"].to_numpy()) if subjects else filled

    return answer
