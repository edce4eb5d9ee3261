"""From the names that users give parameters to the inputs of a kernel, row by row."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cuefit.errors import CuefitError, unknown
from cuefit.observer.decisions import CRITERION
from cuefit.observer.distortions import Biased
from cuefit.observer.observer import Observer
from cuefit.observer.parameters import (
    DOMAINS,
    LAPSE,
    P_COMMON,
    PRIOR_MEAN,
    SIGMA,
    SIGMA_MOTOR,
    SIGMA_PRIOR,
    Array,
    Parameter,
    Values,
)
from cuefit.observer.part import built_in_parts
from cuefit.observer.questions import Question
from cuefit.observer.readouts import PosteriorMass
from cuefit.observer.reporting import (
    CUE_MOTOR,
    LAPSE_SHARE,
    UNITY_LAPSE,
    Ratings,
    SeparateLapses,
    SeparateMotor,
    UnityRule,
)
from cuefit.observer.senses import Senses
from cuefit.observer.strategies import UNITY_RATE
from cuefit.trials import Trials, cue_of, dimension_of

# One dict of values may serve several models, so these are never an error, even where unused.
_STANDARD = (P_COMMON, SIGMA, SIGMA_PRIOR, PRIOR_MEAN, SIGMA_MOTOR, CRITERION, UNITY_RATE, LAPSE)
_STANDARD_COUNTED = (UNITY_LAPSE, LAPSE_SHARE)
_REPLACED = {SeparateMotor: SIGMA_MOTOR, SeparateLapses: LAPSE}
_SPLIT = re.compile(r"([^\[]+)\[([^=]+)=(.*)\]", re.DOTALL)
_AS_INFINITE = 1e100


class Named(NamedTuple):
    """A parameter of one cue or dimension, in one level of a condition."""

    name: str
    base: str
    """The name without the condition."""
    parameter: Parameter
    column: int
    """A channel that it belongs to."""


def unsplit(name: str) -> tuple[str, str | None]:
    """`sigma_visual` and `coherence`, from `sigma_visual[coherence=high]`."""
    match = _SPLIT.fullmatch(name)
    return (match[1], match[2]) if match else (name, None)


def splits_in(names: Iterable[str]) -> dict[str, str]:
    """The condition column by which each of these parameters is split."""
    return {base: column for base, column in map(unsplit, names) if column}


def motor_names(trials: Trials) -> dict[str, int]:
    """Every name that a motor noise can have, with a channel that it belongs to."""
    return {
        full_name(parameter, channel): column
        for column, channel in enumerate(trials.channels)
        for parameter in (SIGMA_MOTOR, CUE_MOTOR)
    }


def has_locations(trials: Trials, column: int) -> bool:
    """Whether any report in this channel's dimension is continuous."""
    dimensions = np.array([dimension_of(channel) for channel in trials.channels])
    used = np.bincount(trials.format_index[trials.asked & (dimensions == dimensions[column])])
    return any(not trials.formats[index].levels for index in np.flatnonzero(used))


def data_scale(trials: Trials, column: int) -> tuple[float, float]:
    """The middle of the stimuli in this channel's dimension, and half their span."""
    low, high = trials.stimulus_range[dimension_of(trials.channels[column])]
    first, last = trials.formats[trials.format_index[0, column]].range
    return (low + high) / 2, (high - low or last - first) / 2


def full_name(parameter: Parameter, channel: str) -> str:
    if parameter.scope == "cue":
        return f"{parameter.name}_{channel}"
    dimension = dimension_of(channel) if parameter.scope == "dimension" else ""
    return f"{parameter.name}__{dimension}" if dimension else parameter.name


def unknown_parameter(name: str, valid: Iterable[str], trials: Trials) -> CuefitError:
    """The error for a misspelt name, or for one that belongs to a part which no model has."""
    owners = [
        part.tag
        for part in built_in_parts()
        if unsplit(name)[0]
        in {full_name(p, each) for p in part.needs() for each in trials.channels}
    ]
    if not owners:
        return unknown("parameter", name, valid)
    return CuefitError(
        f"Unknown parameter {name!r}. It comes with the part {' or '.join(owners)}, so name a "
        f"model such as averaging+{owners[0]}."
    )


