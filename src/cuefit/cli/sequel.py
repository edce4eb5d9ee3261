"""How `cuefit recover` and `cuefit sample` end."""

from pathlib import Path
from typing import Any

from cuefit.cli.report import report
from cuefit.study.sequel import Sequel, folder_for


def announce(found: Sequel, source: tuple[Path, ...], options: dict[str, Any]) -> None:
    """Print the findings and where they are. Inside a results folder, they join its report."""
    print(found.summary())
    if not (out := folder_for(source, options, found.KIND)):
        print("\nNothing was saved. Add --out DIR to keep the tables.")
        return
    print(f"\nThe {found.KIND} is in {out}")
    if out.name == found.KIND and found.inside(out.parent):
        report(out.parent)
