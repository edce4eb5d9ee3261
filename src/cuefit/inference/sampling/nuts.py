"""One chain of NumPyro's NUTS, on the likelihood that the host evaluates."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import count
from typing import Any, NamedTuple

import jax
import numpy as np
from numpyro.infer.hmc import hmc

from cuefit.errors import CuefitError
from cuefit.inference.fitting import fingerprint
from cuefit.inference.sampling.layout import Hierarchy, Layout
from cuefit.inference.sampling.subject import Cohort, Subject
from cuefit.inference.sampling.transport import Approximation, n_variables, position, positions
from cuefit.observer.parameters import Array

MAX_TREE_DEPTH = 8
LEAST_TO_ADAPT_MASS = 400
"""Fewer warm-up draws estimate the posterior's shape worse than the approximation does."""
_N_CHECKED = 4
_BATCH = 10
"""Transitions between two chances to stop."""

# A compiled sampler serves every chain of its size, so it finds its subjects by a number.
_running: dict[int, Cohort] = {}
_tickets = count()
_compiling = threading.Lock()
# XLA makes callbacks on the threads that it also computes with, and has at least one for each
# device. If chains held them all, the kernels that the chains wait for could never run.
_stepping = threading.Semaphore(max(len(jax.devices("cpu")) - 1, 1))


class Schedule(NamedTuple):
    warmup: int
    draws: int
    target_accept: float
    thinning: int
    """Every so many draws, each trial's log-likelihood is kept."""


def run_chain(
    layout: Layout,
    near: Approximation,
    schedule: Schedule,
    seed: list[int],
    check_stop: Callable[[], None],
) -> dict[str, np.ndarray]:
    """The draws, with the sampler's statistics under ArviZ's names."""
    hierarchy, rng = layout.hierarchy, np.random.default_rng(seed)
    subjects = [Subject(layout, trials) for trials in layout.subjects]
    start = rng.standard_normal(n_variables(hierarchy))
    centres = positions(hierarchy, near, 0 * start[None]).links[0]
    for subject, centre in zip(subjects, centres, strict=True):
        subject.refine(centre)

    batches, n_transitions = [], schedule.warmup + schedule.draws
    with _registered(Cohort(subjects)) as ticket:
        inputs = jax.device_put((hierarchy, near, ticket))
        key = jax.random.key(rng.integers(2**31))
        begin, step = _sampler(start, key, inputs, schedule, dense=not layout.hierarchical)
        with _stepping:
            state = jax.block_until_ready(begin(start, key, inputs))
        if not np.isfinite(state.potential_energy):
            raise CuefitError("The posterior is zero where a chain starts. Widen the priors.")
        for _ in range(0, n_transitions, _BATCH):
            check_stop()
            with _stepping:
                state, batch = jax.block_until_ready(step(state, inputs))
            batches.append(batch)

    kept = {
        name: np.concatenate([batch[name] for batch in batches])[schedule.warmup : n_transitions]
        for name in batches[0]
    }
    found = positions(hierarchy, near, kept.pop("z"))
    pointwise = [
        np.concatenate([each.by_trial(link) for each, link in zip(subjects, links, strict=True)])
        for links in found.links[:: schedule.thinning]
    ]
    return {
        "means": found.means,
        "spreads": np.exp(found.log_spreads),
        "links": found.links,
        "log_likelihood": np.array(pointwise, dtype=np.float32),
        "integration_error": _integration_error(subjects, found.links),
        "reached": np.array([np.isin(layout.links.names, each.links.names) for each in subjects]),
        "n_scored": np.array([len(each.problem.likelihood.scored) for each in subjects]),
        "fingerprint": np.array([fingerprint(each.problem) for each in subjects]),
        **kept,
    }


def _integration_error(subjects: list[Subject], draws: np.ndarray) -> np.ndarray:
    """How much finer integrals change a subject's log-likelihood, between some of the draws.

    A change that is the same at every draw leaves the posterior as it is.
    """
    checked = draws[np.linspace(0, len(draws) - 1, _N_CHECKED).astype(int)].swapaxes(0, 1)
    errors = []
    for subject, links in zip(subjects, checked, strict=True):
        changes = [-subject.by_trial(link).sum() for link in links]
        for place, link in enumerate(links):
            subject.refine(link)
            changes[place] += subject.by_trial(link).sum()
        errors.append(np.ptp(changes))
    return np.array(errors)


@contextmanager
def _registered(cohort: Cohort) -> Iterator[np.int64]:
    ticket = next(_tickets)
    _running[ticket] = cohort
    try:
        yield np.int64(ticket)
    finally:
        del _running[ticket]


def _sampler(z: Array, key: Array, inputs: Any, schedule: Schedule, dense: bool) -> tuple[Any, Any]:
    """The compiled first and further steps."""
    leaves, tree = jax.tree.flatten((z, key, inputs))
    shapes = tuple(jax.ShapeDtypeStruct(each.shape, each.dtype) for each in leaves)
    with _compiling:
        return _compiled_sampler(tree, shapes, schedule.warmup, schedule.target_accept, dense)


@cache
def _compiled_sampler(
    tree: Any, shapes: tuple[Any, ...], warmup: int, target_accept: float, dense: bool
) -> tuple[Any, Any]:
    init_kernel, sample_kernel = hmc(potential_fn_gen=lambda *given: partial(_potential, *given))
    adapts = warmup >= LEAST_TO_ADAPT_MASS

    def begin(z: Array, key: Array, inputs: Any) -> Any:
        return init_kernel(
            z,
            warmup,
            step_size=0.2,
            adapt_mass_matrix=adapts,
            dense_mass=dense and adapts,
            target_accept_prob=target_accept,
            max_tree_depth=MAX_TREE_DEPTH,
            trajectory_length=None,
            model_args=inputs,
            rng_key=key,
        )

    def step(state: Any, inputs: Any) -> tuple[Any, dict[str, Array]]:
        def transition(state: Any, _: None) -> tuple[Any, dict[str, Array]]:
            state = sample_kernel(state, inputs)
            return state, {
                "z": state.z,
                "diverging": state.diverging,
                "energy": state.energy,
                "n_steps": state.num_steps,
                "acceptance_rate": state.accept_prob,
                "step_size": state.adapt_state.step_size,
            }

        return jax.lax.scan(transition, state, length=_BATCH)

    z, key, inputs = jax.tree.unflatten(tree, shapes)
    first = jax.jit(begin).lower(z, key, inputs)
    return first.compile(), jax.jit(step).lower(first.out_info, inputs).compile()


def _potential(hierarchy: Hierarchy, near: Approximation, ticket: Array, z: Array) -> Array:
    at = position(hierarchy, near, z)
    return -at.log_prior - _log_likelihood(at.links, ticket)


@jax.custom_vjp
def _log_likelihood(links: Array, ticket: Array) -> Array:
    return _with_gradient(links, ticket)[0]


def _with_gradient(links: Array, ticket: Array) -> tuple[Array, Array]:
    shapes = jax.ShapeDtypeStruct((), float), jax.ShapeDtypeStruct(links.shape, float)
    return jax.pure_callback(_on_host, shapes, links, ticket)


_log_likelihood.defvjp(_with_gradient, lambda gradient, weight: (weight * gradient, None))


def _on_host(links: Array, ticket: Array) -> tuple[np.float64, np.ndarray]:
    links = np.asarray(links)
    if not np.isfinite(links).all():  # A trajectory has diverged.
        return np.float64(-np.inf), np.zeros(links.shape)
    value, gradient = _running[int(np.asarray(ticket))].evaluate(links)
    return np.float64(value), gradient
