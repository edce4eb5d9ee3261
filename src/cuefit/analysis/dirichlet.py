"""The variational Dirichlet model behind random-effects selection, on plain arrays.

Stephan et al. 2009 (doi:10.1016/j.neuroimage.2009.03.025) and Rigoux et al. 2014
(doi:10.1016/j.neuroimage.2013.08.065). Log evidences are subjects x models throughout.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

_MOST_ITERATIONS = 50_000
_COUNT_TOLERANCE = 1e-10
_NODES = 2001
_TAIL = 1e-15


@dataclass(frozen=True)
class Posterior:
    """Dirichlet counts over models, each subject's attributions, and the evidence's bound."""

    counts: np.ndarray
    attributions: np.ndarray
    free_energy: float


def infer(log_evidence: np.ndarray, prior_counts: np.ndarray) -> Posterior:
    """Alternate between attributions and counts until the counts stop moving."""
    # Each subject's best evidence is a constant; removing it keeps huge values exact.
    best = log_evidence.max(axis=1, keepdims=True)
    relative = log_evidence - best
    counts = prior_counts
    for _ in range(_MOST_ITERATIONS):
        attributions = special.softmax(relative + special.digamma(counts), axis=1)
        previous, counts = counts, prior_counts + attributions.sum(axis=0)
        if np.abs(counts - previous).max() < _COUNT_TOLERANCE:
            break
    # With counts = prior + attributions, the terms in E[log frequency] cancel.
    free_energy = (
        best.sum()
        + (attributions * relative).sum()
        + special.entr(attributions).sum()
        + _log_beta(counts)
        - _log_beta(prior_counts)
    )
    return Posterior(counts, attributions, float(free_energy))


def omnibus_risk(log_evidence: np.ndarray, posterior: Posterior, chance: np.ndarray) -> float:
    """The posterior probability that the models' frequencies are just those of `chance`."""
    null = special.logsumexp(log_evidence, b=chance, axis=1).sum()
    return float(special.expit(null - posterior.free_energy))


def exceedance(counts: np.ndarray) -> np.ndarray:
    """The probability that each frequency of a Dirichlet is the largest.

    A Dirichlet is independent gammas over their sum, so this is one integral per model, of its
    gamma density times the others' distribution functions. In log x that is smooth and dies at
    both ends, where the trapezoid rule converges geometrically.
    """
    low = max(special.gammaincinv(counts.max(), _TAIL), 1e-20)
    high = special.gammainccinv(counts.max(), _TAIL)
    log_x = np.linspace(np.log(low), np.log(high), _NODES)
    x, shape = np.exp(log_x), counts[:, None]
    log_below = np.log(np.maximum(special.gammainc(shape, x), np.finfo(float).tiny))
    log_density = shape * log_x - x - special.gammaln(shape)
    mass = np.exp(log_density + log_below.sum(axis=0) - log_below).sum(axis=1)
    return mass / mass.sum()


def _log_beta(counts: np.ndarray) -> float:
    return special.gammaln(counts).sum() - special.gammaln(counts.sum())
