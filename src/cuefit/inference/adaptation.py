"""What follows from a misfit: a change to the default models, or a warning about named ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cuefit.errors import listing
from cuefit.inference.misfit import Misfit
from cuefit.inference.options import FitOptions
from cuefit.observer import Biased, ConstantNoise, Gain, MeasurementGain, Noise, Observer, Part
from cuefit.trials import Trials, cue_of


def adapted(
    options: FitOptions, found: Sequence[Misfit]
) -> tuple[tuple[Part, ...], FitOptions, list[str]]:
    """The parts and options that allow for the misfits, and a sentence on each change."""
    parts, notes = [], []
    for misfit in found:
        name = _parameter(misfit)
        is_settled = name in options.fix or name in options.tie
        if not misfit.column:
            parts.append(MeasurementGain(misfit.channel))
            change = f"{name}, as you constrain it, is" if is_settled else f"{name} is free"
        elif is_settled or name in options.split:
            continue
        else:
            options = replace(options, split={**options.split, name: misfit.column})
            change = f"{name} is split by {misfit.column}"
        notes.append(f"{_finding(misfit)}, so {change} in all models and fits.")
    return tuple(parts), options, notes


def left_unexplained(
    trials: Trials, observers: Sequence[Observer], options: FitOptions, found: Sequence[Misfit]
) -> Iterator[str]:
    """A sentence, with the remedy, on each misfit that some of the models cannot express."""
    for misfit in found:
        if lacking := [each for each in observers if not _covers(trials, each, options, misfit)]:
            yield (
                f"{_finding(misfit)}, which {listing([each.name for each in lacking])} cannot "
                f"express. The estimates and the comparison may mislead. "
                f"{_remedy(misfit, lacking[0], options)}"
            )


def _covers(trials: Trials, observer: Observer, options: FitOptions, misfit: Misfit) -> bool:
    """Whether the model allows for the misfit, or the user has settled that parameter."""
    meant = (None, misfit.channel, cue_of(misfit.channel))
    parts = [part for part in observer.parts if getattr(part, "cue", None) in meant]
    if not misfit.column:
        return any(isinstance(part, Gain | MeasurementGain | Biased) for part in parts)
    name, stimuli = _parameter(misfit), trials.stimuli[:, trials.channels.index(misfit.channel)]
    # The noise may follow a column that it is split by, or the stimulus itself.
    followed = [trials.labels(options.split[name])] if name in options.split else []
    if any(isinstance(part, Noise) and not isinstance(part, ConstantNoise) for part in parts):
        followed.append(stimuli)
    alone = (trials.n_cues == 1) & ~np.isnan(stimuli)
    levels = pd.Series(trials.labels(misfit.column)[alone])
    is_implied = any(_implies(each[alone], levels) for each in followed)
    return is_implied or name in options.fix or name in options.tie


def _implies(values: np.ndarray, levels: pd.Series) -> bool:
    """Whether equal values have equal levels, and recur enough for that to be no accident."""
    counts = levels.groupby(values).nunique()
    return bool(counts.max() == 1 and 2 * len(counts) < len(levels))


def _parameter(misfit: Misfit) -> str:
    return f"{'sigma' if misfit.column else 'gain'}_{misfit.channel}"


def _finding(misfit: Misfit) -> str:
    what = f"noise changes with {misfit.column}" if misfit.column else "reports overshoot"
    return f"On unisensory trials the {misfit.channel} {what} ({misfit.evidence:.0f} log units)"


def _remedy(misfit: Misfit, observer: Observer, options: FitOptions) -> str:
    if not misfit.column:
        gain = Gain if observer.has(Gain) else MeasurementGain
        return f"Add +{gain(misfit.channel).name} to the model, or name no model."
    split = f"--split {_parameter(misfit)}={misfit.column}"
    if _parameter(misfit) in options.split:
        return f"Use {split} in place of your split."
    return f"Add {split}, or name no model."
