"""The sizes past which input is refused before it is loaded."""

from cuefit.errors import CuefitError

LIMITS = {
    "bytes": 1_000_000_000,
    "unpacked bytes": 500_000_000,
    "rows": 10_000_000,
    "columns": 2_000,
    "cells": 200_000_000,
    "worksheet cells": 20_000_000,
}


def check_limit(unit: str, size: int) -> None:
    if size > LIMITS[unit]:
        raise CuefitError(
            f"It has {size:,} {unit}, and the limit is {LIMITS[unit]:,}. "
            "Remove what is not trials, or split the study."
        )


def check_shape(rows: int, columns: int) -> None:
    check_limit("rows", rows)
    check_limit("columns", columns)
    check_limit("cells", rows * columns)
