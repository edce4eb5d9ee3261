"""From files to a report."""

from typing import Any

import streamlit as st

from cuefit.app.data_step import choose_data, confirm_columns
from cuefit.app.widgets import STRATEGIES, as_markdown, option_inputs
from cuefit.app.workspace import Run, Workspace
from cuefit.errors import CuefitError
from cuefit.io import read_trials
from cuefit.io.describe import describe
from cuefit.study import Cancelled
from cuefit.study.settings import AppraisalOptions, ComparisonOptions, ModelOptions
from cuefit.trials import Trials

CONSTRAINTS = ("fix", "bounds", "tie", "split")


def fit_page() -> None:
    st.title("Fit causal inference models")
    st.caption("Your data stay on this computer.")
    run: Run | None = st.session_state.get("run")
    st.header("1. Data")
    # A mistake in the form must not hide a fit that is running, or its results.
    try:
        if data := choose_data():
            _form(data, run)
    except CuefitError as error:
        st.error(as_markdown(str(error)))
    if run:
        st.header("4. Results")
        (_progress if run.running else _outcome)(run)


def _form(data: Workspace, run: Run | None) -> None:
    st.header("2. Columns")
    reading = confirm_columns(data)
    trials = _read(data, reading)
    st.container(height=260).text(f"What was understood\n\n{describe(trials)}")
    st.header("3. Models")
    options = reading | _model_options(trials)
    if st.button("Fit", type="primary", disabled=bool(run and run.running), key="fit"):
        st.session_state["run"] = Run(data, options)
        st.rerun()
    if run and run.report and (run.source, run.options) != (data, options):
        st.info("The results below are of other data or settings than those above.")


def _read(data: Workspace, options: dict[str, Any]) -> Trials:
    """The trials, read again only when the files or the options have changed."""
    if st.session_state.get("read") != (data, options):
        st.session_state.update(trials=read_trials(data.files, **options), read=(data, options))
    return st.session_state["trials"]


def _model_options(trials: Trials) -> dict[str, Any]:
    left, right = st.columns(2)
    models = left.multiselect(
        "Models",
        STRATEGIES,
        placeholder="Those that suit the data",
        accept_new_options=True,
        help="Or type a model with parts, such as `averaging+linear_noise`.",
        key="models",
    )
    by = right.multiselect(
        "Fit apart each",
        [*trials.conditions, "none"],
        placeholder="subject, if there is such a column",
        help="`none` pools all trials.",
        key="by",
    )
    options = option_inputs(CONSTRAINTS)
    with st.expander("More options of the fit"):
        kinds = (ModelOptions, ComparisonOptions, AppraisalOptions)
        names = [name for kind in kinds for name in kind.model_fields]
        options |= option_inputs([n for n in names if n not in (*CONSTRAINTS, "models", "by")])
    return options | {"models": models or None, "by": by or None}


@st.fragment(run_every=0.5)
def _progress(run: Run) -> None:
    if not run.running:
        st.rerun()
    text = f"{run.done} of {run.total} fits made" if run.total else "Checking the models"
    if run.total and run.done == run.total:
        text = "Drawing the report"
    st.progress(run.done / (run.total or 1), text)
    st.button("Cancel", on_click=run.cancel.set, disabled=run.cancel.is_set(), key="cancel")


def _outcome(run: Run) -> None:
    if isinstance(run.error, Cancelled):
        st.info("The fit was cancelled.")
        return
    if run.error:
        raise run.error
    assert run.report
    with st.container(horizontal=True):
        st.download_button(
            "Download all results",
            run.archive,
            "cuefit-results.zip",
            "application/zip",
            type="primary",
            on_click="ignore",
            key="download",
        )
        st.download_button(
            "Download the report", run.report.html, "report.html", "text/html", on_click="ignore"
        )
    st.caption(
        "The zip file holds the tables, the figures as SVG and your data. "
        "After unpacking it, `cuefit fit results/study.toml` repeats the fit."
    )
    st.iframe(run.report.html, height=1000)
