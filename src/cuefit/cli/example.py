"""`cuefit example`: the small simulated study, as a file."""

from pathlib import Path

from cuefit import study
from cuefit.io import write_table


def example(file: Path = Path("trials.csv"), /) -> None:
    """Write a small simulated study: six observers who locate sounds and lights.

    Parameters
    ----------
    file
        The CSV file to write.
    """
    trials = study.example()
    write_table(trials.table, file)
    print(f"Wrote {len(trials):,} simulated trials to {file}")
