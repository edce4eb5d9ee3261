"""The integrators, and the choice between them."""

from cuefit.likelihood.likelihood import ACCURACY, Likelihood, log_likelihood

__all__ = ["ACCURACY", "Likelihood", "log_likelihood"]
