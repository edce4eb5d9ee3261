"""The free parameters of a fit, in coordinates where a step of 1 is a large one.

Lengths are measured in the data's own scale, so the coordinates are the same in any unit.
"""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from cuefit.errors import CuefitError
from cuefit.inference.options import FitOptions
from cuefit.likelihood import Likelihood
from cuefit.observer.binding import Binding, Named, data_scale, has_locations, motor_names, unsplit
from cuefit.observer.parameters import DOMAINS, SIGMA_MOTOR, Parameter
from cuefit.trials import Trials

Setting = TypeVar("Setting")
PRIOR_SPREAD = 1.5
"""Of the default prior: Gaussian in the coordinates, around `Space.centre`."""


class Coordinate(NamedTuple):
    """The map between one free parameter and its coordinate."""

    named: Named
    origin: float
    scale: float

    @classmethod
    def of(cls, named: Named, trials: Trials) -> "Coordinate":
        middle, scale = data_scale(trials, named.column)
        unit = named.parameter.unit
        factor = {"number": 1.0, "rate": 1 / scale}.get(unit, scale)
        return cls(named, middle if unit == "position" else 0.0, factor)

    def value(self, u: float) -> tuple[float, float]:
        """The parameter's value at `u`, and its derivative."""
        parameter, growth = self.named.parameter, math.exp(u)
        pad, power = _padding(parameter)
        if parameter.kind == "probability":
            share, width = growth / (1 + growth), 1 + 2 * pad
            return min(max(share * width - pad, 0.0), 1.0), width * share / (1 + growth)
        if parameter.kind == "real":
            return self.origin + self.scale * math.sinh(u), self.scale * math.cosh(u)
        value = max(growth**power - pad**power, 0.0) ** (1 / power)
        return self.scale * value, self.scale * growth**power / value ** (power - 1)

    def at(self, value: float) -> float:
        """The coordinate of a value."""
        parameter = self.named.parameter
        pad, power = _padding(parameter)
        if parameter.kind == "probability":
            return math.log((value + pad) / (1 - value + pad))
        if parameter.kind == "real":
            return math.asinh((value - self.origin) / self.scale)
        return math.log((value / self.scale) ** power + pad**power) / power

    def in_data_units(self, number: float) -> float:
        return self.origin + self.scale * number


