"""Figures 2B-E, 3B-F, 4 and 5."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuefit.analysis.behaviour import matching_accuracy
from cuefit.analysis.estimates import ESTIMATES, posterior_by_disparity, prediction_error
from cuefit.analysis.rdm import mean_rdm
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
from cuefit.papers.huo2023.analysis import LOW_DISPARITY, Analysis
from cuefit.plots.rdm import plot_rdm

_CUES = {"visual": BLUE, "proprioceptive": RED}
_ASSUMPTIONS = {"unbiased": GREEN, "biased": PURPLE}
_ACCURACY, _DISPARITY = "Relative matching accuracy", "Disparity: asked minus other (°)"


def figure_2(analysis: Analysis) -> Figure:
    """Behaviour: unisensory accuracy, the design, visual weights and accuracy by disparity."""
    figure, axes = panels("Figure 2B-E. Behaviour, mean ± SE", 2, 2, 3.2)
    (alone, design), (weight, together) = axes
    accuracy = matching_accuracy(analysis.trials)
    for ax, table, x in (
        (alone, analysis.unisensory, "stimulus"),
        (together, accuracy, "disparity"),
    ):
        ax.axhline(1, color=GREY, linestyle=":")
        for cue, colour in _CUES.items():
            draw_means(ax, table[table["cue"] == cue], x, "accuracy", color=colour, label=cue)
    alone.set(title="B. Lone cues", xlabel="Angle (°)", ylabel=_ACCURACY)
    alone.legend(title="Matching", fontsize="small")
    together.set(title="E. Both cues", xlabel=_DISPARITY, ylabel=_ACCURACY)
    _draw_design(design, analysis.trials.table)
    groups = analysis.weights.groupby(["disparity", "cue"])["weight"]
    means, errors = (part.unstack()[list(_CUES)] for part in (groups.mean(), groups.sem()))
    draw_bars(weight, means, list(_CUES.values()), errors)
    weight.set(title="D. Visual weight", xlabel="Disparity", ylabel="Weight", ylim=(0, 1))
    return figure


def figure_3(analysis: Analysis) -> Figure:
    """The comparison of models, and the posterior against the ratings: a row per assumption."""
    figure, axes = panels("Figure 3B-F. Model comparison", 2, 5, 3.2)
    for row, (name, fitted) in zip(axes, analysis.fitted.items(), strict=True):
        group, colour = fitted.group, _ASSUMPTIONS[name]
        table, evidence = group.table.set_index("model"), fitted.log_evidence
        below_best = evidence.sub(evidence.max(axis=1), axis=0)
        bars = [
            (row[0], "B. Log evidence below the best ± SE", below_best.mean(), below_best.sem()),
            (row[2], "D. Model frequency ± SD", table["frequency"], table["frequency_sd"]),
            (row[3], "E. Exceedance probability", table["exceedance"], None),
        ]
        for ax, title, heights, errors in bars:
            ax.bar(heights.index, heights, yerr=errors, color=colour, capsize=2)
            ax.set_title(title, fontsize="medium")
        for ax in row[2:4]:
            ax.set_ylim(0, 1.05)
        row[0].set_ylabel(f"{name.capitalize()} estimation")
        figure.colorbar(row[1].imshow(group.attributions, aspect="auto", vmin=0, vmax=1))
        row[1].set_xticks(range(len(table)), table.index)
        row[1].set(yticks=[], ylabel="Participants")
        row[1].set_title("C. Attributions", fontsize="medium")
        for ax in row[:4]:
            ax.tick_params(axis="x", labelrotation=60)
        _draw_posterior(row[4], posterior_by_disparity(analysis.estimates[name]), colour)
        row[4].set_title(f"F. {fitted.winner} and ratings ± SD", fontsize="medium")
    return figure


def figure_4(analysis: Analysis) -> Figure:
    """Mean reports, and the RDMs of reports and of each winner's estimates."""
    title = "Figure 4. RDMs: conditions run by the cue asked about, its angle, then the other's"
    figure, axes = panels(title, 3, 4, 3.1)
    first = next(iter(analysis.estimates))
    reports = analysis.estimates[first]
    for ax, (cue, other) in zip(axes[0], (_CUES, reversed(_CUES)), strict=False):
        means = reports[reports["cue"] == cue].pivot_table("report", "stimulus", "other")
        for shade, (angle, column) in zip(
            np.linspace(0.3, 1, means.shape[1]), means.items(), strict=True
        ):
            ax.plot(column, "o-", color=_CUES[cue], alpha=shade, markersize=4, label=f"{angle:g}°")
        ax.set(
            title=f"A. Matching {cue}", xlabel=f"{cue.capitalize()} angle (°)", ylabel="Report (°)"
        )
        ax.legend(title=other, fontsize="x-small", title_fontsize="x-small")
    plot_rdm(mean_rdm(analysis.rdms(first, "report")), axes[0, 2]).set_title("B. Reports")
    axes[0, 3].set_axis_off()
    for row, letter, (name, fitted) in zip(axes[1:], "CD", analysis.fitted.items(), strict=True):
        for ax, value in zip(row, ESTIMATES, strict=True):
            plot_rdm(mean_rdm(analysis.rdms(name, value)), ax)
            ax.set_title(f"{letter}. {fitted.winner}, {name}: {value}", fontsize="medium")
    return figure


