"""Maximum likelihood, intervals, and the choice of models."""

from cuefit.inference.fitting import fit_model
from cuefit.inference.options import FitOptions
from cuefit.inference.plan import ModelPlan, factor_families, model_space, plan_models
from cuefit.inference.record import Estimate, Fit

__all__ = [
    "Estimate",
    "Fit",
    "FitOptions",
    "ModelPlan",
    "factor_families",
    "fit_model",
    "model_space",
    "plan_models",
]
