"""Which figures a result gets, and their drawing."""

import re
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from typing import NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure

from cuefit import plots
from cuefit.analysis.predictions import Panel, Predictions
from cuefit.study import Result

MOST_LEVELS = 4
"""A condition that splits a parameter gets curves for each level, if it has no more than this."""
_SETTINGS_ARE_GLOBAL = threading.Lock()


class Drawing(NamedTuple):
    """A figure, the group of like figures that it stands in, and what sets it apart there."""

    kind: str
    title: str
    figure: Figure

    @property
    def file_stem(self) -> str:
        """A name that is safe in any file system, whatever the cues are called."""
        return re.sub(r"[^a-zA-Z0-9]+", "_", f"{self.kind} {self.title}").strip("_")[:80]


def drawings_of_fits(result: Result, model: str) -> Iterator[Drawing]:
    """The comparison, and each free parameter of `model` across fits."""
    if len(result.comparison) > 1:
        yield drawn("comparison", "", partial(plots.plot_comparison, result))
        if len(result.evidence.by_subject) > 1:
            yield drawn("attributions", "", partial(plots.plot_attributions, result))
    table = result.parameters_of(model)
    if not table["parameter"].is_unique:
        free = table.loc[~table["status"].isin(["fixed", "tied"]), "parameter"]
        for name in dict.fromkeys(name.partition("[")[0] for name in free):
            yield drawn("parameter", name, partial(plots.plot_parameter, result, name, model))


def drawings_of_predictions(predictions: Predictions, splits: list[str]) -> Iterator[Drawing]:
    """Every figure of predictions that these trials can fill."""
    by_quantity = defaultdict(list)
    for title, part in _by_level(predictions, splits):
        for drawing in drawings_of_curves(part, title):
            [ax] = drawing.figure.axes
            by_quantity[ax.get_xlabel(), ax.get_ylabel()].append(drawing)
    for levels in by_quantity.values():
        limits = [end for each in levels for end in each.figure.axes[0].get_ylim()]
        for drawing in levels:
            drawing.figure.axes[0].set_ylim(min(limits), max(limits))
            yield drawing
    for panel in predictions.panels:
        yield drawing_of_panel(predictions, panel)
    for pair in predictions.pairs:
        if not predictions.joint(pair).empty:
            yield drawn("joint", ", ".join(pair), partial(plots.plot_joint, predictions, pair))


def drawings_of_curves(predictions: Predictions, title: str = "") -> Iterator[Drawing]:
    """Bias, unity and ratings against disparity."""
    for panel in predictions.panels:
        if panel.other and not predictions.bias(panel).empty:
            named = ", ".join(filter(None, [panel.cue, title]))
            yield drawn("bias", named, partial(plots.plot_bias, predictions, panel))
    for pair in predictions.pairs:
        for kind, plot in (("unity", plots.plot_unity), ("ratings", plots.plot_ratings)):
            if not predictions.unity(pair, rating=kind == "ratings").empty:
                yield drawn(kind, title, partial(plot, predictions, pair))


def drawing_of_panel(predictions: Predictions, panel: Panel) -> Drawing:
    """The responses in each condition: psychometric curves, or else histograms."""
    if panel.form.kind == "left-right":
        return drawn("choices", panel.cue, partial(plots.plot_choices, predictions, panel))
    return drawn("distributions", panel.cue, partial(plots.plot_distributions, predictions, panel))


def as_svg(figure: Figure) -> str:
    """Small, the same on every run, and with text that can still be edited."""
    image = BytesIO()
    style = {"svg.fonttype": "none", "svg.hashsalt": "cuefit", "savefig.bbox": None}
    with _SETTINGS_ARE_GLOBAL, rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        # The reader's browser draws the text, and has the glyphs that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return image.getvalue().decode()


def drawn(kind: str, title: str, plot: Callable[..., object]) -> Drawing:
    """What `plot` draws on a figure of its own."""
    figure = Figure()
    plot(ax=figure)
    return Drawing(kind, title, figure)


def _by_level(predictions: Predictions, splits: list[str]) -> list[tuple[str, Predictions]]:
    trials = predictions.trials
    for column in splits:
        levels = sorted(set(trials.labels(column)[trials.n_cues > 1]))
        if 1 < len(levels) <= MOST_LEVELS:
            return [
                (f"{column} {level or 'blank'}", predictions.where({column: level}))
                for level in levels
            ]
    return [("", predictions)]
