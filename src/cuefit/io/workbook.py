"""Excel and OpenDocument workbooks."""

import re
import zipfile
from functools import reduce
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum

from cuefit.io.choice import the_one
from cuefit.io.grid import HEADER_WITHIN, Grid, Header
from cuefit.io.limits import check_limit
from cuefit.trials.rows import Rows

_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Z]+)(\d+)["'][^<>/]*>""")


def read_workbook(path: Path, file: str, header: Header, sheet: str | None) -> Rows:
    _check_size(path)
    with CalamineWorkbook.from_path(path) as book:
        names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        heads = {name: _grid(book, name, HEADER_WITHIN) for name in names}
        known = [name for name in names if header.find_known(heads[name]) is not None]
        likely = known or [name for name in names if heads[name]]
        grid = _grid(book, the_one("sheet", sheet, names, likely), None)
    start = header.first_data_row(grid[:HEADER_WITHIN])
    body = pd.DataFrame(grid[start:], columns=range(len(grid[0]) if grid else 0))
    return header.rows(grid or [[]], start, body, file)


def _grid(book: CalamineWorkbook, name: str, rows: int | None) -> Grid:
    cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
        skip_empty_area=False, nrows=rows, preserve_errors=True
    )
    return [[_plain(cell) for cell in row] for row in cells]


def _plain(cell: Any) -> Any:
    if isinstance(cell, CellError):
        return cell.value
    return None if cell == "" else cell


def _check_size(path: Path) -> None:
    """A small workbook can unpack to gigabytes, or span billions of cells with just two."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_limit("unpacked bytes", sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            height, letters = 0, set()
            for cell in _FILLED_CELL.finditer(archive.read(member)):
                letters.add(cell[1])
                height = max(height, int(cell[2]))
            widths = (reduce(lambda n, letter: 26 * n + letter - 64, each, 0) for each in letters)
            check_limit("worksheet cells", height * max(widths, default=0))
