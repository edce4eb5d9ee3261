"""Figures of a posterior sample, from `Posterior`'s tables."""

import pandas as pd
from matplotlib.axes import Axes

from cuefit.errors import CuefitError, unknown
from cuefit.plots.style import (
    FAINT,
    INK,
    PALETTE,
    Margins,
    Target,
    axes_in,
    name_axes,
    plain,
    width_of,
)

_TALLEST = 9.0


def plot_posterior(parameters: pd.DataFrame, parameter: str, ax: Target = None) -> Axes:
    """The median and 95% interval of each subject, below those of any population."""
    table = parameters[parameters["level"] != "spread"]
    bases = table["parameter"].str.partition("[")
    if parameter not in set(bases[0]):
        raise unknown("parameter", parameter, bases[0].unique())
    who = table["subject"].where(table["level"] == "subject", "population")
    levels = bases[2].str.replace("][", ", ").str.removesuffix("]")
    own = table.assign(name=(who + " " + levels).str.strip())[bases[0] == parameter]
    colours = own["level"].map({"population": PALETTE[0], "subject": INK}).tolist()
    return _forest(own, colours, plain(parameter), ax)


def plot_effects(effects: pd.DataFrame, ax: Target = None) -> Axes:
    """Each difference between levels, on the links' scale, where parameters can share an axis."""
    own = effects[effects["scale"] == "link"]
    if own.empty:
        raise CuefitError("This posterior has no effects. Sample it with --effect or --split.")
    names = (own["subject"] + " " + own["parameter"] + ", " + own["contrast"]).str.strip()
    ax = _forest(own.assign(name=names), [PALETTE[0]] * len(own), "difference on the link", ax)
    ax.axvline(0, color=FAINT, linewidth=0.8, zorder=0)
    return ax


def _forest(table: pd.DataFrame, colours: list[str], quantity: str, target: Target) -> Axes:
    labels, rows = [plain(name, 70) for name in table["name"]], range(len(table))
    height = min(0.3 + 0.18 * len(table), _TALLEST)
    ax = axes_in(target, 2.6, height, Margins(left=0.25 + width_of(labels)))
    ax.hlines(rows, table["lower"], table["upper"], colors=colours, linewidth=1.2)
    ax.scatter(table["median"], rows, s=14, color=colours, zorder=3)
    every = 1 + int(0.13 * len(table) / _TALLEST)
    ax.set_yticks(rows[::every], labels[::every])
    ax.set_ylim(len(table) - 0.3, -0.7)
    name_axes(ax, quantity, "")
    return ax
