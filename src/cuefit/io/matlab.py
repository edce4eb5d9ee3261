"""MATLAB tables, matrices and structs of columns."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matio import load_from_mat, whosmat

from cuefit.errors import CuefitError
from cuefit.io.choice import the_one
from cuefit.io.grid import Header
from cuefit.io.limits import check_limit


def read_matlab(path: Path, header: Header, variable: str | None) -> pd.DataFrame:
    check_limit("cells", sum(math.prod(shape) for shape, _ in whosmat(path).values()))
    tables = {
        name: table
        for name, value in load_from_mat(path).items()
        if not name.startswith("__") and (table := _as_table(value)) is not None
    }
    known = [name for name in tables if any(map(header.is_known, map(str, tables[name].columns)))]
    fitting = [name for name in tables if tables[name].shape[1] == len(header.names)]
    name = the_one("variable", variable, list(tables), known or fitting or list(tables))
    if isinstance(tables[name].columns, pd.RangeIndex) and not header.names:
        raise CuefitError(
            f"The matrix {name} has {tables[name].shape[1]} columns. Name them with --columns."
        )
    return tables[name]


def _as_table(value: Any) -> pd.DataFrame | None:
    if isinstance(value, pd.DataFrame):
        return value
    if not isinstance(value, np.ndarray):
        return None
    if value.dtype.names:
        fields = {name: _as_column(value[name]) for name in value.dtype.names}
        length = max(map(len, fields.values()))
        return pd.DataFrame({name: cells for name, cells in fields.items() if len(cells) == length})
    is_matrix = value.ndim == 2 and min(value.shape) > 1 and value.dtype.kind in "fiub"
    return pd.DataFrame(value) if is_matrix else None


def _as_column(field: np.ndarray) -> list[Any]:
    """A field of a struct array, or the vector in a field of a single struct."""
    cells = np.ravel(field.item() if field.size == 1 else field)
    return [np.ravel(cell)[0] if np.size(cell) == 1 else cell for cell in cells]
