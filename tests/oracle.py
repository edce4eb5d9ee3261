"""The standard observer by brute force in NumPy, sharing nothing with the package."""

import numpy as np
from scipy.special import expit, ndtr, softmax
from scipy.stats import multivariate_normal, qmc


def normal(x, mean, sd):
    return np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))


def inference(xa, xv, p):
    """The log odds of one cause, and the fused and segregated estimates (Körding et al. 2007)."""
    a, v, prior = p["sigma_auditory"] ** 2, p["sigma_visual"] ** 2, p["sigma_prior"] ** 2
    mean = p["prior_mean"]
    ya, yv, joint = xa - mean, xv - mean, a * v + a * prior + v * prior
    one = -((ya - yv) ** 2 * prior + ya**2 * v + yv**2 * a) / joint / 2 - np.log(joint) / 2
    two = -(ya**2 / (a + prior) + yv**2 / (v + prior) + np.log((a + prior) * (v + prior))) / 2
    odds = one - two + np.log(p["p_common"] / (1 - p["p_common"]))
    fused = mean + (ya / a + yv / v) / (1 / a + 1 / v + 1 / prior)
    return odds, fused, mean + ya * prior / (prior + a), mean + yv * prior / (prior + v)


def likelihood(model, p, trial, edges=None, n=1200):
    """Of a trial's reports with motor noise, summed over a fine grid of measurements.

    `edges` gives the interval of each discrete report.
    """
    z = (np.arange(n) + 0.5) / n * 16 - 8
    xa = trial["stim_auditory"] + p["sigma_auditory"] * z[:, None]
    xv = trial["stim_visual"] + p["sigma_visual"] * z[None, :]
    odds, fused, *alone = inference(xa, xv, p)
    per_cell = np.hypot(*np.gradient(odds))
    likelier, posterior = np.clip(0.5 + odds / per_cell, 0, 1), expit(odds)

    def reports(estimates):
        chance = 1.0
        for cue, estimate in zip(("auditory", "visual"), estimates, strict=True):
            report = trial.get(f"resp_{cue}")
            if report is not None and edges:
                low, high = ((end - estimate) / p["sigma_motor"] for end in edges[report])
                chance = chance * (ndtr(high) - ndtr(low))
            elif report is not None:
                chance = chance * normal(report, estimate, p["sigma_motor"])
        return chance

    said = {None: 1.0, 1: likelier, 0: 1 - likelier}[trial.get("resp_unity")]
    if model == "averaging":
        chance = said * reports([posterior * fused + (1 - posterior) * each for each in alone])
    elif model == "matching":
        chance = said * (posterior * reports([fused] * 2) + (1 - posterior) * reports(alone))
    else:
        together, apart = likelier * reports([fused] * 2), (1 - likelier) * reports(alone)
        chance = {None: together + apart, 1: together, 0: apart}[trial.get("resp_unity")]
    weights = normal(z, 0, 1) * 16 / n
    return weights @ np.broadcast_to(chance, (n, n)) @ weights


def averaged_density(p, stim_auditory, stim_visual, report, n=4000):
    """Of an averaged auditory report without motor noise, as the slope of its distribution."""
    z = (np.arange(n) + 0.5) / n * 20 - 10
    xv = stim_visual + p["sigma_visual"] * z
    step = 1e-4 * min(p["sigma_auditory"], p["sigma_visual"])
    target = report + step * np.array([[-1], [1]])
    low, high = np.full((2, n), -1e4), np.full((2, n), 1e4)
    for _ in range(60):
        middle = (low + high) / 2
        odds, fused, alone, _ = inference(middle, xv, p)
        below = alone + expit(odds) * (fused - alone) < target
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    root = (low + high) / 2
    slope = normal(root.mean(axis=0), stim_auditory, p["sigma_auditory"]) * (root[1] - root[0])
    return slope @ normal(z, 0, 1) * 20 / n / (2 * step)


def three_cue_likelihood(model, p, trial, n=170):
    """Of reports with motor noise under all five structures, by the Gaussians' own formulas."""
    cues, z = ("auditory", "visual", "tactile"), (np.arange(n) + 0.5) / n * 14 - 7
    noise = np.array([p[f"sigma_{cue}"] for cue in cues])
    axes = [trial[f"stim_{cue}"] + sd * z for cue, sd in zip(cues, noise, strict=True)]
    x = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3) - p["prior_mean"]
    logs, gains = _structures(p, noise, x)
    posterior, means = softmax(logs, axis=0), [p["prior_mean"] + x @ gain for gain in gains]

    def reports(estimates):
        asked = [k for k, cue in enumerate(cues) if f"resp_{cue}" in trial]
        said = np.array([trial[f"resp_{cues[k]}"] for k in asked])
        return normal(said, estimates[:, asked], p["sigma_motor"]).prod(axis=1)

    pairs = list(zip(posterior, means, strict=True))
    if model == "averaging":
        chance = reports(sum(weight[:, None] * mean for weight, mean in pairs))
    else:
        chance = sum(weight * reports(mean) for weight, mean in pairs)
    weights = normal(z, 0, 1) * 14 / n
    return chance.reshape(n, n, n) @ weights @ weights @ weights


