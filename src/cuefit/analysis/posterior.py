"""From chains to named quantities, their diagnostics, and ArviZ's output."""

import warnings
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from cuefit.inference.sampling.layout import Cell, Layout

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)  # ArviZ 0.23 announces its successor.
    import arviz as az

_DIMS = ("chain", "draw")
_MOST_PAIRED_LEVELS = 6
_STEADY = 1e-3


class Quantity(NamedTuple):
    about: dict[str, Any]
    """The columns that name it in a table."""
    draws: np.ndarray
    """Chains x draws."""


def subject_quantities(
    layout: Layout, links: np.ndarray, subjects: Sequence[str], reached: Sequence[Sequence[bool]]
) -> Iterator[Quantity]:
    """Each subject's parameters in their own units, where that subject's trials reach them."""
    values = layout.links.values(links)[0]
    for (s, subject), (k, name) in product(enumerate(subjects), enumerate(layout.links.names)):
        if reached[s][k]:
            about = {"level": "subject", "subject": subject, "parameter": name}
            yield Quantity(about, values[:, :, s, k])


def population_quantities(
    layout: Layout, means: np.ndarray, spreads: np.ndarray
) -> Iterator[Quantity]:
    """The median subject of each cell, and the standard deviations between subjects' links."""
    values = _cell_values(layout, means)["value"]
    for place, cell in enumerate(layout.cells):
        about = {"level": "population", "subject": "", "parameter": cell.name}
        yield Quantity(about, values[..., place])
    for place, name in enumerate(layout.spreads):
        yield Quantity({"level": "spread", "subject": "", "parameter": name}, spreads[..., place])


def effect_quantities(layout: Layout, means: np.ndarray, subject: str) -> Iterator[Quantity]:
    """Differences between levels, and differences of those, in own units and on the link."""
    scales = _cell_values(layout, means)
    for base in dict.fromkeys(cell.base for cell in layout.cells):
        for (contrast, weights), scale in product(_contrasts(layout.cells, base), scales):
            about = {"subject": subject, "parameter": base, "contrast": contrast, "scale": scale}
            yield Quantity(about, scales[scale] @ weights)


def summarised(quantities: Sequence[Quantity]) -> pd.DataFrame:
    """A row for each, with its central 95% interval and ArviZ's rank-normalised diagnostics."""
    draws = np.stack([each.draws for each in quantities], axis=-1)
    data = xr.Dataset({"x": ((*_DIMS, "quantity"), draws)})
    lower, median, upper = np.quantile(draws, [0.025, 0.5, 0.975], axis=(0, 1))
    with np.errstate(divide="ignore", invalid="ignore"):  # A chain that never moved has no R-hat.
        diagnostics = {
            "r_hat": az.rhat(data),
            "ess_bulk": az.ess(data, method="bulk"),
            "ess_tail": az.ess(data, method="tail", prob=(0.05, 0.95)),
        }
    return pd.DataFrame([each.about for each in quantities]).assign(
        mean=draws.mean(axis=(0, 1)),
        sd=draws.std(axis=(0, 1), ddof=1),
        lower=lower,
        median=median,
        upper=upper,
        p_positive=(draws > 0).mean(axis=(0, 1)),
        **{name: each["x"].to_numpy() for name, each in diagnostics.items()},
    )


def inference_data(
    quantities: Sequence[Quantity],
    statistics: dict[str, np.ndarray],
    log_likelihood: np.ndarray,
    owners: np.ndarray,
    thinning: int,
) -> xr.DataTree:
    """ArviZ's groups. `owners` is the subject of each trial in `log_likelihood`."""
    subjects = list(dict.fromkeys(owners.tolist()))
    shape = quantities[0].draws.shape
    variables: dict[str, tuple[tuple[str, ...], np.ndarray]] = {}
    for about, draws in quantities:
        # netCDF reads a slash as a path.
        name = "population_" * (about["level"] == "population") + about["parameter"].replace(
            "/", "∕"
        )
        if about["level"] != "subject":
            variables[name] = _DIMS, draws
            continue
        if name not in variables:
            variables[name] = (*_DIMS, "subject"), np.full((*shape, len(subjects)), np.nan)
        variables[name][1][..., subjects.index(about["subject"])] = draws
    coords = {"chain": np.arange(shape[0]), "draw": np.arange(shape[1])}
    thinned = coords | {"draw": coords["draw"][::thinning], "trial": np.arange(len(owners))}
    groups = {
        "posterior": xr.Dataset(variables, coords | {"subject": subjects}),
        "sample_stats": xr.Dataset({n: (_DIMS, each) for n, each in statistics.items()}, coords),
        "log_likelihood": xr.Dataset(
            {"response": ((*_DIMS, "trial"), log_likelihood)},
            thinned | {"trial_subject": ("trial", owners)},
        ),
    }
    return xr.DataTree.from_dict(groups)


