"""Choosing among the several tables that one file can hold."""

from cuefit.errors import CuefitError, unknown


def the_one(kind: str, wanted: str | None, names: list[str], likely: list[str]) -> str:
    """The table that the user named, or else the only likely one."""
    if wanted is not None:
        if wanted not in names:
            raise unknown(kind, wanted, names)
        return wanted
    if not likely:
        raise CuefitError(f"It has no {kind} that holds a table.")
    if len(likely) > 1:
        raise CuefitError(f"Choose a {kind} with --sheet: {', '.join(likely)}.")
    return likely[0]
