"""A run's hold on its executor and its folder."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from cuefit.study.folder import JOBS, claim
from cuefit.study.jobs import Job, Progress, executor_for, run_jobs
from cuefit.study.settings import RunOptions

RunAll = Callable[[list[Job]], list[Any]]


@contextmanager
def job_runner(
    given: RunOptions,
    out: Path | None,
    run: dict[str, Any],
    outputs: Sequence[str],
    executor: Executor | None,
    progress: Progress,
    cancel: threading.Event | None,
) -> Iterator[RunAll]:
    """Hold the folder and the executor, and give a function that runs jobs on them."""
    with ExitStack() as stack:
        executor = executor or stack.enter_context(executor_for(given.workers, given.scheduler))
        if out:
            stack.enter_context(claim(out, run, given.overwrite, outputs))
        store = out and out / JOBS
        yield partial(run_jobs, executor=executor, store=store, progress=progress, cancel=cancel)
