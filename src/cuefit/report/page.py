"""A result as one page that needs no other file and no network."""

from base64 import b64encode
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from cuefit.analysis.predictions import DATA, Predictions
from cuefit.errors import CuefitError
from cuefit.io import write_atomically
from cuefit.io.describe import describe
from cuefit.plots import save_figure
from cuefit.report import tables
from cuefit.report.figures import Drawing, as_svg, drawings_of_fits, drawings_of_predictions
from cuefit.report.methods import methods
from cuefit.report.sequels import Section, sections_in
from cuefit.study import Result
from cuefit.study.cautions import cautions
from cuefit.study.findings import findings, probability
from cuefit.study.prediction import predict
from cuefit.study.ranking import ranked_models

TEMPLATES = Environment(
    loader=PackageLoader("cuefit.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    optimized=False,  # Optimising the template takes longer than rendering it.
)
GENERATOR = '<meta name="generator" content="cuefit">'
MOST_MODELS_IN_FULL = 8
FAR_OFF = 3.0
"""Standard errors between a mean and its prediction: 1 in 370 by chance."""


@dataclass(frozen=True, eq=False)
class Report:
    """The report of a result. In a notebook it shows as the page itself.

    `folder` is the results folder, where a recovery or a posterior sample may lie.
    """

    result: Result
    folder: str | Path | None = None

    def __repr__(self) -> str:
        return f"<Report of {', '.join(self.result.settings.models)}>"

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 50rem; border: 0"
        return f'<iframe srcdoc="{escape(self.html)}" style="{style}"></iframe>'

    @cached_property
    def drawings(self) -> list[Drawing]:
        """Every figure, in the order of the page."""
        found = list(drawings_of_fits(self.result, ranked_models(self.result)[0]))
        if isinstance(self._predictions, Predictions):
            splits = list(self.result.settings.split.values())
            found += drawings_of_predictions(self._predictions, splits)
        return found + [drawing for section in self._sections for drawing in section.drawings]

    @cached_property
    def html(self) -> str:
        """The whole page."""
        result, ranked = self.result, ranked_models(self.result)
        figures = defaultdict(list)
        for drawing in self.drawings:
            image = b64encode(as_svg(drawing.figure).encode()).decode()
            figures[drawing.kind].append((drawing.title, image))
        several = not result.parameters.set_index(["model", "parameter"]).index.is_unique
        in_full = tables.parameters_by_fit if several else tables.parameter_summary
        return TEMPLATES.get_template("report.html.jinja").render(
            result=result,
            best=ranked[0],
            subjects=len(result.evidence.by_subject),
            several=several,
            omnibus_risk=probability(result.group.omnibus_risk),
            findings=findings(result),
            cautions=[*cautions(result), *self._misfit(ranked[0])]
            + [caution for section in self._sections for caution in section.cautions],
            sections=self._sections,
            comparison=tables.comparison_tables(result, ranked),
            summary=tables.parameter_summary(result, ranked[0]),
            in_full=[in_full(result, model) for model in ranked[not several : MOST_MODELS_IN_FULL]],
            checks=tables.failed_checks(result, ranked[0]),
            figures=figures,
            read=describe(result.trials),
            methods=methods(result),
        )

    def save(self, path: str | Path) -> None:
        """Write the page. It replaces an earlier report at `path`, but no other file."""
        path = Path(path)
        ours = path.is_file() and GENERATOR.encode() in path.read_bytes()[:300]
        write_atomically(path, self.html, replace=ours)

    def save_figures(self, folder: str | Path, format: str = "svg", replace: bool = False) -> None:
        """Write each figure to a file of its own, as "svg", "pdf" or "png"."""
        for place, drawing in enumerate(self.drawings, 1):
            path = Path(folder) / f"{place:02}_{drawing.file_stem}.{format}"
            save_figure(drawing.figure, path, dpi=200, replace=replace)

    @cached_property
    def _predictions(self) -> Predictions | CuefitError:
        """A model with a user's own part cannot be simulated where that part is not defined."""
        try:
            return predict(self.result)
        except CuefitError as error:
            return error

    @cached_property
    def _sections(self) -> list[Section]:
        best = ranked_models(self.result)[0]
        return sections_in(Path(self.folder), self.result, best) if self.folder else []

    def _misfit(self, model: str) -> list[str]:
        """The best of several models may still be a poor one."""
        predictions = self._predictions
        if isinstance(predictions, CuefitError):
            return [f"The predictions could not be drawn: {predictions}"]
        curves = [predictions.bias(panel) for panel in predictions.panels if panel.other]
        curves += [predictions.unity(pair) for pair in predictions.pairs]
        if not curves:
            return []
        table = pd.concat(curves, keys=range(len(curves)), names=["curve"]).set_index(
            "x", append=True
        )
        data, fitted = (table[table["source"] == each].droplevel(1) for each in (DATA, model))
        error = pd.concat([data["se"], fitted["se"]], axis="columns").max(axis="columns")
        # A simulation's own error widens the margin.
        error *= (1 + 1 / len(predictions.responses[model])) ** 0.5
        missed = int(((data["y"] - fitted["y"]).abs().reindex(error.index) > FAR_OFF * error).sum())
        if missed < max(2, 0.05 * len(data)):
            return []
        return [
            f"Even {model} misses {missed} of the {len(data)} mean responses against disparity by "
            f"more than {FAR_OFF:g} standard errors. Judge the size of the misses in the figures."
        ]


def write_report(result: Result, path: str | Path, figures: str | None = None) -> None:
    """Write the report. It replaces an earlier report at `path`, but no other file.

    With `figures`, "svg", "pdf" or "png", each figure also goes into a folder `figures` beside it.
    """
    path = Path(path)
    report = Report(result, path.parent)
    report.save(path)
    if figures:
        report.save_figures(path.parent / "figures", figures, replace=True)
