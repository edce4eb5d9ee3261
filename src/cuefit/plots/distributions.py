"""The whole distribution of reports in each condition.

Each figure is a grid of small cells drawn in a single axes, so that it takes `ax=` like any other
and costs as much to draw as one panel.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from cuefit.analysis.binning import number
from cuefit.analysis.predictions import DATA, Panel, Predictions
from cuefit.errors import CuefitError
from cuefit.plots.sources import draw_curves, legend_labels, line_style, strokes
from cuefit.plots.style import (
    CHARACTER,
    FAINT,
    FONT,
    INK,
    SHADE,
    Margins,
    Target,
    add_legend,
    axes_in,
    cue_name,
    legend_shape,
    name_axes,
    room_for_ticks,
    width_of,
)

FILLED, TALL = 0.88, 0.8
"""The share of a cell's width, and of its height, that it draws in."""
HEADER = 0.4


def plot_distributions(
    predictions: Predictions, cue: str | Panel | None = None, ax: Target = None
) -> Axes:
    """Histograms of the reports about `cue`, with the models over them.

    Columns are that cue's stimulus and rows the other cue's, marked in each cell by a filled and
    an open triangle. Continuous stimuli are gathered in quantile bins. Each cell has its own
    vertical scale.
    """
    panel = predictions.panel(cue)
    table = predictions.distributions(panel)
    columns, rows = (list(table[name].cat.categories) for name in ("stimulus", "other"))
    span = table["low"].min(), table["high"].max()
    cell = _cell_width(columns, 5.2)
    width, height = cell * len(columns), max(0.62 * len(rows), 1.5)
    labels = legend_labels(predictions, table)
    legend_columns, room = legend_shape(list(labels.values()), width)
    ax = axes_in(ax, width, height, Margins(0.5 + width_of(rows), 0.15, 0.5, HEADER + room))

    n_bins = table["low"].nunique()
    shares = table["share"].to_numpy().reshape(len(labels), -1, n_bins)
    heights = TALL * shares / np.maximum(shares.max(axis=(0, 2), keepdims=True), 1e-9)
    cells = table.iloc[: shares[0].size : n_bins]
    column, row = (cells[name].cat.codes.to_numpy()[:, None] for name in ("stimulus", "other"))
    low, high = (column + _within(table[end].to_numpy()[:n_bins], span) for end in ("low", "high"))
    steps = np.stack([low, low, high, high], axis=-1)
    drawn: dict[str, Artist] = {}
    for (source, name), tops in zip(labels.items(), heights, strict=True):
        if source == DATA:
            outline = row[..., None] + tops[..., None] * [0, 1, 1, 0]
            drawn[name] = _filled(ax, steps.reshape(len(row), -1), outline.reshape(len(row), -1))
        else:
            x, y = _broken((low + high) / 2), _broken(row + tops)
            [drawn[name]] = ax.plot(x, y, linewidth=1.1, **line_style(predictions, source))
    ax.plot(*strokes(low[:, :1], row, high[:, -1:], row), color=FAINT, linewidth=0.5)
    for name, face in (("other_at", "white"), ("at", INK)):
        at = cells[name].where(cells[name].between(*span)).to_numpy()
        marks = column.ravel() + _within(at, span), row.ravel() - 0.035 / (height / len(rows))
        ax.plot(*marks, "^", color=INK, mfc=face, markersize=3.5, mew=0.5, clip_on=False)

    _label_cells(ax, columns, span, cell, f"{cue_name(panel.cue)} stimulus", panel.form.levels)
    ax.set_ylim(-0.1 / (height / len(rows)), len(rows))
    ax.set_yticks(np.arange(len(rows)) + TALL / 2, rows if panel.other else [""])
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    beside = f"{cue_name(panel.other)} stimulus" if panel.other else "share of reports"
    name_axes(ax, f"{cue_name(panel.cue)} report", beside)
    add_legend(ax, drawn, legend_columns, _above_header(ax))
    return ax


def plot_choices(
    predictions: Predictions, cue: str | Panel | None = None, ax: Target = None
) -> Axes:
    """Psychometric curves of left-right answers about `cue`, by the other cue's stimulus."""
    panel = predictions.panel(cue)
    if panel.form.kind != "left-right":
        raise CuefitError(f"The reports about {panel.cue} are not left-right. Draw distributions.")
    table = predictions.choices(panel)
    code, columns = pd.factorize(table["other"])
    span = table["x"].min(), table["x"].max()
    cell = max(1.6, 3.2 / len(columns))
    legend_columns, room = legend_shape(
        list(legend_labels(predictions, table).values()), cell * len(columns)
    )
    ax = axes_in(ax, cell * len(columns), 1.8, Margins(top=HEADER + room))
    table = table.assign(x=code + _within(table["x"].to_numpy(), span))
    gaps = table.drop_duplicates(["source", "other"], keep="last").assign(y=np.nan)
    drawn = draw_curves(ax, predictions, pd.concat([table, gaps]).sort_index(kind="stable"))
    title = f"{cue_name(panel.other)} stimulus" if panel.other else ""
    _label_cells(ax, list(columns) if panel.other else [""], span, cell, title)
    ax.set_ylim(-0.04, 1.04)
    ax.set_yticks([0, 0.5, 1])
    name_axes(ax, f"{cue_name(panel.cue)} stimulus", "share of “right”")
    add_legend(ax, drawn, legend_columns, _above_header(ax))
    return ax


