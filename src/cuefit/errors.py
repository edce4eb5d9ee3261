"""The one error that users see, and the wording shared by its messages."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class CuefitError(ValueError):
    """A problem that the user can mend. Its message names the cause and the remedy."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> CuefitError:
    """The error for a name that is not among `valid`, pointing to the nearest that is."""
    choices = list(valid)
    nearest = get_close_matches(name.lower(), choices, n=1, cutoff=0.4)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return CuefitError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")


def missing_extra(extra: str, purpose: str) -> CuefitError:
    """The error for an optional dependency that is not installed."""
    return CuefitError(
        f"{purpose} needs the '{extra}' extra. "
        f'In the cuefit source folder, run: pip install ".[{extra}]"'
    )


def listing(names: Sequence[str], most: int | None = None) -> str:
    """Names as in a sentence: a, b and c. Those past the first `most` are only counted."""
    if most is not None and len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
