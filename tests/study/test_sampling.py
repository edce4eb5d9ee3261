import dataclasses
import json
import threading
from importlib.metadata import PackageNotFoundError

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import cuefit
from cuefit import CuefitError
from cuefit.cli import main
from cuefit.study import Cancelled, Posterior
from cuefit.trials.design import factorial_design

az = pytest.importorskip("arviz")

# With these fixed, a report is Gaussian around the stimulus, and the posterior is a 1-D integral.
GAUSSIAN = {"sigma_prior": np.inf, "prior_mean": 0, "sigma_motor": 0, "lapse": 0}
ONE = {"fix": GAUSSIAN, "warmup": 150, "priors": {"sigma_auditory": "gamma(4, 0.5)"}}


def lone_sounds(sigma, n, seed, **conditions):
    rng = np.random.default_rng(seed)
    stimuli = rng.choice([-10.0, 0.0, 10.0], n)
    reports = stimuli + rng.normal(0, sigma, n)
    columns = {"stim_auditory": stimuli, "stim_visual": np.nan, "resp_auditory": reports}
    return pd.DataFrame(conditions | columns)


@pytest.fixture(scope="module")
def few():
    return pd.concat([lone_sounds(4, 12, 0, subject="=a/b"), lone_sounds(2, 12, 1, subject="007")])


@pytest.fixture(scope="module")
def single(few, tmp_path_factory):
    folder = tmp_path_factory.mktemp("single")
    return cuefit.sample(few, "segregation", out=folder, chains=2, draws=1000, **ONE), folder


@pytest.fixture(scope="module")
def crossed():
    """Patients are twice as noisy, and noise is 1.5 times as high in the dark."""
    return pd.concat(
        lone_sounds(sigma * factor, 80, [n, k], subject=f"s{n}", group=group, light=light)
        for n, (group, sigma) in enumerate(
            zip(["control"] * 4 + ["patient"] * 4, [1.8, 2, 2, 2.2, 3.6, 4, 4, 4.4], strict=True)
        )
        for k, (light, factor) in enumerate([("bright", 1), ("dark", 1.5)])
    )


def test_the_posterior_and_loo_agree_with_quadrature(few, single):
    found, sigma = single[0], np.linspace(0.3, 15, 3000)
    assert found.trusted, found.verdict
    for subject, own in few.groupby("subject"):
        logs = stats.norm.logpdf(
            (own["resp_auditory"] - own["stim_auditory"]).to_numpy()[:, None], 0, sigma
        )
        weights = special.softmax(logs.sum(axis=0) + stats.gamma.logpdf(sigma, 4, scale=0.5))
        mean = weights @ sigma
        sd = np.sqrt(weights @ (sigma - mean) ** 2)
        row = found.parameters.set_index("subject").loc[subject]
        assert row["mean"] == pytest.approx(mean, abs=0.12 * sd)
        assert row["sd"] == pytest.approx(sd, rel=0.1)
        exact = -np.log(np.exp(-logs) @ weights).sum()
        assert found.loo.set_index("subject")["loo"][subject] == pytest.approx(exact, abs=0.25)


def test_the_folder_reads_back_here_and_in_arviz(few, single):
    found, folder = single
    assert Posterior.load(folder).summary() == found.summary()
    assert "'=a/b" in (folder / "parameters.csv").read_text()
    for data in (az.from_netcdf(folder / "posterior.nc"), found.draws):
        means = az.summary(data, round_to=9)["mean"].to_numpy(float)
        assert means == pytest.approx(found.parameters["mean"].to_numpy())
        assert az.loo(data, pointwise=True).pareto_k.shape == (len(few),)
    other = found.loo.assign(model="other", loo=found.loo["loo"] - 9)
    assert cuefit.compare([folder / "loo.csv", other], evidence="loo")["wins"].tolist() == [2, 0]
    with pytest.raises(CuefitError, match="holds a posterior"):
        cuefit.fit(few, "segregation", fix=GAUSSIAN, out=folder, overwrite=True)


