"""Time and memory of reading and checking a simulated CSV file, against pandas.read_csv.

Run: python benchmarks/reading.py
"""

import tempfile
import timeit
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from cuefit import read_trials

SIZES = (100_000, 300_000, 1_000_000)


def made_up_trials(count, seed=0):
    rng = np.random.default_rng(seed)
    stimuli = rng.choice([-20.0, -10, 0, 10, 20], (count, 2))
    stimuli[::7, 0] = stimuli[1::7, 1] = np.nan
    reports = np.round(stimuli + rng.normal(0, 4, stimuli.shape), 4)
    columns = ["stim_auditory", "stim_visual", "resp_auditory", "resp_visual"]
    return pd.DataFrame(np.hstack([stimuli, reports]), columns=columns).assign(
        subject=[f"{trial // 1000:04}" for trial in range(count)],
        coherence=rng.choice(["low", "high"], count),
        trial=np.arange(count) % 1000,
    )


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    print(
        f"{'rows':>9} {'pandas s':>9} {'cuefit s':>9} {'ratio':>6} {'µs/row':>7} {'bytes/row':>10}"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trials.csv"
        for count in SIZES:
            made_up_trials(count).to_csv(path, index=False)
            readers = partial(pd.read_csv, path), partial(read_trials, path)
            rounds = [[timeit.timeit(read, number=1) for read in readers] for _ in range(5)]
            theirs, ours = np.min(rounds, axis=0)
            print(
                f"{count:>9,} {theirs:>9.3f} {ours:>9.3f} {ours / theirs:>6.2f} "
                f"{1e6 * ours / count:>7.2f} {1e6 * peak_megabytes(readers[1]) / count:>10.0f}"
            )


if __name__ == "__main__":
    main()
