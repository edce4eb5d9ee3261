"""`cuefit check`: what was understood of a file."""

from pathlib import Path
from typing import Any

from cuefit.cli.options import with_options
from cuefit.io import ReadOptions, write_atomically
from cuefit.io.describe import describe, printable
from cuefit.study.planning import plan_study, read_study
from cuefit.study.settings import AppraisalOptions, ComparisonOptions, ModelOptions, RunOptions


@with_options(ModelOptions, AppraisalOptions, RunOptions, ComparisonOptions, ReadOptions)
def check(*files: Path, write: Path | None = None, **options: Any) -> None:
    """Show what is understood of the data, and check any options of `fit`, without fitting.

    Parameters
    ----------
    files
        Tables of trials, folders of them, or one study.toml.
    write
        Keep the files and options in this study.toml.
    """
    trials, settings = read_study(files, options)
    print(describe(trials))
    if settings.part(ModelOptions, ComparisonOptions):
        plan, applied = plan_study(trials, settings.models, settings)
        print(printable("\n".join([f"\nModels: {', '.join(applied.models)}", *plan.notes])))
    if write:
        write_atomically(write, settings.to_toml(write.parent))
        print(f"\nWrote {write}. Run it with: cuefit fit {write}")
