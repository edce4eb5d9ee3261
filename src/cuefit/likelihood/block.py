"""Rows that share a kernel, each integrated by its own rule."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cuefit.likelihood.cells import Cells, numbered
from cuefit.likelihood.kernel import compiled_folds, compiled_task
from cuefit.likelihood.tabulation import Tabulation
from cuefit.likelihood.task import Task

USUAL_REACH = 5.5
_LEAST, _STEEPEST = 1e-280, 1e20


class Plan(NamedTuple):
    """The inputs of every panel of some cells, and where each cell's panels begin."""

    places: np.ndarray
    data: np.ndarray
    starts: np.ndarray


class Block:
    """Distinct rows of one task.

    `places` (inputs x rows) points into the vector of parameters, and `data` holds the rest of the
    kernel's inputs. `table` gives the table for a vector, where the task needs one.
    """

    def __init__(
        self, task: Task, places: np.ndarray, data: np.ndarray, table: Tabulation | None
    ) -> None:
        self.task, self.places, self.data, self.table = task, places, data, table
        self.n_rows = data.shape[1]
        self._kernel, self.rule, self.is_numerical = compiled_task(task)
        self.use(Cells.whole(self.n_rows, self.rule.base), np.full(self.n_rows, USUAL_REACH))

    @classmethod
    def joined(
        cls, blocks: Sequence["Block"], starts: Sequence[int], table: Tabulation | None
    ) -> "Block":
        """Blocks of one task and table, with their rules, for a vector that holds theirs."""
        whole = cls(
            blocks[0].task,
            np.hstack([each.places + start for each, start in zip(blocks, starts, strict=True)]),
            np.hstack([each.data for each in blocks]),
            table,
        )
        cells, reach = zip(*((each.cells, each.reach) for each in blocks), strict=True)
        whole.use(Cells.joined(cells), np.hstack(reach))
        return whole

    def use(self, cells: Cells, reach: np.ndarray) -> None:
        """Integrate by these rules from now on, out to `reach` standard deviations in each row."""
        self.cells, self.reach = cells, reach
        self._plan: Plan | None = None

    def n_panels(self, cells: Cells) -> np.ndarray:
        return self.rule.n_panels(cells.levels) >> cells.depth

    def evaluate(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log-likelihood, and its derivatives by the inputs (inputs x rows)."""
        plan = self._plan = self._plan or self._planned(self.cells)
        scale, sums = self._summed(vector, plan)
        of_rows = np.empty(self.n_rows)
        of_rows[self.cells.row] = scale
        return in_logs(of_rows, self.cells.by_row(sums))

    def sums(self, vector: np.ndarray, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """The kernel's log scale for each of these cells, and the sums of its other outputs."""
        return self._summed(vector, self._planned(cells))

    def folds(self, vector: np.ndarray, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """The leeway that each cell needs, and the likelihood in it that no rule would find."""
        if self.task.senses.assumes_constant_noise or not self.table or not self.task.forms:
            return np.zeros(len(cells.row)), np.zeros(len(cells.row))
        plan = self._planned(cells._replace(levels=cells.levels * [[1], [0]]))
        needed, missed = self._run(compiled_folds(self.task), vector, plan)
        return np.fmax.reduceat(needed, plan.starts), np.add.reduceat(missed, plan.starts)

    def _planned(self, cells: Cells) -> Plan:
        counts = self.n_panels(cells)
        cell, number = numbered(counts)
        each = cells.take(cell)
        rule = self.rule.inputs(each.levels, each.place * counts[cell] + number)
        data = np.vstack([self.data[:, each.row], self.reach[each.row], each.leeway, *rule])
        return Plan(self.places[:, each.row], data, np.cumsum(counts) - counts)

    def _run(self, kernel: Callable[..., np.ndarray], vector: np.ndarray, plan: Plan) -> np.ndarray:
        table = self.table(vector) if self.table else None
        return kernel(np.concatenate([vector[plan.places], plan.data]), table)

    def _summed(self, vector: np.ndarray, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
        outputs = self._run(self._kernel, vector, plan)
        scale, sums = outputs[0], outputs[1:]
        if len(plan.starts) < len(scale):
            scale, sums = scale[plan.starts], np.add.reduceat(sums, plan.starts, axis=1)
        return scale, sums


def in_logs(scale: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the sums of a kernel's outputs to log-likelihoods and their derivatives."""
    # Where smoothed edges overshoot, a coarse integral is negative. Its size is kept, so that
    # refinement sees the error and the search meets no cliff.
    guessed, integrated = sums[0], sums[1] - sums[0]
    value = np.maximum(guessed + np.abs(integrated), _LEAST)
    limit = _STEEPEST * value
    return scale + np.log(value), np.minimum(np.maximum(sums[2:], -limit), limit) / value
