"""How the data and each model look in a figure of predictions."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from cuefit.analysis.predictions import DATA, Predictions
from cuefit.plots.style import DASHES, INK, model_colours, plain
from cuefit.study.findings import short_names


def legend_labels(predictions: Predictions, table: pd.DataFrame) -> dict[str, str]:
    """The label of each source in the table."""
    names = short_names(predictions.compared)
    return {source: plain(names.get(source, source), 50) for source in table["source"].unique()}


def line_style(predictions: Predictions, model: str) -> dict[str, Any]:
    """Dashes differ as well as colours, and the leading model lies on top."""
    rank = predictions.models.index(model)
    colour = model_colours(predictions.compared)[model]
    return {"color": colour, "linestyle": DASHES[rank % len(DASHES)], "zorder": 3 - rank / 100}


def draw_curves(ax: Axes, predictions: Predictions, table: pd.DataFrame) -> dict[str, Artist]:
    """The data as points with one standard error, and models as lines, which break at a blank."""
    drawn: dict[str, Artist] = {}
    for source, name in legend_labels(predictions, table).items():
        x, y, se = table.loc[table["source"] == source, ["x", "y", "se"]].to_numpy(float).T
        if source == DATA:
            ax.plot(*strokes(x, y - se, x, y + se), color=INK, linewidth=0.8, zorder=4)
            [drawn[name]] = ax.plot(x, y, "o", color=INK, markersize=3.5, zorder=4)
        else:
            lone = "_" if len(x) == 1 else ""
            style = line_style(predictions, source)
            [drawn[name]] = ax.plot(x, y, linewidth=1.6, marker=lone, markersize=20, **style)
    return drawn


def strokes(x0: Any, y0: Any, x1: Any, y1: Any) -> tuple[np.ndarray, np.ndarray]:
    """Many straight strokes as one line, which is far quicker to draw than as many."""
    x0, y0, x1, y1, gap = np.broadcast_arrays(x0, y0, x1, y1, np.nan)
    return np.stack([x0, x1, gap], axis=-1).ravel(), np.stack([y0, y1, gap], axis=-1).ravel()
