"""Accuracy at parameters drawn over the whole plausible range."""

import numpy as np
import oracle
import pandas as pd
import pytest

import cuefit
from cuefit.likelihood import Likelihood
from cuefit.observer.binding import splits_in

LEVELS = (-15.0, -5.0, 5.0, 15.0)
EDGES = dict(zip(LEVELS, [(-np.inf, -10), (-10, 0), (0, 10), (10, np.inf)], strict=True))
RANGES = {
    "sigma_auditory": (0.5, 25),
    "sigma_visual": (0.3, 12),
    "sigma_prior": (2, 200),
    "sigma_motor": (0.05, 5),
}


def drawn_trials(model, response, ask, n, seed=0, **ranges):
    """Trials that each have parameters of their own. A third get responses from other values."""
    rng = np.random.default_rng(seed)

    def draw():
        spreads = {
            name: np.exp(rng.uniform(*np.log(ends), n)) if ends else np.zeros(n)
            for name, ends in (RANGES | ranges).items()
        }
        p_common = 1 / (1 + np.exp(rng.uniform(-4.5, 4.5, n)))
        return pd.DataFrame(spreads).assign(p_common=p_common, prior_mean=rng.uniform(-15, 15, n))

    def named(frame):
        return {f"{name}[row={row}]": frame.loc[row, name] for name in frame for row in range(n)}

    stimuli = rng.uniform(-24, 24, (2, n))
    stimuli[1, ::2] = stimuli[0, ::2] + rng.normal(0, 5, len(stimuli[0, ::2]))
    design = pd.DataFrame({"stim_auditory": stimuli[0], "stim_visual": stimuli[1], "row": range(n)})
    options = {"levels": LEVELS} if response == "levels" else {"response_range": (-60, 60)}
    design = cuefit.read_trials(design.assign(ask=ask), response=response, **options)
    values, others = draw(), draw()
    others[np.arange(n) % 3 > 0] = values
    return cuefit.simulate(design, model, named(others), seed=seed), values, named(values)


KINDS = [
    ("continuous", "auditory", {"sigma_motor": None}),
    ("continuous", "auditory", {}),
    ("continuous", "auditory+visual", {}),
    ("continuous", "auditory+unity", {}),
    ("continuous", "unity", {}),
    ("one-or-two", "auditory+visual", {}),
    ("levels", "auditory", {"sigma_motor": None}),
    ("levels", "auditory+visual", {"sigma_motor": None}),
    ("levels", "auditory+unity", {}),
]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["averaging", "selection", "matching"])
@pytest.mark.parametrize(("response", "ask", "ranges"), KINDS)
def test_the_chosen_rule_agrees_with_a_far_finer_one(model, response, ask, ranges):
    trials, _, values = drawn_trials(model, response, ask, 150, **ranges)
    values |= {"lapse": 1e-4}
    likelihood = Likelihood(trials, cuefit.Observer(model), split=splits_in(values), fixed=values)
    vector = likelihood.binding.vector(values)
    likelihood.refine(vector)
    chosen = likelihood.evaluate(vector)[0]
    for block in likelihood.blocks:
        axes, levels = list(block.rule.axes), block.cells.levels.copy()
        levels[axes] = np.clip(levels[axes] + 1, 3, 6)
        block.use(block.cells._replace(levels=levels), block.reach + 1.5)
    np.testing.assert_allclose(chosen, likelihood.evaluate(vector)[0], atol=1e-3, rtol=0)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["averaging", "selection", "matching"])
@pytest.mark.parametrize(("response", "ask"), [each[:2] for each in KINDS[1:4] + KINDS[8:]])
def test_against_a_brute_force_grid(model, response, ask):
    trials, frame, values = drawn_trials(model, response, ask, 12, seed=1, sigma_motor=(0.7, 5))
    edges = EDGES if response == "levels" else None
    expected = np.log(
        [
            oracle.likelihood(model, frame.loc[row], trial.dropna(), edges) + 1e-300
            for row, trial in trials.table.iterrows()
        ]
    )
    within_the_grid = expected > -18
    assert within_the_grid.sum() >= 7
    found = cuefit.log_likelihood(trials.select(within_the_grid), model, values)
    np.testing.assert_allclose(found, expected[within_the_grid], atol=1e-3, rtol=0)


