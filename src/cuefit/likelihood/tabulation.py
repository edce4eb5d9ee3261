"""The tables of one likelihood: which are current, and how fine they must be."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import jax
import numpy as np

from cuefit.likelihood.tables import SIZES, Grid, Table, table_needs, tabulate
from cuefit.observer.binding import Binding
from cuefit.observer.engine import kernel_for
from cuefit.observer.questions import FEW_SOURCES, Question, listed_sources
from cuefit.observer.summation import Fields

_MAX_REACH, _STRETCH = 12.0, 1.25


class Tabulation:
    def __init__(self, binding: Binding) -> None:
        self._binding = binding
        self._current: dict[tuple, tuple[bytes, Table]] = {}
        self._level, self._reach, self._stretch = 0, 7.0, 1.0

    @property
    def growth(self) -> float:
        """How many times as large the tables are as the coarsest."""
        return (SIZES[self._level] / SIZES[0]) ** 2

    def maker(self, question: Question, trial: np.ndarray) -> Callable[[np.ndarray], Table]:
        """From a vector to the table for all trials whose parameters are those of this one."""
        senses, binding = question.senses, self._binding
        places = np.concatenate(binding.places(question, table_needs(senses), trial))
        stimuli = binding.stimuli[:, question.columns]
        span = np.column_stack([np.nanmin(stimuli, axis=0), np.nanmax(stimuli, axis=0)])
        listed, key = listed_sources(binding.trials, question), (senses, question.columns, *places)
        kernels = [kernel_for((senses, n), partial(_flat_table, senses, n)) for n in SIZES]
        fields = Fields(0, 0, 0, 0)
        grids = (Grid(0, 0, 0, 0, 0),) * len(span)
        layout = jax.tree.structure(Table(grids, fields, fields, None, fields, 0))
        few = listed if listed and len(listed.points) <= FEW_SOURCES else None

        def table(vector: np.ndarray) -> Table:
            extent = np.array([self._reach, self._stretch])
            state = np.append(vector[places], [self._level, *extent]).tobytes()
            if key not in self._current or self._current[key][0] != state:
                leaves = kernels[self._level](vector[places], span, extent, listed)
                self._current[key] = state, jax.tree.unflatten(layout, leaves)._replace(listed=few)
            return self._current[key][1]

        return table

    @contextmanager
    def roughly(self) -> Iterator[None]:
        """Use small tables for the time being."""
        level, self._level = self._level, min(self._level, 1)
        yield
        self._level = level

    def widen(self, reach: float) -> bool:
        """Make the tables reach as far as the integrals do. Gives whether they changed."""
        short = min(reach, _MAX_REACH) > self._reach
        self._reach = min(reach, _MAX_REACH) + 0.5 if short else self._reach
        return short

    def refine(
        self, evaluate: Callable[[], np.ndarray], tolerance: float
    ) -> tuple[bool, np.ndarray]:
        """Refine the tables until stretching them changes no row by `tolerance`.

        A stretched table is coarser, with more than twice the error, and needs no new kernel. Gives
        whether the tables changed, and the error that is left in each row.
        """
        before = self._level
        while True:
            self._stretch = _STRETCH
            coarser = evaluate()
            self._stretch = 1.0
            errors = np.abs(evaluate() - coarser)
            if errors.max() <= tolerance or self._level == len(SIZES) - 1:
                return self._level != before, errors
            self._level += 1


def _flat_table(*arguments: Any) -> list[Any]:
    return jax.tree.leaves(tabulate(*arguments))
