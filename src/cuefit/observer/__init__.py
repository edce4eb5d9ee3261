"""The observer, its parts, and simulation."""

from cuefit.observer.decisions import Decision, Soft
from cuefit.observer.distortions import (
    Biased,
    BisensoryNoise,
    Distortion,
    Gain,
    Measurement,
    MeasurementGain,
    Offset,
)
from cuefit.observer.gaussian import AllOrNone
from cuefit.observer.noise import (
    ConstantNoise,
    CosineNoise,
    LinearNoise,
    Noise,
    PlateauNoise,
    PowerNoise,
)
from cuefit.observer.observer import Observer, as_observer
from cuefit.observer.parameters import Parameter
from cuefit.observer.part import Part
from cuefit.observer.priors import (
    GaussianPrior,
    LaplacePrior,
    MixturePrior,
    PairPrior,
    Prior,
    StimulusPrior,
    TwoGaussianPrior,
    UniformPrior,
)
from cuefit.observer.readouts import PosteriorMass, PosteriorMean, Sampled
from cuefit.observer.reporting import (
    Ratings,
    SeparateLapses,
    SeparateMotor,
    UnityMatching,
    UnityRule,
    UnityThreshold,
)
from cuefit.observer.simulation import estimates, simulate
from cuefit.observer.strategies import Strategy

__all__ = [
    "AllOrNone",
    "Biased",
    "BisensoryNoise",
    "ConstantNoise",
    "CosineNoise",
    "Decision",
    "Distortion",
    "Gain",
    "GaussianPrior",
    "LaplacePrior",
    "LinearNoise",
    "Measurement",
    "MeasurementGain",
    "MixturePrior",
    "Noise",
    "Observer",
    "Offset",
    "PairPrior",
    "Parameter",
    "Part",
    "PlateauNoise",
    "PosteriorMass",
    "PosteriorMean",
    "PowerNoise",
    "Prior",
    "Ratings",
    "Sampled",
    "SeparateLapses",
    "SeparateMotor",
    "Soft",
    "StimulusPrior",
    "Strategy",
    "TwoGaussianPrior",
    "UniformPrior",
    "UnityMatching",
    "UnityRule",
    "UnityThreshold",
    "as_observer",
    "estimates",
    "simulate",
]
