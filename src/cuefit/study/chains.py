"""The sampler's jobs, one to prepare it and one for each chain, and what is made of them."""

from __future__ import annotations

import base64
import threading
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuefit.analysis import posterior as summaries
from cuefit.errors import CuefitError
from cuefit.inference.sampling.approximation import approximate
from cuefit.inference.sampling.layout import Layout
from cuefit.inference.sampling.nuts import Schedule, run_chain
from cuefit.inference.sampling.transport import Approximation
from cuefit.study.jobs import Cancelled, Job
from cuefit.study.posterior import Posterior
from cuefit.study.running import RunAll
from cuefit.trials.table import SUBJECT, Trials

if TYPE_CHECKING:
    from cuefit.study.sampling import SamplingOptions

# How the statistics of subjects who were sampled apart become those of one chain.
_STATISTICS: dict[str, Any] = {
    "diverging": np.any,
    "energy": np.sum,
    "n_steps": np.max,
    "acceptance_rate": np.mean,
    "step_size": np.min,
}


class _Stop(threading.Event):
    """Ends the chains in this process once nobody waits for them. Elsewhere it is never set."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Stop, ()

    def check(self) -> None:
        if self.is_set():
            raise Cancelled("The run was cancelled.")


def run_chains(
    layouts: Sequence[Layout],
    asked: SamplingOptions,
    thinning: int,
    run: dict[str, Any],
    run_all: RunAll,
) -> list[list[dict[str, np.ndarray]]]:
    """For each layout, the arrays of each chain."""
    stop, schedule = _Stop(), (asked.warmup, asked.draws, asked.target_accept, thinning)
    tuning = ("chains", "draws", "warmup", "target_accept", "fit")
    posterior = {name: value for name, value in run.items() if name not in tuning}
    try:
        jobs = [
            Job(partial(_prepare, each, stop), [posterior, k]) for k, each in enumerate(layouts)
        ]
        prepared = _succeeded(run_all(jobs))
        jobs = [
            Job(
                partial(_chain, each, near, schedule, [k, chain], stop),
                [posterior, schedule, k, chain],
            )
            for k, (each, near) in enumerate(zip(layouts, prepared, strict=True))
            for chain in range(asked.chains)
        ]
        chains = list(map(_unpacked, _succeeded(run_all(jobs))))
    finally:
        stop.set()
    return [chains[first : first + asked.chains] for first in range(0, len(chains), asked.chains)]


def assemble(
    layouts: Sequence[Layout],
    subjects: list[str],
    chains: list[list[dict[str, np.ndarray]]],
    thinning: int,
    notes: list[str],
    run: dict[str, Any],
) -> Posterior:
    stacks = [{name: np.array([c[name] for c in own]) for name in own[0]} for own in chains]
    quantities: list[summaries.Quantity] = []
    effects: list[summaries.Quantity] = []
    tuning = []
    priors: list[tuple[str, Any]] = []
    for place, (layout, stack) in enumerate(zip(layouts, stacks, strict=True)):
        own, unit = (subjects, "") if layout.hierarchical else ([subjects[place]], subjects[place])
        if layout.hierarchical:
            quantities += summaries.population_quantities(layout, stack["means"], stack["spreads"])
        quantities += summaries.subject_quantities(layout, stack["links"], own, stack["reached"][0])
        effects += summaries.effect_quantities(layout, stack["means"], unit)
        tuning.append(_tuning(unit, stack))
        priors += layout.stated.items()

    parameters = summaries.summarised(quantities).drop(columns="p_positive")
    tree = summaries.inference_data(
        quantities,
        {name: join([each[name] for each in stacks], axis=0) for name, join in _STATISTICS.items()},
        np.concatenate([each["log_likelihood"] for each in stacks], axis=-1),
        np.repeat(subjects, np.concatenate([each["n_scored"][0] for each in stacks])),
        thinning,
    )
    efficiency = parameters["ess_bulk"].fillna(1).mean() * thinning / quantities[0].draws.size
    loo = summaries.leave_one_out(tree, min(efficiency, 1.0))
    model = layouts[0].observer.name
    loo.insert(1, "model", model)
    loo["fingerprint"] = np.concatenate([each["fingerprint"][0] for each in stacks])
    owners = [_owner(part) for layout in layouts for part in layout.subjects]
    if None not in owners and len(set(owners)) < len(owners):
        # A comparison's unit is the subject, also where their sessions were sampled apart.
        loo = loo.rename(columns={SUBJECT: "group"}).assign(subject=owners)
    no_effects = pd.DataFrame({"subject": [], "parameter": [], "contrast": [], "scale": []})
    return Posterior(
        notes,
        run,
        model,
        parameters,
        summaries.summarised(effects) if effects else no_effects,
        loo,
        pd.concat(tuning, ignore_index=True),
        pd.DataFrame(list(dict.fromkeys(priors)), columns=["name", "prior"]),
        summaries.to_netcdf(tree),
    )


def _owner(trials: Trials) -> str | None:
    names = set(trials.labels(SUBJECT)) if SUBJECT in trials.conditions else set()
    return names.pop() if len(names) == 1 else None


def _tuning(subject: str, stack: dict[str, np.ndarray]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "subject": subject,
            "chain": np.arange(len(stack["diverging"])),
            "divergences": stack["diverging"].sum(axis=1),
            "step_size": stack["step_size"][:, -1],
            "steps_per_draw": stack["n_steps"].mean(axis=1),
            "integration_error": stack["integration_error"].max(axis=1),
        }
    )


def _prepare(layout: Layout, stop: _Stop) -> str:
    return _packed(approximate(layout, stop.check)._asdict())


def _chain(layout: Layout, near: str, schedule: tuple, seed: list[int], stop: _Stop) -> str:
    start, seed = Approximation(**_unpacked(near)), [layout.options.seed, *seed]
    return _packed(run_chain(layout, start, Schedule(*schedule), seed, stop.check))


def _succeeded(outcomes: list[Any]) -> list[Any]:
    for outcome in outcomes:
        if isinstance(outcome, CuefitError):
            raise outcome
    return outcomes


def _packed(arrays: dict[str, Any]) -> str:
    """Arrays as text, which is how a job's value travels."""
    file = BytesIO()
    np.savez(file, **arrays)
    return base64.b64encode(file.getvalue()).decode()


def _unpacked(text: str) -> dict[str, np.ndarray]:
    return dict(np.load(BytesIO(base64.b64decode(text))))
