import base64
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

import cuefit
from cuefit import plots
from cuefit.cli import main
from cuefit.report import Report, write_report
from cuefit.report.methods import methods
from cuefit.study.cautions import cautions
from cuefit.study.findings import findings
from cuefit.trials.design import factorial_design

SPOTS = (-10, 0, 10)
CUES = {"auditory": SPOTS, "visual": SPOTS}
VALUES = {"p_common": 0.5, "sigma_auditory": 4.0, "sigma_visual": 2.0, "sigma_prior": 15.0}
BOTH = factorial_design(CUES, 4, 4)
SINGLE = factorial_design(CUES, 4, 4, ask=["auditory"])
JUDGED = factorial_design(CUES, 4, 4, ask=["auditory+visual+unity"])
SPREAD = np.random.default_rng(0).uniform(-20, 20, (200, 2))
SPLIT = {f"sigma_visual[blur={level}]": 2.0 for level in ("low", "high")}
TWO_DIMENSIONS = {f"{cue}__{d}": (-10, 10) for cue in CUES for d in ("space", "time")}
# For each kind of study: its design, how it is answered, its parameters and its figures.
STUDIES = {
    "continuous": (BOTH, "continuous", VALUES, "comparison bias distributions joint"),
    "one-or-two": (JUDGED, "one-or-two", VALUES, "bias unity distributions joint"),
    "left-right": (SINGLE, "left-right", VALUES, "bias choices"),
    "levels": (BOTH.replace({-10: 1, 0: 2, 10: 3}), "levels", VALUES, "bias distributions joint"),
    "unity": (factorial_design(CUES, 4, ask=["unity"]), "continuous", VALUES, "unity"),
    "ratings": (
        factorial_design(CUES, 4, ask=["auditory+rating"]),
        "continuous",
        VALUES,
        "bias ratings distributions",
    ),
    "continuous stimuli": (
        pd.DataFrame(SPREAD, columns=["stim_auditory", "stim_visual"]),
        "continuous",
        VALUES,
        "bias distributions joint",
    ),
    "unisensory": (BOTH[BOTH.isna().any(axis=1)], "continuous", VALUES, "distributions"),
    "three cues": (
        factorial_design(CUES | {"touch": SPOTS}, 1, ask=["touch"]),
        "continuous",
        VALUES | {"sigma_touch": 3.0, "p_pair": 0.3},
        "bias distributions",
    ),
    "two dimensions": (
        factorial_design(TWO_DIMENSIONS, 2, ask=["auditory__space+unity"]),
        "continuous",
        {f"sigma_{name}": 3.0 for name in [*TWO_DIMENSIONS, "prior__space", "prior__time"]}
        | {"p_common": 0.5},
        "bias unity distributions",
    ),
}


