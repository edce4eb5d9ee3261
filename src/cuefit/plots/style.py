"""What all figures share: the colours of models, plain text, and axes with room for labels."""

import math
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import NamedTuple, TypeAlias

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuefit.io.describe import printable

Target: TypeAlias = Axes | Figure | None
"""Where to draw: your own axes, an empty figure to size and fill, or a new pyplot figure."""

# Okabe and Ito's palette, then two of Tol's: readers with any colour vision tell them apart.
STRATEGY_COLOURS = {
    "averaging": "#0072B2",
    "selection": "#D55E00",
    "matching": "#009E73",
    "criterion": "#CC79A7",
    "stochastic": "#E69F00",
    "fusion": "#56B4E9",
    "segregation": "#882255",
}
PALETTE = (*STRATEGY_COLOURS.values(), "#332288", "#999933")
DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)))
INK, FAINT, SHADE = "#222222", "#999999", "#CCCCCC"
FONT = 9
CHARACTER, LINE = 0.075, 0.19
"""The inches that a character of a label needs, and a line of a legend."""


class Margins(NamedTuple):
    """Inches around the axes. They are set by rule, since measuring text doubles the time."""

    left: float = 0.75
    right: float = 0.2
    bottom: float = 0.55
    top: float = 0.15


def model_colours(models: Iterable[str]) -> dict[str, str]:
    """Each strategy has its own colour. A further model of the same strategy takes a spare one."""
    colours: dict[str, str] = {}
    models = list(dict.fromkeys(models))
    for model in sorted(models, key=lambda name: "+" in name):
        own = STRATEGY_COLOURS.get(model.partition("+")[0])
        if own and own not in colours.values():
            colours[model] = own
    spare = cycle([each for each in PALETTE[::-1] if each not in colours.values()] or PALETTE)
    return {model: colours.get(model) or next(spare) for model in models}


def plain(text: str, longest: int = 60) -> str:
    """A user's text as a label: on one line, of bounded length, and never read as mathematics."""
    text = printable(" ".join(text.split()))
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[1 - longest + longest // 2 :]}"
    return text.replace("$", r"\$")


def cue_name(channel: str) -> str:
    return plain(channel.replace("__", " "), 22)


def width_of(labels: Iterable[str]) -> float:
    return CHARACTER * max(map(len, labels), default=0)


def room_for_ticks(values: Iterable[float]) -> float:
    """The left margin beside these values, wider where their unit makes them long."""
    size = max(filter(math.isfinite, map(abs, values)), default=0) or 1
    return Margins().left + 0.3 * (not 0.01 < size < 5000)


def axes_in(target: Target, width: float, height: float, margins: Margins) -> Axes:
    """The axes to draw on. New ones measure `width` by `height` inches inside their margins."""
    if target is None:
        from matplotlib import pyplot

        target = pyplot.figure()
    if isinstance(target, Figure):
        wide, high = margins.left + width + margins.right, margins.bottom + height + margins.top
        target.set_size_inches(wide, high)
        place = margins.left / wide, margins.bottom / high, width / wide, height / high
        target = target.add_axes(place)
    target.spines[["top", "right"]].set_visible(False)
    target.tick_params(labelsize=FONT - 1)
    return target


def name_axes(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(x, fontsize=FONT)
    ax.set_ylabel(y, fontsize=FONT)


def legend_shape(labels: Sequence[str], width: float) -> tuple[int, float]:
    """The columns of a legend above axes of this width, and the inches that it takes."""
    for columns in range(len(labels), 0, -1):
        rows = -(-len(labels) // columns)
        widest = sorted(map(len, labels))[-columns:]
        if columns == 1 or 0.06 * sum(widest) + 0.36 * columns <= width + 0.15:
            return -(-len(labels) // rows), 0.15 + LINE * rows
    return 1, 0.15


def add_legend(ax: Axes, entries: dict[str, Artist], columns: int, above: float = 1.0) -> None:
    """A legend above the axes, where it can hide no data."""
    ax.legend(
        entries.values(),
        entries,
        loc="lower left",
        bbox_to_anchor=(0, above),
        ncols=columns,
        frameon=False,
        fontsize=FONT - 1,
        borderaxespad=0,
        columnspacing=1.0,
        handlelength=1.8,
        handletextpad=0.5,
    )
