"""JAX, set up once, and the one way in which a function of trials is compiled and run.

A kernel has a fixed size and takes its parameters trial by trial. So one compiled kernel serves
every file, subject, start and constraint, and the cache on disk serves every later run.
"""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache, partial
from math import ceil, inf
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from platformdirs import user_cache_path

from cuefit.errors import CuefitError
from cuefit.io import write_atomically
from cuefit.observer.part import Frozen
from cuefit.sharing import cores_at_hand, side_by_side

# Without this, XLA recomputes a value in every loop that uses it, and kernels take four times as
# long. It has no option for one compilation alone, and reads its flags when JAX first computes.
if "xla_backend_extra_options" not in (flags := os.environ.get("XLA_FLAGS", "")):
    os.environ["XLA_FLAGS"] = f"{flags} --xla_backend_extra_options=xla_cpu_use_multi_output_fusion"
jax.config.update("jax_enable_x64", True)
# A kernel runs for less time than a hand-over between threads takes.
jax.config.update("jax_cpu_enable_async_dispatch", False)
# The sampler calls kernels from XLA's own threads, so that pool, which has a thread for each
# device, needs one to spare. Once JAX has computed, it is too late to ask.
with suppress(RuntimeError):
    jax.config.update("jax_num_cpu_devices", min(os.cpu_count() or 1, 16) + 1)
if jax.config.jax_compilation_cache_dir is None:  # type: ignore[attr-defined]
    jax.config.update("jax_compilation_cache_dir", str(user_cache_path("cuefit") / "kernels"))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

CAPACITY = 1024
"""The rows that one call of a kernel holds on a CPU. An accelerator takes 16 times as many."""
_WORTH_A_CORE = 1e-3
"""The seconds of rows that repay handing them to another thread."""
# Cores go to fits, or else to runs of rows, so a kernel gains nothing from threads of its own.
_ONE_THREAD: dict[str, str | bool] = {"xla_disable_hlo_passes": "cpu-parallel-task-assigner"}
MAX_MAPPINGS = 40_000
"""Linux allows 65,530 stretches of memory, and beyond that XLA crashes. A kernel takes hundreds."""
_MAPPINGS = Path("/proc/self/maps")
_KERNELS: dict[Hashable, "Kernel"] = {}


class Kernel:
    """A function that is compiled once for each size of its arguments, however many threads ask."""

    def __init__(self, key: Hashable, function: Callable[..., Any]) -> None:
        self._key, self._function = key, function
        self._lock = threading.Lock()
        self._by_size: dict[tuple, Any] = {}
        self._last_used = 0.0

    def __call__(self, *arguments: Any) -> Any:
        leaves, structure = jax.tree.flatten(arguments)
        size = tuple(leaf.shape for leaf in leaves)
        self._last_used = time.monotonic()
        if (compiled := self._by_size.get(size)) is None:
            with self._lock:
                if (compiled := self._by_size.get(size)) is None:
                    self._make_room()
                    traced = self._traced(structure, leaves, size)
                    compiled = jax.jit(traced.call).lower(*leaves).compile(_ONE_THREAD)
                    self._by_size[size] = compiled
        return compiled(*leaves)

    @staticmethod
    def _make_room() -> None:
        """Unload the older half of the kernels before they use up the process's mappings."""
        if _MAPPINGS.exists() and _MAPPINGS.read_bytes().count(b"\n") > MAX_MAPPINGS:
            loaded = [each for each in list(_KERNELS.values()) if each._by_size]
            for kernel in sorted(loaded, key=lambda each: each._last_used)[: len(loaded) // 2]:
                kernel._by_size = {}

    def _traced(self, structure: Any, leaves: list[Any], size: tuple) -> jax.export.Exported:
        """JAX's cache spares the compiling, but not the tracing, which takes longer than a fit."""
        about = repr((self._key, size, jax.__version__, jax.default_backend(), _source_digest()))
        folder = Path(jax.config.jax_compilation_cache_dir)  # type: ignore[attr-defined]
        path = folder / f"trace-{hashlib.sha256(about.encode()).hexdigest()}"
        # The digest does not cover a user's own part, which may have changed since.
        lasting = not any(f"{name}(" in about for name in Frozen.users_own)
        if lasting and path.exists():
            return jax.export.deserialize(bytearray(path.read_bytes()))

        def kernel(*leaves: Any) -> Any:
            return self._function(*structure.unflatten(leaves))

        traced = jax.export.export(jax.jit(kernel))(*leaves)
        if lasting:
            with suppress(OSError, CuefitError):  # A cache that cannot be written only costs time.
                folder.mkdir(parents=True, exist_ok=True)
                write_atomically(path, bytes(traced.serialize()), replace=True)
        return traced


def kernel_for(key: Hashable, function: Callable[..., Any]) -> Kernel:
    """The kernel of `function`, which `key` describes in full. It gives arrays in plain tuples."""
    return _KERNELS.setdefault(key, Kernel(key, function))


def row_kernel(
    key: Hashable, function: Callable[..., Any], batch: int
) -> Callable[..., np.ndarray]:
    """`function`, from inputs x rows to outputs x rows, for any number of rows.

    It sees `batch` rows at a time: few enough for its arrays to stay in the processor's cache.
    """
    capacity, worth = CAPACITY // batch * batch, _WORTH_A_CORE
    if jax.default_backend() != "cpu":
        capacity, batch, worth = 16 * capacity, 16 * batch, inf

    def in_batches(inputs: Any, n_rows: Any, *shared: Any) -> Any:
        apply = jax.jit(function)
        n_outputs = apply.eval_shape(inputs[:, :batch], *shared).shape[0]

        def step(number: Any, outputs: Any) -> Any:
            result = apply(jax.lax.dynamic_slice_in_dim(inputs, number * batch, batch, 1), *shared)
            return jax.lax.dynamic_update_slice_in_dim(outputs, result, number * batch, 1)

        return jax.lax.fori_loop(0, -(-n_rows // batch), step, jnp.zeros((n_outputs, capacity)))

    kernel = kernel_for(key, in_batches)
    pace = 0.0  # The seconds that a row took in the last call.

    def call(shared: tuple, part: np.ndarray) -> np.ndarray:
        nonlocal pace
        n_rows, start = part.shape[1], time.perf_counter()
        inputs = np.empty((len(part), capacity))
        inputs[:, :n_rows] = part
        inputs[:, n_rows : n_rows + batch] = part[:, -1:]
        outputs = np.asarray(kernel(inputs, np.int64(n_rows), *shared))[:, :n_rows]
        pace = (time.perf_counter() - start) / max(n_rows, batch)
        return outputs

    def run(rows: np.ndarray, *shared: Any) -> np.ndarray:
        n_rows = rows.shape[1]
        n_cores = int(min(cores_at_hand.get()(), max(pace * n_rows / worth, 1)))
        # Calls hold whole batches, so that no digit depends on the number of cores.
        n_calls = n_cores * ceil(n_rows / capacity / n_cores)
        size = batch * ceil(n_rows / batch / n_calls)
        pieces = [rows[:, first : first + size] for first in range(0, n_rows, size)]
        parts = side_by_side(partial(call, shared), pieces, n_cores)
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    return run


@cache
def _source_digest() -> str:
    package = Path(__file__).parents[1]
    files = sorted([*package.glob("observer/*.py"), *package.glob("likelihood/*.py")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