def assert_legible(figure):
    """No label is cut off by the figure's edge, or lies on another."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    [ax] = figure.axes
    figure.draw(renderer)
    labels = [*ax.texts, ax.xaxis.label, ax.yaxis.label]
    for axis, limits in ((ax.xaxis, ax.get_xlim()), (ax.yaxis, ax.get_ylim())):
        ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
        labels += [text for at, text in ticks if min(limits) <= at <= max(limits)]
    labels += ax.get_legend().findobj(Text) if ax.get_legend() else []
    boxes = [(t.get_text(), t.get_window_extent(renderer)) for t in labels if t.get_text()]
    assert ax.get_xlabel() and ax.get_ylabel() and ax.has_data()
    for place, (text, box) in enumerate(boxes):
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
        for other, beside in boxes[:place]:
            assert not box.padded(-0.5).overlaps(beside), (text, other)


def drawn_text(page):
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)
    return ["".join(ElementTree.fromstring(base64.b64decode(each)).itertext()) for each in images]


@pytest.mark.parametrize("name", STUDIES)
def test_every_kind_of_study_gets_its_figures(name, made_up, answered):
    design, kind, values, expected = STUDIES[name]
    models = {"selection": 20} | ({"fusion": 0, "segregation": 5} if name == "continuous" else {})
    report = Report(made_up(answered(design, kind), values, models, read={"response": kind}))
    assert "could not be drawn" not in report.html, report._predictions
    assert {each.kind for each in report.drawings} == set(expected.split())
    assert len(drawn_text(report.html)) == len(report.drawings)
    for drawing in report.drawings:
        assert_legible(drawing.figure)


@pytest.mark.parametrize("unit", [1e-5, 1e5])
def test_long_numbers_have_room(unit, made_up, answered):
    table = answered(BOTH, subjects=2).set_index("subject").filter(regex="stim|resp") * unit
    values = {name: v * unit for name, v in VALUES.items() if name != "p_common"}
    for drawing in Report(made_up(table, values, {"fusion": 0})).drawings:
        assert_legible(drawing.figure)


def test_only_the_responses_that_were_scored_are_drawn(made_up, answered):
    report = Report(made_up(answered(JUDGED), VALUES, {"selection": 0}, score="unity"))
    assert [each.kind for each in report.drawings] == ["unity"]


def test_asynchrony_is_the_axis(made_up):
    lag = np.tile(np.arange(-300, 301, 100), 10)
    table = pd.DataFrame({"stim_asynchrony": lag, "resp_unity": 1 * (abs(lag) < 150)})
    result = made_up(table, {"sigma_asynchrony": 60.0, "criterion": 150.0}, {"criterion": 0})
    [drawing] = Report(result).drawings
    assert drawing.figure.axes[0].get_xlabel() == "asynchrony"


@pytest.mark.parametrize("subjects", [3, 26, 200])
def test_groups_with_a_split_parameter_stay_legible(subjects, made_up, answered):
    design = factorial_design(CUES, 1, ask=["unity"], conditions={"blur": ["low", "high"]})
    values = {name: v for name, v in VALUES.items() if name != "sigma_visual"} | SPLIT
    table = answered(design, subjects=subjects)
    report = Report(made_up(table, values, split={"sigma_visual": "blur"}))
    titles = [each.title for each in report.drawings]
    assert titles.count("sigma_visual") == 1 and {"blur low", "blur high"} <= set(titles)
    for drawing in report.drawings:
        assert_legible(drawing.figure)
    assert len(report.html) < 600_000


@pytest.mark.filterwarnings("ignore:Glyph")
def test_users_text_stays_text(made_up, answered, tmp_path):
    hostile = ["<script>alert(1)</script>", r"$\frac{$", "../被験者"]
    table = answered(SINGLE, subjects=3).replace({f"s{n}": name for n, name in enumerate(hostile)})
    table.columns = table.columns.str.replace("auditory", "a$^$<b>")
    values = {name.replace("auditory", "a$^$<b>"): v for name, v in VALUES.items()}
    result = replace(made_up(table, values), notes=("<i>first</i>",))
    write_report(result, tmp_path / "report.html", "svg")
    page = (tmp_path / "report.html").read_text("utf-8")
    for text in (page, result._repr_html_()):
        assert not re.search("<(script|b|i)>", text)
        assert text.index("&lt;i&gt;first") < text.index("Of the 2 models")
    assert not re.search(r"""(src|href)=["'](?!data:)|url\(|@import""", page)
    assert all(name in "".join(drawn_text(page)) for name in (*hostile[1:], "a$^$<b> report"))
    assert all(re.fullmatch(r"\w+\.svg", each.name) for each in (tmp_path / "figures").iterdir())


@pytest.mark.parametrize(
    ("subjects", "lead", "words"),
    [
        (0, 0.9, "do not tell selection and fusion apart"),
        (0, 2, "is moderate: a difference of 4.0 in BIC"),
        (0, -6, "fusion accounts best"),
        (12, 20, "selection is the most frequent"),
        (12, [20, -20], "do not single out one model"),
        (12, 0.05, "do not single out one model"),
    ],
)
def test_the_finding_is_as_strong_as_the_evidence(subjects, lead, words, made_up, answered):
    table = answered(SINGLE, subjects=subjects)
    assert words in findings(made_up(table, VALUES, {"selection": lead, "fusion": 0}))[0]


def test_what_undermines_the_finding_is_said(made_up, answered):
    table = answered(SINGLE, subjects=4)
    sound = made_up(answered(SINGLE), VALUES)
    assert cautions(sound) == []
    unfused = made_up(answered(pd.concat([SINGLE] * 3)), VALUES, {"fusion": 0})
    assert "Even fusion misses" in Report(unfused).html
    leads = {"selection": [9, 9, 9, -500], "fusion": 0}
    statuses = {"p_common": "unidentified", "sigma_prior": "at bound"}
    said = " ".join(cautions(made_up(table, VALUES | {"lapse": 0.3}, leads, statuses, False)))
    for words in ("8 of 8 fits did not", "favours fusion", "4 subjects say", "identify p_common"):
        assert words in said
    assert "holds back sigma_prior" in said and "guessing" in said


def test_the_true_model_is_not_said_to_miss(made_up):
    table = cuefit.simulate(pd.concat([JUDGED] * 10), "selection", VALUES, seed=1).table
    assert "misses" not in Report(made_up(table, VALUES, read={"response": "continuous"})).html


