"""Estimates that are linear in Gaussian measurements: their reports are Gaussian too."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp

from cuefit.likelihood import normal
from cuefit.likelihood.task import Report
from cuefit.observer.distortions import Measurement
from cuefit.observer.gaussian import GaussianBelief
from cuefit.observer.parameters import Array


class Spread(NamedTuple):
    """Gaussian measurements: `mean` plus `loadings` (channels x causes) times unit noise."""

    mean: list[Array]
    loadings: list[list[Array]]

    @classmethod
    def of(cls, measured: Sequence[Measurement]) -> "Spread":
        loadings = [
            [each.spread if row == column else 0.0 for column in range(len(measured))]
            for row, each in enumerate(measured)
        ]
        return cls([each.mean for each in measured], loadings)

    def along(self, weights: Sequence[Array]) -> list[Array]:
        """The loadings of a weighted sum of the measurements."""
        return [dot(weights, column) for column in zip(*self.loadings, strict=True)]


def dot(first: Sequence[Array], second: Sequence[Array]) -> Array:
    """A sum of products that skips the ones known to be zero."""
    pairs = zip(first, second, strict=True)
    return sum(a * b for a, b in pairs if not (_is_zero(a) or _is_zero(b)))


def _is_zero(value: Array) -> bool:
    return isinstance(value, float | int) and value == 0


def given(spread: Spread, belief: GaussianBelief, report: Report) -> tuple[Array, Spread]:
    """The log density of a continuous report, and the measurements once it is known."""
    expected, deviation = moments(spread, belief, report)
    error, variance = report.low - expected, deviation**2
    loading = spread.along(belief.line(report.aim)[1])
    gains = [dot(row, loading) / variance for row in spread.loadings]
    # Updating the loadings, not the covariance, stays exact when a report pins a direction down.
    shrink = deviation / (deviation + report.noise)
    updated = Spread(
        [mean + gain * error for mean, gain in zip(spread.mean, gains, strict=True)],
        [
            [each - shrink * gain * other for each, other in zip(row, loading, strict=True)]
            for row, gain in zip(spread.loadings, gains, strict=True)
        ],
    )
    return -error * error / variance / 2 - jnp.log(deviation) - normal.LOG_ROOT_TAU, updated


def moments(spread: Spread, belief: GaussianBelief, report: Report) -> tuple[Array, Array]:
    """The mean and standard deviation of the estimate plus its noise."""
    intercept, weights = belief.line(report.aim)
    loading = spread.along(weights)
    return intercept + dot(weights, spread.mean), jnp.sqrt(dot(loading, loading) + report.noise**2)


def chance(spread: Spread, belief: GaussianBelief, report: Report) -> Array:
    """The probability of a discrete report."""
    mean, deviation = moments(spread, belief, report)
    return normal.between((report.low - mean) / deviation, (report.high - mean) / deviation)
