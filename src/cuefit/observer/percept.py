"""What the observer concludes from the measurements of one trial."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import combinations
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp

from cuefit.observer.parameters import Array

FUSED, SEGREGATED, AVERAGED = 0, 1, -1
"""Causal structures by number. With three cues, 2 to 4 are those in which a pair shares a cause."""

Signal = Literal["odds", "closeness"]


class Aim(NamedTuple):
    """The estimate of one channel under one structure, or averaged over all."""

    structure: int
    channel: int


class Percept(NamedTuple):
    measurements: Sequence[Array]
    log_odds: Array
    """That all cues share one cause."""
    posterior: Sequence[Array]
    """Of each structure."""
    estimates: Sequence[Sequence[Array]]
    """For each structure and channel."""
    log_weights: Sequence[Array]
    """The log posterior of each structure, up to a term that they share."""

    def estimate(self, aim: Aim) -> Array:
        if aim.structure != AVERAGED:
            return self.estimates[aim.structure][aim.channel]
        pairs = zip(self.posterior, self.estimates, strict=True)
        return sum(weight * estimates[aim.channel] for weight, estimates in pairs)

    def signal(self, signal: Signal) -> Array:
        """Evidence for one cause: the log odds, or minus the largest squared disparity."""
        if signal == "odds":
            return self.log_odds
        return reduce(jnp.minimum, map(self.closeness, self.pairs()))

    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.measurements)), 2))

    def closeness(self, pair: tuple[int, int]) -> Array:
        return -((self.measurements[pair[0]] - self.measurements[pair[1]]) ** 2)


Perceive = Callable[[Sequence[Array]], Percept]


def logit(probability: Array) -> Array:
    """The log odds, finite at 0 and 1."""
    return jnp.log(probability + 1e-300) - jnp.log(1 - probability + 1e-300)


def of_two_structures(
    measurements: Sequence[Array], log_odds: Array, estimates: Sequence[Sequence[Array]]
) -> Percept:
    against = jnp.exp(-jax.lax.clamp(-200.0, log_odds, 200.0))
    one_cause = 1 / (1 + against)
    return Percept(
        measurements, log_odds, (one_cause, against * one_cause), estimates, (log_odds, 0.0)
    )
