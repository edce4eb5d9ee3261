"""From the factors of a table's trials to blocks of distinct rows."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from cuefit.errors import CuefitError
from cuefit.likelihood.block import Block
from cuefit.likelihood.tables import table_needs
from cuefit.likelihood.tabulation import Tabulation
from cuefit.likelihood.task import ENDLESS, Task, task_for
from cuefit.observer.binding import Binding
from cuefit.observer.decisions import NO, YES
from cuefit.observer.grouping import distinct_columns, equal_rows
from cuefit.observer.outcomes import outcomes
from cuefit.observer.priors import StimulusPrior
from cuefit.observer.questions import Asked, Question, questions
from cuefit.observer.readouts import Sampled
from cuefit.trials import ResponseFormat


class _Piece(NamedTuple):
    factors: np.ndarray
    places: np.ndarray
    data: np.ndarray


def assemble(
    binding: Binding, asked: Asked, fixed: Mapping[str, float]
) -> tuple[list[Block], np.ndarray]:
    """The blocks, and for each factor its row, counted through all of them."""
    trials = binding.trials
    said = np.where(asked.unity, trials.unity[asked.trial], -1)
    gathered: dict[tuple, list[_Piece]] = {}
    tables: dict[tuple, Tabulation] = {}
    for question, factors in questions(trials, binding.observer, asked, said):
        says = (YES if said[factors[0]] else NO) if question.unity else None
        for task, table, piece in _pieces(
            binding, tables, question, says, asked.trial[factors], fixed
        ):
            # Gates are summed over a table once for a block, so such pieces stay apart.
            key = task, table, len(gathered) if table else None
            gathered.setdefault(key, []).append(piece._replace(factors=factors[piece.factors]))
    blocks: list[Block] = []
    row_of_factor = np.zeros(len(asked.trial), dtype=int)
    for (task, table, _), pieces in gathered.items():
        factors, places, data = (np.hstack(each) for each in zip(*pieces, strict=True))
        first, rows = distinct_columns(np.vstack([places, data]))
        row_of_factor[factors] = sum(block.n_rows for block in blocks) + rows
        blocks.append(Block(task, places[:, first], data[:, first], table))
    return blocks, row_of_factor


def _pieces(
    binding: Binding,
    tables: dict[tuple, Tabulation],
    question: Question,
    says: int | None,
    trials: np.ndarray,
    fixed: Mapping[str, float],
) -> Iterator[tuple[Task, Tabulation | None, _Piece]]:
    senses, found = question.senses, outcomes(binding.observer, question)
    motor = np.array(binding.motor_places(question, trials), dtype=int).reshape(-1, len(trials))
    sharp = np.isin(motor, binding.zeros(fixed)) & (not isinstance(senses.readout, Sampled))
    first = task_for(question, found, says, sharp[:, 0])
    places = np.vstack([motor, *binding.places(question, first.needed, trials)])
    data = _data(binding, question, trials)
    tabled = not first.senses.gaussian
    # A table, and the gates summed over it, hold for one set of parameters and one rating.
    context = [places, data[-1:]] if tabled else []
    for members in equal_rows(np.vstack([sharp, *context, np.zeros(len(trials))]).T):
        task = task_for(question, found, says, sharp[:, members[0]].tolist())
        _check(task)
        table = _table(binding, tables, question, trials[members[:1]]) if tabled else None
        yield task, table, _Piece(members, places[:, members], data[:, members])


def _table(
    binding: Binding, tables: dict[tuple, Tabulation], question: Question, trial: np.ndarray
) -> Tabulation:
    """The one for all trials whose parameters are those of this one."""
    places = np.concatenate(binding.places(question, table_needs(question.senses), trial))
    key = (question.senses, question.columns, *places)
    if key not in tables:
        tables[key] = Tabulation(binding, question, places)
    return tables[key]


def _data(binding: Binding, question: Question, rows: np.ndarray) -> np.ndarray:
    """The stimuli; the reports' low ends, high ends and log chances as guesses; and the rating."""
    trials = binding.trials
    described = [
        _described(trials.reports[rows, question.columns[channel]], form)
        for channel, form in question.reports.items()
    ]
    rating = np.searchsorted(trials.rating_levels, trials.rating[rows]) * bool(question.n_ratings)
    stimuli = binding.stimuli[rows][:, question.columns].T
    return np.vstack([stimuli, *(each[k] for k in range(3) for each in described), rating])


def _described(reports: np.ndarray, form: ResponseFormat) -> tuple[np.ndarray, ...]:
    if not form.levels:
        return reports, reports, np.full(len(reports), -np.log(form.range[1] - form.range[0]))
    edges = np.concatenate([[-ENDLESS], form.borders, [ENDLESS]])
    place = np.searchsorted(edges, reports)
    return edges[place - 1], edges[place], np.full(len(reports), -np.log(len(form.levels)))


def _check(task: Task) -> None:
    pinned = any(form.pinned for form in task.forms)
    if pinned and sum(not form.discrete for form in task.forms) > 1:
        raise CuefitError(
            "Joint continuous reports need a sigma_motor above 0: fused ones would be exactly "
            "equal. Give it a value, or score the reports as independent."
        )
    if pinned and isinstance(task.senses.prior, StimulusPrior):
        raise CuefitError(
            f"{task.senses.prior.tag} needs a sigma_motor above 0 for continuous reports, "
            "because its estimates pile up on the stimulus values."
        )
