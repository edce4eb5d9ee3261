"""Mean responses against the disparity between two cues, with the models' curves."""

import pandas as pd
from matplotlib.axes import Axes

from cuefit.analysis.predictions import Panel, Predictions
from cuefit.errors import CuefitError
from cuefit.plots.sources import draw_curves, legend_labels
from cuefit.plots.style import (
    SHADE,
    Margins,
    Target,
    add_legend,
    axes_in,
    cue_name,
    legend_shape,
    name_axes,
    room_for_ticks,
)

WIDTH, HEIGHT = 3.3, 2.3


def plot_bias(predictions: Predictions, cue: str | Panel | None = None, ax: Target = None) -> Axes:
    """How far reports about `cue` are drawn towards the other cue, against their disparity."""
    panel = predictions.panel(cue)
    ax = _plot_curves(predictions, predictions.bias(panel), ax, "report with a second cue")
    name, other = cue_name(panel.cue), cue_name(panel.other or "")
    measure = "errors, right − left" if panel.form.kind == "left-right" else "report − stimulus"
    name_axes(ax, _disparity(name, other), _fitting(f"{name} {measure}", f"{name}\n{measure}"))
    ax.axhline(0, color=SHADE, linewidth=0.8, zorder=0)
    return ax


def plot_unity(
    predictions: Predictions, pair: tuple[str, str] | None = None, ax: Target = None
) -> Axes:
    """The share of "one cause" answers against the disparity of a `pair` of cues."""
    ax = _plot_curves(predictions, predictions.unity(pair), ax, "unity report")
    single = predictions.trials.response == "one-or-two"
    measure = "share of single reports" if single else "share of “one cause”"
    name_axes(ax, _between(predictions, pair), measure)
    ax.set_ylim(-0.03, 1.03)
    return ax


def plot_ratings(
    predictions: Predictions, pair: tuple[str, str] | None = None, ax: Target = None
) -> Axes:
    """The mean rating of unity against disparity. Only models with `+ratings` have a curve."""
    ax = _plot_curves(predictions, predictions.unity(pair, rating=True), ax, "rating")
    name_axes(ax, _between(predictions, pair), "mean rating")
    return ax


def _plot_curves(predictions: Predictions, table: pd.DataFrame, target: Target, what: str) -> Axes:
    if table.empty:
        raise CuefitError(f"These trials hold no {what} to draw.")
    columns, room = legend_shape(list(legend_labels(predictions, table).values()), WIDTH)
    ax = axes_in(target, WIDTH, HEIGHT, Margins(room_for_ticks(table["y"]), 0.15, 0.6, room))
    add_legend(ax, draw_curves(ax, predictions, table), columns)
    ax.locator_params(nbins=5)
    return ax


def _between(predictions: Predictions, pair: tuple[str, str] | None) -> str:
    first, second = map(cue_name, pair or predictions.pairs[0])
    return second if predictions.trials.relative else _disparity(first, second)


def _disparity(first: str, second: str) -> str:
    return _fitting(f"disparity: {second} − {first}", f"disparity:\n{second} − {first}", 48)


def _fitting(label: str, broken: str, longest: int = 34) -> str:
    return label if len(label) <= longest else broken
