"""Which response format holds in which part of a table."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

import numpy as np
import pandas as pd

from cuefit.errors import unknown
from cuefit.trials.formats import ResponseFormat, infer_format
from cuefit.trials.table import (
    UNITY,
    channel_values,
    dimension_of,
    find_column,
    floats_of,
    labels_of,
    names_of,
    within,
)


def formats_by_part(
    table: pd.DataFrame,
    channels: Sequence[str],
    kinds: Mapping[str, str],
    levels: Mapping[str, Sequence[float]],
    ranges: Mapping[str, Sequence[float]],
) -> tuple[tuple[ResponseFormat, ...], np.ndarray]:
    """One format for each dimension, and for each part of it that an option names."""
    keys = [key for key in {**kinds, **levels, **ranges} if key]
    in_levels = [key for key, kind in kinds.items() if kind == "levels"]
    if "" in levels and in_levels:
        levels = dict.fromkeys(in_levels, levels[""]) | {k: levels[k] for k in levels if k}
    part = np.zeros((len(table), len(channels)), dtype=np.int16, order="F")
    for number, key in enumerate(keys, 1):
        if not (cells := cells_named(table, channels, key)).any():
            _refuse_part(table, channels, key)
        part[cells] = number
    unity = floats_of(table, [UNITY])[:, 0]
    formats: list[ResponseFormat] = []
    index = np.zeros_like(part)
    for dimension in dict.fromkeys(map(dimension_of, channels)):
        places = [place for place, name in enumerate(channels) if dimension_of(name) == dimension]
        own = [channels[place] for place in places]
        for number, key in enumerate(["", *keys]):
            cells = part[:, places] == number
            if cells.any():
                reports = within(channel_values(table, "resp", own), cells)
                stimuli = within(channel_values(table, "stim", own), cells)
                given = kinds.get(key), levels.get(key), ranges.get(key, ranges.get(""))
                index[:, places] += cells * np.int16(len(formats))
                formats.append(
                    infer_format(reports, stimuli, within(unity, cells.any(axis=1)), *given)
                )
    return tuple(formats), index


def cells_named(table: pd.DataFrame, channels: Sequence[str], part: str) -> np.ndarray:
    """The trials x channels of a part: a cue, a dimension, `column=value`, or "" for all."""
    column, equals, value = part.partition("=")
    if equals:
        named = (labels_of(table[find_column(column, table.columns)]) == value)[:, None]
    else:
        named = np.array([part in ("", *names_of(channel)) for channel in channels])
    return np.broadcast_to(named, (len(table), len(channels)))


def _refuse_part(table: pd.DataFrame, channels: Sequence[str], part: str) -> NoReturn:
    column, equals, value = part.partition("=")
    if equals:
        values = sorted(set(labels_of(table[find_column(column, table.columns)])))
        raise unknown(f"value of {column}", value, values[:30])
    names = {name for channel in channels for name in names_of(channel) if name}
    raise unknown("cue or dimension", part, sorted(names))
