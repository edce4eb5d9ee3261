"""A posterior sample, and whether it can be trusted."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from cuefit.errors import missing_extra
from cuefit.io.describe import printable
from cuefit.study.sequel import Sequel
from cuefit.study.summary import indented, wrapped

MOST_R_HAT, LEAST_ESS, MOST_INTEGRATION_ERROR = 1.01, 400, 0.2
_SHOWN = ["mean", "sd", "lower", "upper"]


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Sequel):
    """`lower` and `upper` are the central 95% interval."""

    KIND = "posterior"
    TABLES = ("parameters", "effects", "loo", "chains", "priors")
    FILES: ClassVar[dict[str, str]] = {"netcdf": "posterior.nc"}

    model: str
    parameters: pd.DataFrame
    """At the `level` of the population's median subject, of its spread, and of each subject."""
    effects: pd.DataFrame
    """Differences between levels, on the `scale` of the parameter's value and of its link."""
    loo: pd.DataFrame
    """Each subject's PSIS-LOO over trials. `cuefit.compare` takes several of these tables."""
    chains: pd.DataFrame
    """Each chain's divergences, step size, steps for a draw, and error of the integrals."""
    priors: pd.DataFrame
    netcdf: bytes

    @cached_property
    def draws(self) -> Any:
        """For ArviZ: the groups `posterior`, `sample_stats` and `log_likelihood`."""
        try:
            from cuefit.analysis.posterior import from_netcdf
        except ImportError:
            raise missing_extra("bayes", "Reading the draws") from None
        return from_netcdf(self.netcdf)

    @property
    def problems(self) -> list[str]:
        """Why the chains cannot be trusted, each with its remedy."""
        table, found = self.parameters, []
        names = table["parameter"] + table["subject"].map(lambda name: name and f" of {name}")
        r_hat = table["r_hat"].fillna(float("inf"))
        ess = table[["ess_bulk", "ess_tail"]].fillna(0).min(axis="columns")
        if r_hat.max() >= MOST_R_HAT:
            found.append(
                f"The chains disagree: R-hat is {r_hat.max():.3f} for {names[r_hat.idxmax()]}, and "
                f"should be under {MOST_R_HAT}. Raise --draws, or fix or narrow that parameter."
            )
        if ess.min() < LEAST_ESS:
            found.append(
                f"There are only {ess.min():.0f} effective draws of {names[ess.idxmin()]}, where "
                f"{LEAST_ESS} are needed. Raise --draws."
            )
        if divergences := self.chains["divergences"].sum():
            found.append(
                f"{divergences} of the trajectories diverged, so part of the posterior may be "
                "missing. Raise --target-accept, or narrow the priors."
            )
        if (error := self.chains["integration_error"].max()) > MOST_INTEGRATION_ERROR:
            found.append(
                f"At some draws the likelihood's integrals were off by {error:.2g} log units. "
                "Bound the noise or the prior's width further from 0."
            )
        return found

    @property
    def trusted(self) -> bool:
        return not self.problems

    @property
    def verdict(self) -> str:
        if self.problems:
            return " ".join(["These chains cannot be trusted.", *self.problems])
        return (
            f"The chains pass every check: R-hat is at most {self.parameters['r_hat'].max():.3f}, "
            f"the bulk effective sample size is at least {self.parameters['ess_bulk'].min():.0f}, "
            "and no trajectory diverged."
        )

    def summary(self) -> str:
        table, loo = self.parameters, self.loo
        sections = [wrapped([self.verdict, *self.notes])]
        if self.run["hierarchical"]:
            title = (
                f"{self.model}: the median subject, and the spread of {len(loo)} subjects' links"
            )
            sections.append(_section(title, table[table["level"] != "subject"], "parameter"))
        elif len(loo) == 1:
            sections.append(_section(f"Posterior of {self.model}", table, "parameter"))
        else:
            means = table.groupby("parameter", sort=False)["mean"].agg(["median", "min", "max"])
            title = f"Posterior means of {self.model}, across {len(loo)} subjects"
            sections.append(f"{title}\n{indented(means)}")
        effects = self.effects[self.effects["scale"] == "value"]
        if effects["subject"].nunique() == 1:
            named = effects.assign(name=effects["parameter"] + ", " + effects["contrast"])
            sections.append(_section("Effects", named, "name", "p_positive"))
        line = (
            f"PSIS-LOO is {loo['loo'].sum():.1f} ± {(loo['se'] ** 2).sum() ** 0.5:.1f}, with "
            f"{loo['p_loo'].sum():.1f} effective parameters."
        )
        if doubtful := loo["high_pareto_k"].sum():
            line += f" It is unreliable for {doubtful} of {loo['n_trials'].sum()} trials."
        return printable("\n\n".join([*sections, wrapped([line])]))


def _section(title: str, table: pd.DataFrame, index: str, *further: str) -> str:
    shown = table.set_index(index)[[*_SHOWN, *further]].map("{:.3g}".format)
    shown["r_hat"] = table["r_hat"].map("{:.3f}".format).to_numpy()
    shown["ess_bulk"] = table["ess_bulk"].map("{:.0f}".format).to_numpy()
    return f"{title}\n{indented(shown)}"
