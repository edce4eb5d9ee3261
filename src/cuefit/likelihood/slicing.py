"""How a term is sliced: along which measurement, and what is solved for rather than summed."""

from collections.abc import Sequence

from cuefit.likelihood import cuts
from cuefit.likelihood.task import Report, any_pinned, in_order
from cuefit.observer.decisions import RatingEdge, Threshold
from cuefit.observer.outcomes import Conditions
from cuefit.observer.parameters import Array
from cuefit.observer.percept import FUSED, SEGREGATED, Aim
from cuefit.observer.senses import Senses


def follows_second(reports: Sequence[Report], spreads: Sequence[Array]) -> Array:
    """Whether the first report follows the second measurement most, so slices run along that."""
    if len(spreads) == 2 and reports and reports[0].aim.structure == FUSED:
        return spreads[1] < spreads[0]
    return bool(reports and reports[0].aim.channel)


def is_slanted(senses: Senses, reports: Sequence[Report], gates: Conditions) -> bool:
    """Whether slices run across both measurements.

    Under a known noise law an estimate may all but ignore its own measurement, and then one slice
    along that holds the whole report. It never ignores both.
    """
    if senses.assumes_constant_noise or not senses.is_a_pair or len(reports) != 1:
        return False
    [(form, aim, *_)] = reports
    return not (form.sharp or aim.structure == SEGREGATED or cutting_gates(senses, reports, gates))


def cutting_gates(senses: Senses, reports: Sequence[Report], gates: Conditions) -> Conditions:
    """The thresholds that can be solved for in each slice. None, if any edge needs smoothing."""
    found = tuple(each for each in gates if isinstance(each[0], Threshold))
    reports = in_order(reports)
    signals = {decision.signal for decision, _ in found if decision.signal}
    # Edges run along the slices where a lone location has next to no motor noise, and where a
    # rating's edge grazes the top of the odds. Smoothing then saves a table's costly slices.
    runs_along = [each.form.discrete for each in reports] == [False]
    runs_along |= any(isinstance(decision, RatingEdge) for decision, _ in found)
    solvable = (
        len(signals) == 1
        and cuts.has_one_peak(senses, *signals)
        and not any_pinned(reports)
        and (senses.gaussian or not runs_along)
        and not any(
            each.form.discrete and not is_same(each.aim, reports[0].aim) for each in reports
        )
    )
    return found if solvable else ()


def is_smoothed(reports: Sequence[Report], gates: Conditions) -> bool:
    """Whether an edge is smoothed over the slices' spacing, which must then be even."""
    return any(isinstance(decision, Threshold) for decision, _ in gates) or any(
        each.form.discrete and not is_same(each.aim, in_order(reports)[0].aim) for each in reports
    )


def can_be_pieced(senses: Senses, reports: Sequence[Report], gates: Conditions) -> bool:
    """Whether slices may crowd where a peaked prior or a noise law bends the estimates."""
    return not senses.gaussian and not is_smoothed(reports, gates)


def has_corners(senses: Senses, reports: Sequence[Report], gates: Conditions) -> bool:
    """Whether a gate's edge meets that of a discrete report."""
    is_cut = senses.is_a_pair and bool(cutting_gates(senses, reports, gates))
    return is_cut and bool(reports) and all(each.form.discrete for each in reports)


def has_inner_nodes(senses: Senses, reports: Sequence[Report], gates: Conditions) -> bool:
    uncut = tuple(each for each in gates if each not in cutting_gates(senses, reports, gates))
    return not any_pinned(reports) and not is_plain_interval(reports, uncut)


def is_plain_interval(reports: Sequence[Report], gates: Conditions) -> bool:
    """Whether all that is asked of a slice is that it lie between two roots."""
    return not gates and all(
        each.form.sharp and each.form.discrete and is_same(each.aim, reports[0].aim)
        for each in reports
    )


def is_same(first: Aim, second: Aim) -> bool:
    return first == second or first.structure == second.structure == FUSED
