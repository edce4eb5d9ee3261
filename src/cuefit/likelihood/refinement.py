"""Rules and tables made fine enough for one vector of parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cuefit.likelihood.block import Block
from cuefit.likelihood.tabulation import Tabulation


@dataclass
class Refinement:
    vector: np.ndarray
    tolerance: float
    of_tables: float
    log_width: float
    changed: bool = False
    errors: dict[Block, np.ndarray] = field(default_factory=dict)
    """What is left in each row."""

    def run(self, blocks: Sequence[Block], table: Tabulation | None) -> None:
        """The rules come first, since a coarse one makes far too much of a table's errors."""
        while True:
            missed = [self._refine_rules(block) for block in blocks]
            if table is None or not self._refine_table(blocks, table, np.concatenate(missed)):
                return
            self.changed = True

    def _refine_rules(self, block: Block) -> np.ndarray:
        """Gives the share of each row that is missed in folds. New slices may cross new ones."""
        widened, missed = block.span_folds(self.vector)
        while True:
            tolerance = _eased(self.tolerance, missed)
            finer, errors = block.refine(self.vector, tolerance, self.log_width)
            self.changed |= widened or finer
            widened, missed = block.span_folds(self.vector) if finer else (False, missed)
            if not widened:
                self.errors[block] = errors + missed
                return missed

    def _refine_table(self, blocks: Sequence[Block], table: Tabulation, missed: np.ndarray) -> bool:
        wider = table.widen(max(block.reach.max() for block in blocks))
        finer, errors = table.refine(
            lambda: np.concatenate([block.evaluate(self.vector)[0] for block in blocks]),
            _eased(self.of_tables, missed),
        )
        ends = np.cumsum([block.n_rows for block in blocks])
        for block, left in zip(blocks, np.split(errors, ends[:-1]), strict=True):
            self.errors[block] = np.maximum(self.errors[block], left)
        return wider or finer


def _eased(tolerance: float, missed: np.ndarray) -> np.ndarray:
    """Where folds hide a share of a row, the finest rules would take minutes and fall short."""
    return np.maximum(tolerance, missed / 10)
