"""`cuefit fit`: fit and compare models."""

from pathlib import Path
from typing import Any

from cuefit import study
from cuefit.cli.options import with_options
from cuefit.errors import CuefitError
from cuefit.io import ReadOptions
from cuefit.study.folder import REPORT
from cuefit.study.settings import (
    AppraisalOptions,
    ComparisonOptions,
    ModelOptions,
    RunOptions,
    Settings,
)

SOME_FAILED = 1


@with_options(ModelOptions, AppraisalOptions, RunOptions, ComparisonOptions, ReadOptions)
def fit(*files: Path, example: bool = False, **options: Any) -> int:
    """Fit models to each subject's trials, and compare them.

    Parameters
    ----------
    files
        Tables of trials, folders of them, or one study.toml.
    example
        Fit the small simulated study instead.
    """
    if example == bool(files):
        raise CuefitError("Name the files of trials, or try --example.")
    settings = Settings.for_files(files, options)
    models = options.pop("models", None)
    result = study.fit(study.example() if example else files, models, **options)
    print(result.summary())
    if settings.out:
        from cuefit.report import write_report  # Loads matplotlib, which only a report needs.

        write_report(result, settings.out / REPORT)
        print(f"\nThe results are in {settings.out}; open {settings.out / REPORT}")
    else:
        print("\nNothing was saved. Add --out DIR to keep the tables and get a report.")
    return SOME_FAILED if result.failed else 0
