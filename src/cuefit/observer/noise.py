"""Noise laws: how the spread of a measurement depends on the stimulus."""

from typing import ClassVar

import jax.numpy as jnp

from cuefit.observer.parameters import Array, Parameter, Values
from cuefit.observer.part import Part

NOISE_SLOPE = Parameter("noise_slope", 0.3, (0.0, 30.0), "nonnegative", "rate", "cue", 0.0)
NOISE_GROWTH = Parameter("noise_growth", 0.5, (0.0, 200.0), "nonnegative", scope="cue", default=0.0)


class Noise(Part):
    """The noise at a stimulus is `sigma_<cue>` times `growth`.

    It applies to one `cue`, or to all. An observer to whom it is not `known` assumes the noise
    `sigma_<cue>` everywhere.
    """

    role: ClassVar[str] = "noise"
    cue: str | None = None
    known: bool = True

    def growth(self, stimulus: Array, p: Values) -> Array:
        """The factor by which the noise at `stimulus` exceeds `sigma_<cue>`."""
        raise NotImplementedError


class ConstantNoise(Noise):
    """The same noise everywhere."""

    def growth(self, stimulus: Array, p: Values) -> Array:
        return 1.0


class LinearNoise(Noise):
    """σ (1 + slope |s|)."""

    parameters = (NOISE_SLOPE,)

    def growth(self, stimulus: Array, p: Values) -> Array:
        return 1 + p["noise_slope"] * jnp.abs(stimulus)


class CosineNoise(Noise):
    """The law of Acerbi et al. (2018) for headings in degrees; periodic over 180°."""

    parameters = (NOISE_SLOPE,)

    def growth(self, stimulus: Array, p: Values) -> Array:
        per_radian = 90 / jnp.pi
        swing = 2 * (p["noise_slope"] * per_radian) ** 2
        return jnp.sqrt(1 + swing * (1 - jnp.cos(stimulus / per_radian)))


class PlateauNoise(Noise):
    """σ (1 + growth (1 − exp(−rate |s|))), which levels off far from the centre (Liu et al.)."""

    parameters = (
        NOISE_GROWTH,
        Parameter("noise_rate", 2.0, (0.02, 200.0), unit="rate", scope="cue", default=1.0),
    )

    def growth(self, stimulus: Array, p: Values) -> Array:
        return 1 - p["noise_growth"] * jnp.expm1(-p["noise_rate"] * jnp.abs(stimulus))


class PowerNoise(Noise):
    """σ (1 + (slope |s|) ^ exponent)."""

    parameters = (
        NOISE_SLOPE,
        Parameter("noise_exponent", 1.0, (0.5, 3.0), scope="cue", default=1.0),
    )

    def growth(self, stimulus: Array, p: Values) -> Array:
        # The tiny term keeps the derivative by the exponent finite at the centre.
        return 1 + (p["noise_slope"] * jnp.abs(stimulus) + 1e-30) ** p["noise_exponent"]
