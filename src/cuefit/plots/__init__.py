"""Figures. Each takes `ax=`, and returns the axes that it drew on."""

from cuefit.plots.curves import plot_bias, plot_ratings, plot_unity
from cuefit.plots.distributions import plot_choices, plot_distributions, plot_joint
from cuefit.plots.posterior import plot_effects, plot_posterior
from cuefit.plots.recovery import plot_confusion, plot_power, plot_recovery
from cuefit.plots.results import plot_attributions, plot_comparison, plot_parameter
from cuefit.plots.save import save_figure
from cuefit.plots.style import model_colours

__all__ = [
    "model_colours",
    "plot_attributions",
    "plot_bias",
    "plot_choices",
    "plot_comparison",
    "plot_confusion",
    "plot_distributions",
    "plot_effects",
    "plot_joint",
    "plot_parameter",
    "plot_posterior",
    "plot_power",
    "plot_ratings",
    "plot_recovery",
    "plot_unity",
    "save_figure",
]
