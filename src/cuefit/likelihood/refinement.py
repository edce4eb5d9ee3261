"""Rules and tables made fine enough for one vector of parameters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cuefit.likelihood.block import Block, in_logs
from cuefit.likelihood.cells import Cells
from cuefit.likelihood.tabulation import Tabulation

MAX_REACH = 36.0
_NEARBY, _SPARE_LEEWAY = 0.02, 1.5
_SHARE_OF_A_PIECE = 0.25
"""Of the tolerance, for a cell that is one of several in its row."""
_RESHAPED = 10
"""A row that a new table moves by so many tolerances has its rule checked again."""


class Goal(NamedTuple):
    """How little a finer rule, and another table, may change a row's log-likelihood at `vector`."""

    vector: np.ndarray
    tolerance: float
    of_tables: float
    log_width: float
    """Of a typical report."""


def refine(
    blocks: Sequence[Block], table: Tabulation | None, goal: Goal
) -> tuple[bool, list[np.ndarray]]:
    """For blocks that share a table. Gives whether anything changed, and their rows' errors.

    The rules come first, since a coarse one makes far too much of a table's errors.
    """
    searches = [_RuleSearch(block, goal) for block in blocks]
    changed = sum(each.settle(np.ones(each.block.n_rows, bool)) for each in searches) > 0
    if table is None:
        return changed, [each.errors + each.missed for each in searches]
    ends, unchecked = np.cumsum([block.n_rows for block in blocks])[:-1], True
    while unchecked:
        wider = table.widen(max(block.reach.max() for block in blocks))
        finer, values, errors = table.refine(
            lambda: np.concatenate([block.evaluate(goal.vector)[0] for block in blocks]),
            _eased(goal.of_tables, np.concatenate([each.missed for each in searches])),
        )
        changed |= wider or finer
        pairs = zip(searches, np.split(values, ends), strict=True)
        unchecked = (wider or finer) and sum(each.follow(value) for each, value in pairs) > 0
    pairs = zip(searches, np.split(errors, ends), strict=True)
    return changed, [np.maximum(each.errors + each.missed, left) for each, left in pairs]


class _RuleSearch:
    """For one block. It holds each row's value, error, and share that is missed in folds."""

    def __init__(self, block: Block, goal: Goal) -> None:
        self.block, self.goal = block, goal
        self.values, self.errors, self.missed = np.zeros((3, block.n_rows))

    def follow(self, values: np.ndarray) -> bool:
        """Settle the rows that a new table has moved to these values."""
        moved = np.abs(values - self.values) > _RESHAPED * self.goal.tolerance
        return self.settle(moved | (self.missed > 0))

    def settle(self, rows: np.ndarray) -> bool:
        """Refine the cells of these rows until none needs it. Gives whether any changed."""
        block, changed = self.block, False
        if not (block.rule.axes or block.is_numerical) or not rows.any():
            return False
        pending = rows[block.cells.row]
        # For each cell its error, what it misses, and the kernel's sums.
        found = np.zeros((4 + len(block.places), len(pending)))
        while pending.any():
            widened, lost = self._span_folds(pending)
            cells, levels, reach = block.cells, block.cells.levels.copy(), block.reach.copy()
            levels[:, pending], reach[cells.row[pending]] = self._check(pending, lost, found)
            pending = (levels != cells.levels).any(axis=0) | (reach > block.reach)[cells.row]
            changed |= widened or bool(pending.any())
            if pending.any():
                cells, origin = block.rule.refined(cells, levels)
                found, pending = found[:, origin], pending[origin]
                block.use(cells, reach)
        self.errors[rows], self.missed[rows] = block.cells.by_row(found[:2])[:, rows]
        return changed

    def _span_folds(self, pending: np.ndarray) -> tuple[bool, np.ndarray]:
        """Give cells their leeway. Gives whether any lacked it, and the likelihood still missed."""
        block, leeway = self.block, self.block.cells.leeway.copy()
        needed, lost = block.folds(self.goal.vector, block.cells.take(pending))
        if (short := needed > leeway[pending]).any():
            leeway[np.flatnonzero(pending)[short]] = _SPARE_LEEWAY * needed[short]
            block.use(block.cells._replace(leeway=leeway), block.reach)
        return bool(short.any()), lost

    def _check(
        self, pending: np.ndarray, lost: np.ndarray, found: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Compare cells with finer rules, into `found`. Gives the levels and reach they need."""
        block, vector, cells = self.block, self.goal.vector, self.block.cells.take(pending)
        scale, own = block.sums(vector, cells)
        found[2:, pending] = own
        whole = block.cells.by_row(found[2:])[:, cells.row]
        value, slopes = in_logs(scale, whole)
        missed = np.minimum(lost * np.exp(np.minimum(-value, 700)), 1)
        tolerance = _eased(self.goal.tolerance, missed)
        allowed = tolerance * np.where(cells.depth, _SHARE_OF_A_PIECE, 1)
        is_width = np.array([each.kind == "positive" for each in block.task.inputs])
        nudges = _NEARBY * vector[block.places[:, cells.row]] * is_width[:, None]
        changes, grown = np.zeros(cells.levels.shape), cells.levels.copy()
        for axis in block.rule.axes:
            step = (np.arange(len(grown)) == axis)[:, None]
            other = block.sums(vector, self._next_to(cells, step))[1]
            checked, checked_slopes = in_logs(scale, whole - own + other)
            changes[axis] = np.abs(checked - value)
            # Two rules may agree by chance, but then they part at slightly other widths.
            nearby = np.abs((checked_slopes - slopes) * nudges).max(axis=0)
            is_coarse = np.maximum(changes[axis], nearby) > allowed
            grown[axis] += is_coarse & block.rule.allows(grown + step)
        self.values[cells.row], found[:2, pending] = value, (changes.max(axis=0), missed)
        return grown, self._reach(block.reach[cells.row], value, tolerance)

    def _next_to(self, cells: Cells, step: np.ndarray) -> Cells:
        """A step finer. A rule at its limit is compared with the one before it."""
        finer, coarser = cells.levels + step, np.maximum(cells.levels - step, 0)
        return cells._replace(levels=np.where(self.block.rule.allows(finer), finer, coarser))

    def _reach(self, reach: np.ndarray, value: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
        """An unlikely response is explained by far-off measurements, which its integral needs."""
        log_width = self.goal.log_width * sum(not each.discrete for each in self.block.task.forms)
        surprise = np.maximum(-value - log_width, 0) - np.log(tolerance / 10)
        needed = np.minimum(np.sqrt(2 * surprise), np.minimum(1.5 * reach, MAX_REACH))
        return np.where(needed > reach, np.minimum(needed + 0.3, MAX_REACH), reach)


def _eased(tolerance: float, missed: np.ndarray) -> np.ndarray:
    """Where folds hide a share of a row, the finest rules would take minutes and fall short."""
    return np.maximum(tolerance, missed / 10)