def test_draws_do_not_depend_on_the_workers(few):
    alone, together = (
        cuefit.sample(few, "segregation", draws=20, chains=2, workers=n, **ONE) for n in (1, 4)
    )
    assert alone.parameters.equals(together.parameters)
    assert not alone.trusted and "effective draws" in alone.verdict


@pytest.mark.parametrize(
    ("table", "change", "words"),
    [
        ("parameters", {"r_hat": 1.02}, "disagree"),
        ("parameters", {"r_hat": np.nan}, "disagree"),
        ("parameters", {"ess_tail": 90}, "90 effective draws"),
        ("chains", {"divergences": 1}, "diverged"),
        ("chains", {"integration_error": 0.5}, "integrals"),
    ],
)
def test_every_failed_check_is_told_first(single, table, change, words):
    broken = dataclasses.replace(single[0], **{table: getattr(single[0], table).assign(**change)})
    assert (
        broken.summary().startswith("These chains cannot be trusted.") and words in broken.verdict
    )


def test_group_and_within_effects_from_the_command_line(crossed, tmp_path, capsys):
    from cuefit.plots.posterior import plot_effects, plot_posterior

    cuefit.fit(crossed, "segregation", fix=GAUSSIAN, out=tmp_path)
    flags = ["--hierarchical", "--effect", "sigma_auditory=group", "--chains", "2"]
    flags += ["--effect", "sigma_auditory=light", "--warmup", "50"]
    assert main(["sample", str(tmp_path), *flags, "--draws", "100"]) == 1
    assert "cannot be trusted" in capsys.readouterr().out
    found = Posterior.inside(tmp_path)
    effects = found.effects.query("scale == 'link'").set_index("contrast")
    planted = {"group: patient - control": np.log(2), "light: dark - bright": np.log(1.5)}
    planted[" x ".join(planted)] = 0
    assert effects["mean"].to_dict() == pytest.approx(planted, abs=0.15)
    assert (effects["lower"] > 0).tolist() == [True, True, False]
    cell = found.parameters.set_index("parameter").loc["sigma_auditory[group=patient][light=dark]"]
    assert cell["median"] == pytest.approx(6, rel=0.12)
    assert len(plot_posterior(found.parameters, "sigma_auditory").get_yticks()) == 4 + 16
    assert len(plot_effects(found.effects).get_yticks()) == 3

    cuefit.fit(crossed, "segregation", fix=GAUSSIAN | {"lapse": 0.01}, out=tmp_path, overwrite=True)
    assert Posterior.inside(tmp_path) is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"priors": {"sigma_audio": "gamma(2, 2)"}}, "Did you mean 'sigma_auditory'"),
        ({"priors": {"sigma_auditory": "cauchy(0, 1)"}}, "Unknown family"),
        ({"priors": {"sigma_auditory": "normal(3, -1)"}}, r"Write normal\(mean, sd\)"),
        ({"priors": {"sigma_auditory": "uniform(3, 1)"}}, r"Write uniform\(low, high\)"),
        ({"effects": {"sigma_auditory": "group"}}, "needs --hierarchical"),
        ({"effects": {"lapse": "light"}}, "Unknown free parameter"),
        ({"effects": {"sigma_auditory": "subject"}, "hierarchical": True}, "fewer groups"),
        ({"by": ["subject", "light"], "hierarchical": True}, "counts once"),
        ({"by": "none", "hierarchical": True}, "at least 3 subjects"),
        ({"chains": 1}, "Option chains"),
        ({"draw": 5}, "Did you mean 'draws'"),
    ],
)
def test_refusals(crossed, options, words):
    with pytest.raises(CuefitError, match=words):
        cuefit.sample(crossed, "segregation", fix=GAUSSIAN, **options)


def test_a_missing_extra_is_named(few, monkeypatch):
    def absent(name):
        raise PackageNotFoundError(name)

    monkeypatch.setattr("cuefit.study.sampling.version", absent)
    with pytest.raises(CuefitError, match=r"pip install .*\[bayes\]"):
        cuefit.sample(few, "segregation")


