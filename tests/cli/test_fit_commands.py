import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import cuefit
from cuefit.cli import main
from cuefit.study import Settings
from cuefit.study.example_study import TRUE_PARAMETERS

BOTH = "--model fusion --model segregation"
QUICK = f"{BOTH} --starts 1"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command beside the example's trials.csv, and give its status and output."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        status = main(command.split())
        return status, "".join(capsys.readouterr())

    assert run("example trials.csv")[0] == 0
    return run


@pytest.mark.slow
def test_the_example_recovers_its_observers(run):
    status, output = run("fit --example --model averaging --model fusion --out results")
    assert status == 0 and "simulated" in output
    assert pd.read_csv("results/comparison.csv")["wins"].tolist() == [6, 0]
    found = pd.read_csv("results/parameters.csv").query("model == 'averaging'")
    truth = [TRUE_PARAMETERS[row.subject][row.parameter] for row in found.itertuples()]
    assert ((found["lower"] <= truth) & (truth <= found["upper"])).mean() > 0.8


def test_the_example_needs_no_file_and_says_that_it_is_simulated(run):
    status, output = run("fit --example --model fusion --starts 1")
    assert status == 0 and "These trials are simulated" in output


def test_flags_study_toml_and_python_agree(run):
    options = f"{QUICK} --fix prior_mean=0 --response-range -50 50 --keep subject=simulated_2"
    options += " --bounds lapse=0.001,0.2 --independent-reports"
    assert run(f"fit trials.csv {options} --out flags")[0] == 0
    assert run(f"check trials.csv {options} --out toml --write plans/study.toml")[0] == 0
    assert run("fit plans/study.toml")[0] == 0
    assert run("fit flags/study.toml --out repeated")[0] == 0
    cuefit.fit(
        "trials.csv",
        ["fusion", "segregation"],
        fix={"prior_mean": 0},
        response_range=(-50, 50),
        keep={"subject": "simulated_2"},
        bounds={"lapse": (0.001, 0.2)},
        independent_reports=True,
        starts=1,
        out="python",
    )
    folders = ("flags", "toml", "repeated", "python")
    assert len({Path(folder, "parameters.csv").read_text() for folder in folders}) == 1
    written = Path("plans/study.toml").read_text()
    assert all(f"{name} =" in written or f"[{name}]" in written for name in Settings.model_fields)


def test_another_spelling_gives_the_same_fit(run):
    table = pd.read_csv("trials.csv")
    text = table.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    Path("other.csv").write_text("Pilot\n\n" + text.replace("-", "−"), encoding="utf-16")
    for name in ("other", "trials"):
        assert run(f"fit {name}.csv {QUICK} --out {name}")[0] == 0
    assert Path("other/fits.csv").read_text() == Path("trials/fits.csv").read_text()


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--model averging", "'averaging'"),
        ("--by subjct", "'subject'"),
        ("--fix p_comon=0.5", "'p_common'"),
        ("--fix p_common=2", "p_common"),
        ("--fix p_common", "NAME=VALUE"),
        ("--starts 0", "starts"),
        (f"{QUICK} --family a=fusion", "segregation"),
        ("missing.csv", "no file"),
    ],
)
def test_mistakes_get_advice_and_write_nothing(options, advice, run):
    status, output = run(f"fit trials.csv {options} --out results")
    assert status == 2 and advice in output
    assert not Path("results").exists()


def test_a_misspelt_key(run):
    Path("study.toml").write_text('files = "trials.csv"\nmodles = ["fusion"]\n')
    status, output = run("fit study.toml")
    assert status == 2 and "study.toml: Unknown option 'modles'. Did you mean 'models'?" in output


def test_the_status_tells_of_an_unusable_subject(run):
    with Path("trials.csv").open("a") as file:
        file.write("brief,0,0,1.5,2.5\n")
    status, output = run(f"fit trials.csv {QUICK} --out results")
    assert status == 1 and "brief" in output
    assert len(pd.read_csv("results/fits.csv")) == 12


def test_check_lists_each_row_left_out(run):
    Path("t.csv").write_text("phase,stim_a,resp_a\nwarm,1,2\nwarm,1,3\nmain,2,\nmain,3,3.5\n")
    _, output = run("check t.csv --drop phase=warm")
    assert "t.csv, phase=warm: 2-3" in output and "t.csv, no response: 4" in output


def test_simulate_matches_python_and_overwrites_nothing(run):
    values = TRUE_PARAMETERS["simulated_1"]
    command = "simulate trials.csv --out new.csv " + " ".join(
        f"--parameter {name}={value}" for name, value in values.items()
    )
    assert run(f"{command} --seed 3")[0] == 0
    expected = cuefit.simulate(cuefit.read_trials("trials.csv"), "averaging", values, seed=3)
    assert cuefit.read_trials("new.csv").table.equals(expected.table)
    assert run(f"{command} --seed 4")[0] == 2


def test_compare_joins_folders(run):
    for name, models in {"a": "--model fusion", "b": "--model segregation", "ab": BOTH}.items():
        run(f"fit trials.csv {models} --starts 1 --out {name}")
    assert run("compare a b/fits.csv --out joined.csv")[0] == 0
    pd.testing.assert_frame_equal(pd.read_csv("joined.csv"), pd.read_csv("ab/comparison.csv"))


def test_help_and_check_load_no_jax(run):
    script = (
        "import sys; from cuefit.cli import main\n"
        "for line in ('--help', 'fit --help', 'check trials.csv'): assert not main(line.split())\n"
        "assert 'jax' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)
