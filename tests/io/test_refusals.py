"""What cannot be right is refused with its cause, and nothing else goes wrong."""

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuefit import CuefitError, read_trials
from cuefit.io import read_table, write_table
from cuefit.io.limits import LIMITS


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("resp_visual", "oops", "not a number"),
        ("resp_visual", "[1.5, 2]", "not a number"),
        ("resp_visual", "inf", "not a number"),
        ("resp_visual", "1e999", "infinite"),
        ("resp_visual", "1,234", "--decimal"),
        ("resp_visual", "999", "--missing 999"),
        ("resp_visual", "-99", "--missing -99"),
        ("stim_visual", "999", "--absent 999"),
        ("subject", "", "no subject"),
    ],
)
def test_a_bad_cell_is_named(column, cell, cause, table, tmp_path):
    table = table.astype(object)
    table.loc[3, column] = cell
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(CuefitError, match=f"t.csv, row 5, column '{column}'.*{cause}"):
        read_trials(tmp_path / "t.csv")


def test_a_stray_report_or_a_confirmed_code_is_kept(table):
    table.loc[3, "resp_visual"] = 350
    assert len(read_trials(table)) == 60
    table.loc[3, "resp_visual"] = 999
    assert read_trials(table, missing="none").reports[3, 1] == 999


@pytest.mark.parametrize(("decimal", "value"), [(",", 1.234), (".", 1234)])
def test_the_decimal_mark_settles_thousands(decimal, value):
    table = pd.DataFrame({"stim_a": ["1,234"], "resp_a": ["1 000,5"]})
    assert read_trials(table, decimal=decimal).table.values.tolist() == [[value, 1000.5]]


@pytest.mark.parametrize(("factor", "offset"), [(40, 0), (0.02, 0), (1, 180)])
def test_other_units(factor, offset, table):
    table["resp_visual"] = table["resp_visual"] * factor + offset
    with pytest.raises(CuefitError, match="different units"):
        read_trials(table)
    assert len(read_trials(table, response_range=(-2000, 2000))) == 60


@pytest.mark.parametrize("part", ["task=sides", "visual"])
def test_sides_among_locations(part):
    rng = np.random.default_rng(0)
    stimuli = rng.uniform(-20, 20, (100, 2))
    table = pd.DataFrame(stimuli, columns=["stim_auditory", "stim_visual"])
    table["task"] = ["sides", "places"] * 50
    is_side = (table["task"] == "sides").to_numpy()[:, None] if "=" in part else [False, True]
    table[["resp_auditory", "resp_visual"]] = np.where(is_side, np.sign(stimuli), stimuli)
    with pytest.raises(CuefitError, match=f"--response {part}:left-right"):
        read_trials(table)
    assert read_trials(table, response=f"{part}:left-right").response == "mixed"
    assert read_trials(table, response="continuous").response == "continuous"


