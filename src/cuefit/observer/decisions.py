"""Decisions: the chance events and comparisons that a trial's reports hang on.

A decision has numbered results, and `YES` stands for one cause. Simulation draws each decision
once in a trial, so two reports that hang on the same decision agree.
"""

from collections.abc import Sequence
from typing import ClassVar

import jax
import jax.numpy as jnp
from jax.scipy.special import ndtr

from cuefit.observer.parameters import P_COMMON, Array, Parameter, Values
from cuefit.observer.part import Frozen
from cuefit.observer.percept import Percept, Signal, logit

YES, NO = 0, 1
CRITERION = Parameter("criterion", 0.6, (0.004, 20.0), unit="length")
CRITERION_NOISE = Parameter("criterion_noise", 0.2, (0.01, 10.0), unit="length")
UNITY_THRESHOLD = Parameter("unity_threshold", 0.5, (1e-3, 1 - 1e-3), "probability", default=0.5)


class Decision(Frozen):
    signal: ClassVar[Signal | None] = "odds"
    """What it reads from the percept; None for pure chance."""
    among_structures: ClassVar[bool] = False
    """Whether each causal structure is a result, rather than just yes and no."""

    def needs(self) -> tuple[Parameter, ...]:
        return ()

    def chances(self, percept: Percept, p: Values) -> Sequence[Array]:
        """The probability of each result."""
        raise NotImplementedError


class Chance(Decision):
    """Yes at a fixed rate, whatever was measured. Without a `rate` it is a coin toss."""

    signal = None
    rate: Parameter | None = None
    channel: int = 0

    def needs(self) -> tuple[Parameter, ...]:
        return (self.rate,) if self.rate else ()

    def shares(self, p: Values) -> tuple[Array, Array]:
        rate = p[self.rate.name] if self.rate else 0.5
        rate = rate[self.channel] if isinstance(rate, tuple) else rate
        return rate, 1 - rate

    def chances(self, percept: Percept, p: Values) -> Sequence[Array]:
        return self.shares(p)


class Threshold(Decision):
    """Yes where the signal lies above `level`."""

    def level(self, p: Values) -> Array:
        raise NotImplementedError

    def chances(self, percept: Percept, p: Values) -> Sequence[Array]:
        assert self.signal is not None
        above = percept.signal(self.signal) > self.level(p)
        return above, ~above


class Probable(Threshold):
    """Yes where the posterior of one cause is above 1/2, or a `free` threshold."""

    free: bool = False

    def needs(self) -> tuple[Parameter, ...]:
        return (UNITY_THRESHOLD,) if self.free else ()

    def level(self, p: Values) -> Array:
        return logit(p["unity_threshold"]) if self.free else 0.0


class Close(Threshold):
    """Yes where the measurements differ by less than `criterion`."""

    signal = "closeness"

    def needs(self) -> tuple[Parameter, ...]:
        return (CRITERION,)

    def level(self, p: Values) -> Array:
        return -(p["criterion"] ** 2)


class RatingEdge(Threshold):
    """The lower or the `upper` edge, in log odds, of the rating in place `p["rating"]`."""

    n_levels: int
    upper: bool

    def needs(self) -> tuple[Parameter, ...]:
        first = Parameter("rating_threshold", -2.0, (-100.0, 30.0), "real")
        step = 4 / self.n_levels
        steps = (
            Parameter(f"rating_step_{k}", step, (1e-3, 100.0)) for k in range(2, self.n_levels)
        )
        return (first, *steps)

    def level(self, p: Values) -> Array:
        place = p["rating"] + self.upper
        level = sum(p[step.name] * (k < place) for k, step in enumerate(self.needs()))
        beyond = 1e6
        return jnp.where(place == 0, -beyond, jnp.where(place == self.n_levels, beyond, level))


class Soft(Decision):
    """Yes with a probability that is a smooth function of the signal."""

    def chance(self, signal: Array, p: Values) -> Array:
        """The probability of yes."""
        raise NotImplementedError

    def either(self, signal: Array, p: Values) -> tuple[Array, Array]:
        """The probabilities of yes and no. Override this to keep a tiny one accurate."""
        chance = self.chance(signal, p)
        return chance, 1 - chance

    def chances(self, percept: Percept, p: Values) -> Sequence[Array]:
        assert self.signal is not None
        return self.either(percept.signal(self.signal), p)


class Matched(Soft):
    """Yes with the posterior of one cause as the probability."""

    def either(self, signal: Array, p: Values) -> tuple[Array, Array]:
        return jax.nn.sigmoid(signal), jax.nn.sigmoid(-signal)


class RoughlyClose(Soft):
    """As `Close`, with `criterion_noise` added to the difference."""

    signal = "closeness"

    def needs(self) -> tuple[Parameter, ...]:
        return CRITERION, CRITERION_NOISE

    def either(self, signal: Array, p: Values) -> tuple[Array, Array]:
        distance = jnp.sqrt(1e-30 - signal)
        near = (p["criterion"] - distance) / p["criterion_noise"]
        far = ndtr((-p["criterion"] - distance) / p["criterion_noise"])
        return ndtr(near) - far, ndtr(-near) + far


class Likeliest(Decision):
    """The most probable of more than two structures."""

    among_structures = True

    def chances(self, percept: Percept, p: Values) -> Sequence[Array]:
        best = jnp.argmax(jnp.stack(jnp.broadcast_arrays(*percept.posterior)), axis=0)
        return [best == structure for structure in range(len(percept.posterior))]


class Drawn(Decision):
    """One of more than two structures, drawn from their posterior."""

    among_structures = True

    def chances(self, percept: Percept, p: Values) -> Sequence[Array]:
        return percept.posterior


AT_PRIOR_RATE = Chance(P_COMMON)
COIN = Chance()
