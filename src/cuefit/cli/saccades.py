"""`cuefit saccades`: eye traces in, a trial table out."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from cuefit.errors import CuefitError
from cuefit.gaze import SaccadeRules, find_saccades, read_traces
from cuefit.io import ReadOptions, write_table


def saccades(
    *files: Path,
    out: Path,
    plot: Path | None = None,
    all_trials: Path | None = None,
    endpoints: Path | None = None,
    rename: list[str] | None = None,
    time_unit: Literal["s", "ms", "us"] = "ms",
    missing: float | None = None,
    rules: Annotated[SaccadeRules | None, Parameter(name="*", group="Rules")] = None,
) -> None:
    """Turn eye traces into a table of one-or-two saccade trials.

    Parameters
    ----------
    files
        Mohl's MATLAB tables, or long tables with trial, time, x and two stim_ columns.
    out
        The trial table to write.
    plot
        Also draw traces with their endpoints, as PNG, PDF or SVG.
    all_trials
        Also write every trial, with the rule that dropped it.
    endpoints
        Also write every saccade of a response.
    rename
        Give a column its standard name, as OLD=NEW.
    time_unit
        The unit of time, go_time and end_time.
    missing
        The position that the tracker writes when it has lost the eye.
    """
    for path in (out, plot, all_trials, endpoints):
        if path and path.exists():
            raise CuefitError(f"{path} exists already. Remove it, or choose another name.")
    names = ReadOptions.of({"rename": rename}).rename
    found = find_saccades(read_traces(files, names, time_unit, missing), rules)
    print(found.summary())
    if all_trials:
        write_table(found.all_trials, all_trials)
    if found.trials.empty:
        raise CuefitError("No trial is left. Check --time-unit, and that positions are in degrees.")
    if plot:
        from cuefit.plots.gaze import traces_figure
        from cuefit.plots.save import save_figure

        save_figure(traces_figure(found), plot)
    if endpoints:
        write_table(found.endpoints.drop(columns="row"), endpoints)
    write_table(found.trials, out)
    print(f"Wrote {len(found.trials):,} trials to {out}")
