"""The constraints and choices of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cuefit.errors import CuefitError

DEFAULT_STARTS = 4
MAX_STARTS = 1000


@dataclass(frozen=True)
class FitOptions:
    """A name without a condition, such as `sigma_visual`, stands for all its levels."""

    fix: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Bounds also free a parameter that is fixed by default."""
    tie: Mapping[str, str] = field(default_factory=dict)
    """Each parameter takes the value of the other one."""
    split: Mapping[str, str] = field(default_factory=dict)
    """Each parameter has a value for every level of a condition column."""
    independent_reports: bool = False
    score: str = "all"
    starts: int = DEFAULT_STARTS
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.starts <= MAX_STARTS:
            raise CuefitError(f"starts is {self.starts}. Give a number from 1 to {MAX_STARTS}.")
        if self.seed < 0:
            raise CuefitError(f"seed is {self.seed}. Give a whole number, 0 or more.")
        for name, (low, high) in self.bounds.items():
            if not low < high:
                raise CuefitError(
                    f"The bounds of {name} are {low:g} and {high:g}. Give the lower one first, "
                    "or fix the parameter."
                )
        for name in self.fix:
            if name in self.bounds or name in self.tie:
                raise CuefitError(f"{name} is fixed, and also bounded or tied. Keep one of them.")
        for name in self.tie:
            chain = [name]
            while chain[-1] in self.tie:
                chain.append(self.tie[chain[-1]])
                if chain[-1] in chain[:-1]:
                    raise CuefitError(f"The ties {' = '.join(chain)} form a circle. Drop one.")
            if name in self.bounds:
                raise CuefitError(f"{name} is tied and bounded. Bound {chain[-1]} instead.")
