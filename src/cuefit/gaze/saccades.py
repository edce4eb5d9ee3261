"""From recordings to a trial table, with an account of every trial that is not in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuefit.errors import CuefitError, unknown
from cuefit.gaze.detect import Detection, detect
from cuefit.gaze.label import assign, calibration_line, without_corrections
from cuefit.gaze.rules import SaccadeRules
from cuefit.gaze.traces import END, ENTERED, GO, Recording

REASONS = (
    "no stimulus",
    "no go cue",
    "signal lost",
    "no saccade",
    "too short",
    "no target window",
    "too many saccades",
    "outlier",
)


@dataclass(frozen=True)
class Saccades:
    """What was found in some recordings.

    `all_trials` has a row per trial, and in `dropped` the first rule that it failed, or "".
    `endpoints` has a row per saccade of a response: its `session`, `trial`, `row` in `all_trials`,
    `start`, `end`, recalibrated `x`, `y`, and `report`: a cue, "both" or "". `traces` has each
    trial's recalibrated samples, and `calibration` each recording's line.
    """

    all_trials: pd.DataFrame
    endpoints: pd.DataFrame
    traces: list[np.ndarray]
    calibration: pd.DataFrame
    rules: SaccadeRules

    @property
    def trials(self) -> pd.DataFrame:
        """The trials that passed every rule, ready for `cuefit.fit`."""
        kept = self.all_trials[self.all_trials["dropped"] == ""]
        extra = ["dropped", GO, END, ENTERED]
        return kept.drop(columns=extra, errors="ignore").reset_index(drop=True)

    @property
    def dropped(self) -> pd.Series:
        """How many trials each rule dropped, in the order in which they apply."""
        return self.all_trials["dropped"].value_counts().reindex(REASONS, fill_value=0)

    def summary(self) -> str:
        """What was read and dropped, and what the table's accuracy owes to the true targets."""
        kept = self.trials
        scale, shift = self.calibration["scale"], self.calibration["shift"]
        lines = [
            f"Recordings: {len(self.calibration)}. Trials: {len(self.all_trials):,}. Dropped:",
            *(f"  {reason:<18}{count:>7,}" for reason, count in self.dropped.items()),
            f"Kept {len(kept):,}, of which {(kept['n_saccades'] > 2).sum():,} had three or more "
            "saccades.",
            f"Calibration ({', '.join(self.calibration['method'].unique())}): scale "
            f"{scale.min():.2f} to {scale.max():.2f}, "
            f"shift {shift.min():z.2f} to {shift.max():z.2f}°.",
        ]
        if self.rules.label == "nearest" or np.isfinite(self.rules.outlier_sd):
            lines.append(
                "Labels or filters used the true targets, which flatters accuracy. "
                "To avoid it: --label order --outlier-sd inf"
            )
        return "\n".join(lines)


def find_saccades(recordings: Sequence[Recording], rules: SaccadeRules | None = None) -> Saccades:
    """Detect, recalibrate, label and filter, one recording at a time."""
    if not recordings:
        raise CuefitError("There are no recordings. Name at least one file of eye traces.")
    rules = rules or SaccadeRules()
    cues = _cues(recordings, rules.sharp_cue)
    _refuse_repeats(recordings)
    parts = [_one_recording(recording, cues, rules) for recording in recordings]
    firsts = np.cumsum([0, *(len(part.all_trials) for part in parts)])
    endpoints = [
        part.endpoints.assign(row=part.endpoints["row"] + first)
        for part, first in zip(parts, firsts[:-1], strict=True)
    ]
    return Saccades(
        pd.concat([part.all_trials for part in parts], ignore_index=True),
        pd.concat(endpoints, ignore_index=True),
        [trace for part in parts for trace in part.traces],
        pd.concat([part.calibration for part in parts], ignore_index=True),
        rules,
    )


def _cues(recordings: Sequence[Recording], sharp: str) -> list[str]:
    """The two cues, the sharp one first."""
    columns = dict.fromkeys(name for recording in recordings for name in recording.trials)
    cues = [name.removeprefix("stim_") for name in columns if name.startswith("stim_")]
    if len(cues) != 2:
        raise CuefitError(f"Saccades are labelled for two cues, but there are: {', '.join(cues)}.")
    if sharp not in cues:
        raise CuefitError(f"{unknown('cue', sharp, cues)} Name the sharper one with --sharp-cue.")
    return sorted(cues, key=lambda cue: cue != sharp)


def _refuse_repeats(recordings: Sequence[Recording]) -> None:
    keys = pd.concat(each.trials.filter(["subject", "session", "trial"]) for each in recordings)
    for repeated in keys[keys.duplicated()].head(1).itertuples():
        raise CuefitError(
            f"Trial {repeated.trial} of session {repeated.session} is given twice. "
            "Name each file once, and give each recording its own session name."
        )


