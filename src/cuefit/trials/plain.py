"""Trials as JSON values and back, without loss."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from cuefit.trials.formats import ResponseFormat
from cuefit.trials.table import Trials


def to_plain(trials: Trials) -> dict[str, Any]:
    return {
        "channels": trials.channels,
        "formats": [asdict(each) for each in trials.formats],
        "stimulus_range": trials.stimulus_range,
        "rating_levels": trials.rating_levels,
        "relative": trials.relative,
        "notes": trials.notes,
        "left_out": _columns(trials.left_out),
        "table": _columns(trials.table),
        "format_index": trials.format_index.T.tolist(),
    }


def from_plain(plain: dict[str, Any]) -> Trials:
    return Trials(
        table=_frame(plain["table"]),
        channels=tuple(plain["channels"]),
        formats=tuple(
            ResponseFormat(f["kind"], tuple(f["levels"]), tuple(f["range"]), f["resolution"])
            for f in plain["formats"]
        ),
        format_index=np.array(plain["format_index"], dtype=np.int16).T,
        stimulus_range={name: tuple(span) for name, span in plain["stimulus_range"].items()},
        rating_levels=tuple(plain["rating_levels"]),
        relative=plain["relative"],
        notes=tuple(plain["notes"]),
        left_out=_frame(plain["left_out"]),
    )


def _columns(table: pd.DataFrame) -> dict[str, Any]:
    return {
        name: {"type": str(column.dtype), "values": column.to_numpy(object, na_value=None).tolist()}
        for name, column in table.items()
    }


def _frame(columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({n: pd.Series(c["values"], dtype=c["type"]) for n, c in columns.items()})
