"""What a cell means: a blank, a number however it is spelt, a code or a label."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_integer_dtype

from cuefit.trials import label
from cuefit.trials.rows import Rows

NOT_AVAILABLE = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "undefined")
BLANKS = frozenset({*(text.lower() for text in NOT_AVAILABLE), "none", "-", "--", "."})
FORMULA_START = r"[=+\-@\t\r]"

_DASHES = str.maketrans(dict.fromkeys("−‐‑‒–—", "-") | dict.fromkeys("\u200b\ufeff°"))
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*((?!\1)[.,]\d+)?", re.ASCII)
_TWO_READINGS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_DECIMAL_COMMA = re.compile(r"[+-]?[\d. ]*,\d+(e[+-]?\d+)?", re.ASCII)
_LEADING_ZERO = re.compile(r"0\d")


def clean(cell: Any) -> str:
    """A cell in lower case, without the brackets and quotes of `['left']`."""
    text = unicodedata.normalize("NFKC", label(cell)).translate(_DASHES).strip().lower()
    bare = text.removeprefix("[").removesuffix("]").strip("'\" ")
    return bare if bare or text in ("[]", "['']") else text


def to_number(text: str, decimal: str = ".") -> float:
    """The number in cleaned text, or NaN. `decimal` settles only 1,234 and 1.234."""
    if (grouped := _GROUPED.fullmatch(text)) and not (
        _TWO_READINGS.fullmatch(text) and grouped[1] == decimal
    ):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) else np.nan


def has_leading_zero(text: str) -> bool:
    return bool(_LEADING_ZERO.match(text.strip()))


def holds_numbers(column: pd.Series) -> bool:
    return is_float_dtype(column) or is_integer_dtype(column)


def distinct_cells(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's place in the list of distinct cells, so that each is worked on once."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(), [*column.cat.categories.tolist(), None]
    if column.dtype == object:  # lists cannot be hashed, and True would equal 1
        column = column.map(lambda cell: label(cell) if np.isscalar(cell) else _unwrapped(cell))
    places, cells = pd.factorize(column)
    return places, [*cells.tolist(), None]


def _unwrapped(cell: Any) -> str:
    return str(np.ravel(cell).tolist()) if isinstance(cell, np.ndarray) else label(cell)


def matches(column: pd.Series, codes: Iterable[str]) -> np.ndarray:
    """The rows that hold one of `codes`, as text in any case or as a number."""
    texts = {clean(code) for code in codes}
    if not texts:
        return np.zeros(len(column), dtype=bool)
    numbers = [number for number in map(to_number, texts) if not np.isnan(number)]
    if holds_numbers(column):
        return (column.isin(numbers) | (column.isna() & ("" in texts))).to_numpy()
    places, cells = distinct_cells(column)
    return np.array([text in texts or to_number(text) in numbers for text in map(clean, cells)])[
        places
    ]


@dataclass(frozen=True)
class NumberReader:
    """Reads the numeric columns of one file, which share a decimal mark."""

    decimal: str
    doubtful: str
    """The mark that leaves 1,234 or 1.234 in doubt; "" once the user has settled it."""

    @classmethod
    def of(cls, table: pd.DataFrame, decimal: str | None) -> "NumberReader":
        if decimal:
            return cls(decimal, "")
        commas = any(
            _DECIMAL_COMMA.fullmatch(text) and not _TWO_READINGS.fullmatch(text)
            for _, column in table.items()
            if not holds_numbers(column)
            for text in map(clean, distinct_cells(column)[1])
        )
        return cls(",", ".") if commas else cls(".", ",")

    def read(
        self, rows: Rows, name: str, remedy: str, words: Mapping[str, float] | None = None
    ) -> np.ndarray:
        """A column as floats, refusing all but finite numbers, blanks and `words`."""
        column = rows.table[name]
        if holds_numbers(column):
            values = column.to_numpy(dtype=float, na_value=np.nan)
        else:
            places, cells = distinct_cells(column)
            texts = [clean(cell) for cell in cells]
            known = words or {}
            read = np.array([known.get(text, to_number(text, self.decimal)) for text in texts])
            wrong = np.isnan(read) & np.array([text not in BLANKS for text in texts])
            rows.refuse(wrong[places], name, f"is not a number. {remedy}")
            rows.refuse(
                np.array([self._in_doubt(text) for text in texts])[places],
                name,
                "may or may not be in thousands. Give the decimal mark: --decimal , or --decimal .",
            )
            values = read[places]
        rows.refuse(np.abs(values) > 1e15, name, f"is infinite or absurdly large. {remedy}")
        return values

    def _in_doubt(self, text: str) -> bool:
        return bool((match := _TWO_READINGS.fullmatch(text)) and match[1] == self.doubtful)


def as_condition(column: pd.Series, *, from_file: bool, is_subject: bool) -> Any:
    """A condition as numbers where a file's text loses nothing by it, and otherwise as text."""
    if holds_numbers(column):
        values = column.to_numpy(na_value=np.nan) if column.hasnans else column.to_numpy()
        return _whole_if_possible(values)
    places, cells = distinct_cells(column)
    texts = [re.sub(f"^'(?={FORMULA_START})", "", label(cell).strip()) for cell in cells]
    blanks = ("",) if is_subject else NOT_AVAILABLE  # NA may be someone's initials
    occurring = (texts[place] for place in pd.unique(places))
    filled = [text for text in occurring if text not in blanks]
    if from_file and (numbers := _as_numbers(filled, is_subject)):
        return _whole_if_possible(np.array([numbers.get(text, np.nan) for text in texts])[places])
    names = pd.array([None if text in blanks else text for text in texts], dtype="str")
    return names.take(places, allow_fill=True)


def _as_numbers(texts: list[str], is_subject: bool) -> dict[str, float] | None:
    numbers = {}
    for text in texts:
        numbers[text] = number = to_number(clean(text), "," if "," in text else ".")
        if not abs(number) < 1e15 or has_leading_zero(text):
            return None
        if is_subject and not re.fullmatch(r"\d+(\.0)?", text):
            return None
    return numbers


def _whole_if_possible(values: np.ndarray) -> np.ndarray:
    if (
        values.dtype.kind == "f"
        and (np.abs(values) < 1e15).all()
        and (values == np.floor(values)).all()
    ):
        return values.astype(np.int64)
    return values
