"""What a parameter is: its meaning, its range and its unit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from cuefit.errors import CuefitError, unknown

Array = Any
"""A JAX array, or a number that broadcasts against one."""

Values = Mapping[str, Array]
"""Parameter values by name. Within one cue's view, `sigma` is that cue's `sigma_<cue>`."""

Kind = Literal["probability", "positive", "nonnegative", "real"]
Unit = Literal["number", "length", "rate", "position"]
Scope = Literal["observer", "dimension", "cue"]
DOMAINS: dict[Kind, tuple[float, float]] = {
    "probability": (0.0, 1.0),
    "positive": (0.0, math.inf),
    "nonnegative": (0.0, math.inf),
    "real": (-math.inf, math.inf),
}


@dataclass(frozen=True)
class Parameter:
    """A number that a part needs.

    `start` and `bounds` are in the data's own scale, half the span of the stimuli, so that degrees,
    milliseconds and counts give the same fit. The `unit` says how: a "length" is multiplied by
    that scale, a "rate" divided by it, and a "position" is a length from the stimuli's middle.

    A parameter whose `scope` is "cue" exists once for each cue, as `<name>_<cue>`. One whose scope
    is "dimension" exists once for each stimulus dimension.
    """

    name: str
    start: float
    bounds: tuple[float, float]
    kind: Kind = "positive"
    unit: Unit = "number"
    scope: Scope = "observer"
    default: float | None = None
    """The value at which it has no effect; taken where none is given, and for other cues."""
    free: bool = True
    """False if it stays at `default` unless the user bounds or splits it."""

    def __post_init__(self) -> None:
        for field, choices in (("kind", Kind), ("unit", Unit), ("scope", Scope)):
            if (value := getattr(self, field)) not in get_args(choices):
                raise unknown(f"{field} of {self.name}:", value, get_args(choices))
        (least, most), (low, high) = DOMAINS[self.kind], self.bounds
        if not least <= low <= self.start <= high <= most or (low == 0 and self.kind == "positive"):
            raise CuefitError(
                f"{self.name} needs its start within its bounds, and bounds that suit its kind, "
                f"{self.kind}."
            )


P_COMMON = Parameter("p_common", 0.5, (1e-4, 1 - 1e-4), "probability")
SIGMA = Parameter("sigma", 0.25, (0.004, 20.0), unit="length", scope="cue")
SIGMA_MOTOR = Parameter(
    "sigma_motor", 0.04, (0.001, 2.0), "nonnegative", "length", "dimension", default=0.0
)
PRIOR_MEAN = Parameter("prior_mean", 0.0, (-3.0, 3.0), "real", "position", "dimension", 0.0)
SIGMA_PRIOR = Parameter("sigma_prior", 1.2, (0.004, 50.0), unit="length", scope="dimension")
LAPSE = Parameter("lapse", 0.02, (0.0, 0.5), "probability", default=0.0)


def view(values: Mapping[str, Any], position: int) -> Values:
    """The values as one channel sees them. Those that differ by channel are held as tuples."""
    return {
        name: value[position] if isinstance(value, tuple) else value
        for name, value in values.items()
    }
