"""Every spelling of one table gives the same trials, and so the same fit."""

import numpy as np
import pandas as pd
import pytest
from matio import save_to_mat
from scipy.io import savemat

from cuefit import read_trials

MEASURED = ["stim_auditory", "stim_visual", "resp_auditory", "resp_visual"]


def csv(table, **options):
    return table.to_csv(index=False, **options)


def with_lines(table, change):
    return "\n".join(change(csv(table).splitlines()))


TEXTS = {
    "plain": csv,
    "tabs": lambda t: csv(t, sep="\t"),
    "bars": lambda t: csv(t, sep="|"),
    "spaces": lambda t: t.to_string(index=False),
    "decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "all quoted": lambda t: csv(t, quoting=1),
    "crlf": lambda t: csv(t, lineterminator="\r\n"),
    "cr": lambda t: csv(t, lineterminator="\r"),
    "NA": lambda t: csv(t, na_rep="NA"),
    "exponents": lambda t: csv(t, float_format="%.6E"),
    "titles": lambda t: "Pilot, room 2\nexported; by hand\n\n" + csv(t),
    "excel hint": lambda t: "sep=;\n" + csv(t, sep=";"),
    "blank rows": lambda t: csv(t).replace("\n", "\n\n,,,,,\n"),
    "blank columns": lambda t: with_lines(t, lambda lines: [f",{line},," for line in lines]),
    "trailing delimiter": lambda t: with_lines(t, lambda x: [x[0], *(f"{y}," for y in x[1:])]),
    "repeated header": lambda t: with_lines(t, lambda x: [*x[:9], x[0], *x[9:]]),
    "footer": lambda t: csv(t) + "Total,1,2,3,4,5\n\nEnd of export\n",
    "stray spaces": lambda t: csv(t).replace(",", " ,\u00a0"),
    "capitals": lambda t: csv(t.rename(columns=str.upper).rename(columns={"CONTRAST": "contrast"})),
    "spaced names": lambda t: csv(t).replace("stim_", "Stim ").replace("resp_", "Resp "),
    "typographic minus": lambda t: csv(t).replace("-", "−"),
}


def assert_same(trials, table):
    pd.testing.assert_frame_equal(trials.table, table)
    assert trials.fingerprint() == read_trials(table).fingerprint()


@pytest.mark.parametrize("spelling", TEXTS)
def test_dialects(spelling, table, tmp_path):
    (tmp_path / "t.csv").write_bytes(TEXTS[spelling](table).encode())
    assert_same(read_trials(tmp_path / "t.csv"), table)


@pytest.mark.parametrize("spelling", ["plain", "decimal commas", "NA", "repeated header", "footer"])
def test_long_files_take_the_fast_path_to_the_same_trials(spelling, table, tmp_path):
    long = pd.concat([table] * 50, ignore_index=True)
    long["resp_visual"] = (long["resp_visual"] + long.index / 1e4).round(4)
    (tmp_path / "t.csv").write_bytes(TEXTS[spelling](long).encode())
    assert_same(read_trials(tmp_path / "t.csv"), long)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings(encoding, table, tmp_path):
    (tmp_path / "t.csv").write_bytes(csv(table).encode(encoding))
    assert_same(read_trials(tmp_path / "t.csv"), table)


def test_old_mac_lines_that_begin_with_a_blank(table, tmp_path):
    (tmp_path / "t.csv").write_bytes(csv(table[MEASURED], lineterminator="\r").encode())
    assert_same(read_trials(tmp_path / "t.csv"), table[MEASURED])


def test_a_named_encoding(table, tmp_path):
    table["subject"] = "Иван"
    (tmp_path / "t.csv").write_bytes(csv(table).encode("cp1251"))
    assert_same(read_trials(tmp_path / "t.csv", encoding="cp1251"), table)


def test_workbook_with_a_title_and_a_sheet_of_notes(table, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"notes": ["pilot"], "by": ["me"]}).to_excel(book, sheet_name="about")
        table.to_excel(book, sheet_name="data", index=False, startrow=3, startcol=1)
        book.sheets["data"]["A1"] = "Pilot"
    assert_same(read_trials(tmp_path / "t.xlsx"), table)


def test_parquet(table, tmp_path):
    table.to_parquet(tmp_path / "t.parquet")
    assert_same(read_trials(tmp_path / "t.parquet"), table)


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_matlab_table(version, table, tmp_path):
    save_to_mat(tmp_path / "t.mat", {"T": table.astype({"subject": "string"})}, version=version)
    assert_same(read_trials(tmp_path / "t.mat"), table)


def test_matlab_matrix_and_struct(table, tmp_path):
    savemat(tmp_path / "m.mat", {"data": table[MEASURED].to_numpy(), "rate": 60})
    savemat(tmp_path / "s.mat", {"data": {name: table[name].to_numpy() for name in MEASURED}})
    assert_same(read_trials(tmp_path / "m.mat", columns=MEASURED), table[MEASURED])
    assert_same(read_trials(tmp_path / "s.mat"), table[MEASURED])


def test_no_header(table, tmp_path):
    (tmp_path / "t.csv").write_text(csv(table[MEASURED], header=False))
    assert_same(read_trials(tmp_path / "t.csv", columns=",".join(MEASURED)), table[MEASURED])


def test_a_folder_of_subjects(table, tmp_path):
    for subject, own in table.groupby("subject"):
        own.drop(columns="subject").to_csv(tmp_path / f"{subject}.csv", index=False)
    (tmp_path / "notes.docx").write_text("not a table")
    pd.testing.assert_frame_equal(read_trials(tmp_path).table[table.columns], table)


def test_files_of_one_name_are_different_subjects(table, tmp_path):
    paths = [tmp_path / folder / "data.csv" for folder in ("p007", "p012")]
    for path in paths:
        path.parent.mkdir()
        table[MEASURED].to_csv(path, index=False)
    assert set(read_trials(paths).table.subject) == {"p007/data", "p012/data"}
    assert set(read_trials(paths, subject_pattern=r"p(\d+)").table.subject) == {"007", "012"}


@pytest.mark.parametrize("subjects", [["1.1", "1.10"], ["NA", "1e3"], ["7", "007"], [3, 12]])
def test_subjects_keep_their_spelling(subjects, table, tmp_path):
    table.assign(subject=np.repeat(subjects, 30)).to_csv(tmp_path / "t.csv", index=False)
    assert read_trials(tmp_path / "t.csv").table.subject.unique().tolist() == subjects


def test_a_subject_far_down_a_long_file_keeps_its_zeros(tmp_path):
    rows = "".join(f"{100 + n // 3},{n % 50},{n % 47}\n" for n in range(3000))
    (tmp_path / "t.csv").write_text(f"subject,stim_a,resp_a\n{rows}007,1,2\n")
    assert read_trials(tmp_path / "t.csv").table.subject.iloc[-1] == "007"


def test_the_callers_frame_is_left_alone(table):
    before = table.copy()
    read_trials(table, absent=0, rename={"contrast": "level"}, scale={"resp_visual": 2})
    pd.testing.assert_frame_equal(table, before)
