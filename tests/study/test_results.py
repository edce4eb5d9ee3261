"""Results are whole, reloadable, and never mixed up or lost."""

import errno
import json
import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import cuefit
from cuefit import CuefitError

MODELS = ["fusion", "segregation"]
TABLES = ["fits.csv", "parameters.csv", "comparison.csv"]


def tables_in(folder):
    return [(folder / name).read_bytes() for name in TABLES]


def test_a_folder_gives_back_the_whole_result(study, tmp_path):
    result = cuefit.fit(study, MODELS, fix={"sigma_prior": np.inf}, out=tmp_path / "a")
    loaded = cuefit.load(tmp_path / "a")
    for name in ("fits", "parameters", "comparison", "attributions"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))
    pd.testing.assert_frame_equal(loaded.trials.table, result.trials.table)
    assert (loaded.settings, loaded.summary()) == (result.settings, result.summary())
    loaded.save(tmp_path / "b")
    assert tables_in(tmp_path / "b") == tables_in(tmp_path / "a")
    run = json.loads((tmp_path / "a" / "run.json").read_text())
    assert {"format", "data", "seed", "versions"} <= set(run)


def test_names_stay_text(study, tmp_path):
    cuefit.fit(study, MODELS, out=tmp_path / "out")
    for name in ("fits.csv", "parameters.csv", "attributions.csv"):
        subjects = pd.read_csv(tmp_path / "out" / name, dtype=str)["subject"]
        assert set(subjects) == {"007", "'=1+1", "../<b>"}
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_other_data_or_settings_are_refused_until_overwritten(study, tmp_path):
    first = cuefit.fit(study, MODELS, out=tmp_path)
    before = tables_in(tmp_path)
    changed = study.copy()
    changed.loc[0, ["resp_auditory", "resp_visual"]] *= 0.9
    for data, options, cause in [(changed, {}, "data"), (study, {"fix": {"lapse": 0.1}}, "fix")]:
        with pytest.raises(CuefitError, match=f"differs in: {cause}"):
            cuefit.fit(data, MODELS, out=tmp_path, **options)
    assert tables_in(tmp_path) == before
    second = cuefit.fit(changed, MODELS, out=tmp_path, overwrite=True)
    assert second.fits.equals(cuefit.fit(changed, MODELS).fits)
    assert not second.fits.equals(first.fits)


def test_a_busy_or_foreign_folder_is_left_alone(study, tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(CuefitError, match="Another run"):
        cuefit.fit(study, MODELS, out=tmp_path)
    (tmp_path / "fits.csv").write_text("mine")
    with pytest.raises(CuefitError, match="not cuefit's"):
        cuefit.fit(study, MODELS, out=tmp_path, overwrite=True)
    assert (tmp_path / "fits.csv").read_text() == "mine"


@pytest.mark.parametrize("writes", [0, 3, 9])
def test_a_full_disk_is_resumed(writes, study, tmp_path, monkeypatch):
    cuefit.fit(study, MODELS, out=tmp_path / "whole")
    room = iter(range(writes))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(CuefitError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        cuefit.fit(study, MODELS, out=tmp_path / "cut")
    with pytest.raises(CuefitError, match=r"unfinished|not a results folder"):
        cuefit.load(tmp_path / "cut")
    cuefit.fit(study, MODELS, out=tmp_path / "cut")
    assert tables_in(tmp_path / "cut") == tables_in(tmp_path / "whole")


@pytest.mark.parametrize("kills", [2, pytest.param(20, marks=pytest.mark.slow)])
def test_a_killed_run_resumes_to_the_same_tables(kills, study, tmp_path):
    copies = [study.assign(subject=study["subject"] + str(n))[n:] for n in range(2 * kills)]
    pd.concat(copies).to_csv(tmp_path / "trials.csv", index=False)
    cuefit.fit(tmp_path / "trials.csv", MODELS, out=tmp_path / "whole")
    command = [sys.executable, "-m", "cuefit", "fit", "trials.csv", "--out", "cut"]
    command += [f"--model={model}" for model in MODELS]
    rng, statuses = random.Random(kills), []
    # Tests started in the background ignore Ctrl-C, and their children would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def saved():
        return len(list((tmp_path / "cut" / "jobs").glob("*.json")))

    for number in range(kills):
        target = saved() + rng.randint(1, 4)
        process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL)
        while process.poll() is None and saved() < target:
            time.sleep(0.01)
        time.sleep(rng.random() * 0.005)
        process.send_signal(signal.SIGINT if number % 2 else signal.SIGKILL)
        statuses.append(process.wait())
    assert statuses == [-signal.SIGKILL, 130] * (kills // 2)
    subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    assert tables_in(tmp_path / "cut") == tables_in(tmp_path / "whole")
    assert not list((tmp_path / "cut").rglob("*.partial"))


def test_an_unusable_subject_costs_the_others_nothing(study):
    result = cuefit.fit(pd.concat([study, study[:2].assign(subject="brief")]), MODELS)
    assert result.failures["subject"].tolist() == ["brief", "brief"]
    assert result.fits.equals(cuefit.fit(study, MODELS).fits)


def test_the_number_of_workers_changes_nothing(study):
    one, many = (cuefit.fit(study, MODELS, workers=workers) for workers in (1, 4))
    assert one.fits.equals(many.fits) and one.parameters.equals(many.parameters)


def test_a_later_format_is_refused(study, tmp_path):
    cuefit.fit(study, MODELS, out=tmp_path)
    (tmp_path / "run.json").write_text('{"format": 2}')
    with pytest.raises(CuefitError, match="format 2"):
        cuefit.load(tmp_path)
