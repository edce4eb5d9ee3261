"""The paper's four blocks as a trial schedule."""

import pandas as pd

from cuefit.trials.design import factorial_design

CUES = ("visual", "proprioceptive")
ANGLES = (10, 20, 30, 40, 50)


def design(subjects: int = 20, seed: int = 0, repeats: int = 3) -> pd.DataFrame:
    """30 trials of each lone cue, then 75 matching the seen hand and 75 the felt one, rated."""
    return factorial_design(
        dict.fromkeys(CUES, ANGLES),
        repeats=repeats,
        unisensory_repeats=2 * repeats,
        ask=[f"{cue}+rating" for cue in CUES],
        blocked=True,
        subjects=subjects,
        seed=seed,
    )