def test_zero_among_counts_and_numbered_buttons():
    counts = pd.DataFrame({"stim_a": [0, 1, 2] * 9, "stim_v": 1, "resp_v": [1, 1, 2] * 9})
    with pytest.raises(CuefitError, match=r"--absent 0 .* --absent none"):
        read_trials(counts)
    assert np.isnan(read_trials(counts, absent=0).stimuli[0, 0])
    assert read_trials(counts, absent="none").stimuli[0, 0] == 0
    with pytest.raises(CuefitError, match="--side-codes"):
        read_trials(counts.assign(stim_a=[-5, 1, 5] * 9))


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"respons": "levels"}, "Did you mean 'response'"),
        ({"response": "continous"}, "Did you mean 'continuous'"),
        ({"rename": {"contrst": "x"}}, "Did you mean 'contrast'"),
        ({"response": {"visul": "levels"}}, "Did you mean 'visual'"),
        ({"rename": {"resp_visual": "resp_visal"}}, "Did you mean 'resp_visual'"),
        ({"rename": {"contrast": "stim_visual"}}, "Two columns"),
        ({"response_range": (5, 1)}, "low then high"),
        ({"levels": "a,b"}, "valid number"),
        ({"keep": "subject=nobody"}, "no trials.*not subject=nobody: 60"),
        ({"columns": "a,b"}, "6 columns"),
    ],
)
def test_bad_options(options, advice, table):
    with pytest.raises(CuefitError, match=advice):
        read_trials(table, **options)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", b"", "empty"),
        ("t.csv", b"1,2,1,2\n2,2,2,2\n", "--columns"),
        ("t.csv", b"stim_a,resp_a\n1,2\n1,2,5\n", "Row 3 has more cells"),
        ("t.txt", b"stim_a stim_v resp_v\n1 2 3\n  2 3\n", "Row 3 has 2 of 3"),
        ("t.csv", b'stim_a,resp_a\n1,"2\n1,2\n', "quote"),
        ("t.csv", b"stim_a,stim_b,stim_c,stim_d\n1,2,3,4\n", "limit is 3 cues"),
        ("t.csv", b"\n" * (LIMITS["rows"] + 1), "limit"),
        ("t.xlsx", b"not a workbook", "cannot be read"),
        ("t.mat", b"not a matrix", "cannot be read"),
        ("t.parquet", b"nor this", "cannot be read"),
    ],
    ids=range(10),
)
def test_bad_files(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CuefitError, match=f"{name}.*{cause}"):
        read_trials(tmp_path / name)


def test_huge_workbooks(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(CuefitError, match="17,179,869,184 worksheet cells"):
        read_trials(tmp_path / "sparse.xlsx")
    monkeypatch.setitem(LIMITS, "unpacked bytes", 10**6)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 10**7)
    with pytest.raises(CuefitError, match="unpacked bytes"):
        read_trials(tmp_path / "packed.xlsx")


def test_written_formulas_stay_text_and_read_back(tmp_path):
    table = pd.DataFrame({"subject": ["=1+1", "@a", "-b"], "value": [-1.5, 2, 3]})
    write_table(table, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "'=1+1,-1.5"
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.csv"), table)
    with pytest.raises(CuefitError, match="exists already"):
        write_table(table[:1], tmp_path / "t.csv")


NAMES = ["stim_a", "stim_v", "resp_a", "resp_v", "resp_unity", "rating", "subject", "ask", "x", ""]
NUMBERS = st.sampled_from([0, 1, 1, -1, 2, 2.5, None])
CELLS = st.one_of(NUMBERS, st.floats(), st.text(max_size=4), st.sampled_from(["1,5", "[2]", True]))


@st.composite
def tables(draw):
    names = ["stim_a", *draw(st.lists(st.sampled_from(NAMES[1:]), max_size=6, unique=True))]
    cells = draw(st.sampled_from([NUMBERS, NUMBERS, CELLS]))
    rows = draw(st.lists(st.lists(cells, min_size=len(names), max_size=len(names)), max_size=8))
    return pd.DataFrame(rows * draw(st.sampled_from([1, 10])), columns=names)


@settings(max_examples=150)
@given(tables(), st.sampled_from([None, ",", ";"]), st.sampled_from([None, "one-or-two", "levels"]))
def test_any_table_gives_trials_or_a_clear_error(tmp_path_factory, table, delimiter, response):
    source = table
    if delimiter:
        source = tmp_path_factory.getbasetemp() / "any.csv"
        source.write_text(table.to_csv(sep=delimiter, index=False), encoding="utf-8")
    try:
        trials = read_trials(source, response=response)
    except CuefitError as error:
        assert error.__cause__ is None
        return
    assert not np.isinf(trials.stimuli).any() and not np.isinf(trials.reports).any()
    assert not (np.isnan(trials.stimuli) & ~np.isnan(trials.reports)).any()
    assert all(each.range[0] < each.range[1] and each.resolution > 0 for each in trials.formats)
    if not delimiter:
        assert len(trials) + len(trials.left_out) == len(table.dropna(how="all"))
