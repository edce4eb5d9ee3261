"""The first step of a fit: choosing files, and saying what their columns hold."""

from typing import Any

import pandas as pd
import streamlit as st

from cuefit import study
from cuefit.app.widgets import as_markdown, in_columns, option_inputs
from cuefit.app.workspace import Workspace, safe_name
from cuefit.errors import CuefitError
from cuefit.io import ReadOptions, read_table
from cuefit.io.files import SUFFIXES, load_file
from cuefit.io.grid import Header

ROLES = (
    "stim_auditory",
    "stim_visual",
    "resp_auditory",
    "resp_visual",
    "resp_unity",
    "rating",
    "subject",
)
COMMON = ("absent", "missing", "response", "drop")
MOST_COLUMNS = 60


def choose_data() -> Workspace | None:
    """The uploaded files or the example, kept until the choice changes."""
    uploads = st.file_uploader(
        f"Tables of trials, one row to a trial ({', '.join(SUFFIXES)})", accept_multiple_files=True
    )
    example = st.checkbox("Use the simulated example instead", key="example")
    choice = "example" if example else [upload.file_id for upload in uploads]
    if not choice:
        return None
    if st.session_state.get("choice") != choice:
        if example:
            files = {"simulated.csv": study.example().table.to_csv(index=False).encode()}
        else:
            files = {safe_name(upload.name): upload.getvalue() for upload in uploads}
            if len(set(map(str.lower, files))) < len(uploads):
                raise CuefitError("Two of the files have the same name. Remove or rename one.")
        st.session_state.update(choice=choice, workspace=Workspace(files))
    return st.session_state["workspace"]


def confirm_columns(data: Workspace) -> dict[str, Any]:
    """A preview of the first file, and the reading options that the user chose for all."""
    columns, common = st.container(), st.container()
    with common:
        options = option_inputs(COMMON)
        with st.expander("More ways to read a file"):
            others = [
                n for n in ReadOptions.model_fields if n not in (*COMMON, "columns", "rename")
            ]
            options |= option_inputs(others)
    with columns:
        path, how = data.files[0], (options.get("sheet"), options.get("encoding"))
        table = read_table(path, *how)
        numeric = bool(pd.to_numeric(pd.Series(table.columns), errors="coerce").notna().any())
        key = data.root.name
        headless = st.checkbox("The file has no header row", numeric, key=f"headless {key}")
        if headless:
            numbered = [f"column_{place}" for place in range(1, table.shape[1] + 1)]
            table = load_file(path, path.name, Header(names=numbered), *how).table
        preview = table.head(5).astype("str").fillna("")
        st.dataframe(preview.set_axis(_unique(table.columns), axis="columns"), hide_index=True)
        st.caption(
            "Say what each column holds. For other cues, type a name such as `stim_touch` or "
            "`resp_touch`. A column that keeps any other name is a condition."
        )
        names = _chosen_names(list(table.columns), key)
    if headless:
        return options | {"columns": names}
    renamed = {old: new for old, new in zip(table.columns, names, strict=True) if old != new}
    return options | {"rename": renamed}


def _chosen_names(columns: list[str], key: str) -> list[str]:
    shown = columns[:MOST_COLUMNS]
    chosen = [
        place.selectbox(
            as_markdown(name),
            list(dict.fromkeys([name, *ROLES])),
            accept_new_options=True,
            key=f"column {number} {name} {key}",
        )
        for number, (name, place) in enumerate(zip(shown, in_columns(len(shown)), strict=True))
    ]
    if len(columns) > len(shown):
        st.caption(f"Columns after the first {MOST_COLUMNS} keep their names.")
    return [*chosen, *columns[len(shown) :]]


def _unique(names: pd.Index) -> list[str]:
    repeated = names.duplicated()
    return [f"{name} ({n + 1})" if repeated[n] else name for n, name in enumerate(names)]