def test_cancelling_ends_the_running_chains(few):
    from concurrent.futures import ThreadPoolExecutor

    cancel = threading.Event()

    def once_chains_run(done, total):
        if total == 2 * 64:
            cancel.set()

    # Leaving the pool waits for its chains, which would otherwise take minutes each.
    with ThreadPoolExecutor(2) as pool, pytest.raises(Cancelled):
        long = {"draws": 100_000, "chains": 64, "progress": once_chains_run}
        cuefit.sample(few, "segregation", executor=pool, cancel=cancel, **long, **ONE)


@pytest.mark.slow
def test_acerbi_posterior_means(shared):
    reference = json.loads((shared / "reference/acerbi2018_unity.json").read_text())
    names = [f"sigma_visual[coherence={level}]" for level in ("high", "medium", "low")]
    names += ["sigma_vestibular", "lapse", "criterion"]
    boxes = zip(names, reference["lower"], reference["upper"], strict=True)
    found = cuefit.sample(
        shared / "data/acerbi2018/trials.csv",
        "criterion",
        keep={"task": "unity", "subject": [1, 2]},
        split={"sigma_visual": "coherence"},
        priors={name: f"uniform({low}, {high})" for name, low, high in boxes},
        warmup=150,
        draws=500,
    )
    print(found.verdict, found.chains, sep="\n")
    for published in reference["subjects"]:
        own = found.parameters[found.parameters["subject"] == str(published["subject"])]
        means = own.set_index("parameter")["mean"][names].to_numpy()
        off = (means - published["posterior_mean"]) / np.diag(published["posterior_cov"]) ** 0.5
        print(f"subject {published['subject']}: {off.round(3)} posterior SD")
        assert np.abs(off).max() < 0.2


@pytest.mark.slow
def test_mohl_humans_as_a_population(shared, tmp_path):
    trials = cuefit.read_trials(shared / "data/mohl2020/trials.csv", keep={"species": "human"})
    found = cuefit.sample(trials, "matching", hierarchical=True, out=tmp_path)
    print(found, found.chains, sep="\n")
    assert len(found.loo) == 7
    assert found.parameters["r_hat"].max() < 1.01 and found.parameters["ess_bulk"].min() > 400


@pytest.mark.slow
def test_a_planted_group_difference_is_found_with_less_error_than_separate_fits():
    positions = [-20, -10, 0, 10, 20]
    design = factorial_design({"auditory": positions, "visual": positions}, 4, 3, ask=["auditory"])
    rng, tables, truth = np.random.default_rng(0), [], {}
    typical = {"sigma_auditory": 7, "sigma_visual": 2.5, "sigma_prior": 15}
    fix = {"prior_mean": 0, "sigma_motor": 1.5, "lapse": 0.02}
    for number in range(30):
        group, median = ("control", 0.4) if number < 15 else ("patient", 0.65)
        subject = f"s{number:02d}"
        truth[subject] = special.expit(rng.normal(special.logit(median), 0.5))
        values = {name: value * rng.lognormal(0, 0.2) for name, value in typical.items()}
        values |= fix | {"p_common": truth[subject]}
        simulated = cuefit.simulate(design, "matching", values, seed=rng).table
        tables.append(simulated.assign(subject=subject, group=group))
    trials = cuefit.read_trials(pd.concat(tables))

    effects = {"p_common": "group"}
    found = cuefit.sample(
        trials,
        "matching",
        fix=fix,
        hierarchical=True,
        effects=effects,
        chains=2,
        warmup=50,
        draws=150,
    )
    apart = cuefit.fit(trials, "matching", fix=fix).parameters
    errors = [
        np.sqrt(
            (
                (
                    table.query("parameter == 'p_common' and subject != ''").set_index("subject")[
                        column
                    ]
                    - pd.Series(truth)
                )
                ** 2
            ).mean()
        )
        for table, column in ((found.parameters, "mean"), (apart, "estimate"))
    ]
    print(found, found.chains, f"RMSE of p_common, together and apart: {errors}", sep="\n")
    effect = found.effects.query("scale == 'value'").iloc[0]
    assert 0 < effect["lower"] < 0.25 < effect["upper"] and errors[0] < errors[1]
