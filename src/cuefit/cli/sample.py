"""`cuefit sample`: a posterior by NUTS."""

from pathlib import Path
from typing import Any

from cuefit.cli.options import with_options
from cuefit.cli.sequel import announce
from cuefit.io import ReadOptions
from cuefit.study import sampling
from cuefit.study.settings import ModelOptions, RunOptions

UNTRUSTED = 1


@with_options(sampling.SamplingOptions, ModelOptions, RunOptions, ReadOptions)
def sample(*source: Path, **options: Any) -> int:
    """Sample one model's posterior, for each subject or for the population.

    Parameters
    ----------
    source
        Tables of trials, a study.toml, or a results folder, whose leading model is the default.
    """
    found = sampling.sample(source, **options)
    announce(found, source, options)
    return 0 if found.trusted else UNTRUSTED