def plot_joint(
    predictions: Predictions, pair: tuple[str, str] | None = None, ax: Target = None
) -> Axes:
    """The two reports of a trial against each other, for the data and for each model.

    Depth of colour is the square root of the share of trials, on one scale for all.
    """
    table = predictions.joint(pair)
    if table.empty:
        raise CuefitError("No trial holds two reports, so there is no joint distribution.")
    labels = legend_labels(predictions, table)
    centres = table["x"].unique()
    edges = np.interp(np.arange(len(centres) + 1) - 0.5, np.arange(len(centres)), centres)
    edges[[0, -1]] += np.array([-0.5, 0.5]) * (np.diff(centres)[[0, -1]] if len(centres) > 1 else 1)
    span, cell = (edges[0], edges[-1]), 2.0
    titles = [name.replace("+", "\n+") if len(name) > 26 else name for name in labels.values()]
    lines = 1 + max(title.count("\n") for title in titles)
    ax = axes_in(
        ax,
        cell * len(labels),
        cell * FILLED,
        Margins(room_for_ticks(span), top=0.15 + 0.15 * lines),
    )
    depth = np.sqrt(table["share"] / table["share"].max()).to_numpy()
    # Levels need not be evenly spaced, so each is spread over the pixels that it covers.
    pixel = np.searchsorted(edges, np.linspace(*span, 8 * len(centres) + 1)[1::2]) - 1
    for place, share in enumerate(depth.reshape(len(labels), len(centres), -1)):
        source = list(labels)[place]
        colour = to_rgb(INK if source == DATA else line_style(predictions, source)["color"])
        image = 1 - share.T[np.ix_(pixel, pixel)][..., None] * (1 - np.array(colour))
        extent = (*(place + _within(np.array(span), span)), *span)
        ax.imshow(image, extent=extent, origin="lower", aspect="auto", interpolation="none")
    discrete = tuple(centres) if len(centres) <= 8 else ()
    _label_cells(ax, titles, span, cell, "", discrete)
    ax.set_ylim(*span)
    ax.set_yticks(_ticks(span, cell, discrete))
    first, second = map(cue_name, pair or predictions.pairs[0])
    name_axes(ax, f"{first} report", f"{second} report")
    return ax


def _within(values: np.ndarray, span: tuple[float, float]) -> np.ndarray:
    """Where values lie across a cell that reaches from 0 to 1."""
    return 0.5 + FILLED * (values - sum(span) / 2) / (span[1] - span[0] or 1)


def _cell_width(headers: Sequence[str], total: float) -> float:
    return max(0.8, total / len(headers), width_of(headers))


def _broken(rows: np.ndarray) -> np.ndarray:
    """The rows end to end, with a gap after each."""
    return np.column_stack([rows, np.full(len(rows), np.nan)]).ravel()


def _filled(ax: Axes, x: np.ndarray, y: np.ndarray) -> Artist:
    """One patch for all outlines: a blank vertex starts a new one."""
    patch = Polygon(np.column_stack([_broken(x), _broken(y)]), closed=False, color=SHADE, lw=0)
    return ax.add_artist(patch)


def _ticks(span: tuple[float, float], cell: float, levels: Sequence[float] = ()) -> list[float]:
    """As many round values as a cell of this width has room to name."""
    if levels and len(levels) * (width_of(map(number, levels)) + CHARACTER / 2) < cell * FILLED:
        return list(levels)
    margin = 0.04 * (span[1] - span[0])
    round_values = MaxNLocator(3 if cell < 1.3 else 4, steps=[1, 2, 5, 10], integer=bool(levels))
    ticks = [
        t for t in round_values.tick_values(*span) if span[0] + margin <= t <= span[1] - margin
    ]
    crowded = len(ticks) * (width_of(map(number, ticks)) + CHARACTER / 2) > cell
    return (ticks[len(ticks) // 2 :][:2] if crowded else ticks) or [sum(span) / 2]


def _label_cells(
    ax: Axes,
    headers: Sequence[str],
    span: tuple[float, float],
    cell: float,
    title: str,
    levels: Sequence[float] = (),
) -> None:
    """A scale beneath each column of cells, and a header above it."""
    ticks = _ticks(span, cell, levels)
    starts = np.arange(len(headers))
    places = (starts[:, None] + _within(np.array(ticks), span)).ravel()
    # The axis's own ticks cost several times as much to make as these.
    ax.set_xticks([])
    below = ax.get_xaxis_transform()
    ax.plot(places, 0 * places, color=INK, marker=3, ms=3, ls="", transform=below, clip_on=False)
    hanging, _, _ = ax.get_xaxis_text1_transform(5)
    for place, value in zip(places, ticks * len(headers), strict=True):
        ax.text(place, 0, number(value), transform=hanging, ha="center", va="top", size=FONT - 2)
    ax.xaxis.labelpad = 17
    ax.spines["bottom"].set_visible(False)
    ends = starts[:, None] + _within(np.array(span), span)
    base = strokes(ends[:, 0], 0, ends[:, 1], 0)
    ax.plot(*base, color=INK, linewidth=0.8, transform=below, clip_on=False)
    standing, _, _ = ax.get_xaxis_text2_transform(3)
    for start, header in zip(starts, headers, strict=True):
        ax.text(start + 0.5, 1, header, transform=standing, ha="center", va="bottom", size=FONT - 1)
    if title:
        higher, _, _ = ax.get_xaxis_text2_transform(15)
        ax.text(len(headers) / 2, 1, title, transform=higher, ha="center", va="bottom", size=FONT)
    ax.set_xlim(0, len(headers))


def _above_header(ax: Axes) -> float:
    return 1 + HEADER * ax.figure.dpi / ax.bbox.height
