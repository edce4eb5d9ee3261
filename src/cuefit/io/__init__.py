"""Reading tables as labs keep them, and writing files safely."""

from cuefit.io.files import read_table
from cuefit.io.options import ReadOptions
from cuefit.io.read import as_trials, read_trials
from cuefit.io.write import write_atomically, write_table

__all__ = [
    "ReadOptions",
    "as_trials",
    "read_table",
    "read_trials",
    "write_atomically",
    "write_table",
]
