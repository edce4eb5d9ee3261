"""All that a run found, as tables, and its place on disk."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from cuefit.errors import CuefitError
from cuefit.io import write_atomically, write_table
from cuefit.study.appraisal import BOOTSTRAP_COLUMNS, CHECK_COLUMNS, SCORE_COLUMNS, Appraisal
from cuefit.study.evidence import Evidence
from cuefit.study.folder import (
    RESULT,
    RUN,
    STUDY,
    SUMMARY,
    TABLES,
    TRIALS,
    claim,
    read_json,
    write_json,
)
from cuefit.study.settings import Settings
from cuefit.study.summary import summarise
from cuefit.trials import Trials
from cuefit.trials.plain import from_plain, to_plain
from cuefit.trials.table import SUBJECT

if TYPE_CHECKING:
    from cuefit.analysis.group import GroupComparison
    from cuefit.inference import Fit

Key = tuple[Any, ...]
FIT_COLUMNS = (
    "model",
    "log_likelihood",
    "n_trials",
    "n_parameters",
    "aic",
    "bic",
    "converged",
    "aicc",
    "laplace",
    "fingerprint",
)
PARAMETER_COLUMNS = ("model", "parameter", "estimate", "se", "lower", "upper", "status")
RESERVED_COLUMNS = (
    *(*FIT_COLUMNS, *SCORE_COLUMNS, "notes", "reason"),
    *(*PARAMETER_COLUMNS, *BOOTSTRAP_COLUMNS, *CHECK_COLUMNS),
)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The fits of a study. Its tables are the CSV files of the same names."""

    trials: Trials
    settings: Settings
    """As they were applied: with the models, groups and splits that were chosen by default."""
    records: tuple[tuple[Key, Fit], ...]
    """Each fit, with its values of the `by` columns."""
    failed: tuple[tuple[Key, str, str], ...]
    """The group, model and reason of each fit that could not be made."""
    notes: tuple[str, ...]
    """What to read first: what was adapted to the data, and what does not suit them."""
    factor_families: dict[str, dict[str, list[str]]]
    """For each role in which a factorial set of models varies, the models that have each part."""
    run: dict[str, Any]
    """What identifies the run: the data's fingerprint, the options and the package versions."""
    appraisals: tuple[Appraisal, ...]
    """For each record: its cross-validation, bootstrap and predictive checks, where asked for."""

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from cuefit.study.notebook import as_html

        return as_html(self)

    @property
    def by(self) -> list[str]:
        return self.settings.by or []

    @cached_property
    def fits(self) -> pd.DataFrame:
        rows = [
            (*key, *(getattr(fit, name) for name in FIT_COLUMNS), " ".join(notes))
            for (key, fit), notes in zip(self.records, self.notes_by_fit, strict=True)
        ]
        table = pd.DataFrame(rows, columns=[*self.by, *FIT_COLUMNS, "notes"])
        table = table.join(pd.DataFrame([each.scores for each in self.appraisals]))
        if SUBJECT in self.trials.conditions and SUBJECT not in self.by:
            subjects = self.value_by_fit(SUBJECT)
            return table.assign(subject="all" if subjects is None else subjects)
        return table

    @cached_property
    def parameters(self) -> pd.DataFrame:
        rows = [
            dict(zip(self.by, key, strict=True), model=fit.model, **asdict(estimate))
            | (found.bootstrap.get(estimate.parameter, {}) if estimate.status != "fixed" else {})
            for (key, fit), found in zip(self.records, self.appraisals, strict=True)
            for estimate in fit.parameters
        ]
        further = BOOTSTRAP_COLUMNS if self.settings.bootstrap else ()
        return pd.DataFrame(rows, columns=[*self.by, *PARAMETER_COLUMNS, *further])

    def parameters_of(self, model: str) -> pd.DataFrame:
        """One model's rows of `parameters`."""
        return self.parameters[self.parameters["model"] == model]

    @cached_property
    def predictive_checks(self) -> pd.DataFrame | None:
        rows = [
            dict(zip(self.by, key, strict=True), model=fit.model) | row
            for (key, fit), found in zip(self.records, self.appraisals, strict=True)
            for row in found.checks
        ]
        return pd.DataFrame(rows) if rows else None

    @property
    def notes_by_fit(self) -> list[tuple[str, ...]]:
        pairs = zip(self.records, self.appraisals, strict=True)
        return [(*fit.notes, *found.notes) for (_, fit), found in pairs]

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.of(self)

    @cached_property
    def group(self) -> GroupComparison:
        """The comparison in full, with its omnibus risk."""
        return self.evidence.compare(self._fitted(self.settings.families))

    @property
    def comparison(self) -> pd.DataFrame:
        return self.group.table

    @property
    def attributions(self) -> pd.DataFrame:
        return self.group.attributions.reset_index()

    @property
    def families(self) -> pd.DataFrame | None:
        return self.group.families

    @cached_property
    def factors(self) -> pd.DataFrame | None:
        """A comparison of families for each role, such as noise or prior, of a factorial set."""
        tables = {
            role: self.evidence.compare(self._fitted(families)).families
            for role, families in self.factor_families.items()
        }
        if not tables:
            return None
        return pd.concat(tables, names=["factor"]).reset_index("factor").reset_index(drop=True)

    def _fitted(self, families: dict[str, list[str]]) -> dict[str, list[str]]:
        """The families without any model that failed for every group."""
        models = set(self.fits["model"])
        kept = {name: [m for m in members if m in models] for name, members in families.items()}
        return {name: members for name, members in kept.items() if members}

    @property
    def failures(self) -> pd.DataFrame:
        rows = [(*key, model, reason) for key, model, reason in self.failed]
        return pd.DataFrame(rows, columns=[*self.by, "model", "reason"])

    @property
    def left_out(self) -> pd.DataFrame:
        return self.trials.left_out

    def value_by_fit(self, column: str) -> list[Any] | None:
        """Each fit's value of a condition; None if some fit pools several values."""
        values: dict[Key, Any] = {}
        for (*key, value), _ in self.trials.groups([*self.by, column]):
            if values.setdefault(tuple(key), value) != value:
                return None
        return [values[key] for key, _ in self.records]

    def summary(self) -> str:
        """The findings in plain text, as the command line prints them."""
        return summarise(self)

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write a results folder that `cuefit.load` reads back."""
        with claim(Path(folder), self.run, overwrite):
            write_result(self, Path(folder))


def write_result(result: Result, folder: Path) -> None:
    """Write into a claimed folder. The file that marks it as finished comes last."""
    for name in TABLES:
        table = getattr(result, name)
        if table is not None and (len(table) or name == "parameters"):
            write_table(table, folder / f"{name}.csv", replace=True)
        else:
            (folder / f"{name}.csv").unlink(missing_ok=True)
    write_atomically(folder / SUMMARY, result.summary() + "\n", replace=True)
    write_atomically(folder / STUDY, result.settings.to_toml(folder), replace=True)
    write_json(folder, TRIALS, to_plain(result.trials), indent=None)
    content = {
        "settings": result.settings.plain(folder),
        "notes": result.notes,
        "factor_families": result.factor_families,
        "failed": result.failed,
        "fits": [{"group": key, **fit.to_dict()} for key, fit in result.records],
        "appraisals": [asdict(each) for each in result.appraisals],
    }
    write_json(folder, RESULT, content)


def load(folder: str | Path) -> Result:
    """The whole result in a results folder. It needs none of the original data files."""
    from cuefit.inference import Fit

    folder = Path(folder)
    run, content, trials = (read_json(folder, name) for name in (RUN, RESULT, TRIALS))
    try:
        files = [folder / file for file in content["settings"].get("files", [])]
        result = Result(
            from_plain(trials),
            Settings.of(content["settings"] | {"files": files}),
            tuple((tuple(fit.pop("group")), Fit.from_dict(fit)) for fit in content["fits"]),
            tuple((tuple(key), model, reason) for key, model, reason in content["failed"]),
            tuple(content["notes"]),
            content["factor_families"],
            run,
            tuple(Appraisal(**each) for each in content["appraisals"]),
        )
    except (KeyError, TypeError, ValueError) as error:
        raise CuefitError(f"The results in {folder} are damaged ({error!r}). Fit again.") from None
    if result.trials.fingerprint() != run.get("data"):
        raise CuefitError(f"{folder / TRIALS} does not hold the trials that were fitted.")
    return result
