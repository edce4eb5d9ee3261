"""Finding files, and loading each as a table of cells."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cuefit.errors import CuefitError, missing_extra
from cuefit.io.cells import as_condition
from cuefit.io.grid import Header
from cuefit.io.limits import check_limit, check_shape
from cuefit.io.text import read_text
from cuefit.trials.rows import Rows

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".parquet", ".mat", *WORKBOOKS)


def find_files(sources: Sequence[str | Path]) -> dict[str, Path]:
    """The files given, and the tables in the folders given, by their shortest distinct names."""
    paths: list[Path] = []
    for source in map(Path, sources):
        if source.is_dir():
            paths += _tables_in(source)
        elif source.is_file():
            paths.append(source)
        else:
            raise CuefitError(f"There is no file or folder at {source}.")
    if not paths:
        raise CuefitError("Name at least one file of trials.")
    full = [Path(os.path.normpath(path.absolute())) for path in paths]
    if len(set(full)) < len(full):
        twice = next(path for path in full if full.count(path) > 1)
        raise CuefitError(f"{twice} is given twice, which would count its trials twice.")
    if len({path.name for path in full}) == len(full):
        return {path.name: path for path in full}
    root = os.path.commonpath([path.parent for path in full])
    return {path.relative_to(root).as_posix(): path for path in full}


def _tables_in(folder: Path) -> list[Path]:
    tables = [
        path
        for path in sorted(folder.iterdir())
        if path.is_file() and path.suffix.lower() in SUFFIXES and path.name[0] not in ".~"
    ]
    if not tables:
        raise CuefitError(f"The folder {folder} holds no file ending in {', '.join(SUFFIXES)}.")
    return tables


def load_file(
    path: Path, file: str, header: Header, sheet: str | None = None, encoding: str | None = None
) -> Rows:
    """The cells of one file, under its own column names. Errors call it `file`."""
    try:
        check_limit("bytes", path.stat().st_size)
        return _load(path, file, header, sheet, encoding)
    except CuefitError as error:
        raise CuefitError(f"{file}: {error}") from None
    except Exception as error:  # each format's library has its own errors for a damaged file
        raise CuefitError(f"{file}: It cannot be read as {path.suffix} ({error}).") from error


def _load(path: Path, file: str, header: Header, sheet: str | None, encoding: str | None) -> Rows:
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        from cuefit.io.workbook import read_workbook

        return read_workbook(path, file, header, sheet)
    if suffix == ".mat":
        from cuefit.io.matlab import read_matlab

        table = read_matlab(path, header, sheet)
    elif suffix == ".parquet":
        table = _read_parquet(path)
    else:
        return read_text(path, file, header, encoding)
    return rows_of_frame(table, header, file)


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        from pyarrow.parquet import read_metadata
    except ImportError:
        raise missing_extra("parquet", "Reading Parquet") from None
    about = read_metadata(path)
    check_shape(about.num_rows, about.num_columns)
    groups = map(about.row_group, range(about.num_row_groups))
    check_limit("unpacked bytes", sum(group.total_byte_size for group in groups))
    return pd.read_parquet(path)


def rows_of_frame(table: pd.DataFrame, header: Header, file: str = "") -> Rows:
    """A DataFrame's rows, numbered by position: from 0 in Python, and from 1 in a file."""
    check_shape(*table.shape)
    indexed = [name for name in table.index.names if name is not None and name not in table]
    table = table.reset_index(indexed) if indexed else table
    table = (
        header.named(table)
        if header.names
        else table.set_axis(list(map(str, table)), axis="columns")
    )
    first = 1 if file else 0
    return Rows.of(table.set_axis(pd.RangeIndex(first, first + len(table))), file)


def read_table(
    path: str | Path, sheet: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Any table that `read_trials` can open, as it stands: for a preview, or for other data."""
    return read_rows(path, sheet, encoding).table.reset_index(drop=True)


def read_rows(path: str | Path, sheet: str | None = None, encoding: str | None = None) -> Rows:
    """The table of `read_table`, with the row numbers that its file has."""
    (file, found), *others = find_files([path]).items()
    if others:
        raise CuefitError(f"The folder {path} holds several tables. Name the files themselves.")
    table = load_file(found, file, Header(), sheet, encoding).table.dropna(how="all")
    columns = [
        pd.Series(as_condition(column, from_file=True, is_subject=name == "subject"), name=name)
        for name, column in table.items()
    ]
    if columns:
        table = pd.concat(columns, axis="columns").set_axis(table.index)
    return Rows.of(table, file)
