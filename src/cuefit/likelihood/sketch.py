"""Fewer rows that stand in for many, while searching."""

import numpy as np

from cuefit.likelihood.block import Block
from cuefit.observer.grouping import distinct_columns

N_NODES = 12


def sketched(block: Block, weights: np.ndarray) -> tuple[Block, np.ndarray]:
    """The block with each crowded condition replaced by its nodes, and the rows' weights.

    They are the Gauss quadrature of the reports' own distribution, which gives the sum of any
    polynomial up to degree 2 `N_NODES` − 1 exactly. A log-likelihood is close to one.
    """
    if [form.discrete for form in block.task.forms] != [False]:
        return block, weights
    low = len(block.task.senses.layout)
    about = np.vstack([block.places, np.delete(block.data, [low, low + 1], axis=0)])
    first, condition = distinct_columns(about)
    crowded = np.bincount(condition) > 2 * N_NODES
    if not crowded.any():
        return block, weights
    replaced = crowded[condition]
    numbers = (np.cumsum(crowded) - 1)[condition[replaced]]
    nodes, shares = _gauss_rules(block.data[low, replaced], weights[replaced], numbers)
    rows = np.concatenate([np.repeat(first[crowded], N_NODES), np.flatnonzero(~replaced)])
    data = block.data[:, rows]
    data[low : low + 2, : nodes.size] = nodes.ravel()
    smaller = Block(block.task, block.places[:, rows], data, block.table)
    return smaller, np.concatenate([shares.ravel(), weights[~replaced]])


def thinned(block: Block, weights: np.ndarray) -> tuple[Block, np.ndarray]:
    """Every fourth row of a block whose rows are costly, weighted to stand for the others.

    Rows are sorted by report and stimuli, so the sample is even. It is only good for finding out
    roughly where a climb leads.
    """
    if len(block.rule.axes) < 2 or not block.is_numerical or block.n_rows < 100:
        return block, weights
    kept = slice(2, None, 4)
    smaller = Block(block.task, block.places[:, kept], block.data[:, kept], block.table)
    return smaller, weights[kept] * weights.sum() / weights[kept].sum()


def _gauss_rules(
    points: np.ndarray, weights: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes and weights for each group, by the Lanczos recurrence."""
    totals = np.bincount(group, weights)
    jacobi = np.zeros((len(totals), N_NODES, N_NODES))
    current, behind = np.sqrt(weights / totals[group]), 0.0
    for k in range(N_NODES):
        ahead = points * current - behind
        jacobi[:, k, k] = np.bincount(group, ahead * current)
        if k + 1 < N_NODES:
            ahead -= jacobi[group, k, k] * current
            jacobi[:, k + 1, k] = np.sqrt(np.bincount(group, ahead * ahead))
            link = jacobi[group, k + 1, k]
            current, behind = ahead / link, link * current
    nodes, vectors = np.linalg.eigh(jacobi)
    return nodes, totals[:, None] * vectors[:, 0] ** 2
