"""Clocks, and the table that the benchmarks print."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Linux counts a child's peak memory from its parent's, so a small process starts the command.
_MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=-3); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def timed(work):
    """The seconds that `work` takes, and what it gives."""
    start = time.perf_counter()
    outcome = work()
    return time.perf_counter() - start, outcome


def compiled(work):
    """As `timed`, once everything that it needs is compiled."""
    work()
    return timed(work)


def command(*arguments, cache, out=True):
    """The seconds and peak gigabytes of a whole `cuefit` command, with this compile cache."""
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-m", "cuefit", *map(str, arguments)]
        line += ["--out", str(Path(folder) / "out")] * out
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)}
        seconds, peak = timed(
            lambda: subprocess.check_output(
                [sys.executable, "-c", _MEASURE, *line], env=environment
            )
        )
    return seconds, int(peak) / (1e9 if sys.platform == "darwin" else 1e6)


def header(*columns):
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print(
        "|",
        " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )
