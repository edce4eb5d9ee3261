"""Each runs in a new program, which has no user's part and no process from an earlier run."""

import subprocess
import sys
import time

import psutil

PRELUDE = """
import os, time
from functools import partial
from cuefit.study import Job, cores, executor_for, run_jobs

def slowly(seconds):
    time.sleep(seconds)
    return os.getpid()

def places(n_jobs, seconds=0.05):
    with executor_for(2) as executor:
        return set(run_jobs([Job(partial(slowly, seconds), k) for k in range(n_jobs)], executor))
"""


def run(program):
    subprocess.run([sys.executable, "-c", PRELUDE + program], check=True, timeout=200)


def test_only_a_long_queue_starts_a_process_and_later_runs_reuse_it():
    run("""
assert places(6) == {os.getpid()}
cores.WORTH_A_PROCESS = 0.1
first = places(12)
assert len(first) == 2 and places(2, 0.5) == first

from cuefit.observer import Noise
class Mine(Noise): ...
assert places(12) == {os.getpid()}
""")


def test_a_process_gives_the_same_fits_and_its_death_loses_none():
    run("""
import cuefit, psutil
cores.WORTH_A_PROCESS = 0.0
trials, models = cuefit.example(), ["fusion", "segregation"]
alone, shared = (cuefit.fit(trials, models, workers=n) for n in (1, 2))
assert cores._resting and alone.parameters.equals(shared.parameters)

[other] = places(2, 0.5) - {os.getpid()}
psutil.Process(other).kill()
time.sleep(0.5)
assert cuefit.fit(trials, models, workers=2).parameters.equals(alone.parameters)
""")


def test_no_process_outlives_a_killed_program():
    program = (
        "cores.WORTH_A_PROCESS = 0.0; print(*places(6) - {os.getpid()}, flush=True); places(2, 99)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", PRELUDE + program], stdout=subprocess.PIPE
    ) as main:
        other = psutil.Process(int(main.stdout.readline()))
        main.kill()
    for _ in range(300):
        try:
            if other.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.1)
    raise AssertionError("The process lives on.")
