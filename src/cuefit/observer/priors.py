"""Priors: where the observer expects sources to be."""

import math
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from jax.scipy.stats import laplace, norm

from cuefit.errors import CuefitError
from cuefit.observer.parameters import PRIOR_MEAN, SIGMA_PRIOR, Array, Parameter, Values
from cuefit.observer.part import Part
from cuefit.trials import Trials

Component = tuple[Array, Any, Array, Array]
"""The weight, family, location and scale of one density in a mixture."""

MIX_WEIGHT = Parameter("mix_weight", 0.3, (0.0, 1.0), "probability")
MAX_SOURCES = 256
"""The most distinct stimulus values that a prior on the experiment's own stimuli can hold."""


class Prior(Part):
    """A density of sources. It may have a peak or a cusp at `prior_mean`."""

    role: ClassVar[str] = "prior"

    def density(self, source: Array, p: Values) -> Array:
        """The density at `source`, which integrates to 1 over `limits`."""
        raise NotImplementedError

    def limits(self, p: Values) -> tuple[Array, Array]:
        """Where the density ends, or has become negligible."""
        return -math.inf, math.inf


class GaussianPrior(Prior):
    """N(`prior_mean`, `sigma_prior`²). It and the mixtures may be `cut` off at ± a value."""

    parameters = (PRIOR_MEAN, SIGMA_PRIOR)
    cut: float = math.inf

    def __post_init__(self) -> None:
        if not self.cut > 0:
            raise CuefitError(f"The cut of {self.tag} must lie above 0.")

    def mixture(self, p: Values) -> list[Component]:
        return [(1.0, norm, p["prior_mean"], p["sigma_prior"])]

    def density(self, source: Array, p: Values) -> Array:
        mixture = self.mixture(p)
        total = sum(weight * family.pdf(source, *shape) for weight, family, *shape in mixture)
        if math.isinf(self.cut):
            return total
        return total / sum(
            weight * (family.cdf(self.cut, *shape) - family.cdf(-self.cut, *shape))
            for weight, family, *shape in mixture
        )

    def limits(self, p: Values) -> tuple[Array, Array]:
        return -self.cut, self.cut


class MixturePrior(GaussianPrior):
    """A mixture of Gaussians."""

    components: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.components not in range(2, 6):
            raise CuefitError("mixture_prior takes from 2 to 5 components.")

    def needs(self) -> tuple[Parameter, ...]:
        """Each further Gaussian has a mean, a width, and a share of the weight that is left."""
        further = [
            parameter
            for k in range(2, self.components + 1)
            for parameter in (
                Parameter(f"prior_mean_{k}", 0.3 * (-1) ** k, (-3.0, 3.0), "real", "position"),
                Parameter(f"sigma_prior_{k}", 1 / k, SIGMA_PRIOR.bounds, unit="length"),
                Parameter(f"mix_weight_{k}", 0.3, (0.0, 1.0), "probability"),
            )
        ]
        return (PRIOR_MEAN, SIGMA_PRIOR, *further)

    def mixture(self, p: Values) -> list[Component]:
        left, further = 1.0, []
        for k in range(2, self.components + 1):
            weight = left * p[f"mix_weight_{k}"]
            further.append((weight, norm, p[f"prior_mean_{k}"], p[f"sigma_prior_{k}"]))
            left = left - weight
        return [(left, norm, p["prior_mean"], p["sigma_prior"]), *further]


class TwoGaussianPrior(GaussianPrior):
    """Mixes in, by `mix_weight`, a Gaussian with the same mean, wider by `extra_prior_sd`."""

    def needs(self) -> tuple[Parameter, ...]:
        extra = Parameter("extra_prior_sd", 0.6, (0.0, 50.0), "nonnegative", "length")
        return PRIOR_MEAN, SIGMA_PRIOR, extra, MIX_WEIGHT

    def mixture(self, p: Values) -> list[Component]:
        weight, mean, sigma = p["mix_weight"], p["prior_mean"], p["sigma_prior"]
        return [(1 - weight, norm, mean, sigma), (weight, norm, mean, sigma + p["extra_prior_sd"])]


class LaplacePrior(GaussianPrior):
    """Mixes in, by `mix_weight`, a Laplace density with the same mean and `laplace_scale`."""

    def needs(self) -> tuple[Parameter, ...]:
        scale = Parameter("laplace_scale", 0.1, SIGMA_PRIOR.bounds, unit="length")
        return PRIOR_MEAN, SIGMA_PRIOR, scale, MIX_WEIGHT

    def mixture(self, p: Values) -> list[Component]:
        weight, mean = p["mix_weight"], p["prior_mean"]
        gaussian = (1 - weight, norm, mean, p["sigma_prior"])
        return [gaussian, (weight, laplace, mean, p["laplace_scale"])]


class UniformPrior(Prior):
    """Flat over `prior_width` around `prior_mean`."""

    parameters = (PRIOR_MEAN, Parameter("prior_width", 3.0, (0.1, 100.0), unit="length"))

    def density(self, source: Array, p: Values) -> Array:
        return jnp.ones_like(source) / p["prior_width"]

    def limits(self, p: Values) -> tuple[Array, Array]:
        return p["prior_mean"] - p["prior_width"] / 2, p["prior_mean"] + p["prior_width"] / 2


class StimulusPrior(Prior):
    """The experiment's own stimulus values, as often as they were shown, pooled over cues."""

    def sources(self, trials: Trials, columns: tuple[int, ...]) -> tuple[np.ndarray, ...]:
        """The values; their weights for one source; and for two that are not independent."""
        points, index = _indexed(trials)
        return points, _shares(np.bincount(index[index >= 0], minlength=len(points)))


class PairPrior(StimulusPrior):
    """The experiment's own pairs: equal stimuli have one cause, and unequal ones two."""

    def sources(self, trials: Trials, columns: tuple[int, ...]) -> tuple[np.ndarray, ...]:
        points, index = _indexed(trials)
        index = index[:, columns]
        index = index[(index >= 0).all(axis=1)]
        counts = np.zeros((len(points), len(points)))
        np.add.at(counts, (index[:, 0], index[:, -1]), 1)
        apart = counts - np.diag(np.diag(counts))
        if len(columns) == 2 and not (counts.trace() and apart.any()):
            raise CuefitError(
                "pair_prior needs trials with equal stimuli and trials with unequal ones. "
                "Use stimulus_prior for this design."
            )
        return points, _shares(np.diag(counts)), _shares(apart)


def _indexed(trials: Trials) -> tuple[np.ndarray, np.ndarray]:
    """The distinct stimuli, and each stimulus's place among them; -1 where absent."""
    present = ~np.isnan(trials.stimuli)
    points, places = np.unique(trials.stimuli[present], return_inverse=True)
    if len(points) > MAX_SOURCES:
        raise CuefitError(
            f"A prior on the experiment's own stimuli holds at most {MAX_SOURCES} distinct values, "
            f"and these trials have {len(points)}. Use uniform_prior or mixture_prior."
        )
    index = np.full(present.shape, -1)
    index[present] = places
    return points, index


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / max(counts.sum(), 1)
