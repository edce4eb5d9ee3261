"""Draws figure.png from the simulated example. Run: python docs/draw_figure.py"""

from pathlib import Path

from matplotlib.figure import Figure

import cuefit
from cuefit import plots

result = cuefit.fit(cuefit.example(), ["averaging", "selection", "fusion"])
predictions = cuefit.predict(result)

figure = Figure((11, 5.2))
figure.suptitle("Simulated data: six observers who follow the averaging model", fontsize=11)
plots.plot_distributions(predictions, "auditory", ax=figure.add_axes((0.075, 0.1, 0.51, 0.69)))
plots.plot_bias(predictions, "auditory", ax=figure.add_axes((0.68, 0.41, 0.3, 0.455)))
plots.plot_comparison(result, ax=figure.add_axes((0.71, 0.1, 0.27, 0.17)))
plots.save_figure(figure, Path(__file__).with_name("figure.png"), replace=True)
