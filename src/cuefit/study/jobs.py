"""Running fits, folds, bootstraps and recoveries on any executor, keeping each as it ends."""

import hashlib
import json
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias

from cuefit import __version__
from cuefit.errors import CuefitError, missing_extra
from cuefit.io import write_atomically

Progress: TypeAlias = Callable[[int, int], object] | bool
"""A function of the jobs done and their total; or whether to draw a bar on a terminal."""


class Cancelled(CuefitError):
    """The caller asked a run to stop."""


@dataclass(frozen=True)
class Job:
    """`work` is picklable and returns JSON values; `inputs` is JSON for all they depend on."""

    work: Callable[[], Any]
    inputs: Any

    def file_in(self, store: Path) -> Path:
        """Named by a hash, so that no stale result is reused and no user's text is a path."""
        text = json.dumps([self.inputs, package_versions()], sort_keys=True)
        return store / f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.json"


@cache
def package_versions() -> dict[str, str]:
    return {"cuefit": __version__} | {name: version(name) for name in ("jax", "numpy", "scipy")}


@contextmanager
def executor_for(workers: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """A Dask cluster, or else this machine's cores."""
    if scheduler is None:
        from cuefit.study.cores import Cores

        pool = Cores(workers)
        try:
            yield pool
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("cluster", "--scheduler") from None
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CuefitError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        yield client.get_executor(pure=False)


def run_jobs(
    jobs: Sequence[Job],
    executor: Executor,
    store: Path | None = None,
    progress: Progress = False,
    cancel: threading.Event | None = None,
) -> list[Any]:
    """Each job's value, in order, or the `CuefitError` that it raised.

    Values are written to `store` as they arrive, and those found there are not computed again.
    """
    values = _stored(jobs, store) if store else {}
    pending: dict[Future, int] = {}
    finished: SimpleQueue[Future] = SimpleQueue()
    try:
        for place, job in enumerate(jobs):
            if place not in values:
                future = executor.submit(_attempt, job.work)
                pending[future] = place
                future.add_done_callback(finished.put)
        with _reporter(progress) as report:
            report(len(values), len(jobs))
            while pending:
                future = _next(finished, cancel)
                place, outcome = pending.pop(future), future.result()
                if store and isinstance(outcome, str):
                    write_atomically(jobs[place].file_in(store), outcome, replace=True)
                values[place] = json.loads(outcome) if isinstance(outcome, str) else outcome
                report(len(values), len(jobs))
    finally:
        for future in pending:
            future.cancel()
    return [values[place] for place in range(len(jobs))]


def _attempt(work: Callable[[], Any]) -> str | CuefitError:
    """Every value passes through JSON, so that fresh and resumed runs cannot differ."""
    try:
        return json.dumps(work())
    except CuefitError as error:
        return error


def _stored(jobs: Sequence[Job], store: Path) -> dict[int, Any]:
    values = {}
    for place, job in enumerate(jobs):
        try:
            values[place] = json.loads(job.file_in(store).read_bytes())
        except (FileNotFoundError, ValueError):
            continue
    return values


def _next(finished: SimpleQueue[Future], cancel: threading.Event | None) -> Future:
    while not (cancel and cancel.is_set()):
        try:
            return finished.get(timeout=0.1)
        except Empty:
            continue
    raise Cancelled("The run was cancelled.")


@contextmanager
def _reporter(progress: Progress) -> Iterator[Callable[[int, int], object]]:
    if callable(progress):
        yield progress
    elif progress and sys.stderr.isatty():
        from rich import console
        from rich import progress as bars

        with bars.Progress(console=console.Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Computing")
            yield lambda done, total: bar.update(task, completed=done, total=total)
    else:
        yield lambda done, total: None