def test_methods_follow_the_settings(made_up, answered):
    options = {"independent_reports": True, "evidence": "aic", "tie": {"a": "b"}, "starts": 7}
    text, references = methods(made_up(answered(BOTH, subjects=2), VALUES, **options))
    for words in ("as if independent", "Akaike", "a was equal to b", "7 starting", "2 subjects"):
        assert words in text
    assert len(references) == len(set(re.findall(r"\w+ et al\., \d+", text))) == 4
    alone, _ = methods(made_up(answered(BOTH), VALUES))
    assert "jointly" in alone and "random-effects" not in alone


def test_figures_draw_on_given_axes_in_each_models_colour(made_up, answered):
    result = made_up(answered(JUDGED, subjects=2), VALUES)
    predictions = cuefit.predict(result, "fusion")
    axes = Figure().subplots(1, 3)
    for plot, ax in zip(
        (plots.plot_bias, plots.plot_unity, plots.plot_distributions), axes, strict=True
    ):
        assert plot(predictions, ax=ax) is ax
        assert "#56B4E9" in [line.get_color() for line in ax.lines]
    colours = plots.model_colours(["fusion+gain", "fusion", "only_visual", "averaging"])
    assert colours["fusion"] == "#56B4E9" and len(set(colours.values())) == 4
    with pytest.raises(cuefit.CuefitError, match="no rating"):
        plots.plot_ratings(predictions, ax=Figure())


def test_the_commands_write_and_rebuild_the_same_report(tmp_path, capsys):
    design = factorial_design(CUES, 8, 8, ask=["auditory"])
    cuefit.simulate(design, "fusion", VALUES, seed=0).table.to_csv(tmp_path / "t.csv", index=False)
    out, page = tmp_path / "out", tmp_path / "out" / "report.html"
    assert main(["fit", str(tmp_path / "t.csv"), "--model", "fusion", "--out", str(out)]) == 0
    written = page.read_bytes()
    assert b"Only fusion was fitted" in written
    assert main(["report", str(out), "--figures", "pdf"]) == 0
    assert page.read_bytes() == written
    assert {each.read_bytes()[:4] for each in (out / "figures").iterdir()} == {b"%PDF"}
    page.write_text("my own notes")
    assert main(["report", str(out)]) == 2 and page.read_text() == "my own notes"
    assert main(["report", str(tmp_path)]) == 2
    assert "not a results folder" in capsys.readouterr().err


@pytest.mark.slow
def test_a_recovery_and_a_posterior_join_the_report_of_their_fit(tmp_path, made_up, answered):
    design = factorial_design(CUES, 8, 8, ask=["auditory"])
    trials = cuefit.simulate(design, "fusion", VALUES, seed=0)
    fix = {"prior_mean": 0, "sigma_motor": 1, "lapse": 0.01}
    result = cuefit.fit(trials, ["fusion", "segregation"], fix=fix, out=tmp_path)
    assert main(["recover", str(tmp_path), "--simulations", "4"]) == 0
    main(["sample", str(tmp_path), "--model", "fusion", "--draws", "40", "--warmup", "60"])
    page = (tmp_path / "report.html").read_text("utf-8")
    for words in ("<h2>Recovery", "<h2>Posterior of fusion", "cannot be trusted", "No-U-Turn"):
        assert words in page
    assert {"recovery", "posterior"} <= {each.kind for each in Report(result, tmp_path).drawings}
    assert "<h2>Recovery" not in Report(made_up(answered(SINGLE), VALUES), tmp_path).html


def test_the_summary_of_one_model_compares_nothing(made_up, answered):
    table = answered(SINGLE, subjects=2)
    assert "Comparison" in made_up(table, VALUES).summary()
    assert "Comparison" not in made_up(table, VALUES, {"fusion": 0}).summary()


def test_the_summary_and_the_report_lead_with_the_same_model(made_up, answered):
    # Each wins one subject. Selection is a shade more frequent, and fusion far ahead in the sum.
    leads = {"selection": [-500, 30, 1e-4], "fusion": 0}
    result = made_up(answered(SINGLE, subjects=3), VALUES, leads)
    assert "fusion leads" in findings(result)[0]
    assert "Parameters of fusion" in result.summary()


def test_methods_describe_no_lapses_where_there_were_none(made_up, answered):
    table, values = answered(JUDGED, "one-or-two"), VALUES | {"lapse": 0.0, "lapse_share": 0.5}
    assert "On a lapse" in methods(made_up(table, values))[0]
    assert "On a lapse" not in methods(made_up(table, values, statuses={"lapse": "fixed"}))[0]
