"""Parts that change how judgements are reported."""

from dataclasses import replace
from typing import ClassVar

from cuefit.observer.decisions import Decision, Matched, Probable
from cuefit.observer.parameters import LAPSE, SIGMA_MOTOR, Parameter
from cuefit.observer.part import Part

UNITY_LAPSE = Parameter("unity_lapse", 0.1, (0.0, 1.0), "probability", default=0.0)
LAPSE_SHARE = Parameter("lapse_share", 0.5, (0.0, 1.0), "probability", default=0.5)
CUE_LAPSE = replace(LAPSE, scope="cue")
JUDGEMENT_LAPSE = replace(LAPSE, name="lapse_unity")
RATING_LAPSE = replace(LAPSE, name="lapse_rating")
CUE_MOTOR = replace(SIGMA_MOTOR, scope="cue")


class UnityRule(Part):
    """Takes the place of the strategy's own rule for unity reports."""

    role: ClassVar[str] = "unity"

    def decision(self) -> Decision:
        raise NotImplementedError


class UnityThreshold(UnityRule):
    """One cause is reported where its posterior is above `unity_threshold`."""

    def decision(self) -> Decision:
        return Probable(free=True)


class UnityMatching(UnityRule):
    """One cause is reported with its posterior as the probability."""

    def decision(self) -> Decision:
        return Matched()


class Ratings(Part):
    """Scores the `rating` column, by ordered thresholds on the log odds of one cause.

    The lowest is `rating_threshold`, and each further one lies `rating_step_<k>` above the last.
    """

    role = "ratings"
    tag = "ratings"


class SeparateMotor(Part):
    """Each cue's report has its own motor noise, `sigma_motor_<cue>`."""

    role = "motor"
    tag = "separate_motor"


class SeparateLapses(Part):
    """Each report lapses on its own, at `lapse_<cue>`, `lapse_unity` or `lapse_rating`."""

    role = "lapse"
    tag = "separate_lapses"
