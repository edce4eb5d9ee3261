"""Labs' own layouts and codes, mapped by options alone."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from cuefit import read_trials

NAN = np.nan
BCITOOLBOX = "stim_visual,stim_auditory,resp_visual,resp_auditory"


def read(tmp_path, text, **options):
    (tmp_path / "t.csv").write_text(text)
    return read_trials(tmp_path / "t.csv", **options)


def test_one_response_column_with_a_task_column(tmp_path):
    text = "A,V,Task,answer\n1,2,hear,1.5\n3,4,Visual,3.5\n5,5,same?,f\n5,9,same?,j\n"
    trials = read(
        tmp_path,
        text,
        rename={"a": "stim_auditory", "v": "stim_visual"},
        response_column="answer",
        tasks={"hear": "auditory", "same?": "unity"},
        unity_codes=("f", "j"),
    )
    assert_array_equal(trials.reports, [[1.5, NAN], [NAN, 3.5], [NAN, NAN], [NAN, NAN]])
    assert_array_equal(trials.unity, [NAN, NAN, 1, 0])


def test_one_stimulus_and_a_disparity(tmp_path):
    text = "stim_hand,offset,resp_hand\n0.1,0.2,1\n5,,4\n"
    trials = read(tmp_path, text, disparity={"cursor": "offset"})
    assert trials.channels == ("hand", "cursor")
    assert_array_equal(trials.stimuli, [[0.1, 0.3], [5, NAN]])


def test_an_asynchrony_alone(tmp_path):
    text = "SOA,resp_unity\n-300,2\n0,1\n"
    trials = read(tmp_path, text, disparity={"touch": "soa"}, unity_codes=(1, 2))
    assert trials.relative
    assert_array_equal(trials.stimuli, [[0, -300], [0, 0]])
    assert_array_equal(trials.unity, [0, 1])
    assert read_trials(trials.table).relative


@pytest.mark.parametrize(
    ("left", "right", "codes"), [("Left", "RIGHT", None), ("z", "m", ("z", "m")), (1, 2, (1, 2))]
)
def test_sides(left, right, codes, tmp_path):
    trials = read(tmp_path, f"stim_a,resp_a\n-1,{left}\n4,{right}\n", side_codes=codes)
    assert trials.response == "left-right"
    assert_array_equal(trials.reports[:, 0], [-1, 1])


def test_side_codes_touch_only_the_left_right_task(tmp_path):
    text = "task,stim_a,resp_a\nside,-1,1\nside,4,2\npoint,1,1\npoint,3,2.5\n"
    trials = read(tmp_path, text, side_codes=(1, 2), response="task=side:left-right")
    assert_array_equal(trials.reports[:, 0], [-1, 1, 1, 2.5])
    assert [trials.formats[i].kind for i in trials.format_index[1:3, 0]] == [
        "left-right",
        "continuous",
    ]


def test_buttons_units_and_codes(tmp_path):
    text = "stim_a,stim_v,resp_a,resp_v\n-10,99,1,\n10,5,2,550\n10,5,-1,450\n10,5,-1,-1\n"
    units = {"scale": {"resp_v": 0.1}, "shift": {"resp_v": -50}}
    trials = read(tmp_path, text, absent=99, missing=-1, codes={1: -10, 2: 10}, **units)
    assert_array_equal(trials.stimuli, [[-10, NAN], [10, 5], [10, 5]])
    assert_array_equal(trials.reports, [[-10, NAN], [10, 5], [NAN, -5]])
    assert trials.left_out.values.tolist() == [["t.csv", 5, "no response"]]


def test_filters_account_for_every_row(table):
    table["trial"] = range(60)
    trials = read_trials(table, keep={"subject": ["zoë", "x"]}, drop=["trial<40", "contrast=0.25"])
    assert trials.table.trial.tolist() == list(range(41, 60, 2))
    assert sorted([*trials.left_out.row, *trials.table.trial]) == list(range(60))
    assert "The filter subject=x matched no row." in trials.notes


def test_psychopy(tmp_path):
    text = (
        "\ufeffsoundPos,lightPos,trials.thisN,mouse.x,key_resp.keys,participant,\n"
        ",,,,space,007,\n"
        "-5,5,0,[-2.5],['s'],007,\n"
        "5,5,1,[4.25],d,007,\n"
        "5,0,2,[],None,007,\n"
    )
    rename = {"soundPos": "stim_a", "lightPos": "stim_v", "mouse.x": "resp_a"}
    rename |= {"key_resp.keys": "resp_unity", "participant": "subject"}
    trials = read(tmp_path, text, rename=rename, unity_codes=("s", "d"))
    assert trials.table[["subject", "resp_a", "resp_unity"]].values.tolist() == [
        ["007", -2.5, 1],
        ["007", 4.25, 0],
    ]
    assert trials.left_out.reason.tolist() == ["no stimulus", "no response"]


def test_jspsych(tmp_path):
    text = (
        '"rt","stimulus","response","trial_type","sound","light"\n'
        '"812","<p>Welcome,\nall</p>","{""Q0"":""24""}","survey-text","",""\n'
        '"null","+","null","html-keyboard-response","-4","4"\n'
        '"640","<img src=""a.png"">","arrowleft","html-keyboard-response","-4","4"\n'
        '"511","<img src=""a.png"">","arrowright","html-keyboard-response","8","4"\n'
    )
    rename = {"sound": "stim_a", "light": "stim_v", "response": "resp_a"}
    trials = read(tmp_path, text, rename=rename, side_codes=("ArrowLeft", "ArrowRight"))
    assert trials.table[["rt", "stim_a", "resp_a"]].values.tolist() == [[640, -4, -1], [511, 8, 1]]


def test_reports_about_an_absent_cue_are_counted():
    table = pd.DataFrame({"stim_a": [1, NAN, NAN], "stim_v": 2, "resp_a": 3, "resp_v": [1, 2, NAN]})
    trials = read_trials(table)
    assert_array_equal(trials.reports, [[3, 1], [NAN, 2]])
    assert trials.notes == ("Left out 2 values of resp_a that concern an absent cue.",)
    assert trials.left_out.reason.tolist() == ["report about an absent cue"]


@pytest.mark.parametrize(
    ("file", "options", "count", "response"),
    [
        ("mohl2020/trials.csv", {}, 15517, "one-or-two"),
        ("acerbi2018/trials.csv", {}, 44610, "left-right"),
        ("liu2026/trials.csv", {}, 23589, "continuous"),
        ("chan_flashbeep/trials.csv", {"absent": "none"}, 19200, "levels"),
        ("chan_flashbeep/trials.csv", {"absent": 0}, 16000, "levels"),
        ("bcitoolbox/localization.csv", {"columns": BCITOOLBOX}, 525, "continuous"),
        ("bcitoolbox/flash_beep.csv", {"columns": BCITOOLBOX, "absent": 0}, 225, "levels"),
    ],
)
def test_published_data(file, options, count, response, shared):
    trials = read_trials(shared / "data" / file, **options)
    assert (len(trials), trials.response) == (count, response)
