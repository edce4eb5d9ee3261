"""The likelihoods of many subjects as one, so that rows without a table share kernel calls."""

from collections.abc import Sequence

import numpy as np

from cuefit.likelihood.block import Block
from cuefit.likelihood.likelihood import WeightedRows
from cuefit.likelihood.tabulation import Tabulation


class Pool:
    """It keeps the rules that the likelihoods have now. Their vectors are of these `lengths`."""

    def __init__(self, likelihoods: Sequence[WeightedRows], lengths: Sequence[int]) -> None:
        self._ends = np.cumsum(lengths)
        gathered: dict[tuple, list[tuple[Block, np.ndarray, int]]] = {}
        tables: dict[Tabulation | None, Tabulation | None] = {None: None}
        for likelihood, start in zip(likelihoods, self._ends - lengths, strict=True):
            for block, weights in likelihood.weighted_blocks():
                if block.table:
                    tables.setdefault(block.table, block.table.shifted(start))
                key = block.task, tables[block.table], block if block.table else None
                gathered.setdefault(key, []).append((block, weights, start))
        self._parts = []
        for (_, table, _), members in gathered.items():
            blocks, all_weights, starts = zip(*members, strict=True)
            self._parts.append((Block.joined(blocks, starts, table), np.concatenate(all_weights)))

    def evaluate(self, vectors: Sequence[np.ndarray]) -> tuple[float, list[np.ndarray]]:
        """The whole log-likelihood, and its gradient by each vector."""
        vector, total, gradient = np.concatenate(vectors), 0.0, np.zeros(self._ends[-1])
        for block, weights in self._parts:
            values, slopes = block.evaluate(vector)
            total += values @ weights
            gradient += np.bincount(block.places.ravel(), (slopes * weights).ravel(), len(vector))
        return float(total), np.split(gradient, self._ends[:-1])
