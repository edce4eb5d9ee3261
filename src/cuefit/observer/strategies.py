"""Strategies: how the estimates under each causal structure become the final one."""

from typing import ClassVar

from cuefit.observer.decisions import (
    AT_PRIOR_RATE,
    Chance,
    Close,
    Decision,
    Drawn,
    Likeliest,
    Matched,
    Probable,
    RoughlyClose,
)
from cuefit.observer.parameters import Parameter
from cuefit.observer.part import Part
from cuefit.observer.percept import AVERAGED, FUSED, SEGREGATED

UNITY_RATE = Parameter("unity_rate", 0.5, (0.0, 1.0), "probability")


class Strategy(Part):
    role: ClassVar[str] = "strategy"

    def choice(self, n_structures: int) -> Decision | int:
        """The decision whose result is the structure to report from, or that structure itself."""
        raise NotImplementedError

    def unity(self) -> Decision:
        """The decision behind a unity report."""
        return Probable()


class Averaging(Strategy):
    """Every structure's estimate, weighted by its posterior."""

    def choice(self, n_structures: int) -> Decision | int:
        return AVERAGED


class Selection(Strategy):
    """The most probable structure."""

    def choice(self, n_structures: int) -> Decision | int:
        return Probable() if n_structures == 2 else Likeliest()


class Matching(Strategy):
    """A structure drawn from the posterior."""

    def choice(self, n_structures: int) -> Decision | int:
        return Matched() if n_structures == 2 else Drawn()


class Criterion(Strategy):
    """Fused where the measurements differ by less than `criterion`."""

    def choice(self, n_structures: int) -> Decision | int:
        return self.unity()

    def unity(self) -> Decision:
        return Close()


class SoftCriterion(Criterion):
    """As `criterion`, with noise in the comparison."""

    def unity(self) -> Decision:
        return RoughlyClose()


class Stochastic(Strategy):
    """Fused with probability `p_common`, whatever was measured."""

    def choice(self, n_structures: int) -> Decision | int:
        return AT_PRIOR_RATE

    def unity(self) -> Decision:
        return Chance(UNITY_RATE)


class Fusion(Stochastic):
    """Always fused."""

    def choice(self, n_structures: int) -> Decision | int:
        return FUSED


class Segregation(Stochastic):
    """Never fused."""

    def choice(self, n_structures: int) -> Decision | int:
        return SEGREGATED


class Only(Segregation):
    """Every report is one cue's segregated estimate, wherever that cue is present."""

    tag = "only_<cue>"
    cue: str = ""

    @property
    def name(self) -> str:
        return f"only_{self.cue}"
