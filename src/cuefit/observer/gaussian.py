"""Inference in closed form, for a Gaussian prior and noise that the observer takes as constant."""

from collections.abc import Sequence
from functools import cache

import jax
import jax.numpy as jnp

from cuefit.observer.parameters import Array, Parameter, Values, view
from cuefit.observer.part import Part
from cuefit.observer.percept import Aim, Percept, logit, of_two_structures
from cuefit.observer.readouts import Readout

P_PAIR = Parameter("p_pair", 0.5, (1e-4, 1 - 1e-4), "probability")

Layout = tuple[tuple[int, int], ...]
"""The cue and the dimension, by number, of each channel that is present on a trial."""
Source = tuple[int, ...]
"""The channels that measure one value."""


class AllOrNone(Part):
    """Three cues have one cause or three. Without this part, any two may share one as well."""

    role = "structures"
    tag = "all_or_none"


@cache
def structures_of(layout: Layout, pairs: bool) -> tuple[tuple[Source, ...], ...]:
    """The sources of each causal structure: one cause, all apart, then each cue left out."""
    cues = sorted({cue for cue, _ in layout})
    causes = [dict.fromkeys(cues, 0), {cue: cue for cue in cues}]
    if pairs and len(cues) == 3:
        causes += [{cue: int(cue == odd) for cue in cues} for odd in cues]
    structures = []
    for cause in causes:
        sources: dict[tuple[int, int], list[int]] = {}
        for channel, (cue, dimension) in enumerate(layout):
            sources.setdefault((cause[cue], dimension), []).append(channel)
        structures.append(tuple(map(tuple, sources.values())))
    return tuple(structures)


def structure_priors(n_structures: int, pairs: bool, p: Values) -> list[Array]:
    """`p_pair` is the chance that two of three cues share a cause, given that not all do."""
    common = p["p_common"]
    pair = (1 - common) * p["p_pair"] / 3 if pairs else 0.0
    if n_structures == 2:
        return [common + pair, 1 - common - pair]
    return [common, 1 - common - 3 * pair, pair, pair, pair]


class GaussianBelief:
    """The observer's model of a trial whose channels have the noise `sigmas`."""

    def __init__(
        self, layout: Layout, pairs: bool, sigmas: Sequence[Array], readout: Readout, p: Values
    ) -> None:
        self.sigmas, self.readout = sigmas, readout
        self.views = [view(p, channel) for channel in range(len(layout))]
        self.structures = structures_of(layout, pairs)
        self.priors = structure_priors(len(self.structures), pairs, p)
        self.precisions = [sigma**-2 for sigma in sigmas]

    def _variance(self, source: Source) -> Array:
        prior = self.views[source[0]]["sigma_prior"] ** -2
        return 1 / (prior + sum(self.precisions[channel] for channel in source))

    def source(self, aim: Aim) -> Source:
        """The channels behind an estimate under one structure."""
        return next(each for each in self.structures[aim.structure] if aim.channel in each)

    def variance(self, aim: Aim) -> Array:
        """Of the posterior that `aim` reads."""
        return self._variance(self.source(aim))

    def line(self, aim: Aim) -> tuple[Array, list[Array]]:
        """That posterior's mean, as an intercept and a weight for each measurement."""
        source, variance, p = self.source(aim), self.variance(aim), self.views[aim.channel]
        weights = [
            precision * variance if channel in source else 0.0
            for channel, precision in enumerate(self.precisions)
        ]
        return p["prior_mean"] * p["sigma_prior"] ** -2 * variance, weights

    def perceive(self, x: Sequence[Array]) -> Percept:
        evidence, estimates = [], []
        for sources in self.structures:
            # Leaves out the terms that all structures share.
            fit: Array = 0.0
            penalty, estimate = fit, list(x)
            for source in sources:
                p, variance = self.views[source[0]], self._variance(source)
                pull = sum((x[each] - p["prior_mean"]) * self.precisions[each] for each in source)
                fit += pull * pull * (variance / 2)
                penalty += jnp.log(p["sigma_prior"] ** 2 / variance) / 2
                read = self.readout.of_gaussian(p["prior_mean"] + pull * variance, variance, p)
                for channel in source:
                    estimate[channel] = read
            evidence.append((fit, penalty))
            estimates.append(estimate)
        if len(evidence) == 2:
            (fused, fused_penalty), (apart, apart_penalty) = evidence
            log_odds = fused - apart + (logit(self.priors[0]) - fused_penalty + apart_penalty)
            return of_two_structures(x, log_odds, estimates)
        weights = [
            fit + (jnp.log(prior + 1e-300) - penalty)
            for (fit, penalty), prior in zip(evidence, self.priors, strict=True)
        ]
        stacked = jnp.stack(jnp.broadcast_arrays(*weights))
        log_odds = stacked[0] - jax.nn.logsumexp(stacked[1:], axis=0)
        return Percept(x, log_odds, tuple(jax.nn.softmax(stacked, axis=0)), estimates, weights)
