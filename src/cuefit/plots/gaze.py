"""Eye traces with the endpoints that were detected in them."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuefit.gaze import Saccades

_CUE_COLOURS = ("#D55E00", "#0072B2")
_BEFORE_MS, _AFTER_MS = 200, 300
_COLUMNS = 4


def traces_figure(saccades: Saccades, most_conditions: int = 24, most_trials: int = 12) -> Figure:
    """A panel of `plot_traces` for each condition, on trials spread evenly over those kept."""
    kept = saccades.all_trials[saccades.all_trials["dropped"] == ""]
    stimuli = [name for name in kept if name.startswith("stim_")]
    conditions = _spread(list(kept.groupby(stimuli, dropna=False)), most_conditions)
    n_rows = max(1, -(-len(conditions) // _COLUMNS))
    figure = Figure((3.4 * _COLUMNS, 2.6 * n_rows), layout="constrained")
    legend: dict = {}
    for place, (targets, trials) in enumerate(conditions, 1):
        ax = figure.add_subplot(n_rows, _COLUMNS, place)
        plot_traces(saccades, _spread(list(trials.index), most_trials), ax)
        named = zip(stimuli, targets, strict=True)
        title = ", ".join(f"{n.removeprefix('stim_')} {t:g}°" for n, t in named if not np.isnan(t))
        ax.set_title(title, fontsize="medium", parse_math=False)
        handles, labels = ax.get_legend_handles_labels()
        legend |= dict(zip(labels, handles, strict=True))
        ax.legend([]).remove()
    shared = figure.legend(legend.values(), legend, loc="outside upper center", ncols=_COLUMNS)
    for text in shared.get_texts():
        text.set_parse_math(False)
    return figure


def _spread(items: list, most: int) -> list:
    return [items[i] for i in np.linspace(0, len(items) - 1, min(most, len(items))).astype(int)]


def plot_traces(saccades: Saccades, rows: Sequence[int], ax: Axes | None = None) -> Axes:
    """Horizontal gaze from the go cue on, for these `rows` of `saccades.all_trials`.

    Dashed lines are the targets, and dots the endpoints in the colour of the cue they report.
    """
    ax = ax or plt.subplots(layout="constrained")[1]
    trials = saccades.all_trials.loc[list(rows)]
    for row, trial in trials.iterrows():
        time, x = saccades.traces[row][:, 0] - trial["go_time"], saccades.traces[row][:, 1]
        shown = (time > -_BEFORE_MS) & ~(time > trial["end_time"] - trial["go_time"] + _AFTER_MS)
        ax.plot(time[shown], x[shown], color="0.45", linewidth=0.7, alpha=0.7)
    cues = [name.removeprefix("stim_") for name in trials if name.startswith("stim_")]
    kinds = [("both", "single", "k", "o"), ("", "unused", "0.5", "x")]
    for cue, colour in zip(cues, _CUE_COLOURS, strict=True):
        kinds.append((cue, cue, colour, "o"))
        for target in np.unique(trials[f"stim_{cue}"].dropna()):
            ax.axhline(target, color=colour, linestyle="--", linewidth=1)
    endpoints = saccades.endpoints[saccades.endpoints["row"].isin(trials.index)]
    for report, label, colour, marker in kinds:
        own = endpoints[endpoints["report"] == report]
        if len(own):
            time = own["end"].to_numpy() - trials["go_time"].loc[own["row"]].to_numpy()
            ax.scatter(time, own["x"], s=14, color=colour, marker=marker, label=label, zorder=3)
    ax.set(xlabel="Time from the go cue (ms)", ylabel="Horizontal gaze (°)")
    if len(endpoints):
        for text in ax.legend(fontsize="small").get_texts():
            text.set_parse_math(False)
    return ax
