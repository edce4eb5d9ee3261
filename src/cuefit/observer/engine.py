"""JAX, set up once, and the one way in which a function of trials is compiled and run.

A kernel has a fixed size and takes its parameters trial by trial. So one compiled kernel serves
every file, subject, start and constraint, and the cache on disk serves every later run.
"""

import os
import threading
from collections.abc import Callable, Hashable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from platformdirs import user_cache_path

# Without this, XLA recomputes a value in every loop that uses it, and kernels take four times as
# long. It has no option for one compilation alone, and reads its flags when JAX first computes.
if "xla_backend_extra_options" not in (flags := os.environ.get("XLA_FLAGS", "")):
    os.environ["XLA_FLAGS"] = (
        f"{flags} --xla_backend_extra_options=xla_cpu_use_multi_output_fusion=true"
    )
jax.config.update("jax_enable_x64", True)
# A kernel runs for less time than a hand-over between threads takes.
jax.config.update("jax_cpu_enable_async_dispatch", False)
if jax.config.jax_compilation_cache_dir is None:
    jax.config.update("jax_compilation_cache_dir", str(user_cache_path("cuefit") / "kernels"))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

CAPACITY = 1024
"""The rows that one call of a kernel holds."""

# Fits run side by side, one to a core, so a kernel gains nothing from threads of its own.
_ONE_THREAD = {"xla_disable_hlo_passes": "cpu-parallel-task-assigner"}
_compiled: dict[Hashable, Any] = {}
_compiling: dict[Hashable, threading.Lock] = {}


def compiled(key: Hashable, function: Callable[..., Any], *arguments: Any) -> Any:
    """Run `function`, compiling it once for each `key` and size, however many threads ask."""
    key = (key, *(np.shape(each) for each in jax.tree.leaves(arguments)))
    if key not in _compiled:
        with _compiling.setdefault(key, threading.Lock()):
            if key not in _compiled:
                _compiled[key] = jax.jit(function).lower(*arguments).compile(_ONE_THREAD)
    return _compiled[key](*arguments)


def run_rows(
    key: Hashable, function: Callable[..., Any], rows: np.ndarray, *shared: Any, batch: int
) -> np.ndarray:
    """Apply `function`, from inputs x rows to outputs x rows, to any number of rows.

    It sees `batch` rows at a time: few enough for its arrays to stay in the processor's cache.
    """

    def in_batches(inputs: Any, n_rows: Any, *shared: Any) -> Any:
        size = batch if jax.default_backend() == "cpu" else CAPACITY
        apply = jax.jit(function)
        n_outputs = apply.eval_shape(inputs[:, :size], *shared).shape[0]

        def step(number: Any, outputs: Any) -> Any:
            result = apply(jax.lax.dynamic_slice_in_dim(inputs, number * size, size, 1), *shared)
            return jax.lax.dynamic_update_slice_in_dim(outputs, result, number * size, 1)

        return jax.lax.fori_loop(0, -(-n_rows // size), step, jnp.zeros((n_outputs, CAPACITY)))

    parts = []
    for first in range(0, rows.shape[1], CAPACITY):
        part = rows[:, first : first + CAPACITY]
        n_rows = part.shape[1]
        inputs = np.empty((len(rows), CAPACITY))
        inputs[:, :n_rows] = part
        inputs[:, n_rows:] = part[:, -1:]
        outputs = compiled(key, in_batches, inputs, np.int64(n_rows), *shared)
        parts.append(np.asarray(outputs)[:, :n_rows])
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
