"""`cuefit report`: rebuild the report of a results folder."""

from pathlib import Path
from typing import Literal

from cuefit.study import load
from cuefit.study.folder import REPORT


def report(folder: Path, *, figures: Literal["svg", "pdf", "png"] | None = None) -> None:
    """Rebuild report.html from a results folder, with any recovery or posterior sample in it.

    Parameters
    ----------
    folder
        The folder that `cuefit fit --out` wrote.
    figures
        Also write each figure in this format, into FOLDER/figures.
    """
    from cuefit.report import write_report

    write_report(load(folder), folder / REPORT, figures)
    print(f"Wrote {folder / REPORT}")
