"""Every table of the paper's analysis, and its statistical tests."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cuefit.analysis import behaviour, estimates, rdm
from cuefit.analysis.statistics import Outcome, anova, friedman, post_hoc, wilcoxon
from cuefit.papers.huo2023.design import CUES
from cuefit.papers.huo2023.fitting import Fitted
from cuefit.trials import Trials

LOW_DISPARITY = 10
HASH_WINDOW = 32
_CONDITIONS = ["cue", "stimulus", "other"]


@dataclass(frozen=True)
class Analysis:
    """The trials and the fits under each assumption; everything else follows from them."""

    trials: Trials
    fitted: dict[str, Fitted]

    @cached_property
    def unisensory(self) -> pd.DataFrame:
        return behaviour.unisensory_bias(self.trials)

    @cached_property
    def weights(self) -> pd.DataFrame:
        return behaviour.cue_weight(self.trials, "visual", LOW_DISPARITY)

    @cached_property
    def estimates(self) -> dict[str, pd.DataFrame]:
        return {name: fitted.estimates(self.trials) for name, fitted in self.fitted.items()}

    def rdms(self, assumption: str, value: str) -> dict[str, pd.DataFrame]:
        """Each subject's RDM of "report", or of one of the winning model's estimates."""
        return rdm.subject_rdms(self.estimates[assumption], value, _CONDITIONS)

    @cached_property
    def hashes(self) -> pd.DataFrame:
        """The likeness of the mean RDMs of reports and final estimates: windows x assumptions."""
        columns = {}
        for name in self.fitted:
            reports, final = (rdm.mean_rdm(self.rdms(name, value)) for value in ("report", "final"))
            window = min(HASH_WINDOW, len(reports))
            columns[name] = rdm.hash_similarity(reports, final, window).ravel()
        return pd.DataFrame(columns).rename_axis("window")

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """The rank correlation of those RDMs within each subject: subjects x assumptions."""
        columns = {}
        for name in self.fitted:
            reports, final = self.rdms(name, "report"), self.rdms(name, "final")
            columns[name] = {s: rdm.rank_correlation(reports[s], final[s]) for s in reports}
        return pd.DataFrame(columns).rename_axis("subject")

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables by file name."""
        fitted, found = self.fitted.items(), self.estimates.items()
        by_assumption = {
            "fits": {name: each.fits for name, each in fitted},
            "comparison": {name: each.group.table for name, each in fitted},
            "attributions": {name: each.group.attributions.reset_index() for name, each in fitted},
            "post_hoc": {name: post_hoc(each.log_evidence) for name, each in fitted},
            "estimates_by_trial": self.estimates,
            "estimates_by_condition": {name: estimates.by_condition(each) for name, each in found},
            "posterior_by_disparity": {n: estimates.posterior_by_disparity(e) for n, e in found},
            "prediction_error": {name: estimates.prediction_error(each) for name, each in found},
        }
        return {
            "table1": self.fitted["unbiased"].table(),
            "table2": self.fitted["biased"].table(),
            "statistics": self.statistics(),
            "unisensory_bias": self.unisensory,
            "visual_weight": self.weights,
            "accuracy_by_angle": behaviour.matching_accuracy(self.trials, "stimulus"),
            "accuracy_by_disparity": behaviour.matching_accuracy(self.trials),
            "rdm_hash_similarity": self.hashes.reset_index(),
            "rdm_rank_correlation": self.correlations.reset_index(),
            "trials": self.trials.table,
        } | {
            file: pd.concat(parts, names=["assumption"]).reset_index(level=0).reset_index(drop=True)
            for file, parts in by_assumption.items()
        }

    def statistics(self) -> pd.DataFrame:
        """A row per test. A paired one gives the medians of its `first` and `second`."""
        return pd.DataFrame([*self._of_behaviour(), *self._of_models(), *self._of_assumptions()])

    def _of_behaviour(self) -> list[dict]:
        accuracy = self.unisensory.pivot(index="subject", columns=["stimulus", "cue"])["accuracy"]
        weight = self.weights.pivot(index="subject", columns=["disparity", "cue"])["weight"]
        rows = [
            _paired(f"Unisensory accuracy at {angle:g}°", accuracy[angle], *CUES)
            for angle in accuracy.columns.unique("stimulus")
        ]
        for level in weight.columns.unique("disparity"):
            rows.append(_paired(f"Visual weight at {level} disparity", weight[level], *CUES))
        for cue in CUES:
            own = weight.xs(cue, level="cue", axis=1)
            rows.append(_paired(f"Visual weight in {cue} matching", own, "low", "high"))
        return rows

    def _of_models(self) -> list[dict]:
        rows = []
        for name, fitted in self.fitted.items():
            rows.append(_row(f"Log evidence of the models, {name}", friedman(fitted.log_evidence)))
            ratings = estimates.rating_correlation(self.estimates[name])
            for what, values in (("ratings", ratings), ("RDMs", self.correlations[name])):
                if values.notna().any():
                    table = pd.DataFrame({"correlation": values, "zero": 0.0})
                    rows.append(_paired(f"Model and {what}, {name}", table, *table.columns))
        return rows

    def _of_assumptions(self) -> list[dict]:
        errors = {
            name: estimates.prediction_error(table).pivot_table("error", "subject", "cue")
            for name, table in self.estimates.items()
        }
        compared = {
            f"Winner's {name}": {n: each.winners_fits[name] for n, each in self.fitted.items()}
            for name in ("prior_mean", "sigma_prior", "log_likelihood")
        }
        for cue in CUES:
            compared[f"Prediction error, {cue}"] = {n: each[cue] for n, each in errors.items()}
        compared["RDM rank correlation"] = dict(self.correlations)
        rows = [_paired(what, pd.DataFrame(pair), *self.fitted) for what, pair in compared.items()]
        if len(self.hashes) > 1:
            overlapping = anova(*(self.hashes[name] for name in self.fitted))
            rows.append(_row("RDM hash similarity (overlapping windows)", overlapping))
        return rows


def _row(measure: str, outcome: Outcome) -> dict:
    return {"measure": measure} | vars(outcome)


def _paired(measure: str, table: pd.DataFrame, first: str, second: str) -> dict:
    pairs = table.reindex(columns=[first, second]).dropna()
    medians = pairs.median() if len(pairs) else [np.nan, np.nan]
    outcome = wilcoxon(pairs[first], pairs[second])
    row = _row(f"{measure}: {first} vs {second}", outcome)
    return row | dict(zip(("first", "second"), medians, strict=True))
