"""Every threshold between an eye trace and a trial's reports."""

from dataclasses import dataclass, fields
from typing import Literal, get_args

from cuefit.errors import CuefitError, unknown

Calibration = Literal["auto", "line", "published", "none"]
Labelling = Literal["nearest", "order"]


@dataclass(frozen=True)
class SaccadeRules:
    """Thresholds in degrees and milliseconds. The defaults are those of Mohl et al. 2020.

    Parameters
    ----------
    smoothing_ms
        Width of the moving average of position.
    onset_speed
        Degrees per second that a saccade must exceed.
    offset_speed
        A saccade reaches out to where the speed is below this.
    merge_ms
        Fast runs closer together than this are one saccade.
    settle_ms
        The endpoint is read this long after the saccade.
    least_amplitude
        Smaller movements are no saccades.
    blink_position
        A vertical position past this is a blink.
    bridged_gap_ms
        Shorter losses of signal are interpolated. Longer ones count as movement.
    longest_gap_ms
        A trial is dropped if the signal is lost for longer while the subject responds.
    late_ms
        A saccade counts if it ends between the go cue and this long after the trial's end.
    early_ms
        A trial needs a saccade that starts between this long before the go cue and its end.
    corrective
        Of consecutive endpoints at most this far apart horizontally, the earlier is dropped.
    sharp_cue
        The cue that is located best. It calibrates the tracker and is labelled first.
    calibration
        line: invert a line fitted to each recording's sharp-cue trials. published: the same,
        with the offset not divided by the gain, as in Mohl's endpoints. none: leave them.
        auto: published for Mohl's MATLAB tables, line for any other.
    calibration_limit
        Targets this far out, or further, are left out of that line.
    label
        nearest: each target takes its nearest endpoint, which flatters accuracy.
        order: the first endpoint is the sharp cue's and the second the other's.
    second_within
        When both targets are nearest to one endpoint, the other cue takes its second nearest,
        if within this distance. Otherwise the trial is a single saccade.
    most_saccades
        Drop trials with more saccades than this. By default they keep two.
    least_duration_ms
        A two-cue trial must last longer than this past the go cue.
    ignore_window
        Keep two-cue trials on which the gaze entered no target window, where that is recorded.
    outlier_sd
        Drop errors this many SD from the mean of a recording and cue, which flatters
        accuracy; inf keeps them all.
    """

    smoothing_ms: float = 30
    onset_speed: float = 50
    offset_speed: float = 25
    merge_ms: float = 30
    settle_ms: float = 30
    least_amplitude: float = 1
    blink_position: float = 35
    bridged_gap_ms: float = 20
    longest_gap_ms: float = 400
    late_ms: float = 200
    early_ms: float = 100
    corrective: float = 3
    sharp_cue: str = "visual"
    calibration: Calibration = "auto"
    calibration_limit: float = 30
    label: Labelling = "nearest"
    second_within: float = 12
    most_saccades: int | None = None
    least_duration_ms: float = 600
    ignore_window: bool = False
    outlier_sd: float = 3

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, int | float) and not value >= 0:
                raise CuefitError(f"{field.name} is {value}. Give a number of at least 0.")
        if self.offset_speed > self.onset_speed:
            raise CuefitError("offset_speed is above onset_speed. Lower it, or raise onset_speed.")
        for name, choices in (("calibration", Calibration), ("label", Labelling)):
            if getattr(self, name) not in get_args(choices):
                raise unknown(name, getattr(self, name), get_args(choices))