def to_netcdf(tree: xr.DataTree) -> bytes:
    return bytes(tree.to_netcdf(engine="h5netcdf"))


def from_netcdf(content: bytes) -> Any:
    """What the installed ArviZ works on: an InferenceData, or from version 1 a DataTree."""
    return az.from_netcdf(BytesIO(content), engine="h5netcdf")


def leave_one_out(tree: xr.DataTree, relative_efficiency: float) -> pd.DataFrame:
    """Each subject's PSIS-LOO over trials, with the number of trials for which it is unreliable."""
    pointwise = tree["log_likelihood"].to_dataset().astype(float)
    logs = pointwise["response"].to_numpy()
    fitted = np.logaddexp.reduce(logs, axis=(0, 1)) - np.log(logs[..., 0].size)
    left_out, doubtful = fitted.copy(), np.zeros(len(fitted), dtype=bool)
    # A trial that the parameters do not touch has no tail to smooth, and leaves no gap.
    if (varied := np.ptp(logs, axis=(0, 1)) > _STEADY).any():
        data = xr.DataTree.from_dict({"log_likelihood": pointwise.isel(trial=varied)})
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # High Pareto shapes are counted instead.
            loo = az.loo(from_netcdf(to_netcdf(data)), pointwise=True, reff=relative_efficiency)
        left_out[varied] = loo.elpd_i if hasattr(loo, "elpd_i") else loo.loo_i
        doubtful[varied] = loo.pareto_k > loo.good_k
    owners = pointwise["trial_subject"].to_numpy()
    trials = pd.DataFrame(
        {"subject": owners, "loo": left_out, "fitted": fitted, "doubtful": doubtful}
    ).groupby("subject", sort=False)
    return pd.DataFrame(
        {
            "n_trials": trials.size(),
            "loo": trials["loo"].sum(),
            "se": trials["loo"].std() * np.sqrt(trials.size()),
            "p_loo": trials["fitted"].sum() - trials["loo"].sum(),
            "high_pareto_k": trials["doubtful"].sum(),
        }
    ).reset_index()


def _cell_values(layout: Layout, means: np.ndarray) -> dict[str, np.ndarray]:
    links = means @ layout.cell_design.T
    own = layout.links.only([cell.place for cell in layout.cells])
    return {"value": own.values(links)[0], "link": links}


def _contrasts(cells: Sequence[Cell], base: str) -> Iterator[tuple[str, np.ndarray]]:
    """Each contrast's name and weight for every cell. Other conditions are averaged over."""
    table = pd.DataFrame([cell.levels if cell.base == base else {} for cell in cells])
    differences = []
    for column in table:
        levels = table[column].dropna().unique().tolist()
        pairs = list(combinations(levels, 2))
        pairs = pairs if len(levels) <= _MOST_PAIRED_LEVELS else pairs[: len(levels) - 1]
        differences += [(column, first, second) for first, second in pairs]
    crossed = [pair for pair in combinations(differences, 2) if pair[0][0] != pair[1][0]]
    for terms in [*((each,) for each in differences), *crossed]:
        weights, complete = np.zeros(len(cells)), True
        for sides in product((1, 2), repeat=len(terms)):
            inside = np.all(
                [table[t[0]] == t[side] for t, side in zip(terms, sides, strict=True)], 0
            )
            complete &= bool(inside.any())
            weights += (-1) ** sides.count(1) * inside / max(inside.sum(), 1)
        if complete:
            yield " x ".join(f"{column}: {b} - {a}" for column, a, b in terms), weights
