"""The comparison of models, and their parameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from cuefit.analysis.binning import number
from cuefit.errors import unknown
from cuefit.plots.sources import strokes
from cuefit.plots.style import (
    FAINT,
    FONT,
    INK,
    Margins,
    Target,
    add_legend,
    axes_in,
    legend_shape,
    model_colours,
    name_axes,
    plain,
    room_for_ticks,
    width_of,
)
from cuefit.study import Result
from cuefit.study.findings import scale_of, short_names
from cuefit.study.ranking import ranked_models
from cuefit.trials import label
from cuefit.trials.table import SUBJECT

MOST_MODELS, MOST_NAMED, FEW_FITS = 20, 28, 8
MARKERS = "os^DvP<>X*"


def plot_comparison(result: Result, ax: Target = None) -> Axes:
    """Each model's frequency in the population, with one standard deviation.

    For one subject it is each model's evidence below the best, on the scale of BIC.
    """
    ax, models = _rows_of_models(result, ax, 3.0, Margins())
    colours = [model_colours(result.settings.models)[model] for model in models]
    rows = np.arange(len(models))
    if len(result.evidence.by_subject) == 1:
        evidence = result.evidence.by_subject.iloc[0]
        lengths = 2 * (evidence.max() - evidence[models]).to_numpy()
        for row, length in enumerate(lengths):
            text = f"{length:,.1f}" if row else "best"
            ax.annotate(
                text, (length, row), (3, 0), textcoords="offset points", va="center", size=FONT - 1
            )
        ax.set_xlim(0, max(1.25 * lengths.max(), 10))
        name_axes(ax, f"{scale_of(result.evidence.measure)} above the best model", "model")
    else:
        table = result.comparison.set_index("model").loc[models]
        lengths, spread = table["frequency"].to_numpy(), table["frequency_sd"].to_numpy()
        ax.plot(*strokes(lengths - spread, rows, lengths + spread, rows), color=INK, linewidth=1)
        ax.axvline(1 / len(result.comparison), color=FAINT, linestyle=":", linewidth=1)
        ax.set_xlim(0, 1)
        name_axes(ax, "frequency in the population", "model")
    ax.barh(rows, lengths, 0.7, color=colours)
    ax.locator_params(axis="x", nbins=4)
    return ax


def plot_attributions(result: Result, ax: Target = None) -> Axes:
    """Each subject's probability of each model, from white at 0 to the model's colour at 1."""
    table = result.group.attributions
    names = _names([name if isinstance(name, tuple) else (name,) for name in table.index])
    width = float(np.clip(0.2 * len(table), 2.4, 5.6))
    ax, models = _rows_of_models(result, ax, width, Margins(bottom=_room_for(names)))
    chances = table[models].to_numpy().T
    if not names:
        chances = chances[:, np.lexsort([-chances.max(axis=0), chances.argmax(axis=0)])]
    colours = np.array([to_rgb(model_colours(result.settings.models)[model]) for model in models])
    ax.imshow(1 - chances[..., None] * (1 - colours[:, None]), aspect="auto", interpolation="none")
    _name_fits(ax, names, np.arange(len(table)), len(table), "subject", "their best model")
    ax.set_ylabel("model", fontsize=FONT)
    return ax


def plot_parameter(
    result: Result, parameter: str, model: str | None = None, ax: Target = None
) -> Axes:
    """One parameter of each fit, with its 95% interval, and the median of all as a dotted line.

    `model` is by default the leading one. A split parameter has a marker for each level. An open
    marker is an estimate on a bound, or one that the data do not identify.
    """
    model = model or ranked_models(result)[0]
    if model not in result.settings.models:
        raise unknown("fitted model", model, result.settings.models)
    table = result.parameters_of(model)
    base = table["parameter"].str.partition("[")[0]
    if parameter not in set(base):
        raise unknown(f"parameter of {model}", parameter, base.unique())
    table = table[base == parameter]
    fit, keys = pd.factorize(pd.Series([tuple(row) for row in table[result.by].to_numpy()]))
    names, places, unit = (
        _names(list(keys)),
        np.arange(len(keys), dtype=float),
        ", ".join(result.by),
    )
    subjects = result.fits.loc[result.fits["model"] == model].get(SUBJECT)
    if subjects is not None and 1 < subjects.nunique() < len(keys) and len(keys) > FEW_FITS:
        # Naming every recording would crowd the axis, so each subject's stand together.
        owner, owners = pd.factorize(subjects, use_na_sentinel=False)
        order = np.argsort(np.argsort(owner, kind="stable"))
        names, unit = _names([(name,) for name in owners]), f"{unit}, by subject"
        fit, places = order[fit], np.bincount(owner, order) / np.bincount(owner)
        names = names if len(keys) <= MOST_NAMED * np.bincount(owner).min() else []
    if not names:
        unit = ", ".join(result.by)
        fit = table["estimate"].groupby(fit).mean().rank(method="first").to_numpy(int)[fit] - 1
    level, levels = pd.factorize(table["parameter"].str.partition("[")[2].str.removesuffix("]"))
    labels = [plain(each, 40) for each in levels] if 1 < len(levels) <= len(MARKERS) else []
    width = 2.3 if len(keys) * len(levels) <= 14 else 3.3
    columns, room = legend_shape(labels, width)
    left = room_for_ticks(table["estimate"])
    ax = axes_in(ax, width, 1.7, Margins(left, bottom=_room_for(names), top=room))

    x = fit + 0.6 * ((level + 0.5) / len(levels) - 0.5)
    estimate, lower, upper = table[["estimate", "lower", "upper"]].to_numpy(float).T
    doubtful = table["status"].isin(["at bound", "unidentified"]).to_numpy()
    colour, size = model_colours(result.settings.models)[model], 4 if names else 2
    ax.plot(*strokes(x, lower, x, upper), color=colour, linewidth=size / 4, alpha=0.6)
    drawn: dict[str, Artist] = {}
    for place in range(len(levels)):
        style: dict[str, Any] = {
            "marker": MARKERS[place % len(MARKERS)],
            "ls": "",
            "ms": size,
            "color": colour,
        }
        firm, weak = (level == place) & ~doubtful, (level == place) & doubtful
        [marks] = ax.plot(x[firm], estimate[firm], clip_on=False, **style)
        ax.plot(x[weak], estimate[weak], mfc="white", mew=0.8, clip_on=False, **style)
        ax.axhline(np.median(estimate[level == place]), color=FAINT, linestyle=":", linewidth=1)
        drawn |= {labels[place]: marks} if labels else {}
    if drawn:
        add_legend(ax, drawn, columns)
    _scale_to(ax, estimate, lower, upper)
    _name_fits(ax, names, places, len(keys), plain(unit, 32) or "fit", "estimate")
    ax.set_ylabel(plain(parameter, 28), fontsize=FONT)
    return ax


def _rows_of_models(
    result: Result, target: Target, width: float, margins: Margins
) -> tuple[Axes, list[str]]:
    """Axes with a row for each of the leading models, the best at the top."""
    models = ranked_models(result)[:MOST_MODELS]
    labels = [plain(short_names(result.settings.models)[model], 50) for model in models]
    height = max(0.26 * len(models), 0.8)
    ax = axes_in(target, width, height, margins._replace(left=0.5 + width_of(labels)))
    ax.set_yticks(range(len(models)), labels)
    ax.set_ylim(len(models) - 0.5, -0.5)
    return ax, models


def _names(keys: Sequence[tuple]) -> list[str]:
    """A label for each fit, or none if there are too many to read."""
    return [plain(" ".join(map(label, key)), 17) for key in keys] if len(keys) <= MOST_NAMED else []


def _upright(names: Sequence[str]) -> bool:
    return len(names) * (width_of(names) + 0.04) <= 2.3


def _room_for(names: Sequence[str]) -> float:
    return 0.55 if _upright(names) else 0.4 + 0.85 * width_of(names)


def _name_fits(
    ax: Axes, names: Sequence[str], places: np.ndarray, count: int, unit: str, order: str
) -> None:
    rotation = 0 if _upright(names) else 90
    ax.set_xticks(places[: len(names)], names, rotation=rotation, size=FONT - 2)
    ax.set_xlim(-0.5, count - 0.5)
    ax.set_xlabel(unit if names else f"{unit} ({count}, in order of {order})", fontsize=FONT)


def _scale_to(ax: Axes, estimate: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    """Limits that show every estimate. An interval far longer than the rest runs off the axes."""
    finite = estimate[np.isfinite(estimate)]
    if not finite.size:
        return
    logarithmic = finite.min() > 0 and finite.max() > max(5.0, 15 * finite.min())
    if logarithmic:
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(LogLocator(numticks=6))
        ax.yaxis.set_minor_locator(NullLocator())
        ax.set_ylim(finite.min() / 2, finite.max() * 2)
    else:
        lengths = np.nan_to_num(upper - lower)
        reach = max(np.ptp(finite) / 2, 1.5 * np.median(lengths))
        low = max(np.fmin(lower, estimate).min(), finite.min() - reach)
        high = min(np.fmax(upper, estimate).max(), finite.max() + reach)
        pad = 0.05 * (high - low) or 0.05
        ax.set_ylim(low - pad, high + pad)
        ax.locator_params(axis="y", nbins=4)
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: number(round(value, 12))))
