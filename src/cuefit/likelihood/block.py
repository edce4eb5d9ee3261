"""Rows that share a kernel, and how finely each of them is integrated."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cuefit.likelihood import tables
from cuefit.likelihood.gates import MAX_PANELS
from cuefit.likelihood.kernel import Method, axes_of, kernel, method_for
from cuefit.likelihood.task import Task
from cuefit.observer.engine import run_rows

USUAL_REACH, MAX_REACH = 5.5, 36.0
_LEAST, _STEEPEST = 1e-280, 1e20


class Block:
    """Distinct rows of one task.

    `places` (inputs x rows) points into the vector of parameters, and `data` holds the rest of the
    kernel's inputs. `table` gives the table for a vector, where the task needs one.
    """

    def __init__(
        self,
        task: Task,
        places: np.ndarray,
        data: np.ndarray,
        table: Callable[[np.ndarray], tables.Table] | None,
    ) -> None:
        self.task, self.places, self.data, self.table = task, places, data, table
        self.n_rows = data.shape[1]
        self.axes = sorted({axis for term in task.terms for axis in axes_of(task, term)})
        methods = {method_for(task, term) for term in task.terms}
        self.has_reach = bool(self.axes) or Method.SLICES in methods
        self._batch = 256 if Method.TABLE in methods or len(self.axes) < 2 else 32
        if Method.SLICES in methods:
            self._batch = 64 if len(self.axes) < 2 else 16
        self._kernel = partial(kernel, task, len(places))
        self.coarsen()

    def coarsen(self) -> None:
        """Go back to the rule that serves for searching."""
        self.panels = np.ones((2, self.n_rows), dtype=int)
        self.reach = np.full(self.n_rows, USUAL_REACH)
        self._plan = self._planned(np.arange(self.n_rows), self.panels)

    def evaluate(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log-likelihood, and its derivatives by the inputs (inputs x rows)."""
        return self._run(vector, *self._plan)

    def refine(
        self, vector: np.ndarray, tolerance: float, log_width: float
    ) -> tuple[bool, np.ndarray]:
        """Integrate each row so finely that doubling its nodes changes its log by < `tolerance`.

        An unlikely response is explained by far-off measurements, so its integral also reaches
        further; `log_width` is a typical report's width. Gives whether any rule changed, and the
        error that is left in each row.
        """
        errors = np.zeros(self.n_rows)
        if not self.has_reach:
            return False, errors
        before = self.panels.copy(), self.reach.copy()
        log_width *= sum(not form.discrete for form in self.task.forms)
        rows = np.arange(self.n_rows)
        while len(rows):
            panels = self.panels[:, rows]
            value = self._run(vector, *self._planned(rows, panels))[0]
            changes = np.zeros((2, len(rows)))
            for axis in self.axes:
                finer = panels * np.where(np.arange(2) == axis, 2, 1)[:, None]
                changes[axis] = np.abs(self._run(vector, *self._planned(rows, finer))[0] - value)
            errors[rows] = changes.max(axis=0)
            surprise = np.maximum(-value - log_width, 0) - np.log(tolerance / 10)
            reach = self.reach[rows]
            needed = np.minimum(np.sqrt(2 * surprise), np.minimum(1.5 * reach, MAX_REACH))
            wider = needed > reach
            self.reach[rows[wider]] = np.minimum(needed[wider] + 0.3, MAX_REACH)
            grown = (changes > tolerance) & (2 * panels < MAX_PANELS)
            self.panels[:, rows] *= 1 + grown
            rows = rows[wider | grown.any(axis=0)]
        self._plan = self._planned(np.arange(self.n_rows), self.panels)
        changed = (before[0] != self.panels).any() or (before[1] != self.reach).any()
        return bool(changed), errors

    def _planned(self, rows: np.ndarray, panels: np.ndarray) -> tuple[Any, ...]:
        """The inputs of every panel of these rows, and where each row's panels begin."""
        counts = panels.prod(axis=0)
        starts = np.cumsum(counts) - counts
        each = np.repeat(rows, counts)
        outer, inner = np.repeat(panels, counts, axis=1)
        number = np.arange(len(each)) - np.repeat(starts, counts)
        rule = [self.reach[each], number // inner, outer, number % inner, inner]
        return self.places[:, each], np.vstack([self.data[:, each], *rule]), starts

    def _run(
        self, vector: np.ndarray, places: np.ndarray, data: np.ndarray, starts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        inputs = np.concatenate([vector[places], data])
        table = self.table(vector) if self.table else None
        outputs = run_rows(self.task, self._kernel, inputs, table, batch=self._batch)
        scale, sums = outputs[0], outputs[1:]
        if len(starts) < len(scale):
            scale, sums = scale[starts], np.add.reduceat(sums, starts, axis=1)
        held = sums[0] > _LEAST
        value = np.where(held, sums[0], _LEAST)
        return scale + np.log(value), np.clip(
            sums[1:], -_STEEPEST * value, _STEEPEST * value
        ) * held / value
