"""How the channels of a trial are measured, and what the observer believes of them."""

import math
from collections.abc import Sequence

from cuefit.observer.distortions import BisensoryNoise, Distortion, Measurement
from cuefit.observer.gaussian import P_PAIR, GaussianBelief, Layout, structures_of
from cuefit.observer.noise import ConstantNoise, Noise
from cuefit.observer.parameters import P_COMMON, SIGMA, Array, Parameter, Values, view
from cuefit.observer.part import Frozen
from cuefit.observer.priors import GaussianPrior, Prior
from cuefit.observer.readouts import Readout


class Senses(Frozen):
    """The parts that lie between stimuli and percept. It knows channels by place, not by name."""

    layout: Layout
    noise: Noise
    distortions: tuple[Distortion, ...]
    bisensory: bool
    prior: Prior
    readout: Readout
    pairs: bool
    """Whether two of the experiment's three cues may share a cause without the third."""

    @property
    def assumes_constant_noise(self) -> bool:
        return isinstance(self.noise, ConstantNoise) or not self.noise.known

    @property
    def gaussian(self) -> bool:
        """Whether inference has a closed form."""
        prior = self.prior
        plain = type(prior) is GaussianPrior and math.isinf(prior.cut)
        return plain and self.assumes_constant_noise

    @property
    def is_a_pair(self) -> bool:
        """Whether there are two cues, of one dimension."""
        return self.layout == ((0, 0), (1, 0))

    @property
    def n_structures(self) -> int:
        return len(structures_of(self.layout, self.pairs))

    def needs_to_measure(self) -> tuple[Parameter, ...]:
        parts = (self.noise, *self.distortions, *([BisensoryNoise()] if self.bisensory else []))
        return (SIGMA, *(parameter for part in parts for parameter in part.needs()))

    def needs_to_estimate(self) -> tuple[Parameter, ...]:
        return (*self.prior.needs(), *self.readout.needs())

    def needs_to_infer(self) -> tuple[Parameter, ...]:
        return (P_COMMON, P_PAIR) if self.pairs else (P_COMMON,)

    def sigma(self, channel: int, p: Values) -> Array:
        """The noise at the centre."""
        own = view(p, channel)
        return own["sigma"] * own["bisensory_scale"] if self.bisensory else own["sigma"]

    def assumed_noise(self, source: Array, channel: int, p: Values) -> Array:
        growth = self.noise.growth(source, view(p, channel)) if self.noise.known else 1.0
        return self.sigma(channel, p) * growth

    def measure(self, stimulus: Array, channel: int, p: Values) -> Measurement:
        own = view(p, channel)
        measured = Measurement(stimulus, self.sigma(channel, p) * self.noise.growth(stimulus, own))
        for distortion in self.distortions:
            measured = distortion.distort(measured, own)
        return measured

    def measure_all(self, stimuli: Sequence[Array], p: Values) -> list[Measurement]:
        return [self.measure(stimulus, channel, p) for channel, stimulus in enumerate(stimuli)]

    def gaussian_belief(self, p: Values) -> GaussianBelief:
        sigmas = [self.sigma(channel, p) for channel in range(len(self.layout))]
        return GaussianBelief(self.layout, self.pairs, sigmas, self.readout, p)
