"""The kinds of trial in a table, each as the observer meets it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cuefit.errors import CuefitError, unknown
from cuefit.observer.distortions import BisensoryNoise, Distortion, Gain, Offset
from cuefit.observer.gaussian import AllOrNone
from cuefit.observer.grouping import equal_rows
from cuefit.observer.noise import ConstantNoise, Noise
from cuefit.observer.observer import Observer
from cuefit.observer.priors import GaussianPrior, Prior, StimulusPrior
from cuefit.observer.readouts import PosteriorMass, PosteriorMean, Readout, Sampled
from cuefit.observer.reporting import SeparateLapses, UnityRule
from cuefit.observer.senses import Senses
from cuefit.observer.strategies import Averaging, Only
from cuefit.observer.summation import Sources
from cuefit.trials import ResponseFormat, Trials, cue_of, dimension_of

FEW_SOURCES = 32
"""So many are summed at every node of an integral; more are read from a table."""
_CLOSED_FORM = (
    "a Gaussian prior without a cut, and an observer who assumes constant noise. Leave out any "
    "other prior, and give a noise law the option known=false"
)


class Asked(NamedTuple):
    """What is asked, for each of any number of rows that point to trials."""

    trial: np.ndarray
    reports: np.ndarray
    """Rows x channels."""
    unity: np.ndarray
    rating: np.ndarray


class Question(NamedTuple):
    """One kind of trial. Its channels are numbered by their place in `columns`."""

    senses: Senses
    columns: tuple[int, ...]
    reports: dict[int, ResponseFormat]
    """The format of each channel that is asked about."""
    unity: bool
    n_ratings: int
    counted: bool
    """Whether the number of reports is itself the unity report."""
    only: int | None
    """The channel that every report follows."""


def questions(
    trials: Trials, observer: Observer, asked: Asked, *further_keys: np.ndarray
) -> Iterator[tuple[Question, np.ndarray]]:
    """Each kind of trial with its rows of `asked`. Rows that differ in a further key are apart."""
    _check_cues(trials, observer)
    present = ~np.isnan(trials.stimuli[asked.trial])
    several = trials.n_cues[asked.trial] > 1
    unity, rating = asked.unity & several, asked.rating & several
    formats = np.where(present, trials.format_index[asked.trial], -1)
    keys = np.column_stack([formats, asked.reports, unity, rating, *further_keys])
    for rows in equal_rows(keys):
        row = rows[0]
        reports = {
            column: trials.formats[formats[row, column]]
            for column in np.flatnonzero(asked.reports[row] & present[row]).tolist()
        }
        if not (reports or unity[row] or rating[row]):
            continue
        columns = tuple(np.flatnonzero(present[row]).tolist())
        kinds = {trials.formats[formats[row, column]].kind for column in columns}
        counted = bool(unity[row]) and kinds == {"one-or-two"}
        senses = _senses(trials, observer, columns, {each.kind for each in reports.values()})
        if senses.is_a_pair and senses.gaussian and not counted and list(reports) == [columns[1]]:
            columns = columns[::-1]  # The reported cue first: one kernel then serves either.
        names = [trials.channels[column] for column in columns]
        followed = observer.strategy.cue if isinstance(observer.strategy, Only) else None
        only = names.index(followed) if followed in names else None
        n_ratings = len(trials.rating_levels) if rating[row] else 0
        reports = {columns.index(column): form for column, form in reports.items()}
        question = Question(senses, columns, reports, bool(unity[row]), n_ratings, counted, only)
        _check_combination(observer, question)
        yield question, rows


def listed_sources(trials: Trials, question: Question) -> Sources | None:
    """The sources of a prior on the experiment's own stimuli, padded so that sizes recur."""
    prior = question.senses.prior
    if not isinstance(prior, StimulusPrior):
        return None
    points, one, *two = prior.sources(trials, question.columns)
    pad = (0, -len(points) % (8 if len(points) < FEW_SOURCES else FEW_SOURCES))
    return Sources(
        np.pad(points, pad, "edge")[:, None],
        np.pad(one, pad)[:, None],
        *(np.pad(w, pad) for w in two),
    )


def _senses(trials: Trials, observer: Observer, columns: tuple[int, ...], kinds: set) -> Senses:
    names = [trials.channels[column] for column in columns]
    cues = list(dict.fromkeys(map(cue_of, names)))
    dimensions = list(dict.fromkeys(map(dimension_of, names)))
    readout = observer.part(Readout) or PosteriorMean()
    if isinstance(readout, PosteriorMass) and kinds != {"left-right"}:
        if "left-right" in kinds:
            raise _refusal(observer, "posterior_mass needs all reports of a trial to be left-right")
        readout = PosteriorMean()
    distortions = (observer.part(kind) for kind in (Gain, Offset, Distortion))
    return Senses(
        tuple((cues.index(cue_of(name)), dimensions.index(dimension_of(name))) for name in names),
        observer.part(Noise) or ConstantNoise(),
        tuple(filter(None, distortions)),
        len(cues) > 1 and observer.has(BisensoryNoise),
        observer.part(Prior) or GaussianPrior(),
        readout,
        len(cues) > 1 and len(trials.cues) == 3 and not observer.has(AllOrNone),
    )


def _check_cues(trials: Trials, observer: Observer) -> None:
    for part in observer.all_parts:
        cue = getattr(part, "cue", None)
        if cue is not None and cue not in (*trials.cues, *trials.channels):
            raise unknown(f"cue in {observer.name}:", cue, trials.cues)
    several_dimensions = len(trials.dimensions) > 1
    if several_dimensions and isinstance(observer.strategy, Only):
        raise _refusal(observer, "only_<cue> needs stimuli of one dimension")
    if several_dimensions and observer.strategy.unity().signal == "closeness":
        raise _refusal(observer, "a criterion on the distance needs stimuli of one dimension")
    many = several_dimensions or len(trials.cues) > 2
    if many and not _senses(trials, observer, (0,), set()).gaussian:
        raise _refusal(observer, f"three cues, and several dimensions, need {_CLOSED_FORM}")
    cut, widest = getattr(observer.part(Prior), "cut", np.inf), np.nanmax(np.abs(trials.stimuli))
    if cut < widest:
        raise _refusal(
            observer,
            f"its prior ends at ±{cut:g}, so it rules out the stimuli at {widest:g} from the "
            "centre. Move the cut beyond them",
        )


def _check_combination(observer: Observer, question: Question) -> None:
    senses = question.senses
    if isinstance(senses.readout, Sampled) and not senses.gaussian:
        raise _refusal(observer, f"sampled needs {_CLOSED_FORM}")
    if not question.counted:
        return
    if len(senses.layout) != 2:
        raise _refusal(observer, "one-or-two reports need exactly two cues of one dimension")
    if observer.has(SeparateLapses):
        raise _refusal(observer, "one-or-two reports have lapses of their own, not separate_lapses")
    if observer.has(UnityRule) and not isinstance(observer.strategy, Averaging):
        raise _refusal(
            observer, "in one-or-two the count follows the branch; only averaging has a unity rule"
        )


def _refusal(observer: Observer, reason: str) -> CuefitError:
    return CuefitError(f"The model {observer.name} cannot be used on these trials: {reason}.")