class Binding:
    """Gives a place in one vector to every parameter and constant that some row needs."""

    def __init__(self, trials: Trials, observer: Observer, split: Mapping[str, str]) -> None:
        self.trials, self.observer, self.split = trials, observer, split
        centre = observer.part(Biased)
        self.stimuli = centre.centres(trials) if centre else trials.stimuli
        """What each measurement is centred on, before gain and offset."""
        self.named: dict[int, Named] = {}
        self._places: dict[str | float, int] = {}
        self.infers_cause = self._sums_over_sources = False

    def places(self, question: Question, needed: Sequence[Parameter], rows: np.ndarray) -> list:
        """For each input that `unpack` expects, the place of each trial's value."""
        judges = self.observer.has(UnityRule) or self.observer.has(Ratings)
        weighs = judges or self.observer.strategy.unity().signal == "odds"
        self.infers_cause |= weighs and P_COMMON in needed
        self._sums_over_sources |= not question.senses.gaussian
        return [
            self._place(parameter, column, rows)
            for parameter in needed
            for column in question.columns[: 1 if parameter.scope == "observer" else None]
        ]

    def motor_places(self, question: Question, rows: np.ndarray) -> list[np.ndarray]:
        """The place of each report's motor noise.

        Where a dimension has continuous reports, the motor noise is theirs alone.
        """
        motor = CUE_MOTOR if self.observer.has(SeparateMotor) else SIGMA_MOTOR
        by_mass = isinstance(question.senses.readout, PosteriorMass)
        found = []
        for channel, form in question.reports.items():
            column = question.columns[channel]
            still = by_mass or (bool(form.levels) and has_locations(self.trials, column))
            found.append(self._constant(0.0, rows) if still else self._place(motor, column, rows))
        return found

    def zeros(self, fixed: Mapping[str, float]) -> list[int]:
        """The places that always hold 0."""
        named = self.named.items()
        found = [k for k, each in named if fixed.get(each.name, fixed.get(each.base)) == 0]
        return found + [place for key, place in self._places.items() if key == 0]

    def vector(self, values: Mapping[str, float]) -> np.ndarray:
        """The vector for these values. One given without its condition serves every level."""
        vector = np.array([0.0 if isinstance(key, str) else key for key in self._places])
        missing = []
        for place, (name, base, parameter, _) in self.named.items():
            default = values.get("p_common") if parameter is UNITY_RATE else parameter.default
            value = values.get(name, values.get(base, default))
            if value is None:
                missing.append(name)
            else:
                vector[place] = min(self.checked(name, parameter, value), _AS_INFINITE)
        if missing:
            raise CuefitError(f"{self.observer.name} needs a value for {', '.join(missing)}.")
        return vector

    def checked(self, name: str, parameter: Parameter, value: float) -> float:
        """The value, if it lies in the parameter's range."""
        try:
            value = float(value)
        except (TypeError, ValueError):
            raise CuefitError(f"{name} is {value!r}. Give a number.") from None
        low, high = DOMAINS[parameter.kind]
        if parameter is SIGMA_PRIOR and value == math.inf:
            if self.infers_cause or self._sums_over_sources:
                raise CuefitError(
                    f"{name} cannot be infinite in {self.observer.name}, whose inference needs a "
                    "proper prior. Give a finite value, or choose a model that infers no cause."
                )
        elif not (math.isfinite(value) and low <= value <= high) or (
            value == 0 and parameter.kind == "positive"
        ):
            allowed = {
                "probability": "from 0 to 1",
                "positive": "a finite number above 0",
                "nonnegative": "a finite number, 0 or more",
                "real": "a finite number",
            }
            raise CuefitError(f"{name} is {value:g}. It must be {allowed[parameter.kind]}.")
        return value

    def valid_names(self) -> list[str]:
        """What users may name: this model's parameters, and the standard models'."""
        observer = self.observer
        of_parts = [each for part in observer.parts for each in part.needs()]
        replaced = [each for kind, each in _REPLACED.items() if observer.has(kind)]
        names = [
            full_name(each, channel)
            for each in (*_STANDARD, *_STANDARD_COUNTED, *of_parts)
            for channel in self.trials.channels
            if each not in replaced and self._applies(each, channel)
        ]
        own = [name for each in self.named.values() for name in (each.base, each.name)]
        return list(dict.fromkeys(own + names))

    def check_names(self, names: Iterable[str]) -> None:
        valid = self.valid_names()
        for name in names:
            if unsplit(name)[0] not in valid:
                raise unknown_parameter(name, valid, self.trials)

    def _applies(self, parameter: Parameter, channel: str) -> bool:
        """Whether the parts that have this parameter, if any, are meant for the channel."""
        meant = {
            getattr(part, "cue", None) for part in self.observer.parts if parameter in part.needs()
        }
        return not meant or bool(meant & {None, channel, cue_of(channel)})

    def _constant(self, value: float, rows: np.ndarray) -> np.ndarray:
        return np.full(len(rows), self._places.setdefault(value, len(self._places)))

    def _place(self, parameter: Parameter, column: int, rows: np.ndarray) -> np.ndarray:
        channel = self.trials.channels[column]
        if not self._applies(parameter, channel):
            if parameter.default is None:
                raise CuefitError(
                    f"To apply to one cue alone, the Parameter {parameter.name} needs a default: "
                    "the value at which it has no effect."
                )
            return self._constant(parameter.default, rows)
        if self.trials.relative and (
            parameter is PRIOR_MEAN or (parameter.scope == "cue" and column == 0)
        ):
            # An asynchrony is measured against a reference that is known to lie at 0.
            exact = 1e-4 * data_scale(self.trials, column)[1]
            return self._constant(exact if parameter is SIGMA else parameter.default or 0.0, rows)
        base = full_name(parameter, channel)
        names, level = [base], np.zeros(len(rows), dtype=int)
        if base in self.split:
            condition = self.split[base]
            labels, level = np.unique(self.trials.labels(condition)[rows], return_inverse=True)
            names = [f"{base}[{condition}={label}]" for label in labels]
        places = [self._places.setdefault(name, len(self._places)) for name in names]
        for place, name in zip(places, names, strict=True):
            self.named.setdefault(place, Named(name, base, parameter, column))
        return np.array(places)[level]


def unpack(senses: Senses, needed: Sequence[Parameter], inputs: Iterable[Array]) -> Values:
    """A kernel's inputs by name. What it does not need gets a stand-in that is never used."""
    everything = (*senses.needs_to_infer(), *senses.needs_to_measure(), *senses.needs_to_estimate())
    values: dict[str, Array] = {parameter.name: parameter.start for parameter in everything}
    inputs = iter(inputs)
    for parameter in needed:
        if parameter.scope == "observer":
            values[parameter.name] = next(inputs)
        else:
            values[parameter.name] = tuple(next(inputs) for _ in senses.layout)
    return values
