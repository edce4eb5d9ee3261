"""Clocks, and the table that the benchmarks print."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def timed(work):
    """The seconds that `work` takes, and what it gives."""
    start = time.perf_counter()
    outcome = work()
    return time.perf_counter() - start, outcome


def compiled(work):
    """As `timed`, once everything that it needs is compiled."""
    work()
    return timed(work)


def command(*arguments, cache, out=True, cores=None):
    """The seconds of a whole `cuefit` command, and the peak gigabytes of all its processes."""
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-m", "cuefit", *map(str, arguments)]
        line += ["--out", str(Path(folder) / "out")] * out
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)}
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(line, env=environment, stdout=subprocess.DEVNULL)
        if cores:
            process.cpu_affinity(process.cpu_affinity()[:cores])
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.05)
        # A sampler's verdict of too few draws is status 1.
        if process.returncode not in (0, int(arguments[0] == "sample")):
            raise subprocess.CalledProcessError(process.returncode, line)
        return time.perf_counter() - start, peak / 1e9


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
