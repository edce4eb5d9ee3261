"""This machine's cores as an executor: threads for a short run, and processes for a long one.

Threads start at once and share compiled kernels, but only one of them runs Python at a time. A
process takes seconds to start, so it takes a long queue to call for one. Later runs reuse it.
"""

import os
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import loky

from cuefit.sharing import cores_at_hand

WORTH_A_PROCESS = 5.0
"""Seconds of work that must be waiting for each core."""
_KEPT_FOR = 120.0
_resting: list[tuple[float, loky.ProcessPoolExecutor]] = []
"""Processes without a job, each with the time at which it will end."""
_lock = threading.Lock()


class Cores(Executor):
    """Runs `workers` jobs at a time, by default one for each core. Fewer jobs share them out."""

    def __init__(self, workers: int | None = None) -> None:
        self._workers = workers or loky.cpu_count()
        self._threads = ThreadPoolExecutor(self._workers)
        self._durations: deque[float] = deque(maxlen=25)
        self._n_waiting = self._n_here = 0
        self._busy: set[loky.ProcessPoolExecutor] = set()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        with _lock:
            self._n_waiting += 1
        return self._threads.submit(self._run, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._threads.shutdown(wait, cancel_futures=cancel_futures)
        with _lock:
            abandoned, self._busy = (self._busy, set()) if cancel_futures else ((), self._busy)
        for process in abandoned:
            process.shutdown(wait=False, kill_workers=True)

    def _run(self, work: Callable[[], Any]) -> Any:
        with _lock:
            process = self._process() if self._n_here else None
            self._n_waiting -= 1
            if process:
                self._busy.add(process)
            else:
                self._n_here += 1
        return self._run_in(process, work) if process else self._run_here(work)

    def _run_here(self, work: Callable[[], Any]) -> Any:
        start = time.monotonic()
        cores_at_hand.set(self._share)
        try:
            return work()
        finally:
            with _lock:
                self._n_here -= 1
                self._durations.append(time.monotonic() - start)

    def _share(self) -> int:
        """The workers that each job in this process has, once none is waiting for one."""
        n_jobs = max(self._n_here + self._n_waiting, 1)
        return max((self._workers - len(self._busy)) // n_jobs, 1)

    def _run_in(self, process: loky.ProcessPoolExecutor, work: Callable[[], Any]) -> Any:
        try:
            return process.submit(work).result()
        except loky.BrokenProcessPool:
            # The system may end a process, as it does when memory is short. Its job still counts.
            if not self._release(process):
                raise
            return work()
        finally:
            if self._release(process):
                with _lock:
                    _resting.append((time.monotonic() + _KEPT_FOR, process))

    def _release(self, process: loky.ProcessPoolExecutor) -> bool:
        """Whether the process was still this run's."""
        with _lock:
            held = process in self._busy
            self._busy.discard(process)
            return held

    def _process(self) -> loky.ProcessPoolExecutor | None:
        _resting[:] = [each for each in _resting if each[0] > time.monotonic()]
        typical = statistics.median_low(self._durations or [0.0])
        is_long = typical * self._n_waiting > WORTH_A_PROCESS * self._workers
        if not (_resting or is_long) or not _work_can_move():
            return None
        if _resting:
            return _resting.pop()[1]
        return loky.ProcessPoolExecutor(
            1, timeout=_KEPT_FOR, initializer=_end_with, initargs=(os.getpid(),)
        )


def _work_can_move() -> bool:
    """A user's own part may exist only here, and an accelerator's memory serves one process."""
    import jax

    from cuefit.observer.part import Frozen

    return not Frozen.users_own and jax.default_backend() == "cpu"


def _end_with(parent: int) -> None:
    """Leave no process behind if the program is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
