"""Quadrature rules: for each row, a level of refinement along each axis of its integral."""

from typing import NamedTuple

import numpy as np

from cuefit.likelihood.cells import Cells
from cuefit.likelihood.task import Panel
from cuefit.observer.parameters import Array

MAX_PANELS = 64
PIECES = range(3, 12)
"""The outer levels at which each panel of a local rule is refined by itself."""
GRID_SIZES = np.array([2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200, 300, 450, 675, 1000, 1500])
N_HERMITE = 4
"""So many are Gauss-Hermite rules; the larger ones are midpoint rules, which resolve more."""
MAX_GRID_NODES = 400_000


def legendre(panel: Panel, n_nodes: int = 12) -> tuple[Array, Array]:
    """A panel's Gauss-Legendre nodes in (0, 1), and their weights."""
    nodes, weights = (each[:, None] for each in np.polynomial.legendre.leggauss(n_nodes))
    return (panel.number + (nodes + 1) / 2) / panel.among, weights / (2 * panel.among)


class PanelRule(NamedTuple):
    """An outer and an inner axis, each of which doubles its panels from level to level."""

    axes: tuple[int, ...]
    """Those that the integral has."""
    least: int
    is_local: bool

    @property
    def base(self) -> np.ndarray:
        return self.least * np.isin(range(2), self.axes)

    def n_panels(self, levels: np.ndarray) -> np.ndarray:
        return 1 << levels.sum(axis=0)

    def allows(self, levels: np.ndarray) -> np.ndarray:
        outer, inner = levels
        most = 1 << PIECES.stop if self.is_local else MAX_PANELS
        return (1 << outer <= most) & (1 << inner <= MAX_PANELS)

    def refined(self, cells: Cells, levels: np.ndarray) -> tuple[Cells, np.ndarray]:
        """The cells that take the place of these at new `levels`, and the one each comes from."""
        if not self.is_local:
            return cells._replace(levels=levels).split(cells.depth)
        (outer, inner), is_whole = levels, cells.depth == 0
        # Few slices cross a fold, so the others should not pay for its leeway and its nodes.
        is_folded = (cells.leeway > 0) & (inner > cells.levels[1])
        outer = np.maximum(outer, PIECES.start * is_folded)
        depth = np.minimum(outer, PIECES[-1]) * (outer >= PIECES.start)
        is_cut = depth > cells.depth
        levels = np.stack([outer, np.where(is_cut & is_whole, 0, inner)])
        return cells._replace(levels=levels, leeway=cells.leeway * ~is_cut).split(depth)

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

    def refined(self, cells: Cells, levels: np.ndarray) -> tuple[Cells, np.ndarray]:
        return cells._replace(levels=levels).split(cells.depth)

    def inputs(self, levels: np.ndarray, number: np.ndarray) -> list[np.ndarray]:
        return [number, self.n_panels(levels), 0 * number, 0 * number + 1, *levels]


Rule = PanelRule | GridRule
