"""The table for one set of parameters: kept current, and as fine as its rows need."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import jax
import numpy as np

from cuefit.likelihood.tables import SIZES, Grid, Table, tabulate
from cuefit.observer.binding import Binding
from cuefit.observer.engine import kernel_for
from cuefit.observer.questions import FEW_SOURCES, Question, listed_sources
from cuefit.observer.summation import Fields

_MAX_REACH, _STRETCH = 12.0, 1.25


class Tabulation:
    """For the trials of a question whose parameters lie at these `places` of a vector."""

    def __init__(self, binding: Binding, question: Question, places: np.ndarray) -> None:
        self._senses, self._places = question.senses, places
        stimuli = binding.stimuli[:, question.columns]
        self._span = np.column_stack([np.nanmin(stimuli, axis=0), np.nanmax(stimuli, axis=0)])
        self._listed = listed_sources(binding.trials, question)
        fields, grids = Fields(0, 0, 0, 0), (Grid(0, 0, 0, 0, 0),) * len(self._span)
        self._layout = jax.tree.structure(Table(grids, fields, fields, None, fields, 0))
        self._level, self._reach, self._stretch = 0, 7.0, 1.0
        self._current: tuple[bytes, Table] | None = None

    @property
    def growth(self) -> float:
        """How many times as large the table is as the coarsest."""
        return (SIZES[self._level] / SIZES[0]) ** 2

    def __call__(self, vector: np.ndarray) -> Table:
        inputs, extent = vector[self._places], np.array([self._reach, self._stretch])
        state = np.append(inputs, [self._level, *extent]).tobytes()
        if self._current is None or self._current[0] != state:
            about, listed = (self._senses, SIZES[self._level]), self._listed
            kernel = kernel_for(about, partial(_flat_table, *about))
            table = jax.tree.unflatten(self._layout, kernel(inputs, self._span, extent, listed))
            few = listed if listed and len(listed.points) <= FEW_SOURCES else None
            self._current = state, table._replace(listed=few)
        return self._current[1]

    def shifted(self, start: int) -> "Tabulation":
        """As it is now, for a longer vector in which its own begins at `start`."""
        twin = copy(self)
        twin._places = self._places + start
        return twin

    def widen(self, reach: float) -> bool:
        """Make the table reach as far as the integrals do. Gives whether it changed."""
        short = min(reach, _MAX_REACH) > self._reach
        self._reach = min(reach, _MAX_REACH) + 0.5 if short else self._reach
        return short

    def refine(
        self, evaluate: Callable[[], np.ndarray], tolerance: np.ndarray
    ) -> tuple[bool, np.ndarray, np.ndarray]:
        """Refine the table until stretching it changes no row by `tolerance`.

        A stretched table is coarser, with more than twice the error, and needs no new kernel. Gives
        whether the table changed, and each row's value and the error that is left in it.
        """
        before = self._level
        while True:
            self._stretch = _STRETCH
            coarser = evaluate()
            self._stretch = 1.0
            values = evaluate()
            errors = np.abs(values - coarser)
            if (errors <= tolerance).all() or self._level == len(SIZES) - 1:
                return self._level != before, values, errors
            self._level += 1


def _flat_table(*arguments: Any) -> list[Any]:
    return jax.tree.leaves(tabulate(*arguments))
