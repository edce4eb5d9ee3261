"""cuefit against bcitoolbox 0.3.0 (its defaults plus `add_lapse()`), on the same model and trials.

That model has independent reports and no motor noise. cuefit's time includes its default starts
and its profile intervals. Needs the benchmark extra.
"""

import tempfile
from pathlib import Path

import pandas as pd
import workloads
from timing import command, compiled, header, row, timed

import cuefit

STRATEGIES = ["averaging", "selection", "matching"]
COLUMNS = ["stim_visual", "stim_auditory", "resp_visual", "resp_auditory"]


def theirs(trials, strategies):
    import bcitoolbox

    def mapped(prefix):
        found = {cue: {} for cue in trials.cues}
        for channel in trials.channels:
            cue, _, dimension = channel.partition("__")
            found[cue][dimension or "value"] = f"{prefix}_{channel}"
        return found

    data = bcitoolbox.Data.from_frame(trials.table, mapped("stim"), mapped("resp"))

    def fit(strategy):
        model = bcitoolbox.Model.from_data(data, strategy=strategy)
        model.add_lapse()
        return model.fit(data).values

    return timed(lambda: [fit(strategy) for strategy in strategies])


def ours(trials, models):
    still = {f"sigma_motor{'__' * bool(each)}{each}": 0 for each in trials.dimensions}
    return compiled(lambda: cuefit.fit(trials, models, fix=still, independent_reports=True))


def exactly(trials, model, values):
    """The exact log-likelihood of bcitoolbox's estimates."""
    named = {name.replace("mu_prior", "prior_mean"): value for name, value in values.items()}
    for dimension in filter(None, trials.dimensions):
        named = {name.replace(f"_{dimension}", f"__{dimension}"): v for name, v in named.items()}
    unknown = ("bias", "sigma_motor", "p_cutoff")
    known = {name: value for name, value in named.items() if not name.startswith(unknown)}
    known["lapse"] = max(known["lapse"], 1e-6)
    return cuefit.log_likelihood(trials, model, known, independent_reports=True).sum()


def covered(result, truth):
    """How many true values lie within their 95% intervals."""
    free = result.parameters.dropna(subset="lower")
    inside = free["parameter"].map(truth).between(free["lower"], free["upper"])
    return f"{inside.sum()} of {len(free)}"


def compare(name, trials, strategies=STRATEGIES, part="", truth=None):
    models = [strategy + part for strategy in strategies]
    slow, estimates = theirs(trials, strategies)
    fast, result = ours(trials, models)
    best = result.fits.set_index("model")["log_likelihood"]
    ahead = min(
        best[m] - exactly(trials, m, each) for m, each in zip(models, estimates, strict=True)
    )
    row(name, slow, fast, slow / fast, float(ahead), *[covered(result, truth)] if truth else [])
    return slow


def real_or_simulated(data, seed):
    """525 locations, 225 counts and 26 recordings: real ones where `data` is given."""
    if data is None:
        return (
            workloads.simulated(525, seed)[0],
            workloads.simulated(225, seed, "levels")[0],
            workloads.study(26, 600, seed, response="one-or-two").rename(
                columns={"subject": "session"}
            ),
        )
    return (
        cuefit.read_trials(data / "bcitoolbox" / "localization.csv", columns=COLUMNS),
        cuefit.read_trials(data / "bcitoolbox" / "flash_beep.csv", columns=COLUMNS, absent=0),
        pd.read_csv(data / "mohl2020" / "trials.csv"),
    )


def run(seed, data):
    locations, counts, recordings = real_or_simulated(data, seed)
    header(
        "Three strategies, compiled", "bcitoolbox, s", "cuefit, s", "Ratio", "Least lead, log units"
    )
    reference = compare("525 locations", locations)
    compare("225 counts", counts)

    header("Against bcitoolbox's three fits of 525 trials", "Seconds", "Ratio", "Peak GB")
    with tempfile.TemporaryDirectory() as folder:
        cache, file = Path(folder) / "cache", Path(folder) / "trials.csv"
        locations.table.to_csv(file, index=False)
        line = ["fit", file, "--independent-reports", "--fix", "sigma_motor=0"]
        line += [f"--model={each}" for each in STRATEGIES]
        for state in ("empty", "warm"):
            seconds, peak = command(*line, cache=cache)
            row(
                f"the whole command with its report, {state} cache",
                seconds,
                reference / seconds,
                peak,
            )
    seconds = compiled(lambda: cuefit.fit(locations, STRATEGIES))[0]
    row("joint reports with motor noise, compiled", seconds, reference / seconds, "")
    cuefit.fit(recordings[recordings["session"] == recordings["session"].iloc[0]], by="session")
    seconds = timed(lambda: cuefit.fit(recordings, by="session"))[0]
    row("the default fit of 26 recordings, compiled", seconds, reference / seconds, "")


def run_large(seed, data):
    header("Three strategies, compiled", "bcitoolbox, s", "cuefit, s", "Ratio", "Least lead")
    compare("7,000 locations", workloads.simulated(7000, seed)[0])


def run_many_cues(seed, data):
    header("Averaging, compiled", "bcitoolbox, s", "cuefit, s", "Ratio", "Lead", "Truths covered")
    part = "+all_or_none"
    three, truth = workloads.simulated(378, seed, model=f"averaging{part}", motor=False, n_cues=3)
    compare("three cues, 378 trials", three, ["averaging"], part, truth)
    two, truth = workloads.simulated(360, seed, motor=False, dimensions=("x", "time"))
    compare("two dimensions, 360 trials", two, ["averaging"], truth=truth)