def _one_recording(recording: Recording, cues: list[str], rules: SaccadeRules) -> Saccades:
    trials = recording.trials.copy()
    targets = trials.reindex(columns=[f"stim_{cue}" for cue in cues]).to_numpy(float)
    detections = [detect(samples, rules) for samples in recording.samples]
    responses, failed = _responses(trials, detections, ~np.isnan(targets), rules)
    line = _calibrate(recording, responses, targets, ~failed.any(axis=1).to_numpy(), rules)
    scale, shift = line["scale"], line["shift"]

    reports, counts = np.full(targets.shape, np.nan), np.zeros(len(trials), dtype=int)
    single, endpoints = np.zeros(len(trials), dtype=bool), []
    for row, saccades in enumerate(responses):
        saccades = saccades * [1, 1, scale, 1] + [0, 0, shift, 0]
        saccades = saccades[without_corrections(saccades[:, 2], rules)]
        if not len(saccades):
            continue
        picks = assign(saccades[:, 2], targets[row, 0], targets[row, 1], rules)
        reports[row] = [saccades[pick, 2] if pick >= 0 else np.nan for pick in picks]
        counts[row], single[row] = len(saccades), picks[0] == picks[1]
        names = {picks[0]: "both"} if single[row] else dict(zip(picks, cues, strict=True))
        endpoints += [(row, *each, names.get(i, "")) for i, each in enumerate(saccades)]

    failed["too many saccades"] = counts > (rules.most_saccades or np.inf)
    judged = ~failed.any(axis=1).to_numpy() & ~single
    failed["outlier"] = _outliers(np.where(judged[:, None], reports - targets, np.nan), rules)
    for name in [name for name in trials if name.startswith("stim_")]:
        cue = name.removeprefix("stim_")
        trials[f"resp_{cue}"] = reports[:, cues.index(cue)]
    trials["resp_unity"] = np.where(np.isnan(reports).any(axis=1), np.nan, single)
    trials["n_saccades"] = counts
    trials["dropped"] = np.select([failed[reason] for reason in REASONS], REASONS, "")
    columns = {"row": int, "start": float, "end": float, "x": float, "y": float, "report": str}
    table = pd.DataFrame(endpoints, columns=list(columns)).astype(columns)
    keys = trials.filter(["subject", "session", "trial"])
    return Saccades(
        trials,
        keys.iloc[table["row"]].reset_index(drop=True).join(table),
        [samples * [1, scale, 1] + [0, shift, 0] for samples in recording.samples],
        pd.DataFrame([line]),
        rules,
    )


def _responses(
    trials: pd.DataFrame, detections: list[Detection], present: np.ndarray, rules: SaccadeRules
) -> tuple[list[np.ndarray], pd.DataFrame]:
    """Each trial's saccades after the go cue, and the rules that need no labels."""
    responses, responded, lost = [], [], []
    for (saccades, gaps), go, end in zip(detections, trials[GO], trials[END], strict=True):
        starts, ends = saccades[:, 0], saccades[:, 1]
        responses.append(saccades[(ends > go) & (ends < end + rules.late_ms)])
        in_time = (starts > go - rules.early_ms) & (starts < end)
        responded.append(bool(in_time.any() and len(responses[-1])))
        unseen = np.diff(np.clip(gaps, go, end), axis=1)
        lost.append(bool((unseen > rules.longest_gap_ms).any()))
    both = present.all(axis=1)
    entered = trials[ENTERED].to_numpy(bool) if ENTERED in trials else np.ones(len(trials), bool)
    failed = {
        "no stimulus": ~present.any(axis=1),
        "no go cue": trials[GO].isna(),
        "signal lost": lost,
        "no saccade": ~np.array(responded),
        "too short": both & ~(trials[END] - trials[GO] > rules.least_duration_ms),
        "no target window": both & ~(entered | rules.ignore_window),
    }
    return responses, pd.DataFrame(failed)


def _calibrate(
    recording: Recording,
    responses: list[np.ndarray],
    targets: np.ndarray,
    usable: np.ndarray,
    rules: SaccadeRules,
) -> dict:
    """The `scale` and `shift` that correct a horizontal position."""
    session, method = recording.trials["session"].iloc[0], rules.calibration
    if method == "auto":
        method = "published" if recording.is_mohls else "line"
    gain, offset = 1.0, 0.0
    if method != "none":
        alone = np.isnan(targets[:, 1]) & (np.abs(targets[:, 0]) < rules.calibration_limit)
        rows = np.flatnonzero(usable & alone)
        try:
            gain, offset = calibration_line([responses[r][:, 2] for r in rows], targets[rows, 0])
        except CuefitError as error:
            raise CuefitError(
                f"Cannot recalibrate session {session}: {error}. Check that positions are in "
                "degrees and --time-unit is right, or use --calibration none."
            ) from None
    shift = -offset if method == "published" else -offset / gain
    return {"session": session, "method": method, "scale": 1 / gain, "shift": shift}


def _outliers(errors: np.ndarray, rules: SaccadeRules) -> np.ndarray:
    table = pd.DataFrame(errors)
    return ((table - table.mean()).abs() > rules.outlier_sd * table.std()).any(axis=1).to_numpy()
