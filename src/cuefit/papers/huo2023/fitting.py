"""The seven models under one assumption, and its table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuefit.analysis.estimates import estimates_table, r_squared
from cuefit.analysis.group import GroupComparison, compare_models
from cuefit.inference import FitOptions
from cuefit.papers.fits import fit_table
from cuefit.trials import Trials

CAUSAL = {"averaging": "BCI-MA", "selection": "BCI-MS", "matching": "BCI-PM"}
OTHERS = {"fusion": "FF", "only_visual": "UV", "only_proprioceptive": "UP", "segregation": "FS"}
ASSUMPTIONS = {"unbiased": "", "biased": "+biased"}
PARAMETERS = ("p_common", "prior_mean", "sigma_prior", "sigma_proprioceptive", "sigma_visual")
NULL_WIDTHS = (40, 80)


@dataclass(frozen=True)
class Fitted:
    """`fits` has a row per subject and model, under the paper's names, with its parameters."""

    assumption: str
    fits: pd.DataFrame

    @property
    def log_evidence(self) -> pd.DataFrame:
        return -self.fits.pivot_table("bic", "subject", "model", sort=False) / 2

    @property
    def group(self) -> GroupComparison:
        return compare_models(self.log_evidence)

    @property
    def family_exceedance(self) -> float:
        """The probability that the three causal strategies together are the more frequent."""
        families = {"causal": list(CAUSAL.values()), "other": list(OTHERS.values())}
        table = compare_models(self.log_evidence, families).families
        assert table is not None
        return float(table["exceedance"].iloc[0])

    @property
    def winner(self) -> str:
        """The most frequent of the causal strategies, which alone have a posterior."""
        return self.group.table.set_index("model")["frequency"][list(CAUSAL.values())].idxmax()

    @property
    def winners_fits(self) -> pd.DataFrame:
        return self.fits[self.fits["model"] == self.winner].set_index("subject")

    def estimates(self, trials: Trials) -> pd.DataFrame:
        """The winning strategy's `estimates_table`."""
        strategy = next(name for name, short in CAUSAL.items() if short == self.winner)
        values = self.winners_fits[list(PARAMETERS)].to_dict("index")
        return estimates_table(trials, strategy + ASSUMPTIONS[self.assumption], values)

    def table(self) -> pd.DataFrame:
        """Table 1 or 2: means and SDs across subjects, then the group's verdict."""
        columns = [*PARAMETERS, *(f"r_squared_{width}" for width in NULL_WIDTHS)]
        finite = self.fits[columns].replace(np.inf, np.nan)
        summary = finite.groupby(self.fits["model"], sort=False).agg(["mean", "std"])
        summary.columns = [name + suffix for name in columns for suffix in ("", "_sd")]
        verdict = self.group.table.set_index("model")
        verdict["percent_won"] = 100 * verdict["wins"] / verdict["wins"].sum()
        kept = ["relative_bic", "exceedance", "protected_exceedance", "percent_won"]
        return summary.join(verdict[kept]).reset_index()


def fit_assumption(
    trials: Trials, assumption: str, flat_prior: bool = False, lapses: bool = False
) -> Fitted:
    """Fit the seven models to each subject's two-cue trials.

    With `flat_prior`, the four models that infer no cause have no prior, as in Eqs. 13-16;
    otherwise they fit one, as in the tables. The paper has no `lapses`, and no motor noise.
    """
    causal = fit_models(trials, CAUSAL, assumption, False, lapses)
    others = fit_models(trials, OTHERS, assumption, flat_prior, lapses)
    return Fitted(assumption, pd.concat([causal, others], ignore_index=True))


def fit_models(
    trials: Trials, models: dict[str, str], assumption: str, flat_prior: bool, lapses: bool
) -> pd.DataFrame:
    """Some of the seven, with R² against each width of the null."""
    fix = {"sigma_motor": 0.0} | ({} if lapses else {"lapse": 0.0})
    if flat_prior:
        fix |= {"sigma_prior": np.inf, "prior_mean": 0.0}
    names = {model + ASSUMPTIONS[assumption]: short for model, short in models.items()}
    fits = fit_table(trials, names, ["subject"], FitOptions(fix=fix, score="bisensory"))
    for width in NULL_WIDTHS:
        fits[f"r_squared_{width}"] = r_squared(fits["log_likelihood"], fits["n_trials"], width)
    return fits
