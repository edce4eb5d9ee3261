"""Figures of a recovery study. Each takes one of `Recovery`'s tables, at its largest size."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from cuefit.errors import CuefitError, unknown
from cuefit.plots.style import (
    DASHES,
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
    width_of,
)
from cuefit.study.findings import short_names

_WIDTH = 3.4


def plot_recovery(estimates: pd.DataFrame, model: str, parameter: str, ax: Target = None) -> Axes:
    """Each simulated subject's estimate against the truth."""
    own = _largest(estimates)
    for column, wanted in (("model", model), ("parameter", parameter)):
        if wanted not in set(own[column]):
            raise unknown(column, wanted, own[column].unique())
        own = own[own[column] == wanted]
    ax = axes_in(ax, 2.2, 2.2, Margins(top=0.3))
    colour = model_colours(estimates["model"])[model]
    ax.scatter(own["true"], own["estimate"], s=12, color=colour, alpha=0.6, linewidths=0)
    ends = own["true"].min(), own["true"].max()
    equal = np.linspace(*ends)
    ax.plot(equal, equal, color=INK, linewidth=0.8, marker="_" if ends[0] == ends[1] else "")
    # One estimate far out on a ridge would flatten all the others.
    if own["estimate"].min() > 0 < ends[0] and own["estimate"].max() > 5 * ends[1]:
        ax.set_yscale("log")
    ax.set_title(plain(parameter, 32), fontsize=FONT)
    name_axes(ax, "simulated", "estimated")
    return ax


def plot_confusion(confusion: pd.DataFrame, ax: Target = None) -> Axes:
    """The share of each model's simulated subjects that each model fits best."""
    own = _largest(confusion)
    shares = own.pivot_table("share", "true_model", "model", sort=False)
    names = {model: plain(name, 30) for model, name in short_names(own["model"]).items()}
    room, side = width_of(names.values()), max(0.5 * len(names), 1.8)
    ax = axes_in(ax, side, side, Margins(0.55 + room, 0.2, 0.6 + 0.7 * room, 0.3))
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.6 else INK
        ax.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour, size=FONT - 1)
    ax.set_xticks(range(shares.shape[1]), shares.columns.map(names), rotation=40, ha="right")
    ax.set_yticks(range(len(shares)), shares.index.map(names))
    ax.set_title(f"{own['n_trials'].iloc[0]:,} trials", fontsize=FONT)
    name_axes(ax, "best fit", "simulated from")
    return ax


def plot_power(power: pd.DataFrame, ax: Target = None) -> Axes:
    """How often a study finds its model decisively, by its subjects and their trials."""
    if power.empty:
        raise CuefitError("A recovery of one model compares none. Recover two or more.")
    colours, names = model_colours(power["true_model"]), short_names(power["true_model"])
    sizes = sorted(power["n_trials"].unique(), reverse=True)[: len(DASHES)]
    labels = [plain(names[model], 30) for model in colours] + [f"{n:,} trials" for n in sizes]
    columns, room = legend_shape(labels, _WIDTH)
    ax = axes_in(ax, _WIDTH, 2.2, Margins(top=room))
    for size, dashes in zip(sizes, DASHES, strict=False):
        for model, own in power[power["n_trials"] == size].groupby("true_model", sort=False):
            ax.plot(own["n_subjects"], own["decisive"], ".", color=colours[model], linestyle=dashes)
    handles = [ax.plot([], color=colour)[0] for colour in colours.values()]
    handles += [ax.plot([], color=FAINT, linestyle=dashes)[0] for dashes in DASHES[: len(sizes)]]
    add_legend(ax, dict(zip(labels, handles, strict=True)), columns)
    ax.set(ylim=(-0.03, 1.03), xticks=power["n_subjects"].unique())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    name_axes(ax, "subjects", "decisive studies")
    return ax


def _largest(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["n_trials"] == table["n_trials"].max()]
