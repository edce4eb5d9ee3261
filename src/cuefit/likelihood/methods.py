"""For each term the fastest integrator that is exact for it, and the rule that it begins with."""

from enum import Enum, auto

from cuefit.likelihood import cloud
from cuefit.likelihood.rules import N_HERMITE, GridRule, PanelRule, Rule
from cuefit.likelihood.slicing import can_be_pieced, has_corners, has_inner_nodes
from cuefit.likelihood.task import Task, any_pinned, gates_of, reports_of
from cuefit.observer.decisions import Soft, Threshold
from cuefit.observer.gaussian import structures_of
from cuefit.observer.outcomes import Outcome
from cuefit.observer.percept import AVERAGED
from cuefit.observer.readouts import PosteriorMass

OUTER, INNER = 0, 1


class Method(Enum):
    GUESS = auto()
    CLOSED_FORM = auto()
    THRESHOLD = auto()
    THRESHOLD_IN_BIN = auto()
    SOFT = auto()
    SLICES = auto()
    TABLE = auto()
    CLOUD = auto()


def method_for(task: Task, term: Outcome) -> Method:
    senses, gates, reports = task.senses, gates_of(term), reports_of(task, term)
    if not gates and not reports:
        return Method.GUESS
    if not senses.gaussian:
        return Method.SLICES if reports else Method.TABLE
    aims = [each.aim for each in reports]
    discrete = [each.aim for each in reports if each.form.discrete]
    if AVERAGED not in dict(aims) and not isinstance(senses.readout, PosteriorMass):
        structures = structures_of(senses.layout, senses.pairs)
        sources = {each for s, channel in discrete for each in structures[s] if channel in each}
        if not gates and len(sources) == len(discrete):
            return Method.CLOSED_FORM
        decisions = [decision for decision, _ in gates]
        if senses.is_a_pair and len({each.signal for each in decisions}) == 1:
            if not (others := [each for each in decisions if not isinstance(each, Threshold)]):
                if not discrete:
                    return Method.THRESHOLD
                if len(reports) == 1 and reports[0].form.sharp and len(set(decisions)) == 1:
                    return Method.THRESHOLD_IN_BIN
            elif not discrete and [isinstance(each, Soft) for each in others] == [True]:
                return Method.SOFT
    return Method.SLICES if senses.is_a_pair or len(senses.layout) == 1 else Method.CLOUD


def rule_for(task: Task) -> tuple[Rule, int]:
    """The task's quadrature rule, and how many panels fit the processor's cache together.

    A kernel's many arrays evict each other there if their size is a multiple of 4 KB.
    """
    methods = {method_for(task, term) for term in task.terms}
    axes = tuple(sorted({axis for term in task.terms for axis in _axes_of(task, term)}))
    if Method.CLOUD in methods:
        is_smooth = len(task.forms) == 1 and not any(map(gates_of, task.terms))
        n_strong, panel = cloud.n_disparities(task.senses), nodes_per_panel(task)
        rule = GridRule(axes, n_strong, N_HERMITE - is_smooth, panel)
        if any(cloud.is_lined(task.senses, reports_of(task, t), gates_of(t)) for t in task.terms):
            hides = any(form.discrete for form in task.forms)
            rule = GridRule(axes, 1 + hides, N_HERMITE + 2 - hides, panel)
        return rule, 2016 // panel
    batch = 256 if len(axes) < 2 else 36
    if methods & {Method.SLICES, Method.THRESHOLD_IN_BIN}:
        batch = 60 if len(axes) < 2 else 28
    elif Method.TABLE in methods:
        batch = 96
    # Corners, and the edges of a second discrete report, are smoothed, which takes more nodes.
    cornered = Method.SLICES in methods and any(
        has_corners(task.senses, reports_of(task, term), gates_of(term)) for term in task.terms
    )
    least = int(cornered or sum(form.discrete for form in task.forms) > 1)
    is_local = OUTER in axes and all(
        can_be_pieced(task.senses, reports_of(task, term), gates_of(term)) for term in task.terms
    )
    return PanelRule(axes, least, is_local), batch


def nodes_per_panel(task: Task) -> int:
    """Of a grid rule. Each panel of a focused one first has to find its place."""
    return 288 if any(cloud.is_focused(reports_of(task, term)) for term in task.terms) else 72


def _axes_of(task: Task, term: Outcome) -> tuple[int, ...]:
    """The axes along which this term's integral can be refined."""
    method, gates, reports = method_for(task, term), gates_of(term), reports_of(task, term)
    pinned = any_pinned(reports)
    if method in (Method.THRESHOLD, Method.SOFT):
        outer = not pinned and gates[0][0].signal == "odds"
        return (OUTER,) * outer + (INNER,) * (method is Method.SOFT)
    if method is Method.THRESHOLD_IN_BIN:
        return (OUTER,)
    if method is Method.SLICES:
        inner = has_inner_nodes(task.senses, reports, gates)
        return (OUTER,) * (len(task.senses.layout) == 2) + (INNER,) * inner
    return tuple(range(cloud.n_axes(task.senses, reports, gates))) if method is Method.CLOUD else ()
