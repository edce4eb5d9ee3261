"""`cuefit simulate`: new responses for a design."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from pydantic import NonNegativeInt

import cuefit
from cuefit.cli.options import with_options
from cuefit.io import ReadOptions, read_trials, write_table
from cuefit.io.options import Options, Pairs, option


class _Values(Options):
    parameter: Pairs[float] = option("A parameter's value.")
    seed: NonNegativeInt = option("The seed.", 0)


@with_options(ReadOptions)
def simulate(
    *files: Path,
    out: Path,
    model: str = "averaging",
    parameter: Annotated[list[str] | None, Parameter(alias="--set", metavar="NAME=VALUE")] = None,
    seed: int = 0,
    **options: Any,
) -> None:
    """Simulate an observer on the stimuli of a design, or of earlier trials.

    Parameters
    ----------
    files
        The design, or trials whose responses are to be drawn anew.
    out
        The CSV file to write.
    model
        The observer.
    parameter
        A parameter's value. Give it once for each.
    seed
        The same seed gives the same responses.
    """
    values = _Values.of({"parameter": parameter, "seed": seed})
    trials = cuefit.simulate(read_trials(files, **options), model, values.parameter, values.seed)
    write_table(trials.table, out)
    print(f"Wrote {len(trials):,} simulated trials to {out}")
