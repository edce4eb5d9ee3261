"""From settings to jobs, and from jobs to a results folder that can be resumed."""

from cuefit.study.evidence import Evidence, compare
from cuefit.study.example_study import example
from cuefit.study.fitting import fit
from cuefit.study.jobs import Cancelled, Job, executor_for, run_jobs
from cuefit.study.posterior import Posterior
from cuefit.study.recovery import Recovery
from cuefit.study.result import Result, load
from cuefit.study.settings import Settings

__all__ = [
    "Cancelled",
    "Evidence",
    "Job",
    "Posterior",
    "Recovery",
    "Result",
    "Settings",
    "compare",
    "example",
    "executor_for",
    "fit",
    "load",
    "run_jobs",
]
