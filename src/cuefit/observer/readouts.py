"""Read-outs: what the observer takes from a posterior."""

from typing import ClassVar

import jax.numpy as jnp
from jax.scipy.special import erf

from cuefit.observer.parameters import Array, Parameter, Values
from cuefit.observer.part import Part


class Readout(Part):
    """The estimate is the posterior expectation of `statistic`."""

    role: ClassVar[str] = "readout"

    def statistic(self, source: Array, p: Values) -> Array:
        return source

    def of_gaussian(self, mean: Array, variance: Array, p: Values) -> Array:
        """The expectation of `statistic` under a Gaussian posterior."""
        return mean


class PosteriorMean(Readout):
    """The mean, which makes the squared error least."""


class Sampled(Readout):
    """Each report is a draw from the posterior (Mohl et al. 2020).

    The full posterior mixes the fused and the segregated one, so `averaging` then draws its
    branch as `matching` does.
    """


class PosteriorMass(Readout):
    """A left-right answer follows the side of `reference` that holds more of the posterior."""

    parameters = (
        Parameter("reference", 0.0, (-2.0, 2.0), "real", "position", "dimension", 0.0, free=False),
    )

    def statistic(self, source: Array, p: Values) -> Array:
        return jnp.sign(source - p["reference"])

    def of_gaussian(self, mean: Array, variance: Array, p: Values) -> Array:
        return erf((mean - p["reference"]) / jnp.sqrt(2 * variance))
