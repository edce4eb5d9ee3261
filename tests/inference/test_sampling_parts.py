import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cuefit
from cuefit.inference import FitOptions
from cuefit.inference.sampling import priors
from cuefit.inference.sampling.layout import population_layout
from cuefit.inference.sampling.transport import Approximation, n_variables, position
from cuefit.observer import as_observer


@pytest.fixture(scope="module")
def layout():
    table = cuefit.example().table[::4]
    table = table.assign(block=np.arange(len(table)) % 2, group=table["subject"] > "simulated_3")
    trials = cuefit.read_trials(table)
    options = FitOptions(split={"sigma_visual": "block"}, bounds={"sigma_prior": (10, 14)})
    subjects = [part for _, part in trials.groups("subject")]
    between = {"sigma_visual": ["group"], "lapse": ["group"]}
    return population_layout(trials, subjects, as_observer("fusion"), options, between, {})


@given(link=st.floats(-8, 8))
def test_links_can_be_undone_and_know_their_slope(layout, link):
    links, at = layout.links, np.full(len(layout.links.names), link)
    assert links.at(links.bounded(at)[0], margin=0) == pytest.approx(at, abs=1e-6)
    rise = links.values(at + 1e-4)[0] - links.values(at - 1e-4)[0]
    assert links.values(at)[1] == pytest.approx(rise / 2e-4, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "text", "mean", "sd"),
    [
        ("sigma_auditory", "normal(8, 0.01)", 8, 0.01),
        ("sigma_auditory", "gamma(9, 0.5)", 4.5, 1.5),
        ("sigma_auditory", "lognormal(5, 0.2)", 5.101, 1.030),
        ("sigma_prior", "uniform(10, 14)", 12, 1.155),
        ("prior_mean", "normal(-3, 5)", -3, 5),
        ("lapse", "beta(1, 49)", 0.02, 0.0196),
        ("lapse", "halfnormal(0.05)", 0.0399, 0.0301),
    ],
)
def test_a_tabulated_prior_has_the_stated_moments(layout, name, text, mean, sd):
    link = layout.links.only([layout.links.names.index(name)])
    prior = priors.on_value(priors.parse(name, text), link)
    values, weights = link.values(prior.nodes[:, None])[0][:, 0], np.exp(prior.log_density)
    assert np.average(values, weights=weights) == pytest.approx(mean, abs=0.005 * sd)
    assert np.cov(values, aweights=weights, ddof=0) ** 0.5 == pytest.approx(sd, rel=0.005)


def test_the_transport_keeps_the_model_and_whitens_gaussian_likelihoods(layout):
    hierarchy, rng = layout.hierarchy, np.random.default_rng(0)
    n_subjects, n_links, _ = hierarchy.design.shape
    n_spreads = len(layout.spreads)
    roots = rng.normal(0, 3, (n_subjects, n_links, 3))
    pull, curvature = (roots @ rng.normal(size=3)), roots @ roots.mT
    near = Approximation(pull, curvature, np.full(n_spreads, -1.0), 0.3 * np.eye(n_spreads))

    @jax.jit
    def mapped(z):
        def flat(z):
            return jax.numpy.concatenate(
                [each.ravel() for each in position(hierarchy, near, z)[:3]]
            )

        return position(hierarchy, near, z), jax.jacfwd(flat)(z)

    def from_the_definition(at, jacobian):
        covariance = np.tensordot(np.exp(2 * at.log_spreads), hierarchy.patterns, 1)
        offsets, means = at.links - hierarchy.design @ at.means, hierarchy.mean_priors
        return (
            stats.multivariate_normal(cov=covariance).logpdf(offsets).sum()
            + stats.norm.logpdf(at.means, means.mean, means.sd).sum()
            + stats.norm.logpdf(at.log_spreads, np.log(0.4), 1).sum()
            + np.linalg.slogdet(jacobian)[1]
        )

    draws = rng.standard_normal((6, n_variables(hierarchy)))
    found = [mapped(z) for z in draws]
    assert np.ptp([at.log_prior - from_the_definition(at, j) for at, j in found]) < 1e-3

    draws[:, :n_spreads] = 0
    excess = []
    for z in draws:
        at = mapped(z)[0]
        bent = np.einsum("si,sij,sj->", at.links, curvature, at.links)
        excess.append(at.log_prior + (pull * at.links).sum() - bent / 2 + z @ z / 2)
    assert np.ptp(excess) < 1e-3
