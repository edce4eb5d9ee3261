"""Exact, fast fits of Bayesian causal inference models of multisensory perception."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Resolved on first use, so that `import cuefit` loads neither JAX nor pandas.
_HOMES = {
    "CuefitError": "errors",
    "Observer": "observer",
    "Trials": "trials",
    "compare": "study",
    "example": "study",
    "fit": "study",
    "load": "study",
    "log_likelihood": "likelihood",
    "predict": "study.prediction",
    "read_trials": "io",
    "recover": "study.recovery",
    "sample": "study.sampling",
    "simulate": "observer",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cuefit' has no attribute {name!r}")
    return getattr(import_module(f"cuefit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
