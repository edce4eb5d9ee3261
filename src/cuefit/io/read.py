"""From files or DataFrames to trials."""

from pathlib import Path
from typing import Any

import pandas as pd

from cuefit.trials import Trials, build_trials
from cuefit.trials.rows import Rows


def read_trials(
    source: str | Path | pd.DataFrame,
    columns: list[str] | None = None,
    absent: float | None = None,
    **formats: Any,
) -> Trials:
    """Read and validate a table of trials."""
    table = (
        source.copy() if isinstance(source, pd.DataFrame) else pd.read_csv(source, names=columns)
    )
    for name in table:
        if name.startswith(("stim_", "resp_")):
            table[name] = table[name].astype(float)
        if name.startswith("stim_"):
            table[name] = table[name].mask(table[name] == absent)
    return build_trials(Rows.of(table), **formats)


def as_trials(source: Trials | pd.DataFrame | str | Path) -> Trials:
    """Trials as they are; anything else through `read_trials` with its defaults."""
    return source if isinstance(source, Trials) else read_trials(source)
