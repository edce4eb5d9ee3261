"""How often BIC finds the strategy that generated 150 trials in the design of Huo et al. 2023."""

import pandas as pd

from cuefit.inference import FitOptions
from cuefit.papers.fits import fit_table
from cuefit.papers.huo2023.fitting import CAUSAL
from cuefit.papers.huo2023.population import simulated_participants

PARTICIPANTS = 60
OPTIONS = FitOptions(fix={"sigma_motor": 0, "lapse": 0}, score="bisensory")

if __name__ == "__main__":
    counts = {}
    for seed, (strategy, name) in enumerate(CAUSAL.items()):
        trials = simulated_participants(PARTICIPANTS, seed, strategy)
        fits = fit_table(trials, CAUSAL, ["subject"], OPTIONS)
        bic = fits.pivot_table("bic", "subject", "model")
        counts[name] = bic.idxmin(axis=1).value_counts().reindex(bic.columns, fill_value=0)
    print(f"Simulated (rows) and best fitting (columns), of {PARTICIPANTS} participants each")
    print(pd.DataFrame(counts).T)
