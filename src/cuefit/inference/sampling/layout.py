"""What is sampled: each subject's links, the population's means, and the spread between them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from scipy.linalg import block_diag, helmert

from cuefit.errors import CuefitError, unknown
from cuefit.inference.options import FitOptions
from cuefit.inference.problem import Problem
from cuefit.inference.sampling import priors
from cuefit.inference.sampling.links import Links
from cuefit.inference.sampling.priors import Prior
from cuefit.inference.space import PRIOR_SPREAD, Space
from cuefit.observer import Observer
from cuefit.trials import Trials

DEFAULT_SPREAD, DEFAULT_EFFECT = "lognormal(0.4, 1)", "normal(0, 1)"


class Cell(NamedTuple):
    """One parameter at one level of each condition that has an effect on it."""

    base: str
    levels: dict[str, str]
    place: int
    """Of its link."""

    @property
    def name(self) -> str:
        return self.base + "".join(f"[{column}={level}]" for column, level in self.levels.items())


class Hierarchy(NamedTuple):
    """Each subject's links are Gaussian around `design @ means`.

    Their covariance is the sum of `patterns`, each times the square of its spread. Without any
    pattern there is one subject, whose links are the means.
    """

    design: np.ndarray
    """Subjects x links x means."""
    patterns: np.ndarray
    mean_priors: Prior
    spread_priors: Prior


@dataclass(frozen=True)
class Layout:
    """Everything that a sampler's job needs."""

    subjects: Sequence[Trials]
    observer: Observer
    options: FitOptions
    links: Links
    hierarchy: Hierarchy
    cells: list[Cell]
    cell_design: np.ndarray
    """Cells x means."""
    spreads: list[str]
    stated: dict[str, str] = field(default_factory=dict)
    """Every name that takes a prior, with the prior that it has."""

    @property
    def hierarchical(self) -> bool:
        return bool(self.spreads)


def single_layout(
    trials: Trials, observer: Observer, options: FitOptions, given: Mapping[str, str]
) -> Layout:
    """One subject, with an independent prior for every free parameter."""
    space = _space(trials, observer, options)
    links, chosen = Links.of(space), _Chooser(given, space)
    found = [chosen.typical(place, name) for place, name in enumerate(links.names)]
    cells = [_cell(links, place, options, {}) for place in range(len(space))]
    same = np.eye(len(space))
    hierarchy = Hierarchy(same[None], same[None][:0], priors.stacked(found), priors.stacked([]))
    return Layout([trials], observer, options, links, hierarchy, cells, same, [], chosen.stated)


def population_layout(
    whole: Trials,
    subjects: Sequence[Trials],
    observer: Observer,
    options: FitOptions,
    between: Mapping[str, Sequence[str]],
    given: Mapping[str, str],
) -> Layout:
    """A population. `between` names the groups that act on a parameter; a split acts within.

    Every combination of levels has its own mean: the parameter's overall mean, plus effects that
    sum to zero. A subject keeps one offset through all levels, and has a further one in each.
    """
    space = _space(whole, observer, options)
    links, chosen = Links.of(space), _Chooser(given, space)
    bases = np.array([each.named.base for each in links.coordinates])
    cells: list[Cell] = []
    blocks, mean_priors, patterns = [], [], {}
    membership = np.zeros((len(subjects), len(bases)), dtype=int)
    for base in dict.fromkeys(bases.tolist()):
        own, columns = bases == base, between.get(base, ())
        groups = [tuple(each.labels(column)[0] for column in columns) for each in subjects]
        first, places = len(cells), np.flatnonzero(own).tolist()
        for group, place in product(sorted(set(groups)), places):
            membership[[each == group for each in groups], place] = len(cells)
            cells.append(_cell(links, place, options, dict(zip(columns, group, strict=True))))
        n_cells = len(cells) - first
        # Scaled so that the difference between any two cells has the prior of an effect.
        blocks.append(np.column_stack([np.ones(n_cells), helmert(n_cells).T / np.sqrt(2)]))
        mean_priors.append(chosen.typical(places[0], base))
        mean_priors += [chosen.effect(f"effect_{base}") for _ in range(n_cells - 1)]
        patterns[f"spread_{base}"] = np.outer(own, own) * 1.0
        if len(places) > 1:
            patterns[f"spread_within_{base}"] = np.diag(own) * 1.0
    cell_design, spreads = block_diag(*blocks), list(patterns)
    hierarchy = Hierarchy(
        cell_design[membership],
        np.array(list(patterns.values())),
        priors.stacked(mean_priors),
        priors.stacked([chosen.spread(name) for name in spreads]),
    )
    return Layout(
        subjects, observer, options, links, hierarchy, cells, cell_design, spreads, chosen.stated
    )


def check_names(
    layouts: Sequence[Layout], given: Mapping[str, str], effects: Sequence[str]
) -> None:
    """Refuse priors and effects that nothing took up."""
    free = dict.fromkeys(cell.base for layout in layouts for cell in layout.cells)
    for name in effects:
        if name not in free:
            raise unknown("free parameter", name, free)
    takers = free | dict.fromkeys(name for layout in layouts for name in layout.stated)
    for name in given:
        if name not in takers:
            raise unknown("name for a prior", name, takers)


def _space(trials: Trials, observer: Observer, options: FitOptions) -> Space:
    space = Problem(trials, observer, options).space
    if not len(space):
        raise CuefitError(f"{observer.name} has no free parameter left to sample.")
    return space


def _cell(links: Links, place: int, options: FitOptions, levels: dict[str, str]) -> Cell:
    name, base = links.coordinates[place].named[:2]
    if name != base:
        column = options.split[base]
        levels = levels | {column: name[len(f"{base}[{column}=") : -1]}
    return Cell(base, levels, place)


class _Chooser:
    """Gives the user's prior for a name, or else the default, and notes which it was."""

    def __init__(self, given: Mapping[str, str], space: Space) -> None:
        self.given, self.links = given, Links.of(space)
        self.centres = self.links.at(space.centre, margin=0.5)
        self.stated: dict[str, str] = {}

    def typical(self, place: int, name: str) -> Prior:
        link = self.links.only([place])
        if text := self.given.get(name, self.given.get(link.coordinates[0].named.base)):
            return self._made(name, text, partial(priors.on_value, link=link))
        default = stats.norm(self.centres[place], PRIOR_SPREAD)
        low, middle, high = link.values(default.ppf([[0.025], [0.5], [0.975]]))[0][:, 0]
        self.stated[name] = f"default: median {middle:.3g}, 95% from {low:.3g} to {high:.3g}"
        return priors.on_link(default)

    def spread(self, name: str) -> Prior:
        return self._made(name, self.given.get(name, DEFAULT_SPREAD), priors.on_log)

    def effect(self, name: str) -> Prior:
        def centred(distribution: Any) -> Prior:
            if distribution.dist.name != "norm" or distribution.mean():
                raise CuefitError("An effect takes normal(0, sd), which favours no level.")
            return priors.on_link(distribution)

        return self._made(name, self.given.get(name, DEFAULT_EFFECT), centred)

    def _made(self, name: str, text: str, tabulate: Callable[[Any], Prior]) -> Prior:
        distribution, self.stated[name] = priors.parse(name, text), text
        try:
            return tabulate(distribution)
        except CuefitError as error:
            raise CuefitError(f"The prior of {name} cannot be {text}. {error}") from None
