"""The paper's targets as a trial schedule."""

import numpy as np
import pandas as pd

from cuefit.errors import unknown
from cuefit.trials.design import schedule

SOUNDS = {"human": (-24, -12, 12, 24), "monkey": (-24, -6, 6, 24)}
LIGHTS = (-24, -18, -12, -6, 6, 12, 18, 24)
_OPPOSITE_LIGHT = 12


def design(
    species: str = "human", repeats: int = 20, subjects: int = 1, seed: int = 0
) -> pd.DataFrame:
    """20 pairs and 12 lone targets, interleaved. Read it with `response="one-or-two"`.

    Each sound goes with the four lights on its side, and with the light at 12° on the other.
    The paper gives no number of repeats; its recordings hold about 20 of each pair.
    """
    if species not in SOUNDS:
        raise unknown("species", species, SOUNDS)
    cells: list[tuple[float, float, str]] = [
        (sound, light, "auditory+visual+unity")
        for sound in SOUNDS[species]
        for light in LIGHTS
        if sound * light > 0 or abs(light) == _OPPOSITE_LIGHT
    ]
    cells += [(sound, np.nan, "auditory") for sound in SOUNDS[species]]
    cells += [(np.nan, light, "visual") for light in LIGHTS]
    table = pd.DataFrame(cells, columns=["stim_auditory", "stim_visual", "ask"])
    return schedule(table.assign(repeats=repeats), subjects, seed)