def figure_5(analysis: Analysis) -> Figure:
    """The two assumptions: likeness of RDMs, and relative accuracy by disparity."""
    figure, axes = panels("Figure 5. The two assumptions, mean ± SD", 2, 2, 3.2)
    likeness = {
        "A. Hash similarity, over windows": analysis.hashes,
        "Rank correlation, over participants": analysis.correlations,
    }
    for ax, (title, table) in zip(axes[0], likeness.items(), strict=True):
        colours = list(_ASSUMPTIONS.values())
        ax.bar(table.columns, table.mean(), yerr=table.std(), color=colours, capsize=3)
        ax.set_title(title, fontsize="medium")
        ax.set(ylabel="Likeness of the RDMs")
    errors = {name: prediction_error(table) for name, table in analysis.estimates.items()}
    for ax, letter, cue in zip(axes[1], "BC", _CUES, strict=True):
        for name, table in errors.items():
            own, style = table[table["cue"] == cue], {"color": _ASSUMPTIONS[name], "label": name}
            draw_means(ax, own, "disparity", "model_accuracy", "std", **style)
        draw_means(
            ax, own, "disparity", "accuracy", "std", color="k", linestyle="", label="reports"
        )
        ax.set(title=f"{letter}. Matching {cue}", xlabel=_DISPARITY, ylabel=_ACCURACY)
    axes[1, 0].legend(fontsize="small")
    return figure


def _draw_design(ax: Axes, trials: pd.DataFrame) -> None:
    pairs = trials[["stim_visual", "stim_proprioceptive"]].dropna().drop_duplicates()
    for visual, felt in pairs.itertuples(index=False):
        shade = "0.65" if abs(visual - felt) <= LOW_DISPARITY else "0.92"
        ax.scatter(felt, visual, s=620, marker="s", color=shade)
        ax.text(felt, visual, f"{visual - felt:g}", ha="center", va="center", fontsize="small")
    ax.margins(0.14)
    ax.set(
        title="C. Disparities; the low are dark", xlabel="Felt angle (°)", ylabel="Seen angle (°)"
    )


def _draw_posterior(ax: Axes, table: pd.DataFrame, colour: str) -> None:
    draw_means(ax, table, "disparity", "posterior", "std", color=colour)
    ax.set_xlabel(_DISPARITY)
    ax.set_ylabel("Posterior of one cause", color=colour)
    if table["rating"].notna().any():
        ratings = ax.twinx()
        draw_means(ratings, table, "disparity", "rating", "std", color=ORANGE, linestyle="--")
        ratings.set_ylabel("Rating", color=ORANGE)
