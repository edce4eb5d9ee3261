"""Writing files that are whole or absent, and tables whose text stays text."""

import os
import re
import uuid
from pathlib import Path
from typing import Any

import pandas as pd

from cuefit.errors import CuefitError
from cuefit.io.cells import FORMULA_START, holds_numbers

PARTIAL_SUFFIX = ".partial"


def write_atomically(path: str | Path, content: str | bytes, *, replace: bool = False) -> None:
    """Write a whole file or nothing. Unless `replace`, refuse to change one that exists."""
    path = Path(path)
    data = content.encode() if isinstance(content, str) else content
    if not replace and path.exists():
        if path.is_file() and path.read_bytes() == data:
            return
        raise CuefitError(f"{path} exists already. Remove it, or choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise CuefitError(f"Could not write {path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def write_table(table: pd.DataFrame, path: str | Path, *, replace: bool = False) -> None:
    """Write a CSV file. Text that a spreadsheet would run as a formula gets a leading `'`."""
    safe = table.rename(columns=_as_text)
    for place, (_, column) in enumerate(table.items()):
        if not holds_numbers(column):
            safe.isetitem(place, column.map(_as_text))
    write_atomically(path, safe.to_csv(index=False, lineterminator="\n"), replace=replace)


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA_START, cell) else cell
