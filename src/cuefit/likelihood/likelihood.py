"""The likelihood of a table of trials under one observer."""

import warnings
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError
from cuefit.io import as_trials
from cuefit.likelihood import tables
from cuefit.likelihood.block import Block
from cuefit.likelihood.scoring import factors
from cuefit.likelihood.task import ENDLESS, Task, task_for
from cuefit.observer.binding import Binding, motor_names, splits_in
from cuefit.observer.decisions import NO, YES
from cuefit.observer.engine import compiled
from cuefit.observer.observer import Observer, as_observer
from cuefit.observer.outcomes import outcomes
from cuefit.observer.parameters import SIGMA
from cuefit.observer.priors import StimulusPrior
from cuefit.observer.questions import Question, equal_rows, listed_sources, questions
from cuefit.observer.readouts import Sampled
from cuefit.observer.reporting import Ratings
from cuefit.trials import ResponseFormat, Trials

ACCURACY = 1e-3
"""The promised bound on the error in a trial's log-likelihood."""
TOLERANCE = 2e-4
"""How little doubling the nodes must change it."""


class Likelihood:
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
        asked, power = factors(trials, score, independent_reports, observer.has(Ratings))
        self.asked, self.blocks = asked, []
        self._table_size, self._table_reach = 0, 7.0
        self._tables: dict[tuple, tuple[bytes, tables.Table]] = {}
        self.row_of_factor, self.power = np.zeros(len(power), dtype=int), power
        said = np.where(asked.unity, trials.unity[asked.trial], -1)
        for question, chosen in questions(trials, observer, asked, said):
            says = (YES if said[chosen[0]] else NO) if question.unity else None
            for block, members, rows in self._blocks(question, says, asked.trial[chosen], fixed):
                self.row_of_factor[chosen[members]] = self.n_rows + rows
                self.blocks.append(block)
        self.weights = np.bincount(self.row_of_factor, power, self.n_rows)
        self.scored = np.unique(asked.trial)
        self._cells = np.concatenate(
            [
                (block.places * self.n_rows + first + np.arange(block.n_rows)).ravel()
                for block, first in zip(
                    self.blocks, np.cumsum([0, *(b.n_rows for b in self.blocks)]), strict=False
                )
            ]
            or [np.zeros(0, dtype=int)]
        )

    @property
    def n_rows(self) -> int:
        return sum(block.n_rows for block in self.blocks)

    def evaluate(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log-likelihood, and its derivatives by the vector (places x rows)."""
        values, slopes = zip(*(block.evaluate(vector) for block in self.blocks), strict=True)
        flat = np.concatenate([each.ravel() for each in slopes])
        scores = np.bincount(self._cells, flat, len(vector) * len(self.weights))
        return np.concatenate(values), scores.reshape(len(vector), -1)

    def by_trial(self, of_rows: np.ndarray) -> np.ndarray:
        """The sum over each trial's factors; 0 for a trial that is not scored."""
        return np.bincount(
            self.asked.trial, of_rows[self.row_of_factor] * self.power, len(self.trials)
        )

    def coarsen(self) -> None:
        """Go back to the rules that serve for searching."""
        self._table_size, self._table_reach = 0, 7.0
        for block in self.blocks:
            block.coarsen()

    def refine(self, vector: np.ndarray, tolerance: float = TOLERANCE) -> tuple[bool, np.ndarray]:
        """Make the integrals accurate at `vector`. Gives whether any changed, and rows' errors."""
        spreads = [vector[k] for k, each in self.binding.named.items() if each.parameter is SIGMA]
        log_width = float(np.log(min(spreads, default=1.0)))
        changed, tabled = False, any(block.table for block in self.blocks)
        while True:
            results = [block.refine(vector, tolerance, log_width) for block in self.blocks]
            changed |= any(each[0] for each in results)
            errors = np.concatenate([each[1] for each in results])
            if not tabled:
                return changed, errors
            reach = min(max(block.reach.max() for block in self.blocks), 12.0)
            if reach > self._table_reach:
                self._table_reach, changed = reach + 0.5, True
            size = self._table_size
            coarse = self.evaluate(vector)[0]
            while self._table_size + 1 < len(tables.SIZES):
                self._table_size += 1
                fine = self.evaluate(vector)[0]
                change, coarse = np.abs(fine - coarse), fine
                if change.max() <= 2 * tolerance:
                    self._table_size -= 1
                    break
            else:
                # The error is of fourth order, so the finest table leaves a fraction of the change.
                self._table_error = change / 4 if self._table_size > size else self._table_error
                errors = np.maximum(errors, self._table_error)
            if self._table_size == size:
                return changed, errors
            changed = True

    def _blocks(
        self, question: Question, says: int | None, trials: np.ndarray, fixed: Mapping[str, float]
    ) -> Iterator[tuple[Block, np.ndarray, np.ndarray]]:
        """Blocks for these trials, each with its members and the row that stands for each."""
        binding, senses = self.binding, question.senses
        found = outcomes(binding.observer, question)
        motor = np.array(binding.motor_places(question, trials), dtype=int).reshape(-1, len(trials))
        still = np.isin(motor, binding.zeros(fixed)) & (not isinstance(senses.readout, Sampled))
        needed = task_for(question, found, says, still[:, 0]).needed
        places = np.vstack([motor, *binding.places(question, needed, trials)])
        data = self._data(question, trials)
        tabled = not senses.gaussian and any(each.name == "sigma" for each in needed)
        # A table, and the gates summed over it, hold for one set of parameters and one rating.
        context = [places, data[-1:] * (not question.reports)] if tabled else []
        for members in equal_rows(np.vstack([still, *context, np.zeros(len(trials))]).T):
            task = task_for(question, found, says, still[:, members[0]].tolist())
            self._check(task)
            keys = np.vstack([places, data])[:, members]
            first, rows = _distinct(keys)
            table = self._table_maker(question, trials[members[:1]]) if tabled else None
            chosen = members[first]
            yield Block(task, places[:, chosen], data[:, chosen], table), members, rows

    def _data(self, question: Question, rows: np.ndarray) -> np.ndarray:
        trials = self.trials
        described = [
            _described(trials.reports[rows, question.columns[channel]], form)
            for channel, form in question.reports.items()
        ]
        rating = np.searchsorted(trials.rating_levels, trials.rating[rows]) * bool(
            question.n_ratings
        )
        stimuli = self.binding.stimuli[rows][:, question.columns].T
        return np.vstack([stimuli, *(each[k] for k in range(3) for each in described), rating])

    def _check(self, task: Task) -> None:
        pinned = [form.sharp and not form.discrete for form in task.forms]
        if any(pinned) and sum(not form.discrete for form in task.forms) > 1:
            raise CuefitError(
                "Two joint continuous reports need a sigma_motor above 0: fused ones would be "
                "exactly equal. Give it a value, or score the reports as independent."
            )
        if any(pinned) and isinstance(task.senses.prior, StimulusPrior):
            raise CuefitError(
                f"{task.senses.prior.tag} needs a sigma_motor above 0 for continuous reports, "
                "because its estimates pile up on the stimulus values."
            )

    def _table_maker(self, question: Question, row: np.ndarray):
        senses = question.senses
        places = np.concatenate(self.binding.places(question, tables.table_needs(senses), row))
        stimuli = self.binding.stimuli[:, question.columns]
        span = np.column_stack([np.nanmin(stimuli, axis=0), np.nanmax(stimuli, axis=0)])
        listed, key = listed_sources(self.trials, question), (senses, question.columns, *places)

        def table(vector: np.ndarray) -> tables.Table:
            size, reach = tables.SIZES[self._table_size], self._table_reach
            state = np.append(vector[places], [size, reach]).tobytes()
            if self._tables.get(key, (None,))[0] != state:
                build = partial(tables.tabulate, senses, size)
                made = compiled(
                    (senses, size), build, vector[places], span, np.float64(reach), listed
                )
                self._tables[key] = state, made
            return self._tables[key][1]

        return table


def _described(reports: np.ndarray, form: ResponseFormat) -> tuple[np.ndarray, ...]:
    """The lowest and highest value that give each report, and the log chance of guessing it."""
    if not form.levels:
        return reports, reports, np.full(len(reports), -np.log(form.range[1] - form.range[0]))
    levels = np.array(form.levels)
    edges = np.concatenate([[-ENDLESS], (levels[1:] + levels[:-1]) / 2, [ENDLESS]])
    place = np.searchsorted(edges, reports)
    return edges[place - 1], edges[place], np.full(len(reports), -np.log(len(levels)))


def _distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal columns, and each column's set."""
    order = np.lexsort(keys)
    ordered = keys[:, order]
    new = np.append(True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0))
    sets = np.empty(len(order), dtype=int)
    sets[order] = np.cumsum(new) - 1
    return order[new], sets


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
    doubtful = np.flatnonzero(np.abs(likelihood.by_trial(errors)) > ACCURACY)
    if len(doubtful):
        warnings.warn(
            f"{len(doubtful)} trials, the first at position {doubtful[0]}, are too extreme under "
            f"these parameters to be integrated within {ACCURACY:g}. A lapse above 0 mends this.",
            stacklevel=2,
        )
    return likelihood.by_trial(likelihood.evaluate(vector)[0])
