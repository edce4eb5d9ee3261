"""Ways in which a measurement departs from the stimulus plus noise."""

from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError
from cuefit.observer.parameters import Array, Parameter, Values
from cuefit.observer.part import Part
from cuefit.trials import Trials, label

GAIN = Parameter("gain", 1.0, (0.1, 10.0), scope="cue", default=1.0)
OFFSET = Parameter("offset", 0.0, (-3.0, 3.0), "real", "length", "cue", 0.0)


class Measurement(NamedTuple):
    """A measurement is normal with this mean and spread."""

    mean: Array
    spread: Array


class Distortion(Part):
    """A change to the measurement of one `cue`, or of all, that the observer is unaware of."""

    role: ClassVar[str] = "distortion"
    cue: str | None = None

    def distort(self, measurement: Measurement, p: Values) -> Measurement:
        raise NotImplementedError


class Gain(Distortion):
    """The measurement is centred on `gain_<cue>` times the stimulus (Odegaard et al. 2015)."""

    role = "gain"
    parameters = (GAIN,)

    def distort(self, measurement: Measurement, p: Values) -> Measurement:
        return Measurement(p["gain"] * measurement.mean, measurement.spread)


class MeasurementGain(Distortion):
    """The measurement, noise and all, is read as `gain_<cue>` times itself (Liu et al.)."""

    role = "gain"
    parameters = (GAIN,)

    def distort(self, measurement: Measurement, p: Values) -> Measurement:
        return Measurement(p["gain"] * measurement.mean, p["gain"] * measurement.spread)


class Offset(Distortion):
    """The measurement is shifted by `offset_<cue>`, after any gain (Odegaard et al. 2015)."""

    role = "offset"
    parameters = (OFFSET,)

    def distort(self, measurement: Measurement, p: Values) -> Measurement:
        return Measurement(measurement.mean + p["offset"], measurement.spread)


class BisensoryNoise(Part):
    """With another cue present, the noise is `bisensory_scale_<cue>` times as large."""

    role = "bisensory"
    tag = "bisensory_noise"
    parameters = (Parameter("bisensory_scale", 1.0, (0.1, 10.0), scope="cue", default=1.0),)
    cue: str | None = None


class Biased(Part):
    """Each measurement is centred on the subject's mean unisensory report for that stimulus.

    This is the biased estimation of Huo et al. (2023).
    """

    role = "centre"
    tag = "biased"

    def centres(self, trials: Trials) -> np.ndarray:
        """What takes the place of the stimuli: trials x channels."""
        alone = trials.n_cues == 1
        by_subject = "subject" in trials.conditions
        subjects = trials.labels("subject") if by_subject else np.zeros(len(trials))
        centres = np.full_like(trials.stimuli, np.nan)
        for column, channel in enumerate(trials.channels):
            stimuli = trials.stimuli[:, column]
            reports = pd.Series(np.where(alone, trials.reports[:, column], np.nan))
            centres[:, column] = reports.groupby([subjects, stimuli]).transform("mean")
            for row in np.flatnonzero(np.isnan(centres[:, column]) & ~np.isnan(stimuli))[:1]:
                whose = f" of subject {subjects[row]}" if by_subject else ""
                raise CuefitError(
                    f"Biased estimation needs a unisensory report at every level, and there is "
                    f"none{whose} at stim_{channel} = {label(stimuli[row].item())}. Add such "
                    "trials, leave that level out, or fit the model without '+biased'."
                )
        return centres
