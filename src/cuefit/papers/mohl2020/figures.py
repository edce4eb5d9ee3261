"""Figures 1B-D, 2B, 3, 4 and 5. Humans share a panel; each monkey has its own."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuefit.analysis.behaviour import unisensory_bias, unity_by_disparity
from cuefit.gaze import Saccades
from cuefit.papers.drawing import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    draw_bars,
    draw_means,
    panels,
)
from cuefit.papers.mohl2020.fitting import (
    EDGES,
    TARGETS,
    observed_distributions,
    published_distributions,
)
from cuefit.papers.mohl2020.likelihood import GRID, Prediction
from cuefit.papers.mohl2020.tables import METHODS
from cuefit.plots.gaze import plot_traces
from cuefit.trials import Trials

_CUES = {"auditory": RED, "visual": BLUE}
_METHODS = dict(zip(METHODS, (GREEN, ORANGE, PURPLE), strict=True))
_TRACES_SHOWN = 15
_LOCATION = "Saccade endpoint (°)"


def figure_1(trials: Trials, saccades: Saccades | None) -> Figure:
    """Unisensory accuracy, traces where there are any, and endpoints for separated targets."""
    groups = _panels_of(trials)
    title = "Figure 1B-D. Localization of lone and of separated targets"
    figure, axes = panels(title, len(groups), 3 if saccades else 2)
    for row, (name, own) in zip(axes, groups.items(), strict=True):
        bias = unisensory_bias(own).groupby(["cue", "stimulus"])[["mean", "sd"]].mean()
        row[0].axline((0, 0), slope=1, color=GREY, linestyle=":")
        for cue, table in bias.reset_index().groupby("cue"):
            x, mean, sd = table["stimulus"], table["mean"], table["sd"].fillna(0)
            row[0].errorbar(x, mean, sd, color=_CUES[cue], marker="o", markersize=4, label=cue)
        row[0].set(xlabel="Lone target (°)", ylabel="Endpoint (°), mean ± SD")
        row[0].set_title(name, parse_math=False)
        pair = _nearest_pair(own, -6, 12)
        _draw_endpoints(row[-1], own.table, pair)
        if saccades:
            table = saccades.all_trials
            shown = _at(table, pair) & table["subject"].isin(own.table["subject"])
            rows = table.index[shown & (table["dropped"] == "")]
            plot_traces(saccades, rows[:_TRACES_SHOWN], row[1])
    axes[0, -1].legend(fontsize="small")
    return figure


def figure_2(point: np.ndarray) -> Figure:
    """The published MA model's distributions for near and for distant targets."""
    targets = np.array([[-3.0, 3.0], [-9.0, 9.0]])
    distributions = published_distributions(Prediction(point, targets))
    figure, axes = panels("Figure 2B. Reports of the rerun MA model", 1, 2)
    for ax, pair, curves in zip(axes[0], targets, distributions.swapaxes(0, 1), strict=True):
        for curve, (label, colour) in zip(
            curves, ({"single": PURPLE} | _CUES).items(), strict=True
        ):
            ax.plot(GRID, curve / curves.sum(), color=colour, label=label)
        _mark_targets(ax, pair)
        ax.set(xlim=(-25, 25), xlabel=_LOCATION, ylabel="Share of saccades")
    axes[0, 0].legend(fontsize="small")
    return figure


def figure_3(trials: Trials, predicted: pd.DataFrame) -> Figure:
    """Single saccades by disparity: each recording, their mean ± SE, and the fits."""
    groups = _panels_of(trials)
    figure, axes = panels("Figure 3. Unity by disparity", 1, max(len(groups), 2), 3.2)
    predicted = predicted.assign(disparity=predicted[TARGETS].diff(axis=1).iloc[:, 1].abs())
    for ax, (name, own) in zip(axes[0], groups.items(), strict=False):
        observed = unity_by_disparity(own, "session")
        for _, table in observed.groupby("session"):
            ax.plot(table["disparity"], table["unity"], color="0.8", linewidth=0.8)
        for method, table in _of(predicted, own).groupby("method", sort=False):
            curves = table.pivot_table("unity", "session", "disparity")
            _draw_band(ax, curves, method)
        draw_means(ax, observed, "disparity", "unity", color="k", linestyle="", label="data")
        ax.set(xlabel="Disparity (°)", ylabel="Share of single saccades", ylim=(-0.02, 1.02))
        ax.set_title(name, parse_math=False)
    axes[0, 0].legend(fontsize="small")
    for ax in axes[0, len(groups) :]:
        ax.set_axis_off()
    return figure


