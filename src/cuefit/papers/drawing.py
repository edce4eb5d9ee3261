"""What the papers' figures have in common."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, RED, GREEN, PURPLE, ORANGE, GREY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#9B59B6",
    "#E69F00",
    "#777777",
)


def panels(title: str, rows: int, columns: int, height: float = 2.9) -> tuple[Figure, np.ndarray]:
    """A titled figure and its grid of axes."""
    figure = Figure((3.6 * columns, height * rows + 0.4), layout="constrained")
    figure.suptitle(title)
    axes = figure.subplots(rows, columns, squeeze=False)
    for ax in axes.flat:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def draw_means(
    ax: Axes, table: pd.DataFrame, x: str, y: str, spread: str = "sem", **style: object
) -> None:
    """The mean of `y` at each `x`, with error bars of its `spread`: "sem" or "std"."""
    summary = table.groupby(x)[y].agg(["mean", spread])
    style = {"marker": "o", "markersize": 4, "capsize": 2} | style
    ax.errorbar(summary.index, summary["mean"], summary[spread].fillna(0), **style)  # type: ignore[arg-type]


def draw_bars(
    ax: Axes, heights: pd.DataFrame, colours: list[str], errors: pd.DataFrame | None = None
) -> np.ndarray:
    """A cluster of bars for each row, and a colour for each column. Gives the bars' positions."""
    width = 0.8 / heights.shape[1]
    offsets = width * (np.arange(heights.shape[1]) - (heights.shape[1] - 1) / 2)
    positions = np.arange(len(heights))[:, None] + offsets
    for x, name, colour in zip(positions.T, heights, colours, strict=False):
        error = None if errors is None else errors[name].fillna(0)
        ax.bar(x, heights[name], width, yerr=error, color=colour, label=name, capsize=2)
    ax.set_xticks(range(len(heights)), heights.index)
    return positions
