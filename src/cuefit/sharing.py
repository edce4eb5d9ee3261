"""Pieces of one job, done side by side while workers have no job of their own."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import TypeVar

Piece = TypeVar("Piece")
Done = TypeVar("Done")

cores_at_hand: ContextVar[Callable[[], int]] = ContextVar("cores_at_hand", default=lambda: 1)
"""How many the running job may use now. Its executor sets this."""
_helpers = ThreadPoolExecutor(os.cpu_count())


def side_by_side(
    function: Callable[[Piece], Done], pieces: Sequence[Piece], n_cores: int
) -> list[Done]:
    """`function` of each piece, in order. It pays only for work outside Python's lock."""
    n_cores = min(n_cores, len(pieces))

    def share(core: int) -> list[Done]:
        return [function(each) for each in pieces[core::n_cores]]

    others = [_helpers.submit(share, core) for core in range(1, n_cores)]
    shares = [share(0), *(each.result() for each in others)]
    return [shares[k % n_cores][k // n_cores] for k in range(len(pieces))]
