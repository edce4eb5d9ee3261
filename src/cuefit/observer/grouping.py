"""Gathering equal keys."""

import numpy as np


def distinct_columns(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal columns, and each column's set."""
    varying = keys[(keys != keys[:, :1]).any(axis=1)]
    order = np.lexsort(varying) if len(varying) else np.arange(keys.shape[1])
    ordered = varying[:, order]
    new = np.append(True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0))
    sets = np.empty(len(order), dtype=int)
    sets[order] = np.cumsum(new) - 1
    return order[new], sets


def equal_rows(keys: np.ndarray) -> list[np.ndarray]:
    """The positions of the rows of `keys`, gathered by equal content."""
    if not len(keys):
        return []
    sets = distinct_columns(keys.T[::-1])[1]
    return np.split(np.argsort(sets, kind="stable"), np.cumsum(np.bincount(sets))[:-1])
