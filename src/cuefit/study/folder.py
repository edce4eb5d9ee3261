"""A results folder: which run it belongs to, and who may write in it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cuefit.errors import CuefitError
from cuefit.io import write_atomically
from cuefit.io.write import PARTIAL_SUFFIX

FORMAT = 1
RUN, RESULT, TRIALS, JOBS = "run.json", "result.json", "trials.json", "jobs"
SUMMARY, STUDY, REPORT = "summary.txt", "study.toml", "report.html"
TABLES = (
    "fits",
    "parameters",
    "comparison",
    "attributions",
    "families",
    "factors",
    "predictive_checks",
    "failures",
    "left_out",
)
# The result comes first: once it is gone, the folder counts as unfinished.
OUTPUTS = (RESULT, TRIALS, *(f"{name}.csv" for name in TABLES), SUMMARY, STUDY, REPORT)


@contextmanager
def claim(
    folder: Path, run: dict[str, Any], overwrite: bool = False, outputs: Sequence[str] = OUTPUTS
) -> Iterator[None]:
    """Hold `folder` for one run, unless it holds another's results or is in use.

    The first of the run's `outputs` is the file that marks it as finished.
    """
    from filelock import FileLock, Timeout

    if folder.exists() and not folder.is_dir():
        raise CuefitError(f"{folder} is a file. --out takes a folder.")
    if not (folder / RUN).exists() and (own := [n for n in outputs if (folder / n).exists()]):
        raise CuefitError(f"{folder} holds a {own[0]} that is not cuefit's. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise CuefitError(f"Another run is writing to {folder}. Wait for it to end.") from None
    with held:
        _take_over(folder, json.loads(json.dumps({"format": FORMAT, **run})), overwrite, outputs)
        for place in (folder, folder / JOBS):
            for leftover in place.glob(f".*{PARTIAL_SUFFIX}"):
                leftover.unlink()
        yield


def _take_over(folder: Path, run: dict[str, Any], overwrite: bool, outputs: Sequence[str]) -> None:
    earlier = read_json(folder, RUN) if (folder / RUN).exists() else {}
    changed = [name for name in run if earlier.get(name) != run[name]]
    if not changed:
        return
    if earlier and earlier.get("kind") != run.get("kind"):
        raise CuefitError(
            f"{folder} holds a {earlier.get('kind', 'fit')}, and this is a "
            f"{run.get('kind', 'fit')}. Choose another folder."
        )
    has_results = (folder / outputs[0]).exists() or any((folder / JOBS).glob("*.json"))
    if earlier and has_results and not overwrite:
        raise CuefitError(
            f"{folder} holds the results of a run that differs in: {', '.join(changed)}. "
            "Choose another folder, or replace them with --overwrite."
        )
    for name in outputs:
        (folder / name).unlink(missing_ok=True)
    write_json(folder, RUN, run)


def write_json(folder: Path, name: str, content: dict[str, Any], indent: int | None = 1) -> None:
    text = json.dumps({"format": FORMAT, **content}, indent=indent)
    write_atomically(folder / name, text + "\n", replace=True)


def read_json(folder: Path, name: str) -> dict[str, Any]:
    path = folder / name
    if not (folder / RUN).is_file():
        raise CuefitError(f"{folder} is not a results folder: it has no {RUN}.")
    if not path.is_file():
        raise CuefitError(f"The run in {folder} is unfinished. Repeat its command to resume it.")
    try:
        content = json.loads(path.read_bytes())
        found = content["format"]
    except (ValueError, KeyError, TypeError):
        raise CuefitError(f"{path} is damaged, or not cuefit's. Fit into a new folder.") from None
    if found != FORMAT:
        raise CuefitError(f"{path} has format {found}, but this cuefit reads format {FORMAT}.")
    return content