def test_averaging_without_motor_noise_against_bisection():
    trials, frame, values = drawn_trials(
        "averaging", "continuous", "auditory", 24, sigma_motor=None
    )
    expected = np.log(
        [
            oracle.averaged_density(frame.loc[row], *trials.stimuli[row], trials.reports[row, 0])
            + 1e-300
            for row in range(len(trials))
        ]
    )
    within_the_grid = expected > -30
    assert within_the_grid.sum() >= 18
    found = cuefit.log_likelihood(trials.select(within_the_grid), "averaging", values)
    np.testing.assert_allclose(found, expected[within_the_grid], atol=1e-3, rtol=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "ask"),
    [
        ("averaging", "auditory"),
        ("averaging", "auditory+visual"),
        ("averaging", "auditory+visual+tactile"),
        ("matching", "auditory+visual+tactile"),
        ("selection", "auditory"),
        ("selection", "auditory+visual"),
        ("selection", "auditory+visual+tactile"),
    ],
)
def test_three_cues_against_a_brute_force_grid(model, ask):
    rng = np.random.default_rng(2)
    for _ in range(12):
        cues = ("auditory", "visual", "tactile")
        p = {f"sigma_{cue}": np.exp(rng.uniform(0, 2.1)) for cue in cues}
        p |= {"p_common": rng.uniform(0.1, 0.9), "p_pair": rng.uniform(0.1, 0.9)}
        p |= {"sigma_prior": rng.uniform(6, 40), "prior_mean": rng.uniform(-8, 8)}
        p |= {"sigma_motor": rng.uniform(0.8, 3)}
        stimuli = {f"stim_{cue}": rng.normal(0, 7) for cue in cues}
        design = pd.DataFrame(stimuli | {"ask": ask}, index=[0])
        design = cuefit.read_trials(design, response="continuous", response_range=(-60, 60))
        trials = cuefit.simulate(design, model, p, seed=rng)
        trial = trials.table.iloc[0].dropna()
        if model == "selection":
            expected = np.log(oracle.three_cue_selection(p, trial))
        else:
            expected = np.log(oracle.three_cue_likelihood(model, p, trial))
        found = cuefit.log_likelihood(trials, model, p)[0]
        print(f"{found - expected:.5f}")
        assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "ask"),
    [
        ("averaging", "auditory"),
        ("averaging", "visual"),
        ("averaging", "auditory+visual"),
        ("matching", "auditory"),
        ("selection", "visual"),
        ("fusion", "auditory"),
    ],
)
def test_steep_noise_and_a_peaked_prior_against_a_brute_force_grid(model, ask):
    """In all of these the estimates fold back."""
    rng, name = np.random.default_rng(3), f"{model}+plateau_noise+laplace_prior(cut=45)"
    for _ in range(4):
        p = {"p_common": rng.uniform(0.3, 0.95), "sigma_motor": rng.uniform(0.12, 0.5)}
        p |= {"sigma_prior": rng.uniform(4, 15), "mix_weight": rng.uniform(0.3, 1)}
        p |= {"laplace_scale": rng.uniform(0.5, 3)}
        for cue in ("auditory", "visual"):
            p[f"sigma_{cue}"], p[f"noise_growth_{cue}"] = rng.uniform(1, 3), rng.uniform(2, 5)
            p[f"noise_rate_{cue}"] = rng.uniform(0.1, 0.8)
        design = pd.DataFrame(
            rng.uniform(-15, 15, (10, 2)), columns=["stim_auditory", "stim_visual"]
        )
        design = cuefit.read_trials(design.assign(ask=ask), response_range=(-45, 45))
        trials = cuefit.simulate(design, name, p, seed=rng)
        expected = np.log(oracle.eccentric_likelihoods(model, p, trials.table))
        found = cuefit.log_likelihood(trials, name, p)
        print(np.abs(found - expected).max().round(5))
        np.testing.assert_allclose(found, expected, atol=1e-3, rtol=0)
