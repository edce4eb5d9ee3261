"""Quadrature rules: for each row, a level of refinement along each axis of its integral."""

from typing import NamedTuple

import numpy as np

from cuefit.likelihood.task import Panel
from cuefit.observer.parameters import Array

MAX_PANELS = 64
GRID_SIZES = np.array([2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200])
N_HERMITE = 4
"""So many are Gauss-Hermite rules; the larger ones are midpoint rules, which resolve more."""
MAX_GRID_NODES = 400_000
_LEGENDRE_NODES, _LEGENDRE_WEIGHTS = (each[:, None] for each in np.polynomial.legendre.leggauss(12))


def legendre(panel: Panel) -> tuple[Array, Array]:
    """A panel's Gauss-Legendre nodes in (0, 1), and their weights."""
    t = (panel.number + (_LEGENDRE_NODES + 1) / 2) / panel.among
    return t, _LEGENDRE_WEIGHTS / (2 * panel.among)


class PanelRule(NamedTuple):
    """An outer and an inner axis, each of which doubles its panels from level to level."""

    axes: tuple[int, ...]
    """Those that the integral has."""
    least: int

    @property
    def base(self) -> np.ndarray:
        return self.least * np.isin(range(2), self.axes)

    def n_panels(self, levels: np.ndarray) -> np.ndarray:
        return 1 << levels.sum(axis=0)

    def allows(self, levels: np.ndarray) -> np.ndarray:
        return 1 << levels.max(axis=0) <= MAX_PANELS

    def inputs(self, levels: np.ndarray, number: np.ndarray) -> list[np.ndarray]:
        """What the kernel is told about the panel of this `number`."""
        outer, inner = 1 << levels
        return [number // inner, outer, number % inner, inner]


class GridRule(NamedTuple):
    """A product of rules of `GRID_SIZES`, whose nodes are dealt out to panels in turn."""

    axes: tuple[int, ...]
    n_strong: int
    """The first axes, along which the integrand varies most."""
    strong_level: int
    panel: int
    """The nodes in one."""

    @property
    def base(self) -> np.ndarray:
        return np.where(np.array(self.axes) < self.n_strong, self.strong_level, 0)

    def n_panels(self, levels: np.ndarray) -> np.ndarray:
        return -(-GRID_SIZES[levels].prod(axis=0) // self.panel)

    def allows(self, levels: np.ndarray) -> np.ndarray:
        sizes = GRID_SIZES.take(levels, mode="clip").astype(float)
        return (levels.max(axis=0) < len(GRID_SIZES)) & (sizes.prod(axis=0) <= MAX_GRID_NODES)

    def inputs(self, levels: np.ndarray, number: np.ndarray) -> list[np.ndarray]:
        return [number, self.n_panels(levels), 0 * number, 0 * number + 1, *levels]


Rule = PanelRule | GridRule
