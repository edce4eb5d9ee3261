"""`cuefit recover`: what a design can tell about parameters and models."""

from pathlib import Path
from typing import Any

from cuefit.cli.fit import SOME_FAILED
from cuefit.cli.options import with_options
from cuefit.cli.sequel import announce
from cuefit.io import ReadOptions
from cuefit.study import recovery
from cuefit.study.settings import ModelOptions, RunOptions


@with_options(recovery.RecoveryOptions, ModelOptions, RunOptions, ReadOptions)
def recover(*source: Path, evidence: str | None = None, **options: Any) -> int:
    """Simulate subjects from each model, and fit every model to each of them.

    Parameters
    ----------
    source
        A design, trials, a study.toml, or a results folder whose estimates are to be the truth.
    evidence
        The measure that picks a model: bic, aic, aicc, laplace or cv.
    """
    found = recovery.recover(source, evidence=evidence, **options)
    announce(found, source, options)
    return SOME_FAILED if (found.fits["failure"] != "").any() else 0