class Space:
    """Turns coordinates into the vector that a likelihood takes.

    Parameters named in `unused` cannot reach the likelihood, and stay at their starting values.
    """

    def __init__(self, likelihood: Likelihood, options: FitOptions, unused: Collection[str] = ()):
        binding = self.binding = likelihood.binding
        self.fixed: dict[str, float] = {}
        self.tied: dict[str, str] = {}
        self.coordinates: list[Coordinate] = []
        fixed = fixed_values(binding.trials, options)
        by_name = {each.name: each for each in sorted(binding.named.values(), key=_order)}
        floors, bounds = _motor_floors(likelihood), []
        for name, named in by_name.items():
            leader = _leader(named, by_name, options)
            value = setting(fixed, leader)
            is_freed = setting(options.bounds, leader) or leader.base in options.split
            if value is None and not (leader.parameter.free or is_freed):
                value = leader.parameter.default
            coordinate = Coordinate.of(named, binding.trials)
            if leader is not named:
                self.tied[name] = leader.name
            if value is not None:
                self.fixed[name] = binding.checked(name, named.parameter, value)
                _check_floor(name, value, floors.get(name, value))
            elif leader.name in unused:
                self.fixed[name] = coordinate.in_data_units(named.parameter.start)
            elif leader is named:
                self.coordinates.append(coordinate)
                bounds.append(_bounds(coordinate, binding, options, floors.get(name)))
        self.names = [each.named.name for each in self.coordinates]
        self.order = [name for name in by_name if self.tied.get(name, name) not in unused]
        self.low, self.high = np.array(bounds).reshape(-1, 2).T
        starts = [each.in_data_units(each.named.parameter.start) for each in self.coordinates]
        self.centre = self.at(dict(zip(self.names, starts, strict=True)))
        self._vector = binding.vector(self.values(self.centre))
        self._spread = np.zeros((len(self.names), len(self._vector)))
        for place, named in binding.named.items():
            if named.name not in self.fixed:
                self._spread[self.names.index(self.tied.get(named.name, named.name)), place] = 1
                self._vector[place] = 0.0

    def __len__(self) -> int:
        return len(self.names)

    def at(self, values: Mapping[str, float]) -> np.ndarray:
        """The coordinates of these values, brought within the bounds."""
        u = [each.at(values[each.named.name]) for each in self.coordinates]
        return np.clip(u, self.low, self.high)

    def values(self, u: np.ndarray) -> dict[str, float]:
        """Every parameter by name, fixed and tied ones too."""
        free = dict(zip(self.names, self.free_values(u)[0].tolist(), strict=True)) | self.fixed
        return free | {name: free[leader] for name, leader in self.tied.items()}

    def free_values(self, u: np.ndarray) -> np.ndarray:
        """The free parameters' values, and their derivatives by the coordinates."""
        pairs = [each.value(x) for each, x in zip(self.coordinates, u.tolist(), strict=True)]
        return np.array(pairs).reshape(-1, 2).T

    def vector(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The likelihood's vector, and its derivatives (coordinates x places)."""
        values, slopes = self.free_values(u)
        return self._vector + values @ self._spread, slopes[:, None] * self._spread


def setting(settings: Mapping[str, Setting], named: Named) -> Setting | None:
    return settings.get(named.name, settings.get(named.base))


def fixed_values(trials: Trials, options: FitOptions) -> dict[str, float]:
    """The user's fixed values, and a motor noise of 0 where there are no locations to report."""
    freed = {unsplit(name)[0] for name in (*options.bounds, *options.tie)}
    still = {
        name: 0.0
        for name, column in motor_names(trials).items()
        if not has_locations(trials, column) and name not in freed
    }
    return still | dict(options.fix)


def _is_motor(named: Named) -> bool:
    return named.parameter.name == SIGMA_MOTOR.name


def _padding(parameter: Parameter) -> tuple[float, int]:
    """What is added before a log is taken, and to which power of the parameter.

    It keeps a bound of 0 at a finite distance, where the gradient does not vanish. Variances add,
    so motor noise is padded in the square.
    """
    if parameter.kind == "probability":
        return 0.01 if parameter.bounds[0] == 0 else 1e-6, 1
    if parameter.kind == "positive":
        return 0.0, 1
    return parameter.start / 2, 2 if parameter.name == SIGMA_MOTOR.name else 1


def _order(named: Named) -> tuple:
    leading = ("p_common", "p_pair", "criterion", "sigma", "sigma_prior", "prior_mean")
    name = named.parameter.name
    rank = leading.index(name) if name in leading else len(leading) + ("lapse" in name)
    return rank, name, named.base, named.name


def _leader(named: Named, by_name: Mapping[str, Named], options: FitOptions) -> Named:
    """The parameter whose value this one takes. A tie to one that the model lacks has no effect."""
    other = setting(options.tie, named)
    if other is None:
        return named
    leader = by_name.get(other + named.name[len(named.base) :], by_name.get(other))
    if leader is None and other in options.split and other in {e.base for e in by_name.values()}:
        raise CuefitError(
            f"{named.name} is tied to {other}, which is split. Split both, or name one level."
        )
    if leader is None or leader is named:
        return named
    if DOMAINS[leader.parameter.kind] != DOMAINS[named.parameter.kind]:
        raise CuefitError(f"{named.name} and {other} have different ranges, and cannot be tied.")
    return _leader(leader, by_name, options)


def _bounds(
    coordinate: Coordinate, binding: Binding, options: FitOptions, floor: float | None
) -> tuple[float, float]:
    named = coordinate.named
    least, most = map(coordinate.in_data_units, named.parameter.bounds)
    low, high = setting(options.bounds, named) or (least, most)
    # An open end, and 0 for what must stay above it, stand for the usual bound.
    if low == -math.inf or (low == 0 and (named.parameter.kind == "positive" or _is_motor(named))):
        low = min(least, high - abs(high) / 2)
    high = max(most, low + abs(low)) if high == math.inf else high
    low, high = (
        binding.checked(f"A bound of {named.name}", named.parameter, x) for x in (low, high)
    )
    if floor is not None:
        _check_floor(f"The upper bound of {named.name}", high, floor)
        low = max(low, floor)
    return coordinate.at(low), coordinate.at(high)


def _motor_floors(likelihood: Likelihood) -> dict[str, float]:
    """Rounding can make two joint reports equal, which no motor noise below it could have done."""
    trials, floors = likelihood.trials, {}
    resolution = min((each.resolution for each in trials.formats if not each.levels), default=0.0)
    for block in likelihood.blocks:
        located = [k for k, form in enumerate(block.task.forms) if not form.discrete]
        if len(located) > 1:
            for place in np.unique(block.places[located]).tolist():
                floors[likelihood.binding.named[place].name] = resolution / math.sqrt(12)
    return floors


def _check_floor(name: str, value: float, floor: float) -> None:
    if value < floor:
        raise CuefitError(
            f"{name} is {value:g}, but with two joint reports it must be at least {floor:.3g}, "
            "the reports' resolution over √12. Raise it, or score the reports as independent."
        )
