"""The integrators, and the choice between them."""

from cuefit.likelihood.likelihood import ACCURACY, Likelihood, WeightedRows, log_likelihood

__all__ = ["ACCURACY", "Likelihood", "WeightedRows", "log_likelihood"]
