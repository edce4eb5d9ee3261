"""Simulated traces with known endpoints, and the authors' recordings."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cuefit.cli import main
from cuefit.errors import CuefitError
from cuefit.gaze import SaccadeRules, find_saccades, read_traces
from cuefit.gaze.detect import detect
from cuefit.io import read_trials

NAN = np.nan
GO, END = 300, 1700


def trace(stops, rate=500, noise=0.01, seed=0):
    """Rows of time, x, y: a 50 ms movement to each stop, 350 ms apart."""
    time = np.arange(0, 2000, 1000 / rate)
    x = np.zeros_like(time)
    for number, step in enumerate(np.diff([0, *stops])):
        x += step * (1 - np.cos(np.pi * np.clip((time - 500 - 350 * number) / 50, 0, 1))) / 2
    jitter = np.random.default_rng(seed).normal(0, noise, (2, len(time)))
    return np.c_[time, x + jitter[0], jitter[1]]


def long_table(trials, **options):
    return pd.concat(
        pd.DataFrame(trace(stops, seed=number, **options), columns=["time", "x", "y"]).assign(
            trial=number, stim_auditory=sound, stim_visual=light, go_time=GO, end_time=END
        )
        for number, (sound, light, stops) in enumerate(trials)
    ).reset_index(drop=True)


def found(table, **rules):
    return find_saccades(read_traces(table), SaccadeRules(**{"calibration": "none"} | rules))


steps = st.floats(5, 30) | st.floats(-30, -5)


@given(st.lists(steps, min_size=1, max_size=4), st.sampled_from([30, 60, 120, 250, 1000, 2000]))
def test_endpoints_are_found_at_any_sampling_rate(jumps, rate):
    stops = np.cumsum(jumps)
    assert_allclose(detect(trace(stops, rate), SaccadeRules()).saccades[:, 2], stops, atol=0.1)


@given(st.integers(0, 500), st.sampled_from(["absent", "blank", "blink"]))
def test_lost_signal_neither_adds_nor_hides_a_saccade(start, kind):
    samples = trace([15])
    lost = (samples[:, 0] > 100 + start) & (samples[:, 0] < 250 + start)
    samples[lost, 1:] = (-20, 60) if kind == "blink" else NAN
    samples = samples[~lost] if kind == "absent" else samples
    assert detect(samples, SaccadeRules()).saccades[-1, 2] == pytest.approx(15, abs=0.1)
    assert len(detect(samples, SaccadeRules()).saccades) == 1


@pytest.mark.parametrize(
    ("sound", "light", "stops", "expected"),
    [
        (12, 12, [11], [11, 11, 1]),
        (12, 12, [10, 12.5], [12.5, 12.5, 1]),  # a correction
        (-12, 12, [11, -9], [-9, 11, 0]),
        (-12, 12, [-9, 11, 0], [-9, 11, 0]),  # a third saccade, back to the centre
        (24, 18, [19, 30], [30, 19, 0]),  # both nearest to the first; the sound takes the second
        (24, 18, [19, 0], [19, 19, 1]),  # the second is too far from the sound
        (-24, NAN, [-10, -20], [-20, NAN, NAN]),
    ],
)
def test_labels(sound, light, stops, expected):
    trials = found(long_table([(sound, light, stops)])).trials
    reports = trials[["resp_auditory", "resp_visual", "resp_unity"]].iloc[0]
    assert_allclose(reports, expected, atol=0.05)


def test_labels_by_order_ignore_the_targets():
    trial = found(long_table([(-12, 12, [-9, 11])]), label="order").trials.iloc[0]
    assert_allclose([trial.resp_visual, trial.resp_auditory], [-9, 11], atol=0.05)


def test_recalibration_undoes_the_trackers_gain_and_offset():
    table = long_table([*((NAN, t, [t]) for t in (-24, -12, 12, 24)), (-12, 18, [18, -8])])
    table["x"] = 0.7 * table["x"] + 4
    trial = find_saccades(read_traces(table)).trials.iloc[-1]
    assert_allclose([trial.resp_visual, trial.resp_auditory], [18, -8], atol=0.05)


def test_every_trial_is_kept_or_counted_under_its_rule():
    good = [(NAN, 12, [12 + error]) for error in np.linspace(-1, 1, 30)]
    pair = (-12, 12, [12, -12])
    bad = [(NAN, NAN, [9]), pair, pair, (6, 6, []), pair, pair, (6, 6, [6, 20, 6]), (NAN, 12, [25])]
    table = long_table(bad + good).assign(entered_window=lambda t: t.trial != 5)
    table.loc[table.trial == 1, "go_time"] = NAN
    table.loc[(table.trial == 2) & table.time.between(1000, 1600), "x"] = NAN
    table.loc[table.trial == 4, "end_time"] = GO + 400
    result = found(table, most_saccades=2)
    assert result.all_trials["dropped"][:8].tolist() == result.dropped.index.tolist()
    assert result.dropped.tolist() == [1] * 8
    assert len(result.trials) == 30
    assert len(found(table, outlier_sd=np.inf, ignore_window=True).trials) == 33


def test_the_command_reads_a_labs_own_table(tmp_path, capsys):
    table = long_table([(-12, 12, [11, -9]), (6, 6, [7])] * 2, rate=250).assign(block="$x^")
    table[["time", "go_time", "end_time"]] /= 1000
    table.loc[20:30, "x"] = -999
    table.rename(columns={"x": "gaze"}).to_csv(tmp_path / "eye.csv", index=False)
    out, plot = tmp_path / "trials.csv", tmp_path / "traces.png"
    command = ["saccades", str(tmp_path / "eye.csv"), "--out", str(out), "--plot", str(plot)]
    options = "--rename gaze=x --time-unit s --missing -999 --calibration none"
    command += options.split()
    assert main(command) == 0
    trials = read_trials(out)
    assert (trials.response, trials.unity.tolist()) == ("one-or-two", [0, 1, 0, 1])
    assert set(trials.labels("block")) == {"$x^"}
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert "flatters accuracy" in capsys.readouterr().out
    assert main(command) == 2
    assert "exists already" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="x"), "no column 'x'"),
        (lambda t: t.assign(x=t.x.astype(object).mask(t.index == 7, "oops")), "Row 7, column 'x'"),
        (lambda t: t.assign(trial=1), "Row 1000, column 'time'"),
        (lambda t: t.assign(time=t.time.mask(t.index == 999, 1e12)), "samples into its trial"),
        (lambda t: t.assign(stim_visual=t.time), "changes within a trial"),
        (lambda t: t.rename(columns={"stim_visual": "stim_light"}), "--sharp-cue"),
        (lambda t: [t, t], "given twice"),
        (lambda t: t, "--calibration none"),
    ],
)
def test_bad_traces_are_named(change, message):
    with pytest.raises(CuefitError, match=message):
        find_saccades(read_traces(change(long_table([(6, 6, [6])] * 2))))


def test_a_damaged_matlab_file_is_named(tmp_path):
    (tmp_path / "broken.mat").write_bytes(b"not MATLAB" * 50)
    with pytest.raises(CuefitError, match=r"broken\.mat does not hold"):
        read_traces(tmp_path / "broken.mat")


@pytest.mark.parametrize("subject", ["H02", "Juno", "Yoko"])
def test_the_authors_trials_come_back_from_their_traces(shared, subject):
    folder = shared / "data" / "mohl2020"
    ours = find_saccades(read_traces(list(folder.glob(f"raw/{subject}*")))).all_trials
    theirs = ours[["session", "trial"]].merge(pd.read_csv(folder / "trials.csv"), how="left")
    bimodal, reports = theirs.resp_unity.notna(), ["resp_auditory", "resp_visual"]
    assert (ours.resp_unity == theirs.resp_unity)[bimodal].mean() >= 0.99
    assert np.nanmedian((ours[reports] - theirs[reports]).abs()) < 0.1
    assert ((ours.dropped == "") == theirs.subject.notna()).mean() >= 0.99


def test_an_error_names_the_row_that_the_file_has(tmp_path):
    (tmp_path / "eye.csv").write_text("trial,time,x,stim_visual\n1,0,0,6\n\n1,2,lost,6\n")
    with pytest.raises(CuefitError, match=r"eye\.csv, row 4, column 'x'"):
        read_traces(tmp_path / "eye.csv")


def test_a_folder_of_traces_is_refused(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("trial,time,x,stim_visual\n1,0,0,6\n")
    with pytest.raises(CuefitError, match="several tables"):
        read_traces(tmp_path)
