"""The likelihoods of many subjects as one, so that each kernel is called once for them all."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from cuefit.likelihood.block import Block
from cuefit.likelihood.likelihood import WeightedRows
from cuefit.likelihood.tables import Table


class Pool:
    """It keeps the rules that the likelihoods have now. Their vectors are of these `lengths`."""

    def __init__(self, likelihoods: Sequence[WeightedRows], lengths: Sequence[int]) -> None:
        self._ends = np.cumsum(lengths)
        gathered: dict[tuple, list[tuple[Block, np.ndarray, int]]] = {}
        for likelihood, start in zip(likelihoods, self._ends - lengths, strict=True):
            for block, weights in likelihood.weighted_blocks():
                gathered.setdefault((block.task, block.table), []).append((block, weights, start))
        self._parts = [_joined(*zip(*each, strict=True)) for each in gathered.values()]

    def evaluate(self, vectors: Sequence[np.ndarray]) -> tuple[float, list[np.ndarray]]:
        """The whole log-likelihood, and its gradient by each vector."""
        vector, total, gradient = np.concatenate(vectors), 0.0, np.zeros(self._ends[-1])
        for block, weights in self._parts:
            values, slopes = block.evaluate(vector)
            total += values @ weights
            gradient += np.bincount(block.places.ravel(), (slopes * weights).ravel(), len(vector))
        return float(total), np.split(gradient, self._ends[:-1])


def _joined(
    blocks: Sequence[Block], weights: Sequence[np.ndarray], starts: Sequence[int]
) -> tuple[Block, np.ndarray]:
    first = blocks[0]
    joined = Block(
        first.task,
        np.hstack([block.places + start for block, start in zip(blocks, starts, strict=True)]),
        np.hstack([block.data for block in blocks]),
        partial(_table_from, first.table, starts[0]) if first.table else None,
    )
    joined.levels = np.hstack([block.levels for block in blocks])
    joined.reach = np.hstack([block.reach for block in blocks])
    return joined, np.concatenate(weights)


def _table_from(table: Callable[[np.ndarray], Table], start: int, vector: np.ndarray) -> Table:
    return table(vector[start:])
