"""The outcome of one fit, as plain values."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

Status = Literal["free", "fixed", "tied", "at bound", "unidentified"]


@dataclass(frozen=True)
class Estimate:
    """`lower` and `upper` are the 95% profile-likelihood interval. What does not apply is NaN."""

    parameter: str
    estimate: float
    se: float
    lower: float
    upper: float
    status: Status


@dataclass(frozen=True)
class Fit:
    model: str
    log_likelihood: float
    n_trials: int
    n_parameters: int
    laplace: float
    """The log evidence by Laplace's method, under the default prior."""
    converged: bool
    parameters: tuple[Estimate, ...]
    values: dict[str, float]
    """For `simulate` and `log_likelihood`."""
    notes: tuple[str, ...]
    fingerprint: str
    """Equal for fits whose likelihoods are of the same responses, and so can be compared."""

    @property
    def aic(self) -> float:
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def aicc(self) -> float:
        k = self.n_parameters
        return self.aic + 2 * k * (k + 1) / max(self.n_trials - k - 1, 1)

    @property
    def bic(self) -> float:
        return self.n_parameters * math.log(self.n_trials) - 2 * self.log_likelihood

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Fit":
        parameters = tuple(Estimate(**each) for each in stored["parameters"])
        return replace(cls(**stored), parameters=parameters, notes=tuple(stored["notes"]))
