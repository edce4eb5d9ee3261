"""Delimited text, in whichever dialect it was saved."""

import csv
import re
import warnings
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_path

from cuefit.errors import CuefitError
from cuefit.io.cells import NOT_AVAILABLE, has_leading_zero
from cuefit.io.grid import HEADER_WITHIN, Grid, Header
from cuefit.io.limits import check_limit, check_shape
from cuefit.trials.rows import Rows

# Left open, the guess for a short Western file is often a Baltic or Asian code page.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# The comma comes late, since it also splits the numbers of a file with decimal commas.
DELIMITERS = "\t;|, "
SAMPLE_ROWS = 1000


def read_text(path: Path, file: str, header: Header, encoding: str | None) -> Rows:
    lines, is_ascii = _scan(path)
    check_limit("rows", lines)
    encoding = "utf-8-sig" if is_ascii else _encoding_of(path, encoding)
    dialects = [_Text(path, encoding, delimiter) for delimiter in DELIMITERS]
    text = max(dialects, key=lambda each: _fit(each.rows(HEADER_WITHIN), header))
    sample = text.rows(SAMPLE_ROWS)
    if not any(sample):
        raise CuefitError("It is empty.")
    start = header.first_data_row(sample)
    width = max(map(len, sample[max(start - 1, 0) :]))
    check_shape(lines, width)
    if text.delimiter == " ":
        _refuse_gaps(text, start, width)
    body = text.parse(start, width, _numeric_columns(sample, start, header))
    return header.rows(sample, start, body, file)


def _scan(path: Path) -> tuple[int, bool]:
    """The number of lines, and whether every byte is a plain character."""
    lines, is_ascii = 0, True
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            newlines = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
            lines += int(newlines) or block.count(b"\r")
            is_ascii = is_ascii and block.isascii() and b"\0" not in block
    return lines, is_ascii


def _encoding_of(path: Path, given: str | None) -> str:
    matches = from_path(path, cp_isolation=[given] if given else ENCODINGS, threshold=1)
    readable = [match.encoding for match in matches if "\0" not in str(match)]
    if not readable:
        raise CuefitError(
            "It is not text, or holds NUL bytes. Save it as UTF-8, or give its --encoding."
        )
    # Among numbers, a few UTF-8 minus signs rank below their misreading as Windows text.
    return "utf-8-sig" if "utf_8" in readable else readable[0]


@dataclass(frozen=True)
class _Text:
    path: Path
    encoding: str
    delimiter: str

    def rows(self, count: int | None) -> Grid:
        with self.path.open(encoding=self.encoding, newline="") as file:
            lines = map(str.strip, file) if self.delimiter == " " else file
            reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
            try:
                return list(islice(reader, count))
            except csv.Error:
                raise CuefitError("A cell is too long, or a quote is never closed.") from None

    def parse(self, start: int, width: int, numeric: set[int]) -> pd.DataFrame:
        """The rows from `start` on, as categories of text except in the `numeric` columns."""
        textual = [place for place in range(width) if place not in numeric]
        with self.path.open(encoding=self.encoding, newline="") as file:
            head = file.read(1 << 16)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                table = pd.read_csv(
                    self.path,
                    encoding=self.encoding,
                    compression=None,
                    sep=r"\s+" if self.delimiter == " " else self.delimiter,
                    lineterminator=None if "\n" in head else "\r",
                    names=range(width),
                    skiprows=start,
                    skip_blank_lines=False,
                    skipinitialspace=f"{self.delimiter} " in head,  # it slows the parser
                    dtype=dict.fromkeys(textual, object),
                    keep_default_na=False,
                    na_values={p: NOT_AVAILABLE if p in numeric else [""] for p in range(width)},
                )
        except pd.errors.ParserError as error:
            detail = re.sub(r"^.*C error: ", "", str(error)).strip()
            raise CuefitError(f"A row has too many cells or an open quote ({detail}).") from None
        for place in textual:  # the parser's own categories would turn 007 into 7
            places, cells = pd.factorize(table[place].to_numpy(), size_hint=SAMPLE_ROWS)
            table[place] = pd.Categorical.from_codes(places, cells, validate=False)
        return table


def _fit(grid: Grid, header: Header) -> tuple[bool, bool]:
    """How well a delimiter suits: it reveals known names, and it splits most rows."""
    split = [len(row) > 1 for row in grid if row]
    return header.find_known(grid) is not None, 2 * sum(split) > len(split)


def _refuse_gaps(text: _Text, start: int, width: int) -> None:
    """Between spaces, a blank cell would move its neighbours into the wrong columns."""
    for number, row in enumerate(text.rows(None)[start:], start + 1):
        if 0 < len(row) < width:
            raise CuefitError(
                f"Row {number} has {len(row)} of {width} cells, separated by spaces. "
                "Write NaN for a blank, or save the file as CSV."
            )


def _numeric_columns(sample: Grid, start: int, header: Header) -> set[int]:
    """The columns of a long file that are no labels, which the parser may convert itself."""
    if len(sample) < SAMPLE_ROWS:
        return set()
    names = header.names or sample[start - 1]
    columns = map(set, zip_longest(*sample[start:], fillvalue=""))
    return {
        place
        for place, (name, cells) in enumerate(zip(names, columns, strict=False))
        if (role := header.role_of(name)) != "subject"
        and (role == "measured" or len(cells) > SAMPLE_ROWS / 10)
        and not any(map(has_leading_zero, cells))
    }
