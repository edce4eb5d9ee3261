"""`cuefit design`: a seeded, shuffled trial schedule."""

from pathlib import Path
from typing import Literal

from cuefit.errors import CuefitError
from cuefit.io import write_table
from cuefit.io.options import Names, Numbers, Options, Pairs, option
from cuefit.papers.huo2023.design import design as huo2023
from cuefit.papers.mohl2020.design import design as mohl2020
from cuefit.trials.design import factorial_design


class _Factors(Options):
    stimulus: Pairs[Numbers] = option("A cue and its values.")
    condition: Pairs[Names] = option("A condition and its values.")


def design(
    name: Literal["factorial", "mohl2020", "mohl2020-monkey", "huo2023"] = "factorial",
    /,
    *,
    out: Path,
    subjects: int = 1,
    seed: int = 0,
    repeats: int | None = None,
    stimulus: list[str] | None = None,
    condition: list[str] | None = None,
    ask: list[str] | None = None,
    unisensory_repeats: int = 0,
    blocked: bool = False,
) -> None:
    """Write a shuffled trial schedule, for an experiment program or `cuefit simulate`.

    Parameters
    ----------
    name
        A paper's design, or a factorial one made from --stimulus and the options after it.
    out
        The CSV file to write.
    subjects
        Each gets an order of their own.
    seed
        The same seed gives the same orders.
    repeats
        Trials of each combination: by default 10, or the paper's.
    stimulus
        A cue and its values, as visual=-10,0,10. Give it once for each cue.
    condition
        A further factor, as coherence=low,high.
    ask
        A task, as visual+rating or auditory+visual+unity. By default every cue is reported.
    unisensory_repeats
        Trials of each cue alone, at each of its values.
    blocked
        Keep each lone cue and each task in a block of its own.
    """
    shared: dict = {"subjects": subjects, "seed": seed}
    if repeats is not None:
        shared["repeats"] = repeats
    if name == "factorial":
        factors = _Factors.of({"stimulus": stimulus, "condition": condition})
        table = factorial_design(
            factors.stimulus,
            unisensory_repeats=unisensory_repeats,
            ask=ask or (),
            conditions=factors.condition,
            blocked=blocked,
            **shared,
        )
    elif stimulus or condition or ask or unisensory_repeats or blocked:
        raise CuefitError(f"The design {name} takes only --subjects, --seed and --repeats.")
    elif name == "huo2023":
        table = huo2023(**shared)
    else:
        table = mohl2020("monkey" if name.endswith("monkey") else "human", **shared)
    write_table(table, out)
    print(f"Wrote {len(table) // subjects:,} trials for each of {subjects} subject(s) to {out}")
