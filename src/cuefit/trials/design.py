"""Seeded, shuffled trial schedules, for an experiment program or for `simulate`."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError, unknown
from cuefit.trials.table import ASK, RATING, SUBJECT, cue_of, dimension_of, is_measured

MOST_TRIALS = 5_000_000
_RESERVED = (SUBJECT, "block", "trial", "repeats", ASK)


def factorial_design(
    stimuli: Mapping[str, Sequence[float]],
    repeats: int = 10,
    unisensory_repeats: int = 0,
    ask: Sequence[str] = (),
    conditions: Mapping[str, Sequence[Any]] | None = None,
    blocked: bool = False,
    subjects: int = 1,
    seed: int = 0,
) -> pd.DataFrame:
    """Every combination of the cues' values, tasks and conditions, `repeats` times each.

    Each entry of `ask` is a task, such as "visual+rating" or "auditory+visual+unity"; by default
    every cue is reported. Each cue also stands alone `unisensory_repeats` times at each value,
    with all its dimensions, and is reported in those that the tasks ask about.
    `blocked` keeps each lone cue and each task in a block of its own, in that order.
    """
    conditions = dict(conditions or {})
    tasks = [ask] if isinstance(ask, str) else list(ask) or ["+".join(stimuli)]
    _check_factors(stimuli, tasks, conditions)
    _refuse_huge(prod(map(len, [*stimuli.values(), *conditions.values(), tasks])))
    columns = {f"stim_{cue}": list(map(float, values)) for cue, values in stimuli.items()}
    asked = {dimension_of(word) for task in tasks for word in task.split("+") if word in stimuli}
    blocks = []
    for cue in dict.fromkeys(map(cue_of, stimuli)) if unisensory_repeats else ():
        own = [channel for channel in stimuli if cue_of(channel) == cue]
        alone = {f"stim_{channel}": columns[f"stim_{channel}"] for channel in own}
        task = "+".join([channel for channel in own if dimension_of(channel) in asked] or own)
        blocks.append(_crossed(alone | conditions, task, unisensory_repeats))
    blocks += [_crossed(columns | conditions, task, repeats) for task in tasks]
    if blocked:
        blocks = [block.assign(block=number) for number, block in enumerate(blocks, 1)]
    cells = pd.concat(blocks, ignore_index=True)
    order = [*(["block"] if blocked else []), *columns, ASK, *conditions, "repeats"]
    return schedule(cells[order], subjects, seed)


def schedule(cells: pd.DataFrame, subjects: int = 1, seed: int = 0) -> pd.DataFrame:
    """Repeat each row by its `repeats`, and shuffle within any `block`, anew for each subject.

    A subject's order depends on the seed and their number alone, so more can be added later.
    """
    repeats = cells["repeats"]
    if subjects < 1 or seed < 0 or (repeats < 0).any() or not repeats.sum() > 0:
        raise CuefitError(
            "A schedule needs at least one subject and one trial, and no negative seed or repeats."
        )
    _refuse_huge(sum(map(int, repeats)) * subjects)
    rows = np.repeat(np.arange(len(cells)), repeats)
    block = cells["block"].to_numpy()[rows] if "block" in cells else np.zeros(len(rows))
    order = [
        rows[np.lexsort((np.random.default_rng([seed, subject]).random(len(rows)), block))]
        for subject in range(subjects)
    ]
    table = cells.drop(columns="repeats").iloc[np.concatenate(order)].reset_index(drop=True)
    table.insert(0, "trial", np.tile(np.arange(1, len(rows) + 1), subjects))
    table.insert(0, SUBJECT, np.repeat([f"S{n:02d}" for n in range(1, subjects + 1)], len(rows)))
    return table


def _crossed(factors: Mapping[str, Sequence[Any]], ask: str, repeats: int) -> pd.DataFrame:
    cells = pd.DataFrame(product(*factors.values()), columns=list(factors))
    return cells.assign(**{ASK: ask}, repeats=repeats)


def _check_factors(
    stimuli: Mapping[str, Sequence[float]], tasks: list[str], conditions: dict[str, Sequence[Any]]
) -> None:
    if len(stimuli) < 2:
        raise CuefitError("A design needs the values of at least two cues, as in visual=-10,0,10.")
    for name, values in [*stimuli.items(), *conditions.items()]:
        if not name or not len(values) or (name in stimuli and not np.isfinite(values).all()):
            raise CuefitError(f"Factor {name!r} needs a name and values; a cue's must be finite.")
    for name in conditions:
        if name in _RESERVED or is_measured(name):
            raise CuefitError(f"A schedule has its own use for the name {name!r}. Choose another.")
    reports = [*stimuli, "unity", RATING]
    for word in (word for task in tasks for word in task.split("+")):
        if word not in reports:
            raise unknown("report to ask for", word, reports)


def _refuse_huge(n_trials: int) -> None:
    if n_trials > MOST_TRIALS:
        raise CuefitError(
            f"That design has at least {n_trials:,} trials, and the limit is {MOST_TRIALS:,}. "
            "Use fewer values, repeats or subjects."
        )
