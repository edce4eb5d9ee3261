"""Probabilities sum to 1, agree with simulation and have the right gradients."""

from itertools import product

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.observer import Parameter, Prior, Soft, Strategy
from cuefit.testing import check_observer, check_part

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
QUESTIONS = [
    ("continuous", "auditory"),
    ("continuous", "auditory+visual"),
    ("continuous", "unity"),
    ("continuous", "auditory+visual+unity"),
    ("levels", "auditory"),
    ("levels", "auditory+visual"),
    ("levels", "auditory+unity"),
    ("left-right", "visual"),
    ("one-or-two", "auditory+visual"),
]
QUICK = {
    ("averaging", "continuous", "auditory+visual"),
    ("selection", "one-or-two", "auditory+visual"),
    ("matching", "continuous", "auditory"),
    ("criterion", "continuous", "unity"),
    ("stochastic", "continuous", "auditory+visual+unity"),
    ("fusion", "levels", "auditory+visual"),
    ("segregation", "left-right", "visual"),
    ("only_visual", "levels", "auditory"),
    ("criterion+cosine_noise", "continuous", "unity"),
}
PARTS = [
    "linear_noise",
    "cosine_noise(known=false)",
    "plateau_noise(auditory)",
    "power_noise",
    "bisensory_noise+gain+offset(visual)",
    "measurement_gain(auditory)",
    "uniform_prior",
    "mixture_prior(components=3)",
    "two_gaussian_prior(cut=20)",
    "linear_noise+laplace_prior",
    "stimulus_prior",
    "unity_threshold",
    "unity_matching",
    "sampled",
    "separate_motor+separate_lapses",
]
STRATEGIES = ["averaging", "selection", "matching", "soft_criterion"]


def cases(combinations):
    return [
        pytest.param(*each, marks=() if each in QUICK else pytest.mark.slow)
        for each in combinations
    ]


@pytest.mark.parametrize(
    ("model", "response", "ask"),
    cases((model, *each) for model, each in product(MODELS, QUESTIONS)),
)
def test_every_model_and_response_type(model, response, ask):
    check_observer(model, response, ask)


def crossed():
    """Each part meets locations and half of the other kinds of trial. Strategies take turns."""
    kinds = [QUESTIONS[k] for k in (0, 2, 6, 7, 8)]
    for (k, part), (turn, (response, ask)) in product(enumerate(PARTS), enumerate(kinds)):
        if turn and (k + turn) % 2 and "unity_" not in part:
            continue
        strategy = STRATEGIES[(k + turn // 2) % len(STRATEGIES)]
        if response == "one-or-two" and ("unity_" in part or "lapses" in part):
            strategy, part = "averaging", part.replace("+separate_lapses", "")
        yield f"{strategy}+{part}", response, ask
    for strategy, prior in product(STRATEGIES[:2], ("gaussian_prior", "laplace_prior")):
        yield f"{strategy}+{prior}+posterior_mass", "left-right", "auditory"
        yield f"{strategy}+{prior}+ratings", "continuous", "rating"
    yield "criterion+cosine_noise", "continuous", "unity"
    yield "matching+ratings", "continuous", "auditory+rating"
    yield "averaging+laplace_prior+ratings+separate_lapses", "left-right", "auditory+rating"
    yield "selection+ratings", "continuous", "auditory+unity+rating"


@pytest.mark.parametrize(("model", "response", "ask"), cases(crossed()))
def test_parts_cross_with_models_and_response_types(model, response, ask):
    check_observer(model, response, ask)


@pytest.mark.parametrize("model", ["averaging", "selection", "matching"])
def test_reports_without_motor_noise(model):
    check_observer(model, "continuous", "auditory", {"sigma_motor": 0})


@pytest.mark.slow
@pytest.mark.parametrize("model", ["averaging", "selection", "matching"])
@pytest.mark.parametrize("ask", ["auditory", "auditory+visual"])
def test_levels_with_motor_noise(model, ask):
    check_observer(model, "levels", ask, {"sigma_motor": 1.5})


@pytest.mark.parametrize("model", ["averaging+gain", "averaging+plateau_noise+laplace_prior"])
def test_a_lone_cue(model):
    check_observer(model, "continuous", "visual", stimuli={"visual": 4.0})


THREE_CUES = {"auditory": -4.0, "visual": 5.0, "tactile": 1.0}
TWO_DIMENSIONS = {"auditory__x": -2.0, "auditory__t": 3.0, "visual__x": 3.0, "visual__t": -2.0}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "response", "ask", "stimuli"),
    [
        ("averaging", "continuous", "auditory", THREE_CUES),
        ("averaging", "levels", "auditory+unity", THREE_CUES),
        ("averaging", "continuous", "auditory+visual", THREE_CUES),
        ("averaging", "continuous", "auditory__x+visual__x", TWO_DIMENSIONS),
        ("selection", "continuous", "visual", THREE_CUES),
        ("selection", "levels", "visual", THREE_CUES),
        ("matching", "continuous", "auditory+visual", THREE_CUES),
        ("matching+all_or_none", "levels", "auditory+visual", THREE_CUES),
        ("criterion", "continuous", "unity", THREE_CUES),
        ("averaging", "left-right", "auditory__x", TWO_DIMENSIONS),
        ("selection", "continuous", "unity", TWO_DIMENSIONS),
        ("matching", "continuous", "auditory__t", TWO_DIMENSIONS),
    ],
)
def test_three_cues_and_two_dimensions(model, response, ask, stimuli):
    check_observer(model, response, ask, stimuli=stimuli)


@pytest.mark.slow
def test_a_prior_on_the_experiments_own_pairs():
    pairs = pd.DataFrame([(-6, -6), (6, 6), (-6, 6), (6, 0), (0, 0)], columns=["stim_a", "stim_v"])
    design = cuefit.read_trials(pairs.loc[pairs.index.repeat(8000)].assign(ask="unity"))
    values = {"p_common": 0.6, "sigma_a": 4, "sigma_v": 3}
    trials = cuefit.simulate(design, "averaging+pair_prior", values, seed=0)
    said = trials.unity.reshape(5, -1)
    chance = np.exp(cuefit.log_likelihood(trials, "averaging+pair_prior", values)).reshape(5, -1)
    np.testing.assert_allclose(
        np.where(said, chance, 1 - chance)[:, 0], said.mean(axis=1), atol=0.02
    )


class Unnormalised(Strategy):
    def choice(self, n_structures):
        return Overconfident()


class Overconfident(Soft):
    def either(self, signal, p):
        return 0.7 + 0 * signal, 0.6 + 0 * signal


def test_the_checker_catches_a_faulty_part():
    with pytest.raises(AssertionError, match=r"probabilities sum to 1\.2"):
        check_part(Unnormalised())


class BellWithoutItsFactor(Prior):
    parameters = (Parameter("width", 1.0, (0.1, 10), unit="length"),)

    def density(self, source, p):
        return jnp.exp(-((source / p["width"]) ** 2) / 2)


def test_the_checker_catches_a_prior_that_is_not_normalised():
    with pytest.raises(AssertionError, match=r"integrates to 25\.07"):
        check_part(BellWithoutItsFactor(), {"width": 10})