def figure_4(trials: Trials, predicted: pd.DataFrame) -> Figure:
    """Endpoints for coincident, near and distant targets, under the fits' mean ± SE."""
    groups = _panels_of(trials)
    figure, axes = panels("Figure 4. Saccade endpoints and the joint fits", len(groups), 3)
    for row, (name, own) in zip(axes, groups.items(), strict=True):
        for ax, light in zip(row, (-24, -12, 12), strict=True):
            pair = _nearest_pair(own, -24, light)
            _draw_endpoints(ax, own.table, pair)
            fitted = _of(predicted, own)
            for method, table in fitted[_at(fitted, pair)].groupby("method", sort=False):
                _draw_band(ax, pd.DataFrame(table["saccades"].tolist(), columns=GRID), method)
            ax.set_title(f"{name}: {ax.get_title()}", parse_math=False, fontsize="medium")
    axes[0, 0].legend(fontsize="small")
    return figure


def figure_5(comparison: pd.DataFrame, exceedance: pd.DataFrame) -> Figure:
    """Protected exceedance as bars, and the expected frequency ± SD as points."""
    title = "Figure 5. Protected exceedance (bars) and model frequency ± SD (points)"
    figure, axes = panels(title, exceedance["species"].nunique(), 3)
    colours = {"published": GREY} | _METHODS
    for row, (species, own) in zip(axes, exceedance.groupby("species"), strict=True):
        for ax, (task, table) in zip(row, own.groupby("task", sort=False), strict=True):
            heights = table.set_index("model").reindex(columns=list(colours))
            positions = draw_bars(ax, heights, list(colours.values()))
            found = comparison[(comparison["species"] == species) & (comparison["task"] == task)]
            for x, method in zip(positions.T, colours, strict=True):
                points = found[found["method"] == method].set_index("model").reindex(heights.index)
                ax.errorbar(x, points["frequency"], points["frequency_sd"], fmt="k.", linewidth=0.8)
            ax.set(title=f"{species}, {task}", ylim=(0, 1.1), ylabel="Probability")
    axes[0, 0].legend(fontsize="small")
    return figure


def _panels_of(trials: Trials) -> dict[str, Trials]:
    human = trials.labels("species") == "human"
    names = np.where(human, "Humans", "Monkey " + trials.labels("subject"))
    return {name: trials.select(names == name) for name in sorted(set(names))}


def _of(predicted: pd.DataFrame, trials: Trials) -> pd.DataFrame:
    return predicted[predicted["session"].isin(trials.table["session"])]


def _nearest_pair(trials: Trials, sound: float, light: float) -> np.ndarray:
    pairs = trials.table[TARGETS].dropna().to_numpy()
    return pairs[np.abs(pairs - [sound, light]).sum(axis=1).argmin()]


def _at(table: pd.DataFrame, pair: np.ndarray) -> pd.Series:
    return (table[TARGETS] == pair).all(axis=1)


def _draw_endpoints(ax: Axes, table: pd.DataFrame, pair: np.ndarray) -> None:
    recordings = table[_at(table, pair)].groupby("session")
    shares = np.mean([observed_distributions(own) for _, own in recordings], axis=0)
    kinds = ({"single": "0.2"} | _CUES).items()
    for share, top, (label, colour) in zip(shares, shares.cumsum(axis=0), kinds, strict=True):
        ax.stairs(top, EDGES, baseline=top - share, fill=True, color=colour, alpha=0.6, label=label)
    _mark_targets(ax, pair)
    ax.set(xlim=(-35, 25), xlabel=_LOCATION, ylabel="Saccades per trial")


def _mark_targets(ax: Axes, pair: np.ndarray) -> None:
    for target, colour in zip(pair, _CUES.values(), strict=True):
        ax.axvline(target, color=colour, linestyle="--", linewidth=1)
    ax.set_title(f"sound {pair[0]:g}°, light {pair[1]:g}°")


def _draw_band(ax: Axes, curves: pd.DataFrame, method: str) -> None:
    mean, error, colour = curves.mean(), curves.sem().fillna(0), _METHODS[method]
    ax.plot(curves.columns, mean, color=colour, label=method, linewidth=1.3)
    ax.fill_between(curves.columns, mean - error, mean + error, color=colour, alpha=0.2, lw=0)
