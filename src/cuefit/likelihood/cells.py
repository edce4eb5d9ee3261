"""The parts of rows' integrals that have a rule of their own. Most rows are one cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Cells(NamedTuple):
    """Sorted by row. A cell holds the `place`th of 2 ** `depth` equal runs of its rule's panels."""

    row: np.ndarray
    levels: np.ndarray
    """Axes x cells."""
    depth: np.ndarray
    place: np.ndarray
    leeway: np.ndarray

    @classmethod
    def whole(cls, n_rows: int, levels: np.ndarray) -> "Cells":
        depth, place = np.zeros((2, n_rows), dtype=int)
        levels = np.repeat(levels[:, None], n_rows, axis=1)
        return cls(np.arange(n_rows), levels, depth, place, np.zeros(n_rows))

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        counts = [each.row[-1] + 1 for each in parts]
        firsts = np.cumsum(counts) - counts
        moved = (each._replace(row=each.row + k) for each, k in zip(parts, firsts, strict=True))
        return cls(*map(np.hstack, zip(*moved, strict=True)))

    def take(self, which: np.ndarray) -> "Cells":
        return Cells(*(each[..., which] for each in self))

    def split(self, depth: np.ndarray) -> tuple["Cells", np.ndarray]:
        """Each cell cut down to this depth, and the cell that each piece comes from."""
        counts = 1 << (depth - self.depth)
        origin, number = numbered(counts)
        place = (self.place * counts)[origin] + number
        return self.take(origin)._replace(depth=depth[origin], place=place), origin

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Sums along the last axis."""
        if len(self.row) == self.row[-1] + 1:
            return values
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.row, prepend=-1)), axis=-1)


def numbered(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For groups of these sizes, each member's group and its number in it."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - (np.cumsum(counts) - counts)[group]
