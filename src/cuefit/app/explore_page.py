"""Sliders on the observer's parameters, with its predictions redrawn at each move."""

import math
from collections.abc import Mapping
from itertools import cycle

import streamlit as st

from cuefit.app.widgets import STRATEGIES, as_markdown
from cuefit.report.figures import as_svg, drawing_of_panel, drawings_of_curves
from cuefit.study import Result
from cuefit.study.exploring import Adjustable, adjustables, explore, teaching_design
from cuefit.study.prediction import scored_trials
from cuefit.study.ranking import ranked_models
from cuefit.trials import Trials, label

Models = dict[str, Mapping[str, float]]
STEPS, BIAS_SHOWN = 100, 12


def explore_page() -> None:
    st.title("Explore an observer")
    run = st.session_state.get("run")
    result = run.report.result if run and run.report else None
    with st.sidebar:
        if result and st.toggle("Start from my fit", True):
            trials, models, key = _from_fit(result)
        else:
            trials, models, key = _from_scratch()
        values = {each.name: _slider(each, key) for each in _adjustables(trials, models, key)}
    if not models:
        st.info("Choose a model.")
        return
    predictions = explore(trials, {model: {**own, **values} for model, own in models.items()})
    st.caption(
        "Points and grey histograms are your data. Lines are simulated from the sliders."
        if trials.has_responses
        else "Simulated: a sound and a light at five positions each, both located on every trial."
    )
    for place, drawing in zip(cycle(st.columns(3)), drawings_of_curves(predictions)):
        if drawing.kind == "bias" and not trials.has_responses:
            # Axes that always hugged the curve would hide how much a slider changes it.
            [ax] = drawing.figure.axes
            ax.set_ylim(min(ax.get_ylim()[0], -BIAS_SHOWN), max(ax.get_ylim()[1], BIAS_SHOWN))
        place.image(as_svg(drawing.figure), width="stretch")
    panels = {
        f"{panel.cue}{f', by {panel.other}' if panel.other else ''} ({panel.form.kind})": panel
        for panel in predictions.panels
    }
    if panels:
        shown = st.radio("Reports about", list(panels), format_func=as_markdown, horizontal=True)
        st.image(as_svg(drawing_of_panel(predictions, panels[shown]).figure))


def _from_scratch() -> tuple[Trials, Models, str]:
    models = st.multiselect(
        "Models",
        STRATEGIES,
        STRATEGIES[:2],
        accept_new_options=True,
        max_selections=4,
        help="Or type a model with parts, such as `averaging+linear_noise`.",
    )
    return teaching_design(), {model: {} for model in models}, "scratch"


def _from_fit(result: Result) -> tuple[Trials, Models, str]:
    model = st.selectbox("Model", ranked_models(result))
    fits = {key: fit for key, fit in result.records if fit.model == model}
    group = next(iter(fits))
    if len(fits) > 1:
        title = as_markdown(", ".join(result.by))
        group = st.selectbox(title, list(fits), format_func=lambda key: " ".join(map(label, key)))
    trials = dict(result.trials.groups(result.by))[group]
    trials, scored = scored_trials(trials, result.settings.score, [model])
    return trials.select(scored), {model: fits[group].values}, f"{fits[group]!r}"


def _adjustables(trials: Trials, models: Models, key: str) -> list[Adjustable]:
    """The parameters of all these models, each once. They are looked up once for each model."""
    known = st.session_state.setdefault("adjustables", {})
    for model, values in models.items():
        if (key, model) not in known:
            known[key, model] = adjustables(trials, model, values)
    return list({each.name: each for model in models for each in known[key, model]}.values())


def _slider(each: Adjustable, key: str) -> float:
    step = 10.0 ** math.floor(math.log10((each.high - each.low) / STEPS) + 0.01)
    low, high = math.ceil(each.low / step) * step, math.floor(each.high / step) * step
    return st.slider(
        as_markdown(each.name),
        float(min(low, each.value)),
        float(max(high, each.value)),
        float(each.value),
        step,
        format=f"%.{max(0, -round(math.log10(step)))}f",
        key=f"{each.name} {hash(key)}",
    )