def three_cue_selection(p, trial, n=2**21):
    """The same for `selection`, whose edges a grid misses, from Sobol points given the reports."""
    cues = ("auditory", "visual", "tactile")
    noise = np.array([p[f"sigma_{cue}"] for cue in cues])
    centre = np.array([trial[f"stim_{cue}"] for cue in cues]) - p["prior_mean"]
    asked = [k for k, cue in enumerate(cues) if f"resp_{cue}" in trial]
    said = np.array([trial[f"resp_{cues[k]}"] for k in asked]) - p["prior_mean"]
    z, total = qmc.MultivariateNormalQMC(np.zeros(3), seed=0).random(n), 0.0
    for structure, gain in enumerate(_structures(p, noise, z[:1])[1]):
        shared = noise[:, None] ** 2 * gain[:, asked]
        variance = gain[:, asked].T @ shared + p["sigma_motor"] ** 2 * np.eye(len(asked))
        miss, back = said - centre @ gain[:, asked], shared @ np.linalg.inv(variance)
        x = centre + back @ miss + z @ np.linalg.cholesky(np.diag(noise**2) - back @ shared.T).T
        chosen = np.argmax(_structures(p, noise, x)[0], axis=0) == structure
        total += multivariate_normal.pdf(miss, 0 * miss, variance) * chosen.mean()
    return total


def _structures(p, noise, x):
    """Each one's log weight at x from the prior's mean, and the matrix from x to its estimates."""
    rest = 1 - p["p_common"]
    priors = {(0, 0, 0): p["p_common"], (0, 1, 2): rest * (1 - p["p_pair"])}
    priors |= dict.fromkeys([(0, 0, 1), (0, 1, 0), (1, 0, 0)], rest * p["p_pair"] / 3)
    logs, gains = [], []
    for causes, prior in priors.items():
        sources = np.equal.outer(causes, causes) * p["sigma_prior"] ** 2
        total = sources + np.diag(noise**2)
        pull = x @ np.linalg.inv(total)
        logs.append(np.log(prior) - ((pull * x).sum(axis=1) + np.linalg.slogdet(total)[1]) / 2)
        gains.append(np.linalg.solve(total, sources))
    return logs, gains


def eccentric_likelihoods(model, p, table, n=2400):
    """Of each trial's reports under known plateau noise and a Gaussian with a Laplace, cut at 45.

    The posterior is summed over a fine grid of sources, at each pair of measurements on another.
    """
    cues, edges = ("auditory", "visual"), np.sinh(np.linspace(-3, 3, 1501)) * 45 / np.sinh(3)
    s = (edges[1:] + edges[:-1])[:, None] / 2
    peak = np.exp(-np.abs(s) / p["laplace_scale"]) / (2 * p["laplace_scale"])
    prior = (1 - p["mix_weight"]) * normal(s, 0, p["sigma_prior"]) + p["mix_weight"] * peak
    prior *= np.diff(edges)[:, None]
    prior /= prior.sum()

    def noise(cue, source):
        rise = 1 - np.exp(-p[f"noise_rate_{cue}"] * np.abs(source))
        return p[f"sigma_{cue}"] * (1 + p[f"noise_growth_{cue}"] * rise)

    widest = table.filter(like="stim_").abs().max(axis=None)
    x = [np.linspace(-1, 1, n) * (widest + 6.5 * noise(cue, widest)) for cue in cues]
    a, v = (normal(each, s, noise(cue, s)) for cue, each in zip(cues, x, strict=True))
    together = (a * prior).T @ v + 1e-300
    fused = (a * prior * s).T @ v / together
    evidence = [(each * prior).sum(axis=0) for each in (a, v)]
    own = [(each * prior * s).sum(axis=0) / z for each, z in zip((a, v), evidence, strict=True)]
    alone = own[0][:, None], own[1][None]
    odds = np.log(together / np.outer(*evidence) * p["p_common"] / (1 - p["p_common"]))
    fusing = np.clip(0.5 + odds / np.hypot(*np.gradient(odds)), 0, 1)
    fusing = {"selection": fusing, "fusion": 1.0}.get(model, expit(odds))
    ways = [(fusing, [fused] * 2), (1 - fusing, alone)]
    if model == "averaging":
        ways = [(1.0, [fusing * fused + (1 - fusing) * each for each in alone])]

    def of_trial(trial):
        first, second = (
            normal(each, trial[f"stim_{cue}"], noise(cue, trial[f"stim_{cue}"]))
            * (each[1] - each[0])
            for cue, each in zip(cues, x, strict=True)
        )
        total = 0.0
        for chance, estimates in ways:
            for cue, estimate in zip(cues, estimates, strict=True):
                if f"resp_{cue}" in trial:
                    chance = chance * normal(trial[f"resp_{cue}"], estimate, p["sigma_motor"])
            total += first @ np.broadcast_to(chance, (n, n)) @ second
        return total

    return np.array([of_trial(trial.dropna()) for _, trial in table.iterrows()])
