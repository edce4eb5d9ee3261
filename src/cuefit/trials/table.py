"""The immutable table of trials, and its views as arrays."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cuefit.errors import unknown
from cuefit.trials.formats import ResponseFormat, distinct
from cuefit.trials.rows import nothing_left_out

UNITY, RATING, SUBJECT, ASK = "resp_unity", "rating", "subject", "ask"


def is_measured(name: str) -> bool:
    """Whether a standard name is that of a stimulus or a response."""
    return name.startswith(("stim_", "resp_")) or name == RATING


def cue_of(channel: str) -> str:
    """The cue in `<cue>` or `<cue>__<dimension>`."""
    return channel.partition("__")[0]


def dimension_of(channel: str) -> str:
    """The dimension in `<cue>__<dimension>`, or "" where there is none."""
    return channel.partition("__")[2]


def names_of(channel: str) -> tuple[str, str, str]:
    """The names by which an option can refer to a channel."""
    return channel, cue_of(channel), dimension_of(channel)


def find_column(name: str, columns: Iterable[str]) -> str:
    """The column called `name`, give or take letter case and spaces for underscores."""
    columns = list(columns)
    wanted = name.strip().lower().replace(" ", "_")
    alike = [column for column in columns if column.lower().replace(" ", "_") == wanted]
    if not alike:
        raise unknown("column", name, columns)
    return name if name in alike else alike[0]


def label(value: Any) -> str:
    """A condition's value as users write it: 2 for 2.0, and nothing for a blank."""
    if pd.isna(value) is True:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def labels_of(column: pd.Series) -> np.ndarray:
    """`label` of each value in a column."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return np.array([label(value) for value in values], dtype=object)[codes]


def floats_of(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """Columns as one read-only float array, blank where the table lacks the column."""
    if not any(name in table for name in names):
        return np.broadcast_to(np.nan, (len(table), len(names)))
    values = table.reindex(columns=list(names)).to_numpy(dtype=float)
    values.flags.writeable = False
    return values


def channel_values(table: pd.DataFrame, prefix: str, channels: Sequence[str]) -> np.ndarray:
    """The `stim` or `resp` columns, as trials x channels."""
    return floats_of(table, [f"{prefix}_{channel}" for channel in channels])


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """Validated trials, one to a row. Make them with `cuefit.read_trials`.

    A subset keeps the formats, levels and ranges of the whole, so that all fits share them.
    """

    table: pd.DataFrame
    channels: tuple[str, ...]
    """What follows `stim_` in each stimulus column: `<cue>` or `<cue>__<dimension>`."""
    formats: tuple[ResponseFormat, ...]
    format_index: np.ndarray
    """For each trial and channel, its place in `formats`."""
    stimulus_range: dict[str, tuple[float, float]]
    rating_levels: tuple[float, ...] = ()
    relative: bool = False
    """Whether only the difference of the two cues has a meaning, as for an asynchrony."""
    notes: tuple[str, ...] = ()
    left_out: pd.DataFrame = field(default_factory=nothing_left_out)
    """The file, row and reason of each row that is not a trial."""

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"<Trials: {len(self)} trials; {', '.join(self.channels)}; {self.response}>"

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @property
    def cues(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(cue_of, self.channels)))

    @property
    def dimensions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(dimension_of, self.channels)))

    @property
    def conditions(self) -> tuple[str, ...]:
        """The columns that are neither stimuli nor responses, `subject` among them."""
        return tuple(name for name in self.table.columns if not is_measured(name))

    @cached_property
    def stimuli(self) -> np.ndarray:
        """Trials x channels; NaN where the cue was absent."""
        return channel_values(self.table, "stim", self.channels)

    @cached_property
    def n_cues(self) -> np.ndarray:
        """How many cues were present on each trial."""
        owner = np.array([cue_of(channel) for channel in self.channels])
        present = ~np.isnan(self.stimuli)
        return np.sum([present[:, owner == cue].any(axis=1) for cue in self.cues], axis=0)

    @cached_property
    def reports(self) -> np.ndarray:
        """Trials x channels; NaN where nothing was asked."""
        return channel_values(self.table, "resp", self.channels)

    @cached_property
    def unity(self) -> np.ndarray:
        return floats_of(self.table, [UNITY])[:, 0]

    @cached_property
    def rating(self) -> np.ndarray:
        return floats_of(self.table, [RATING])[:, 0]

    @cached_property
    def has_responses(self) -> bool:
        """False for a design, which holds stimuli alone."""
        return not all(np.isnan(part).all() for part in (self.reports, self.unity, self.rating))

    @property
    def asked(self) -> np.ndarray:
        """Trials x channels: whether a report was, or in a design will be, asked for."""
        if self.has_responses:
            return ~np.isnan(self.reports)
        present = ~np.isnan(self.stimuli)
        if ASK not in self.table:
            return present
        named = [self._asks_for(channel, cue_of(channel)) for channel in self.channels]
        return present & np.column_stack(named)

    @property
    def asked_unity(self) -> np.ndarray:
        if self.has_responses:
            return ~np.isnan(self.unity)
        counted = np.array([each.kind == "one-or-two" for each in self.formats])[self.format_index]
        return self._asks_for("unity") | (counted & self.asked).all(axis=1)

    @property
    def asked_rating(self) -> np.ndarray:
        return ~np.isnan(self.rating) if self.has_responses else self._asks_for(RATING)

    def _asks_for(self, *names: str) -> np.ndarray:
        if ASK not in self.table:
            return np.zeros(len(self), dtype=bool)
        asks = self.labels(ASK)
        return np.isin(asks, [ask for ask in set(asks) if set(names) & set(ask.split("+"))])

    @property
    def response(self) -> str:
        """The response type; "unity" where no location is asked for; or "mixed"."""
        kinds = {self.formats[index].kind for index in np.unique(self.format_index[self.asked])}
        return "mixed" if len(kinds) > 1 else next(iter(kinds), "unity")

    def _condition(self, name: str) -> pd.Series:
        return self.table[find_column(name, self.conditions)]

    def labels(self, column: str) -> np.ndarray:
        """Each trial's value of a condition, as text; "" where it is blank."""
        return labels_of(self._condition(column))

    def select(self, which: Any) -> "Trials":
        """The trials picked by a boolean mask, a slice or positions, which may repeat."""
        rows = np.arange(len(self))[which]
        return replace(
            self,
            table=self.table.iloc[rows].reset_index(drop=True),
            format_index=self.format_index[rows],
            left_out=self.left_out.iloc[:0],
        )

    def groups(self, by: str | Sequence[str]) -> list[tuple[tuple[Any, ...], "Trials"]]:
        """The trials of each combination of conditions, in sorted order; a blank is None."""
        names = [by] if isinstance(by, str) else list(by)
        if not names:
            return [((), self)]
        columns = [self._condition(name) for name in names]
        return [
            (tuple(map(_plain, key)), self.select(rows.index.to_numpy()))
            for key, rows in self.table[[]].groupby(columns, dropna=False)
        ]

    def with_responses(
        self,
        reports: np.ndarray | None = None,
        unity: np.ndarray | None = None,
        rating: np.ndarray | None = None,
    ) -> "Trials":
        """The same design and formats, with these responses in place of any it had."""
        columns = {UNITY: unity, RATING: rating}
        if reports is not None:
            names = [f"resp_{channel}" for channel in self.channels]
            columns = dict(zip(names, np.asarray(reports).T, strict=True)) | columns
        table = self.table.drop(columns=[f"resp_{name}" for name in self.channels], errors="ignore")
        table = table.drop(columns=[UNITY, RATING], errors="ignore")
        for name, values in columns.items():
            if values is not None and not np.isnan(values).all():
                table[name] = np.array(values, dtype=float)
        levels = self.rating_levels or rating_levels_in(table)
        return replace(self, table=table, rating_levels=levels)

    def fingerprint(self) -> str:
        """A hash of everything that a fit can depend on."""
        about = (self.channels, self.formats, self.stimulus_range, self.rating_levels)
        digest = hashlib.sha256(repr((*about, self.relative, self.conditions)).encode())
        for values in (self.stimuli, self.reports, self.unity, self.rating, self.format_index):
            # NaN and zero each have more than one bit pattern.
            digest.update(np.where(np.isnan(values), np.inf, values + 0.0).tobytes())
        for name in self.conditions:
            digest.update("\0".join(self.labels(name)).encode())
        return digest.hexdigest()


def rating_levels_in(table: pd.DataFrame) -> tuple[float, ...]:
    return tuple(distinct(table[RATING].to_numpy()).tolist()) if RATING in table else ()


def within(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """`values`, blank outside `cells`."""
    return values if cells.all() else np.where(cells, values, np.nan)


def _plain(value: Any) -> Any:
    if pd.isna(value):
        return None
    return value.item() if isinstance(value, np.generic) else value
