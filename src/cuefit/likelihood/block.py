"""Rows that share a kernel, and how finely each of them is integrated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cuefit.likelihood.kernel import compiled_folds, compiled_task
from cuefit.likelihood.tabulation import Tabulation
from cuefit.likelihood.task import Task

USUAL_REACH, MAX_REACH = 5.5, 36.0
_LEAST, _STEEPEST = 1e-280, 1e20
_NEARBY, _SPARE_LEEWAY = 0.02, 1.5


class Plan(NamedTuple):
    """The inputs of every panel of some rows, and where each row's panels begin."""

    places: np.ndarray
    data: np.ndarray
    starts: np.ndarray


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
        table: Tabulation | None,
    ) -> None:
        self.task, self.places, self.data, self.table = task, places, data, table
        self.n_rows = data.shape[1]
        self._kernel, self.rule, self.is_numerical = compiled_task(task)
        self.levels = np.repeat(self.rule.base[:, None], self.n_rows, axis=1)
        self.reach, self.leeway = np.full(self.n_rows, USUAL_REACH), np.zeros(self.n_rows)
        self._plan: Plan | None = None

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
        whole.levels = np.hstack([each.levels for each in blocks])
        whole.reach = np.hstack([each.reach for each in blocks])
        whole.leeway = np.hstack([each.leeway for each in blocks])
        return whole

    def evaluate(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log-likelihood, and its derivatives by the inputs (inputs x rows)."""
        self._plan = self._plan or self._planned(np.arange(self.n_rows), self.levels)
        return self._run(vector, self._plan)

    def refine(
        self, vector: np.ndarray, tolerance: np.ndarray, log_width: float
    ) -> tuple[bool, np.ndarray]:
        """Integrate each row so finely that a finer rule changes its log by less than `tolerance`.

        An unlikely response is explained by far-off measurements, so its integral also reaches
        further; `log_width` is a typical report's width. Gives whether any rule changed, and the
        error that is left in each row.
        """
        errors, changed = np.zeros(self.n_rows), False
        log_width *= sum(not form.discrete for form in self.task.forms)
        is_width = np.array([each.kind == "positive" for each in self.task.inputs])
        rows = np.arange(self.n_rows if self.rule.axes or self.is_numerical else 0)
        while len(rows):
            levels, reach = self.levels[:, rows], self.reach[rows]
            value, slopes = self._run(vector, self._planned(rows, levels))
            nudges = _NEARBY * vector[self.places[:, rows]] * is_width[:, None]
            changes, grown = np.zeros(levels.shape), levels.copy()
            for axis in self.rule.axes:
                step = (np.arange(len(levels)) == axis)[:, None]
                # A rule at its limit is compared with the one before it.
                other = np.where(
                    self.rule.allows(levels + step), levels + step, np.maximum(levels - step, 0)
                )
                checked, checked_slopes = self._run(vector, self._planned(rows, other))
                changes[axis] = np.abs(checked - value)
                # Two rules may agree by chance, but then they part at slightly other widths.
                nearby = np.abs((checked_slopes - slopes) * nudges).max(axis=0)
                is_coarse = np.maximum(changes[axis], nearby) > tolerance[rows]
                grown[axis] += is_coarse & self.rule.allows(grown + step)
            errors[rows] = changes.max(axis=0)
            surprise = np.maximum(-value - log_width, 0) - np.log(tolerance[rows] / 10)
            needed = np.minimum(np.sqrt(2 * surprise), np.minimum(1.5 * reach, MAX_REACH))
            self.reach[rows] = np.where(needed > reach, np.minimum(needed + 0.3, MAX_REACH), reach)
            self.levels[:, rows] = grown
            rows = rows[(needed > reach) | (grown != levels).any(axis=0)]
            if len(rows):
                changed, self._plan = True, None
        return changed, errors

    def span_folds(self, vector: np.ndarray) -> tuple[bool, np.ndarray]:
        """Widen the slices of rows whose estimates fold back.

        Gives whether any changed, and the share of each row's likelihood that is missed even so.
        """
        if self.table is None or self.task.senses.assumes_constant_noise or not self.task.forms:
            return False, np.zeros(self.n_rows)
        plan = self._planned(np.arange(self.n_rows), self.levels * [[1], [0]])
        inputs = np.concatenate([vector[plan.places], plan.data])
        needed, missed = compiled_folds(self.task)(inputs, self.table(vector))
        needed, missed = np.fmax.reduceat(needed, plan.starts), np.add.reduceat(missed, plan.starts)
        if (short := needed > self.leeway).any():
            self.leeway[short], self._plan = _SPARE_LEEWAY * needed[short], None
        if missed.any():
            missed = np.minimum(missed * np.exp(-self.evaluate(vector)[0]), 1)
        return bool(short.any()), missed

    def _planned(self, rows: np.ndarray, levels: np.ndarray) -> Plan:
        counts = self.rule.n_panels(levels)
        starts, each = np.cumsum(counts) - counts, np.repeat(rows, counts)
        number = np.arange(len(each)) - np.repeat(starts, counts)
        rule = self.rule.inputs(np.repeat(levels, counts, axis=1), number)
        data = np.vstack([self.data[:, each], self.reach[each], self.leeway[each], *rule])
        return Plan(self.places[:, each], data, starts)

    def _run(self, vector: np.ndarray, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
        table = self.table(vector) if self.table else None
        outputs = self._kernel(np.concatenate([vector[plan.places], plan.data]), table)
        scale, sums = outputs[0], outputs[1:]
        if len(plan.starts) < len(scale):
            scale, sums = scale[plan.starts], np.add.reduceat(sums, plan.starts, axis=1)
        # Where smoothed edges overshoot, a coarse integral is negative. Its size is kept, so that
        # refinement sees the error and the search meets no cliff.
        guessed, integrated = sums[0], sums[1] - sums[0]
        value = np.maximum(guessed + np.abs(integrated), _LEAST)
        limit = _STEEPEST * value
        return scale + np.log(value), np.minimum(np.maximum(sums[2:], -limit), limit) / value
