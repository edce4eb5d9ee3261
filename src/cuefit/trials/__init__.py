"""The validated table of trials."""

from cuefit.trials.build import build_trials
from cuefit.trials.formats import RESPONSE_KINDS, ResponseFormat, ResponseKind
from cuefit.trials.table import Trials, cue_of, dimension_of, label

__all__ = [
    "RESPONSE_KINDS",
    "ResponseFormat",
    "ResponseKind",
    "Trials",
    "build_trials",
    "cue_of",
    "dimension_of",
    "label",
]
