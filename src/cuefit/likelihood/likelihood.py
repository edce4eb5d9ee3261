"""The likelihood of a table of trials under one observer."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import starmap

import numpy as np
import pandas as pd

from cuefit.io import as_trials
from cuefit.likelihood.assembly import assemble
from cuefit.likelihood.block import Block
from cuefit.likelihood.refinement import Goal, refine
from cuefit.likelihood.scoring import factors
from cuefit.likelihood.sketch import sketched, thinned
from cuefit.likelihood.tabulation import Tabulation
from cuefit.observer.binding import Binding, motor_names, splits_in
from cuefit.observer.decisions import Likeliest
from cuefit.observer.observer import Observer, as_observer
from cuefit.observer.parameters import SIGMA
from cuefit.observer.reporting import Ratings
from cuefit.sharing import cores_at_hand, side_by_side
from cuefit.trials import Trials

ACCURACY = 1e-3
"""The promised bound on the error in a trial's log-likelihood."""
TOLERANCE = 2e-4
"""How little doubling the nodes must change it."""


class WeightedRows:
    """Rows whose log-likelihoods, times their `weights`, add up to that of some trials."""

    def __init__(self, blocks: Sequence[Block], weights: np.ndarray) -> None:
        self.blocks, self.weights, self.n_rows = blocks, weights, len(weights)
        self._ends = np.cumsum([block.n_rows for block in blocks])
        self._tables = list(dict.fromkeys(block.table for block in blocks if block.table))
        cells = [
            (block.places * self.n_rows + np.arange(end - block.n_rows, end)).ravel()
            for block, end in zip(blocks, self._ends, strict=True)
        ]
        self._cells = np.concatenate([np.zeros(0, dtype=int), *cells])

    def evaluate(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log-likelihood, and its derivatives by the vector (places x rows)."""
        if self._tables:
            side_by_side(lambda table: table(vector), self._tables, cores_at_hand.get()())
        values, slopes = zip(*(block.evaluate(vector) for block in self.blocks), strict=True)
        flat = np.concatenate([each.ravel() for each in slopes])
        scores = np.bincount(self._cells, flat, len(vector) * self.n_rows)
        return np.concatenate(values), scores.reshape(len(vector), -1)

    def sketch(self) -> "WeightedRows | None":
        """Far fewer rows with nearly the same sum, where conditions hold many reports."""
        smaller = self._reduced(sketched)
        return smaller if smaller.n_rows < self.n_rows / 3 else None

    def sample(self) -> "WeightedRows | None":
        """A sample of the costly rows, where there are many."""
        smaller = self._reduced(thinned)
        return smaller if smaller.n_rows < self.n_rows else None

    def weighted_blocks(self) -> Iterator[tuple[Block, np.ndarray]]:
        return zip(self.blocks, np.split(self.weights, self._ends[:-1]), strict=True)

    def _reduced(self, reduce: Callable[[Block, np.ndarray], tuple]) -> "WeightedRows":
        blocks, weights = zip(*starmap(reduce, self.weighted_blocks()), strict=True)
        return WeightedRows(blocks, np.concatenate(weights))


class Likelihood(WeightedRows):
    """Log-likelihoods and scores, as a function of the vector that `binding` lays out.

    Equal factors are computed once, as one row. Between calls of `refine` the nodes are a smooth
    function of the parameters, so the likelihood is too. `fixed` tells which motor noises are 0.
    """

    def __init__(
        self,
        trials: Trials,
        observer: Observer,
        *,
        split: Mapping[str, str],
        fixed: Mapping[str, float],
        independent_reports: bool = False,
        score: str = "all",
    ) -> None:
        self.trials, self.binding = trials, Binding(trials, observer, split)
        self.asked, self.power = factors(trials, score, independent_reports, observer.has(Ratings))
        self.scored = np.unique(self.asked.trial)
        blocks, self.row_of_factor = assemble(self.binding, self.asked, fixed)
        self._by_table: dict[Tabulation | None, list[Block]] = {}
        for block in blocks:
            self._by_table.setdefault(block.table, []).append(block)
        super().__init__(blocks, np.bincount(self.row_of_factor, self.power))

    def by_trial(self, of_rows: np.ndarray) -> np.ndarray:
        """The sum over each trial's factors; 0 for a trial that is not scored."""
        return np.bincount(
            self.asked.trial, of_rows[self.row_of_factor] * self.power, len(self.trials)
        )

    @property
    def has_tables(self) -> bool:
        return bool(self._tables)

    @property
    def is_bumpy(self) -> bool:
        """Whether it bends sharply wherever a structure begins to be chosen on some trial."""
        terms = (term for block in self.blocks for term in block.task.terms)
        return any(isinstance(each, Likeliest) for term in terms for each, _ in term.conditions)

    @property
    def effort(self) -> float:
        """Roughly how many times the work of the coarsest rules an evaluation takes."""
        panels = [
            [b.n_panels(b.cells).sum(), b.rule.n_panels(b.rule.base) * b.n_rows]
            for b in self.blocks
        ]
        growth = max((table.growth for table in self._tables), default=1.0)
        return float(np.divide(*np.sum(panels, axis=0)) * growth)

    def refine(
        self, vector: np.ndarray, tolerance: float = TOLERANCE, of_tables: float = ACCURACY / 2
    ) -> tuple[bool, np.ndarray]:
        """Make the integrals accurate at `vector`. Gives whether any changed, and rows' errors."""
        spreads = [vector[k] for k, each in self.binding.named.items() if each.parameter is SIGMA]
        log_width = float(np.log(min(spreads, default=1.0)))
        goal = Goal(vector, tolerance, max(2 * tolerance, of_tables), log_width)
        errors: dict[Block, np.ndarray] = {}
        changed = False
        for table, blocks in self._by_table.items():
            finer, left = refine(blocks, table, goal)
            changed |= finer
            errors |= dict(zip(blocks, left, strict=True))
        return changed, np.concatenate([errors[block] for block in self.blocks])


def log_likelihood(
    trials: Trials | pd.DataFrame,
    model: str | Observer,
    parameters: Mapping[str, float],
    independent_reports: bool = False,
    score: str = "all",
) -> np.ndarray:
    """The log-likelihood of each trial, within 1e-3; 0 for a trial with nothing to score.

    `lapse`, `unity_lapse`, `sigma_motor` and `prior_mean` are 0 unless given. A parameter named
    like `sigma_visual[coherence=high]` holds for the trials of that condition.
    """
    trials, observer = as_trials(trials), as_observer(model)
    likelihood = Likelihood(
        trials,
        observer,
        split=splits_in(parameters),
        fixed=dict.fromkeys(motor_names(trials), 0.0) | dict(parameters),
        independent_reports=independent_reports,
        score=score,
    )
    likelihood.binding.check_names(parameters)
    if not likelihood.blocks:
        return np.zeros(len(trials))
    vector = likelihood.binding.vector(parameters)
    errors = likelihood.refine(vector, TOLERANCE / 4)[1]
    worst = np.abs(likelihood.by_trial(errors))
    if (worst > ACCURACY).any():
        warnings.warn(
            f"Under {observer.name} with these parameters, {(worst > ACCURACY).sum()} trials "
            f"cannot be integrated within {ACCURACY:g}; that at position {worst.argmax()} may be "
            f"off by {worst.max():.1g}. A lapse above 0, or a gentler noise law, mends this.",
            stacklevel=2,
        )
    return likelihood.by_trial(likelihood.evaluate(vector)[0])
