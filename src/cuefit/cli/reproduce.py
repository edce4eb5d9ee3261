"""`cuefit reproduce`: a paper's whole analysis."""

import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from cuefit.cli.options import with_options
from cuefit.errors import CuefitError
from cuefit.io import ReadOptions
from cuefit.io.describe import printable
from cuefit.papers.reproduction import refuse_occupied


@with_options(ReadOptions)
def reproduce(
    paper: Literal["mohl2020", "huo2023"],
    /,
    *,
    out: Path,
    data: Path | None = None,
    subjects: int | None = None,
    seed: int | None = None,
    flat_prior: bool = False,
    lapses: bool = False,
    **read_options: Any,
) -> None:
    """Run a paper's whole analysis, and write its tables and figures.

    Parameters
    ----------
    paper
        Mohl, Pearson & Groh 2020, or Huo et al. 2023.
    out
        A new folder for the results.
    data
        A trial table, or for mohl2020 the raw files' folder. Without it, mohl2020 downloads the
        authors' files and huo2023 simulates participants.
    subjects
        huo2023: how many participants to simulate; 20 by default.
    seed
        huo2023: the seed of that simulation; 0 by default.
    flat_prior
        huo2023: no prior in the four models that infer no cause, as in Eqs. 13-16.
    lapses
        huo2023: also fit a lapse rate, so that stray reports do not decide the fits.
    """
    given = {"subjects": subjects, "seed": seed}
    simulation = {name: value for name, value in given.items() if value is not None}
    models = {name: True for name, on in (("flat_prior", flat_prior), ("lapses", lapses)) if on}
    if paper != "huo2023" and (simulation or models):
        raise CuefitError("--subjects, --seed, --flat-prior and --lapses are for huo2023 alone.")
    if data and simulation:
        raise CuefitError("--subjects and --seed are for simulated participants, not for --data.")
    refuse_occupied(out)
    started = time.perf_counter()

    def announce(stage: str) -> None:
        print(f"[{time.perf_counter() - started:4.0f} s] {stage}", file=sys.stderr)

    analysis = import_module(f"cuefit.papers.{paper}.reproduce")
    result = analysis.reproduce(data, announce, **simulation, **models, **read_options)
    result.save(out)
    print(printable(result.summary()))
    print(f"\nWrote {out / 'report.html'} and its files in {time.perf_counter() - started:.0f} s.")
