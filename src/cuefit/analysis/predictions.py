"""Responses beside what models predict for the same trials, as tables ready to draw.

Predictions are seeded simulations of the very trials that were run. Data and models then pass
through the same summary, so pooling subjects or binning stimuli treats both alike.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuefit.analysis.binning import classes, report_edges
from cuefit.errors import CuefitError, unknown
from cuefit.trials import ResponseFormat, Trials, cue_of, dimension_of, label

DATA = "data"
"""The `source` of observed responses. Any other source is a model."""
N_SIMULATED = 30_000
UNITY, RATING = -2, -1
"""Where these follow the channels' reports, on the last axis of an array of responses."""

Fitted = tuple[np.ndarray, Mapping[str, Mapping[str, float]]]
"""Rows of the trials, and each model's parameters for them."""


class Panel(NamedTuple):
    """The reports about one cue in one format, seen against one other cue."""

    cue: str
    other: str | None
    form: ResponseFormat


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """Observed and simulated responses. `cuefit.predict` makes them from a result."""

    trials: Trials
    responses: Mapping[str, np.ndarray]
    """For each source, repeats x trials x (channels, unity, rating)."""
    compared: tuple[str, ...]
    """Every model of the study, which settles each one's colour."""

    @classmethod
    def of(
        cls,
        trials: Trials,
        fitted: Sequence[Fitted],
        seed: int = 0,
        compared: Sequence[str] = (),
    ) -> "Predictions":
        """Simulate each set of rows under each model."""
        from cuefit.observer import simulate

        # A large study has more panels to fill, so it keeps its repeats while they are cheap.
        least = np.clip(5 * N_SIMULATED // len(trials), 1, 10)
        repeats = int(np.clip(N_SIMULATED // len(trials), least, 400))
        observed = _responses(trials)
        shape = (repeats, *observed.shape)
        responses = {DATA: observed[None]} if trials.has_responses else {}
        responses |= {model: np.full(shape, np.nan) for model in fitted[0][1]}
        for place, (rows, values) in enumerate(fitted):
            design = trials.select(np.tile(rows, repeats))
            for model, parameters in values.items():
                drawn = simulate(design, model, parameters, [seed, place])
                responses[model][:, rows] = _responses(drawn).reshape(repeats, len(rows), -1)
        return cls(trials, responses, tuple(compared or fitted[0][1]))

    def __repr__(self) -> str:
        return f"<Predictions of {', '.join(self.models)} for {len(self.trials)} trials>"

    @property
    def models(self) -> list[str]:
        return [source for source in self.responses if source != DATA]

    def where(self, conditions: Mapping[str, Any]) -> "Predictions":
        """Only the trials with these values of their conditions."""
        kept = matching(self.trials, conditions)
        responses = {source: each[:, kept] for source, each in self.responses.items()}
        return replace(self, trials=self.trials.select(kept), responses=responses)

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        """The cues of one dimension that were presented together."""
        return [
            (first, second)
            for first, second in combinations(self.trials.channels, 2)
            if dimension_of(first) == dimension_of(second)
            and np.isfinite(self._stimulus(first) + self._stimulus(second)).any()
        ]

    @cached_property
    def panels(self) -> list[Panel]:
        """Every way to look at the reports."""
        found = []
        for cue, form in ((c, f) for c in self.trials.channels for f in self.trials.formats):
            asked = self._asked(cue, form)
            partners = [
                other for pair in self.pairs if cue in pair for other in pair if other != cue
            ]
            others = [each for each in partners if np.isfinite(self._stimulus(each)[asked]).any()]
            if asked.any():
                alone = self.trials.relative or not others
                found += [Panel(cue, other, form) for other in ([None] if alone else others)]
        return list(dict.fromkeys(found))

    def panel(self, cue: str | Panel | None = None) -> Panel:
        """The first panel about `cue`, or the first of all."""
        if isinstance(cue, Panel):
            return cue
        if not self.panels:
            raise CuefitError("These trials hold no reports about a cue. Draw their unity instead.")
        for panel in self.panels:
            if cue in (None, panel.cue, cue_of(panel.cue)):
                return panel
        raise unknown("reported cue", str(cue), dict.fromkeys(each.cue for each in self.panels))

    def bias(self, cue: str | Panel | None = None) -> pd.DataFrame:
        """The mean of report minus stimulus, at each `x`: the other cue minus this one.

        For left-right answers it is the share of errors to the right less that to the left.
        """
        cue, other, form = self.panel(cue)
        own = self._stimulus(cue)
        disparity = self._stimulus(other) - own
        right, unit = (np.sign(own), 2) if form.kind == "left-right" else (own, 1)
        return self._curve(disparity, lambda each: (self._reports(each, cue, form) - right) / unit)

    def unity(self, pair: tuple[str, str] | None = None, rating: bool = False) -> pd.DataFrame:
        """The share of "one cause", or the mean rating, at each `x`: second cue minus first."""
        first, second = pair or next(iter(self.pairs), (None, None))
        disparity = self._stimulus(second) - self._stimulus(first)
        return self._curve(disparity, lambda each: each[..., RATING if rating else UNITY])

    def choices(self, cue: str | Panel | None = None) -> pd.DataFrame:
        """The share of "right" answers at each stimulus `x`, by the `other` cue's stimulus."""
        cue, other, form = self.panel(cue)
        asked = self._asked(cue, form)
        beside = classes(self._stimulus(other)[asked], most=5, bins=4)
        curves = []
        for code, name in enumerate(beside.labels):
            x = np.full(len(self.trials), np.nan)
            x[asked] = np.where(beside.code == code, self._stimulus(cue)[asked], np.nan)
            curve = self._curve(x, lambda each: (self._reports(each, cue, form) + 1) / 2)
            curves.append(curve.assign(other=name))
        return pd.concat(curves, ignore_index=True)

    def distributions(self, cue: str | Panel | None = None) -> pd.DataFrame:
        """The `share` of reports from `low` to `high`, by the `stimulus` and the `other` cue's.

        Both are ordered categories; `at` and `other_at` are their mean values.
        """
        cue, other, form = self.panel(cue)
        asked = self._asked(cue, form)
        own, beside = (classes(self._stimulus(c)[asked], most=10, bins=5) for c in (cue, other))
        cells, cell = np.unique(own.code * len(beside.labels) + beside.code, return_inverse=True)
        reports = {s: self._reports(r, cue, form)[:, asked] for s, r in self.responses.items()}
        edges = report_edges(next(iter(reports.values())), form, bins=26)
        column, row = (
            np.repeat(each, len(edges) - 1) for each in divmod(cells, len(beside.labels))
        )
        layout = {
            "stimulus": _ordered(column, own.labels),
            "other": _ordered(row, beside.labels),
            "at": own.centres[column],
            "other_at": beside.centres[row],
            "low": np.tile(edges[:-1], len(cells)),
            "high": np.tile(edges[1:], len(cells)),
        }
        tables = []
        for source, values in reports.items():
            bins = np.arange(len(cells) + 1) - 0.5, edges
            counts = np.histogram2d(np.tile(cell, len(values)), values.ravel(), bins)[0]
            share = counts / (len(values) * np.bincount(cell))[:, None]
            tables.append(pd.DataFrame({"source": source, **layout, "share": share.ravel()}))
        return pd.concat(tables, ignore_index=True)

    def joint(self, pair: tuple[str, str] | None = None) -> pd.DataFrame:
        """The `share` of trials with two reports in each cell: `x` the first, `y` the second."""
        pair = pair or next(iter(self.pairs), None)
        columns = [self._column(cue) for cue in pair or ()]
        both = self.trials.asked[:, columns].all(axis=1)
        formats = self.trials.format_index[:, columns]
        both &= (formats == formats[:, :1]).all(axis=1)
        if not (columns and both.any()):
            return pd.DataFrame(columns=["source", "x", "y", "share"])
        form = self.trials.formats[self.trials.format_index[both.argmax(), columns[0]]]
        reports = {s: r[:, both][..., columns].reshape(-1, 2) for s, r in self.responses.items()}
        edges = report_edges(next(iter(reports.values())), form, bins=36)
        centres = form.levels or (edges[1:] + edges[:-1]) / 2
        x, y = (each.ravel() for each in np.meshgrid(centres, centres, indexing="ij"))
        tables = []
        for source, values in reports.items():
            share = np.histogram2d(values[:, 0], values[:, 1], edges)[0].ravel() / len(values)
            tables.append(pd.DataFrame({"source": source, "x": x, "y": y, "share": share}))
        return pd.concat(tables, ignore_index=True)

    def _curve(self, x: np.ndarray, measure: Callable[[np.ndarray], np.ndarray]) -> pd.DataFrame:
        """Each source's mean `y` in classes of `x`, with its standard error for `n` trials."""
        measured = {source: measure(each) for source, each in self.responses.items()}
        used = np.isfinite(x) & np.isfinite(next(iter(measured.values()))[0])
        code, centres, _ = classes(x[used], most=21, bins=int(np.clip(used.sum() // 40, 5, 13)))
        n = np.bincount(code)
        rows = []
        for source, values in measured.items():
            y = np.bincount(code, values[:, used].mean(axis=0)) / n
            variance = np.bincount(code, ((values[:, used] - y[code]) ** 2).mean(axis=0)) / n
            found = zip(centres, y, np.sqrt(variance / n), n, strict=True)
            rows += [(source, *point) for point in found if np.isfinite(point[1])]
        return pd.DataFrame(rows, columns=["source", "x", "y", "se", "n"])

    def _column(self, cue: str) -> int:
        if cue not in self.trials.channels:
            raise unknown("cue", cue, self.trials.channels)
        return self.trials.channels.index(cue)

    def _stimulus(self, cue: str | None) -> np.ndarray:
        if cue is None:
            return np.full(len(self.trials), np.nan)
        return self.trials.stimuli[:, self._column(cue)]

    def _asked(self, cue: str, form: ResponseFormat) -> np.ndarray:
        """The trials on which the cue was presented and reported in this format."""
        column = self._column(cue)
        in_form = np.array([each == form for each in self.trials.formats])
        asked = self.trials.asked[:, column] & in_form[self.trials.format_index[:, column]]
        return asked & np.isfinite(self._stimulus(cue))

    def _reports(self, responses: np.ndarray, cue: str, form: ResponseFormat) -> np.ndarray:
        return np.where(self._asked(cue, form), responses[..., self._column(cue)], np.nan)


def matching(trials: Trials, conditions: Mapping[str, Any]) -> np.ndarray:
    """Which trials have these values of their conditions."""
    kept = np.ones(len(trials), dtype=bool)
    for column, value in conditions.items():
        labels = trials.labels(column)
        if label(value) not in labels[kept]:
            raise unknown(f"value of {column}", label(value), sorted(set(labels[kept]))[:30])
        kept &= labels == label(value)
    return kept


def _responses(trials: Trials) -> np.ndarray:
    return np.column_stack([trials.reports, trials.unity, trials.rating])


def _ordered(codes: np.ndarray, labels: list[str]) -> pd.Categorical:
    """Classes that round to one label are told apart by their number."""
    if len(set(labels)) < len(labels):
        labels = [f"{name} ({place})" for place, name in enumerate(labels, 1)]
    return pd.Categorical.from_codes(codes, labels, ordered=True)
