"""From a file's own column names to the standard ones."""

import re
from collections.abc import Iterable

from cuefit.errors import CuefitError
from cuefit.io.options import ReadOptions
from cuefit.trials.table import ASK, RATING, SUBJECT, find_column, is_measured

_PREFIXED = re.compile(r"(stim|resp)_(.*)", re.IGNORECASE | re.DOTALL)
_SPACED = re.compile(r"(stim|resp)[ .-]\w+", re.IGNORECASE)


def is_known(name: str, options: ReadOptions) -> bool:
    """Whether a cell is a name that marks its row as the header."""
    name = _tidy(name).lower()
    own = [*options.rename, *options.disparity.values()]
    return bool(_PREFIXED.match(name) or _SPACED.fullmatch(name)) or name in map(str.lower, own)


def role_of(name: str, options: ReadOptions) -> str:
    """What a file's column will become: "measured", "subject" or "condition"."""
    renamed = {old.lower(): new for old, new in options.rename.items()}
    name = _tidy(name).lower()
    name = renamed.get(name, name)
    return "measured" if is_measured(name) else SUBJECT if name == SUBJECT else "condition"


def standard_names(given: Iterable[str], options: ReadOptions) -> list[str]:
    """Rename as asked, then spell the standard columns in the standard way."""
    names = [_tidy(name) for name in given]
    renamed = {find_column(old, names): new for old, new in options.rename.items()}
    names = [renamed.get(name, name) for name in names]
    if not any(map(_PREFIXED.match, names)):
        names = [f"{name[:4]}_{name[5:]}" if _SPACED.fullmatch(name) else name for name in names]
    names = [_standard_case(name) for name in names]
    cues = {name[5:].lower(): name[5:] for name in names if name.startswith("stim_")}
    cues["unity"] = "unity"
    return _distinct(
        f"resp_{cues.get(name[5:].lower(), name[5:])}" if name.startswith("resp_") else name
        for name in names
    )


def _tidy(name: str) -> str:
    return " ".join(name.replace("\u200b", "").split()).removeprefix("#").strip()


def _standard_case(name: str) -> str:
    """`stim_A` keeps the user's A, whereas `STIM_A` shows that case means nothing."""
    shouted = _PREFIXED.match(name) and not is_measured(name)
    return name.lower() if shouted or name.lower() in (SUBJECT, RATING, ASK) else name


def _distinct(names: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for place, name in enumerate(names, 1):
        if name in kept and (is_measured(name) or name == SUBJECT):
            raise CuefitError(f"Two columns are named {name!r}. Rename or remove one of them.")
        while name in kept:
            name = f"{name}_{place}"
        kept.append(name)
    return kept
