"""The report of 26 recordings against their fits, and the redraw after a slider moves.

Run: python benchmarks/report.py [TRIALS [MODEL...]]

TRIALS is Mohl et al.'s table, fitted by `session`. Without it, 26 one-or-two recordings are
simulated. Without MODEL, the default models are fitted. The report is timed once, with its
imports, as `cuefit fit` meets it. The redraw is the whole run of the page's script, and
needs the app extra.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import cuefit
from cuefit.trials.design import factorial_design

RECORDINGS, MOVES = 26, 9
OBSERVER = {
    "p_common": 0.5,
    "sigma_auditory": 5.0,
    "sigma_visual": 1.0,
    "sigma_prior": 15.0,
    "sigma_motor": 1.0,
    "unity_lapse": 0.1,
    "lapse_share": 0.3,
    "lapse": 0.01,
}


def simulated_recordings():
    stimuli = {"auditory": (-24, -6, 6, 24), "visual": (-24, -12, -6, 6, 12, 24)}
    design = cuefit.read_trials(factorial_design(stimuli, 18, 18), response="one-or-two")
    tables = [
        cuefit.simulate(design, "selection", OBSERVER, seed).table.assign(session=seed)
        for seed in range(RECORDINGS)
    ]
    return pd.concat(tables, ignore_index=True).assign(subject=lambda table: table["session"] // 3)


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def report(result, path):
    from cuefit.report import write_report

    write_report(result, path)


def redraw_seconds():
    from streamlit.testing.v1 import AppTest

    script = "from cuefit.app.explore_page import explore_page\nexplore_page()"
    page = AppTest.from_string(script, default_timeout=120).run()
    times = [timed(page.slider[0].set_value(0.1 * (n + 1)).run)[1] for n in range(MOVES)]
    assert not page.exception, page.exception
    return statistics.median(times)


def main():
    trials = cuefit.read_trials(sys.argv[1] if sys.argv[1:] else simulated_recordings())
    result, fitting = timed(lambda: cuefit.fit(trials, sys.argv[2:] or None, by="session"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"
        _, reporting = timed(lambda: report(result, path))
        size = path.stat().st_size
    print(f"{len(trials):,} {'real' if sys.argv[1:] else 'simulated'} trials")
    print(f"{len(result.records)} fits      {fitting:7.2f} s")
    print(
        f"their report  {reporting:7.2f} s, {reporting / fitting:.0%} of that; {size / 1e6:.1f} MB"
    )
    print(f"slider redraw {redraw_seconds():7.2f} s, the median of {MOVES}")


if __name__ == "__main__":
    main()
