"""Two ways to fit the published likelihood: as its authors did, and to its optimum."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import qmc

from cuefit.papers.mohl2020.likelihood import MODELS, PARAMETERS, Binned, negative_log_likelihood
from cuefit.study import executor_for

Optimum = tuple[np.ndarray, float]
LEAST_SIGMA = 0.1
START_GRID = list(
    product((0.5, 3.25, 6), (1, 8, 15), (5, 22.5, 40), (0.1, 0.5, 0.9), (0.01, 0.13, 0.25))
)
_TOLERANCE = 0.01
# In the order of PARAMETERS: a typical observer, and the corner where MS gains its excess mass.
_TYPICAL = np.array([4.0, 1.2, 10.0, 0.5, 0.2])
_ALL_LAPSES = np.array([1e-4, 0.999])
_STEPS = np.array([0.25, 0.25, 0.5, 1.0, 0.15])


def rerun(data: Binned) -> dict[str, Optimum]:
    """The published procedure: one Nelder-Mead run from the best grid point, inside the wall."""

    @cache
    def walled(point: tuple[float, ...], model: str) -> float:
        if min(point[:3]) <= LEAST_SIGMA or not all(0 <= share <= 1 for share in point[3:]):
            return np.inf
        task, rule = model.split("_")
        if task == "joint":  # Its terms were scored at the same grid points.
            return walled(point, "unity_Bay") + walled(point, f"localization_{rule}")
        return negative_log_likelihood(np.array(point), data, model, wall=True)

    fits = {}
    for model in MODELS:
        start = START_GRID[np.argmin([walled(point, model) for point in START_GRID])]
        result = minimize(
            lambda point, model: walled(tuple(point), model),
            start,
            args=(model,),
            method="Nelder-Mead",
            options={"xatol": _TOLERANCE, "fatol": _TOLERANCE},
        )
        fits[model] = result.x, result.fun
    return fits


def optimise(data: Binned) -> dict[str, Optimum]:
    """The best points found without the wall. The likelihood has steps, so none is proven best.

    The smooth models go first, and start the others.
    """
    fits = {}
    for rule in ("MA", "PF"):
        fits[f"localization_{rule}"] = _search(data, f"localization_{rule}", [_TYPICAL], 0)
    smooth = fits["localization_MA"][0]
    corner = np.r_[smooth[:3], _ALL_LAPSES]
    fits["localization_MS"] = _search(data, "localization_MS", [smooth, corner], 2)
    fits["joint_MA"] = _search(data, "joint_MA", [smooth, _TYPICAL], 2)
    starts = [fits["joint_MA"][0], fits["localization_MS"][0]]
    fits["joint_MS"] = _search(data, "joint_MS", starts, 2)
    starts = [np.r_[fits["localization_PF"][0][:4], _TYPICAL[4]], _TYPICAL]
    fits["joint_PF"] = _search(data, "joint_PF", starts, 1)
    fits["unity_Bay"] = _search(data, "unity_Bay", _unity_starts(data), 2)
    rate = np.r_[np.ones(3), data.ones.sum() / data.n_trials, 0]
    fits["unity_PF"] = rate, negative_log_likelihood(rate, data, "unity_PF")
    return fits


def fit_published(tables: Mapping[Hashable, pd.DataFrame]) -> pd.DataFrame:
    """Fit every published model to every table of trials, both ways, on all cores."""
    with executor_for() as cores:
        jobs = [
            cores.submit(_rows, unit, Binned.of(table), method, fitter)
            for method, fitter in (("rerun", rerun), ("optimum", optimise))
            for unit, table in tables.items()
        ]
        fits = pd.DataFrame(row for job in jobs for row in job.result())
    # The authors count five parameters for every model, used or not.
    return fits.assign(bic=2 * fits["nll"] + len(PARAMETERS) * np.log(fits["n_trials"]))


def _rows(
    unit: Hashable, data: Binned, method: str, fitter: Callable[[Binned], dict[str, Optimum]]
) -> list[dict]:
    fits = fitter(data)
    return [
        {"method": method, "unit": unit, "model": model}
        | dict(zip(PARAMETERS, fits[model][0], strict=True))
        | {"nll": fits[model][1], "n_trials": data.n_trials}
        for model in MODELS
    ]


def _unity_starts(data: Binned, tried: int = 512, kept: int = 5) -> list[np.ndarray]:
    """The best of a fixed spread of points: counts of saccades leave many local optima."""
    low, high = [-1.5, -1.5, 0.5, -3, 0.05], [2.2, 2.2, 4, 6, 0.9]
    points = [_bounded(free) for free in qmc.scale(qmc.Sobol(5, rng=0).random(tried), low, high)]
    values = [negative_log_likelihood(point, data, "unity_Bay") for point in points]
    return [points[index] for index in np.argsort(values)[:kept]]


def _search(data: Binned, model: str, starts: Iterable[np.ndarray], restarts: int) -> Optimum:
    """Nelder-Mead from each start, then afresh from the best, to get off the step it stands on."""

    def descend(free: np.ndarray, size: float) -> tuple[np.ndarray, float]:
        simplex = np.vstack([free, free + size * np.diag(_STEPS)])
        result = minimize(
            lambda free: negative_log_likelihood(_bounded(free), data, model),
            free,
            method="Nelder-Mead",
            options={"initial_simplex": simplex, "xatol": np.inf, "fatol": 0.02, "maxfev": 500},
        )
        return result.x, result.fun

    free, value = min((descend(_free(start), 1) for start in starts), key=lambda fit: fit[1])
    for turn in range(1, restarts + 1):
        free, value = descend(free, (-0.6) ** turn)
    return _bounded(free), value


def _free(point: np.ndarray) -> np.ndarray:
    p_common = np.clip(point[3], 1e-4, 1 - 1e-4)
    return np.r_[np.log(point[:3] - LEAST_SIGMA), logit(p_common), np.arcsin(np.sqrt(point[4]))]


def _bounded(free: np.ndarray) -> np.ndarray:
    sigmas = LEAST_SIGMA + np.exp(np.clip(free[:3], -10, 10))
    return np.array([*sigmas, expit(free[3]), np.sin(free[4]) ** 2])
