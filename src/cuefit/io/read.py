"""From files or a DataFrame to trials."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError
from cuefit.io.cells import as_condition
from cuefit.io.files import find_files, load_file, rows_of_frame
from cuefit.io.filters import apply_filters, leave_out_clutter
from cuefit.io.grid import Header
from cuefit.io.layout import decode
from cuefit.io.limits import check_limit
from cuefit.io.names import is_known, role_of, standard_names
from cuefit.io.options import ReadOptions, listed
from cuefit.io.plausibility import check_plausible
from cuefit.trials import Trials, build_trials
from cuefit.trials.rows import RowError, Rows
from cuefit.trials.table import SUBJECT, is_measured

Source: TypeAlias = pd.DataFrame | str | Path | Sequence[str | Path]


def read_trials(source: Source, **options: Any) -> Trials:
    """Read and validate the trials in a DataFrame, a file, a folder, or a list of these paths.

    The keywords are the fields of `ReadOptions`, such as `response`, `levels`, `response_range`,
    `columns`, `rename` and `absent`. What cannot be right raises a `CuefitError`; rows that hold
    no trial are listed in the result's `left_out`.
    """
    how = ReadOptions.of(options)
    if isinstance(source, np.ndarray | dict):
        source = pd.DataFrame(source)
    rows = _standard_rows(source, how)
    from_file = not isinstance(source, pd.DataFrame)
    for name, column in rows.table.items():
        if not is_measured(name):
            rows.table[name] = as_condition(column, from_file=from_file, is_subject=name == SUBJECT)
    response = how.response or ({"": "left-right"} if how.side_codes else {})
    trials = build_trials(rows, response, how.levels, how.response_range)
    check_plausible(trials, rows, how)
    return replace(trials, notes=(*trials.notes, *_doubts(trials)))


def as_trials(source: Trials | Source) -> Trials:
    """Trials as they are; anything else through `read_trials` with its defaults."""
    return source if isinstance(source, Trials) else read_trials(source)


def _standard_rows(source: Source, options: ReadOptions) -> Rows:
    header = Header(
        partial(is_known, options=options), partial(role_of, options=options), options.columns
    )
    used_filters: set[str] = set()
    if isinstance(source, pd.DataFrame):
        parts = [_standardise(rows_of_frame(source, header), options, used_filters)]
    else:
        files = find_files(listed(source))
        by_name = len(files) > 1 or options.subject_pattern or Path(listed(source)[0]).is_dir()
        parts = []
        for file, path in files.items():
            rows = load_file(path, file, header, options.sheet, options.encoding)
            subject = _subject_in(file, options) if by_name else None
            try:
                parts.append(_standardise(rows, options, used_filters, subject))
            except RowError:
                raise
            except CuefitError as error:
                raise CuefitError(f"{file}: {error}") from None
            check_limit("rows", sum(len(part.table) for part in parts))
    rows = Rows.joined(parts)
    idle = [rule for rule in (*options.keep, *options.drop) if rule not in used_filters]
    rows.notes += [f"The filter {rule} matched no row." for rule in idle]
    for name in filter(is_measured, rows.table):
        if lacking := sum(name not in part.table for part in parts):
            rows.notes.append(f"{lacking} of {len(parts)} files have no column {name}.")
    return rows


def _standardise(
    rows: Rows, options: ReadOptions, used_filters: set[str], subject: str | None = None
) -> Rows:
    leave_out_clutter(rows)
    rows.table.columns = standard_names(rows.table.columns, options)
    if subject is not None and (SUBJECT not in rows.table or options.subject_pattern):
        rows.table[SUBJECT] = subject
    apply_filters(rows, options, used_filters)
    decode(rows, options)
    return rows


def _subject_in(file: str, options: ReadOptions) -> str:
    if options.subject_pattern is None:
        return str(PurePosixPath(file).with_suffix(""))
    if match := options.subject_pattern.search(file):
        return match[1 if match.re.groups else 0]
    raise CuefitError(f"{file}: The name does not match {options.subject_pattern.pattern!r}.")


def _doubts(trials: Trials) -> list[str]:
    """Notes on what is allowed, but is more often a slip."""
    notes = []
    unreported = [c for c in trials.channels if f"resp_{c}" not in trials.table]
    if len(trials.cues) > 2 and trials.has_responses:
        notes += [f"stim_{c} counts as a cue. If it is not one, --rename it." for c in unreported]
    if SUBJECT in trials.table:
        subjects = pd.Series(trials.table[SUBJECT].unique(), dtype="str")
        if (alike := subjects[subjects.str.lower().duplicated(keep=False)]).size:
            notes.append(f"These count as different subjects: {', '.join(alike)}.")
    return notes
