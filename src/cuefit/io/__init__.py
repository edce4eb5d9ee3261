"""Reading trial tables as labs keep them."""

from cuefit.io.read import as_trials, read_trials

__all__ = ["as_trials", "read_trials"]
