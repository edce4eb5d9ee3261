"""From eye traces to a trial table."""

from cuefit.gaze.rules import SaccadeRules
from cuefit.gaze.saccades import Saccades, find_saccades
from cuefit.gaze.traces import Recording, read_traces

__all__ = ["Recording", "SaccadeRules", "Saccades", "find_saccades", "read_traces"]
