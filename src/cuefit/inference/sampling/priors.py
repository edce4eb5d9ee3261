"""Priors as users write them, tabulated over a link so that the sampler treats all alike."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from cuefit.errors import CuefitError, unknown
from cuefit.inference.sampling.links import Links

FAMILIES: dict[str, tuple[str, Callable[..., Any]]] = {
    "normal": ("mean, sd", stats.norm),
    "lognormal": ("median, sd of the log", lambda median, sd: stats.lognorm(sd, scale=median)),
    "halfnormal": ("sd", lambda sd: stats.halfnorm(scale=sd)),
    "gamma": ("shape, scale", lambda shape, scale: stats.gamma(shape, scale=scale)),
    "beta": ("a, b", lambda a, b: stats.beta(a, b)),
    "uniform": ("low, high", lambda low, high: stats.uniform(low, high - low)),
}
_N_NODES, _REACH, _NEGLIGIBLE = 2001, 25.0, 60.0


class Prior(NamedTuple):
    """A log density at evenly spaced nodes, with its moments. Several stack on a first axis."""

    nodes: np.ndarray
    log_density: np.ndarray
    mean: np.ndarray
    sd: np.ndarray


def parse(name: str, text: str) -> Any:
    """The SciPy distribution that text like `normal(0, 10)` stands for."""
    match = re.fullmatch(r"\s*(\w+)\s*\((.*)\)\s*", text)
    family = (match[1] if match else text).lower()
    if family not in FAMILIES:
        raise unknown(f"family for the prior of {name}", family, FAMILIES)
    arguments, make = FAMILIES[family]
    try:
        numbers = [float(each) for each in (match[2] if match else "").split(",")]
        if len(numbers) == arguments.count(",") + 1 and all(map(math.isfinite, numbers)):
            distribution = make(*numbers)
            if not np.isnan(distribution.support()).any():
                return distribution
    except ValueError:
        pass
    raise CuefitError(
        f"The prior of {name} cannot be {text!r}. Write {family}({arguments}), with finite "
        "numbers that give it a width."
    )


def is_uniform(distribution: Any) -> bool:
    return distribution.dist.name == "uniform"


def on_link(distribution: Any) -> Prior:
    """A prior that is stated on the link itself."""
    mean, sd = distribution.mean(), distribution.std()
    return _tabulated(distribution.logpdf, mean - _REACH * sd, mean + _REACH * sd)


def on_log(distribution: Any) -> Prior:
    """The prior of a spread, which is sampled as its log."""
    return _tabulated(lambda log: distribution.logpdf(np.exp(log)) + log, -_REACH, 10.0)


def on_value(distribution: Any, link: Links) -> Prior:
    """A prior in one parameter's own unit, cut at its bounds."""

    def log_density(nodes: np.ndarray) -> np.ndarray:
        values, slopes = link.values(nodes[:, None])
        return distribution.logpdf(values[:, 0]) + np.log(slopes[:, 0])

    return _tabulated(log_density, link.low[0] - _REACH, link.high[0] + _REACH)


def stacked(priors: list[Prior]) -> Prior:
    if not priors:
        return Prior(*np.zeros((2, 0, _N_NODES)), *np.zeros((2, 0)))
    return Prior(*map(np.array, zip(*priors, strict=True)))


def _tabulated(log_density: Callable[[np.ndarray], np.ndarray], low: float, high: float) -> Prior:
    """Closes in on the prior's mass. The sampler extends the table in straight lines."""
    for _ in range(3):
        nodes = np.linspace(low, high, _N_NODES)
        logs = np.nan_to_num(log_density(nodes), nan=-np.inf, neginf=-np.inf, posinf=-np.inf)
        if not np.isfinite(logs).any():
            raise CuefitError("It has no mass between the bounds. Change it, or them.")
        held = np.flatnonzero(logs > logs.max() - _NEGLIGIBLE)
        low, high = nodes[max(held[0] - 1, 0)], nodes[min(held[-1] + 1, _N_NODES - 1)]
    # Where the support ends, the density must fall steeply but keep a gradient.
    beyond = np.abs(np.arange(_N_NODES) - np.clip(np.arange(_N_NODES), held[0], held[-1]))
    logs = np.where(np.isfinite(logs), logs - logs.max(), -_NEGLIGIBLE - beyond)
    weights = np.exp(logs) / np.exp(logs).sum()
    mean = weights @ nodes
    return Prior(nodes, logs, mean, np.sqrt(weights @ (nodes - mean) ** 2))
