"""Checks for a part that you wrote: that it is normalised, differentiable and can be simulated."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.integrate import tanhsinh
from scipy.stats import binom

from cuefit.inference import FitOptions
from cuefit.inference.problem import likelihood_for
from cuefit.inference.space import Space
from cuefit.io import read_trials
from cuefit.likelihood import log_likelihood
from cuefit.observer import Observer, Part, Prior, StimulusPrior, Strategy, as_observer, simulate
from cuefit.trials import Trials

STIMULI = {"auditory": -4.0, "visual": 5.0, "tactile": 1.0}
LEVELS, RATINGS, SPAN = (-8.0, -2.0, 3.0, 9.0), (1.0, 2.0, 3.0, 4.0), 36.0
N_SIMULATED = 40_000
_TYPICAL = {"sigma_auditory": 4.0, "sigma_visual": 2.5, "sigma_motor": 2.5, "lapse": 0.03}


def check_part(part: Part, values: Mapping[str, float] | None = None) -> None:
    """Raise an AssertionError unless an observer with this part passes `check_observer`.

    It is tried on a location, on a left-right answer and on a unity report.
    """
    observer = Observer(part) if isinstance(part, Strategy) else Observer("averaging", part)
    check_observer(observer, "continuous", "auditory", values)
    check_observer(observer, "left-right", "visual", values)
    check_observer(observer, "continuous", "unity", values)


def check_observer(
    model: str | Observer,
    response: str,
    ask: str,
    values: Mapping[str, float] | None = None,
    stimuli: Mapping[str, float] | None = None,
) -> None:
    """Raise an AssertionError unless the likelihood of one kind of trial is sound.

    Over all possible responses it must sum to 1 and agree with simulation, and its gradient must
    agree with finite differences. `ask` joins the reports with "+", as in "auditory+unity". The
    stimuli lie within ±10, and parameters that `values` leaves out are near their starts.
    """
    observer = as_observer(model)
    stimuli = stimuli or {cue: STIMULI[cue] for cue in ("auditory", "visual")}
    given = {f"stim_{cue}": value for cue, value in stimuli.items()}
    cues = [cue for cue in stimuli if cue in ask.split("+")]
    nodes = _all_responses(response, cues, ask.split("+")).assign(**given)
    trials = _as_trials(nodes.drop(columns=["weight", "cell"]), response)
    values = dict(values or {})
    zeros = {name: value for name, value in values.items() if value == 0}
    freed = {name: (0, np.inf) for name, value in values.items() if value and "motor" in name}
    options = FitOptions(fix=zeros, bounds=freed)
    space = Space(likelihood_for(trials, observer, options), options)
    usual = space.values(space.centre + np.random.default_rng(0).uniform(0.1, 0.3, len(space)))
    typical = {name: _TYPICAL[name] for name in space.names if name in _TYPICAL}
    typical |= {name: _TYPICAL["sigma_motor"] for name in space.names if "motor" in name}
    values = usual | typical | values

    _check_prior(observer, values)
    mass = np.exp(log_likelihood(trials, observer, values)) * nodes["weight"]
    what = f"{observer.name}, asked for {ask} ({response})"
    _require(abs(mass.sum() - 1) < 2e-3, f"{what}: the probabilities sum to {mass.sum():.5f}.")

    simulated = simulate(trials.select(np.zeros(N_SIMULATED, dtype=int)), observer, values, seed=0)
    expected = mass.groupby(nodes["cell"]).sum().clip(1e-12, 1 - 1e-12)
    counts = _cells(simulated.table, response).value_counts().reindex(expected.index, fill_value=0)
    tails = np.minimum(
        binom.cdf(counts, N_SIMULATED, expected), binom.sf(counts - 1, N_SIMULATED, expected)
    )
    worst = expected.index[tails.argmin()]
    _require(
        tails.min() * len(tails) > 1e-4,
        f"{what}: {counts[worst]} simulated trials fall where the likelihood expects "
        f"{expected[worst] * N_SIMULATED:.1f}.",
    )
    _check_gradient(simulated.select(slice(12)), observer, options, values, what)


def _check_prior(observer: Observer, values: Mapping[str, float]) -> None:
    """Responses sum to 1 under any prior, but its own total shifts the odds of one cause."""
    prior = observer.part(Prior)
    if prior is None or isinstance(prior, StimulusPrior):
        return
    p = {each.name: values.get(each.name, each.default or each.start) for each in prior.needs()}
    low, high = map(float, prior.limits(p))
    peak = np.clip(p.get("prior_mean", 0.0), low, high)
    halves = tanhsinh(lambda s: np.array(prior.density(s, p)), [low, peak], [peak, high])
    total = halves.integral.sum()
    _require(abs(total - 1) < 1e-3, f"The density of {prior.name} integrates to {total:.4g}.")


def _check_gradient(
    trials: Trials, observer: Observer, options: FitOptions, values: Mapping[str, float], what: str
) -> None:
    likelihood = likelihood_for(trials, observer, options)
    space = Space(likelihood, options)
    u, step = space.at(values), 1e-3
    vector, slopes = space.vector(u)
    likelihood.refine(vector, 2e-5, of_tables=0.0)
    scores = slopes @ likelihood.evaluate(vector)[1]
    for name, score, nudge in zip(space.names, scores, step * np.eye(len(u)), strict=True):
        above, below = (likelihood.evaluate(space.vector(u + s * nudge)[0])[0] for s in (1, -1))
        error = np.abs((above - below) / (2 * step) - score).max()
        _require(
            error < 2e-3 * (1 + np.abs(score).max()),
            f"{what}: the derivative by {name} is off by {error:.2g}.",
        )


def _all_responses(response: str, cues: Sequence[str], asked: Sequence[str]) -> pd.DataFrame:
    """Every discrete response, and quadrature nodes over the continuous ones, in cells."""
    if response in ("levels", "left-right"):
        levels = LEVELS if response == "levels" else (-1.0, 1.0)
        points = [(level, 1.0) for level in levels]
    else:
        # A lone report may have no motor noise, and then has narrow peaks.
        n_panels = 144 if len(cues) == 1 else 12
        nodes, weights = np.polynomial.legendre.leggauss(4)
        half = SPAN / n_panels
        centres = np.linspace(half - SPAN, SPAN - half, n_panels)
        points = [
            (c + half * x, half * w) for c in centres for x, w in zip(nodes, weights, strict=True)
        ]
    axes = {f"resp_{cue}": points for cue in cues}
    if "unity" in asked or (response == "one-or-two" and len(cues) == 2):
        axes["resp_unity"] = [(0.0, 1.0), (1.0, 1.0)]
    if "rating" in asked:
        axes["rating"] = [(level, 1.0) for level in RATINGS]
    crossed = np.array(list(product(*axes.values())))
    table = pd.DataFrame(crossed[..., 0], columns=list(axes)).assign(
        weight=crossed[..., 1].prod(axis=1)
    )
    if response == "one-or-two" and len(cues) == 2:
        single = table["resp_unity"] == 1
        table.loc[single, "weight"] **= 0.5
        table = table[~single | (table.iloc[:, 0] == table.iloc[:, 1])].reset_index(drop=True)
    return table.assign(cell=_cells(table, response))


def _cells(table: pd.DataFrame, response: str) -> pd.Series:
    """A name for each response, shared by the continuous ones that are close."""
    responses = table.filter(regex="^(resp_|rating$)").sort_index(axis=1).dropna(axis=1)
    if response in ("continuous", "one-or-two"):
        located = responses.columns.difference(["resp_unity", "rating"])
        responses[located] = np.floor(responses[located] / (SPAN / 6))
    return (responses + 100) @ 1000.0 ** np.arange(responses.shape[1])


def _as_trials(table: pd.DataFrame, response: str) -> Trials:
    options: dict = {"absent": "none"} | ({"levels": LEVELS} if response == "levels" else {})
    if response in ("continuous", "one-or-two"):
        options["response_range"] = -SPAN, SPAN
    trials = read_trials(table, response=response, **options)
    formats = tuple(replace(each, resolution=1e-3) for each in trials.formats)
    return replace(
        trials, formats=formats, stimulus_range=dict.fromkeys(trials.dimensions, (-10, 10))
    )


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise AssertionError(message)
