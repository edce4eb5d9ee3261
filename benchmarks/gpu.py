"""The same fits on this machine's GPU and on its cores. JAX must be installed for the GPU."""

import os
from functools import partial

import loky
import numpy as np
import workloads
from timing import header, row, timed

import cuefit

WORK = {
    "100 subjects of 525 trials, three strategies": (100, 525, "averaging|selection|matching"),
    "one subject of 52,500 trials, `averaging`": (1, 52_500, "averaging"),
    "one of 1,500, `averaging+linear_noise`": (1, 1_500, "averaging+linear_noise"),
}


def fitted(n_subjects, n_trials, models, seed):
    """The seconds once compiled, each fit's log-likelihood, and how many converged."""
    table = workloads.study(n_subjects, n_trials, seed)
    fit = partial(cuefit.fit, models=models, response_range=(-45, 45), progress=False)
    fit(table[: min(n_trials, 1_500)])
    seconds, result = timed(partial(fit, table))
    return seconds, result.fits["log_likelihood"].to_numpy(), int(result.fits["converged"].sum())


def run(seed, data):
    header("Fits", f"{os.cpu_count()} cores, s", "GPU, s", "Ratio", "Converged", "Largest gap")
    cores, gpu = (
        loky.ProcessPoolExecutor(1, env={"JAX_PLATFORMS": name}) for name in ("cpu", "cuda,cpu")
    )
    with cores, gpu:
        for name, work in WORK.items():
            (on_cores, here, n_here), (on_gpu, there, n_there) = (
                each.submit(fitted, *work, seed).result() for each in (cores, gpu)
            )
            converged = f"{n_here} and {n_there} of {len(here)}"
            gap = float(np.abs(here - there).max())
            row(name, on_cores, on_gpu, on_cores / on_gpu, converged, gap)
