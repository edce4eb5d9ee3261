"""Random-effects model selection: which model is the most frequent in a population?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from cuefit.analysis import dirichlet
from cuefit.errors import CuefitError, unknown

Families = Mapping[str, Sequence[str]]
MOST_COMBINATIONS = 5000
DECISIVE = 0.95
"""The protected exceedance probability at which a study counts as decided."""


@dataclass(frozen=True)
class GroupComparison:
    """The verdict on a group of subjects.

    `table` has a row per model: `frequency` (its expected share of the population, with
    `frequency_sd`), `exceedance` (the probability that it is the most frequent),
    `protected_exceedance` (the same, allowing that all differences are chance), `relative_bic`
    (summed, 0 for the best) and `wins` (subjects whom it fits best; a tie is shared).
    `attributions` is each subject's probability of each model. `omnibus_risk` is the probability
    that all models are equally frequent. `families` and `family_omnibus_risk` say the same of
    families, where they were given.
    """

    table: pd.DataFrame
    attributions: pd.DataFrame
    omnibus_risk: float
    free_energy: float
    families: pd.DataFrame | None = None
    family_omnibus_risk: float | None = None


@dataclass(frozen=True)
class ConditionComparison:
    """How probable it is that most subjects keep one model through all conditions."""

    frequency_same: float
    exceedance_same: float
    protected_exceedance_same: float
    omnibus_risk: float


def compare_models(
    log_evidence: pd.DataFrame,
    families: Families | None = None,
    prior_counts: float | Sequence[float] | None = None,
) -> GroupComparison:
    """Compare models across subjects, each of whom may follow a different one.

    `log_evidence` has a row per subject and a column per model, for example -BIC/2. `families`
    maps a name to its models, and must hold each model once. The Dirichlet's `prior_counts` are
    one number or one per model. By default they total 1, shared equally between the families
    and then within each.
    """
    evidence = _checked(log_evidence)
    models = [str(model) for model in log_evidence.columns]
    member = _membership(models, families) if families else np.eye(len(models))
    balanced = member @ (1 / member.sum(axis=0)) / member.shape[1]
    prior = balanced if prior_counts is None else _checked_prior(prior_counts, len(models))
    posterior = dirichlet.infer(evidence, prior)

    risk = dirichlet.omnibus_risk(evidence, posterior, np.full(len(models), 1 / len(models)))
    best = evidence == evidence.max(axis=1, keepdims=True)
    wins = (best / best.sum(axis=1, keepdims=True)).sum(axis=0)
    summed = evidence.sum(axis=0)
    table = _verdict("model", models, posterior.counts, risk).assign(
        relative_bic=2 * (summed.max() - summed), wins=wins
    )
    attributions = pd.DataFrame(posterior.attributions, index=log_evidence.index, columns=models)
    if not families:
        return GroupComparison(table, attributions, risk, posterior.free_energy)
    family_risk = dirichlet.omnibus_risk(evidence, posterior, balanced)
    family_table = _verdict("family", list(families), posterior.counts @ member, family_risk)
    family_table["wins"] = wins @ member
    return GroupComparison(
        table, attributions, risk, posterior.free_energy, family_table, family_risk
    )


def between_groups(groups: Mapping[str, pd.DataFrame], families: Families | None = None) -> float:
    """The probability that different groups of subjects have the same model frequencies."""
    tables = _with_same_models(groups, "group")
    apart = sum(compare_models(table, families).free_energy for table in tables)
    together = compare_models(pd.concat(tables, ignore_index=True), families).free_energy
    return float(special.expit(together - apart))


def between_conditions(
    conditions: Mapping[str, pd.DataFrame], families: Families | None = None
) -> ConditionComparison:
    """Ask whether the same subjects keep their model, or its family, across conditions.

    Every assignment of a model to each condition is a model of its own, and those that never
    change are one family, set against the rest.
    """
    tables = _with_same_models(conditions, "condition")
    subjects, models = tables[0].index, [str(model) for model in tables[0].columns]
    for name, table in zip(conditions, tables, strict=True):
        if table.index.has_duplicates or set(table.index) != set(subjects):
            raise CuefitError(
                f"Condition {name!r} does not hold the same subjects as the first, each once. "
                "For different subjects, use between_groups."
            )
    if len(models) ** len(tables) > MOST_COMBINATIONS:
        raise CuefitError(
            f"{len(models)} models in {len(tables)} conditions make more than "
            f"{MOST_COMBINATIONS} combinations. Compare fewer models or conditions at once."
        )
    member = _membership(models, families) if families else np.eye(len(models))
    if member.shape[1] < 2:
        raise CuefitError("Comparing conditions needs at least two models, or two families.")
    picks = np.array(list(product(range(len(models)), repeat=len(tables))))
    evidence = sum(_checked(table.loc[subjects])[:, picks[:, i]] for i, table in enumerate(tables))
    same = np.ptp(member.argmax(axis=1)[picks], axis=1) == 0
    names = np.arange(len(picks)).astype(str)
    result = compare_models(
        pd.DataFrame(evidence, columns=names),
        {"same": names[same].tolist(), "different": names[~same].tolist()},
    )
    assert result.families is not None and result.family_omnibus_risk is not None
    row = result.families.iloc[0]
    return ConditionComparison(
        float(row["frequency"]),
        float(row["exceedance"]),
        float(row["protected_exceedance"]),
        result.family_omnibus_risk,
    )


def _verdict(kind: str, names: list[str], counts: np.ndarray, risk: float) -> pd.DataFrame:
    frequency = counts / counts.sum()
    exceedance = dirichlet.exceedance(counts)
    return pd.DataFrame(
        {
            kind: names,
            "frequency": frequency,
            "exceedance": exceedance,
            "protected_exceedance": (1 - risk) * exceedance + risk / len(names),
            "frequency_sd": np.sqrt(frequency * (1 - frequency) / (counts.sum() + 1)),
        }
    )


def _checked(log_evidence: pd.DataFrame) -> np.ndarray:
    if log_evidence.empty:
        raise CuefitError("The log evidence is empty. Give a row per subject, a column per model.")
    if log_evidence.columns.has_duplicates:
        repeated = log_evidence.columns[log_evidence.columns.duplicated()][0]
        raise CuefitError(f"Model {repeated!r} has two columns of log evidence. Keep one.")
    values = log_evidence.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise CuefitError(
            f"The log evidence in row {log_evidence.index[row]}, column "
            f"{log_evidence.columns[column]!r} is {log_evidence.iat[row, column]}, not a finite "
            "number. Every subject needs one for every model; subjects' names go in the index."
        )
    return values


def _checked_prior(prior_counts: float | Sequence[float], n_models: int) -> np.ndarray:
    prior = np.asarray(prior_counts, dtype=float)
    if prior.shape not in ((), (n_models,)) or not (np.isfinite(prior) & (prior > 0)).all():
        raise CuefitError(f"prior_counts must be one positive number, or {n_models} of them.")
    return np.broadcast_to(prior, n_models)


def _membership(models: list[str], families: Families) -> np.ndarray:
    """Models x families, 1 where the model belongs."""
    member = np.zeros((len(models), len(families)))
    for column, (family, members) in enumerate(families.items()):
        if isinstance(members, str) or not len(members):
            raise CuefitError(f"Family {family!r} needs a list of at least one model.")
        for model in members:
            if model not in models:
                raise unknown("model", str(model), models)
            member[models.index(model), column] += 1
    for model, times in zip(models, member.sum(axis=1), strict=True):
        if times != 1:
            raise CuefitError(
                f"Model {model!r} is listed {times:.0f} times in the families. List each once."
            )
    return member


def _with_same_models(tables: Mapping[str, pd.DataFrame], kind: str) -> list[pd.DataFrame]:
    if len(tables) < 2:
        raise CuefitError(f"Give at least two {kind}s, as a mapping of name to log evidence.")
    models = next(iter(tables.values())).columns
    for name, table in tables.items():
        if set(table.columns) != set(models):
            raise CuefitError(f"The {kind} {name!r} does not hold the same models as the first.")
    return [table[models] for table in tables.values()]
