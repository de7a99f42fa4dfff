"""Setting runs beside each other, beside another tool's tracks, and beside the truth."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.audio.reading import open_recording
from bssgui.audio.recording import ArrayRecording, Recording
from bssgui.dsp.arrays import Real
from bssgui.engine.checking.checkup import Checkup
from bssgui.engine.evaluation.references import common_channels, load_references, matches, read_at, require_room, shifts
from bssgui.engine.evaluation.scores import Scores
from bssgui.engine.evaluation.scoring import Scorer
from bssgui.engine.fitting.sketch import LEVEL_STEP_S, column_powers, level_edges
from bssgui.engine.result import Mic, Result
from bssgui.engine.touches import RESIDUAL
from bssgui.engine.turns import edited_levels
from bssgui.errors import InputError
from bssgui.project.matching import partners
from bssgui.project.project import Estimates, Project

Entry = Result | Estimates

UNPROCESSED = "Unprocessed"

_MEASURED_S = 20.0


def read_references(paths: Sequence[Path], recording: Recording) -> dict[str, Any]:
    """A file for each talker, as values for the fields of a project."""
    files = [open_recording([path]) for path in paths]
    images, notes = load_references(files, recording)
    return {"references": images, "reference_names": tuple(file.name for file in files), "reference_notes": notes}


def read_estimates(paths: Sequence[Path], recording: Recording) -> Estimates:
    """Another tool's files, which take their title from their folder."""
    files = [open_recording([path]) for path in paths]
    if common_channels(files, "estimates") not in (1, recording.n_channels):
        raise InputError(f"The estimates need one channel each, or the recording's {recording.n_channels}.")
    require_room(recording.n_channels * recording.n_samples)
    tracks, notes = read_at(files, recording.sample_rate)
    found = matches(recording.read(), [track[0] for track in tracks], recording.sample_rate)
    if not any(found):
        raise InputError(f"{files[0].name} cannot be heard in {recording.name}; do they belong together?")
    lags, _ = shifts([match and match.lag for match in found])
    samples = np.stack([track[:, : min(track.shape[1] for track in tracks)] for track in tracks])
    title, names = paths[0].absolute().parent.name or "Estimates", tuple(file.name for file in files)
    return Estimates(title, samples, names, tuple(map(int, lags)), tuple(notes))


def scorer_for(project: Project) -> Scorer:
    assert project.references is not None
    return Scorer(project.references, project.recording.sample_rate, project.reference_names, project.reference_notes)


def scores_of(entry: Entry | Checkup, scorer: Scorer, sample_rate: int, mic: int | None) -> Scores:
    """A check-up stands for its recording, unprocessed."""
    if isinstance(entry, Checkup):
        return scorer.of_unprocessed(entry.recording, entry.channels or (0,), mic)
    if isinstance(entry, Result):
        return scorer.of_result(entry, mic)
    tracks = [ArrayRecording(each, sample_rate, name) for each, name in zip(entry.samples, entry.names, strict=True)]
    scores = scorer.of_recordings(tracks, mic)
    return Scores(scores.rows, (*entry.notes, *scores.notes))


@dataclass(frozen=True, eq=False)
class Pairing:
    """A run, and another entry whose voices are matched with its own."""

    first: Result
    other: Entry
    partners: dict[int, int]
    """The other's source for each of the first's that has one."""
    levels: Real
    """The first's (source, column), and zero where the other was not separated."""

    @classmethod
    def of(cls, first: Result, other: Entry) -> Pairing:
        mine, theirs = edited_levels(first), _levels(other, first.recording)
        if not (found := partners(mine, theirs)):
            raise InputError("These two cover different stretches of the recording, so they cannot be compared.")
        return cls(first, other, found, mine * theirs.any(axis=0))

    def numbers(self, n_sources: int) -> list[int]:
        """For each of the other's sources, the first's number for that talker, or else one that is free."""
        shared = {partner: source for source, partner in self.partners.items()}
        free = (number for number in count() if number not in self.partners)
        return [shared[source] if source in shared else next(free) for source in range(n_sources)]

    def sound(self, tracks: Collection[int], mic: Mic, start: int, stop: int) -> Real:
        """(sample,): the other's counterpart of the first's `tracks`, which may include `RESIDUAL`."""
        if isinstance(self.other, Result):
            theirs = self.partners | {RESIDUAL: RESIDUAL}
            return self.other.tracks(mic, start, stop)[[theirs[t] for t in tracks if t in theirs]].sum(axis=0)
        total = np.zeros(stop - start, np.float32)
        for source in self.partners.keys() & tracks:
            channel = self.first.own_mics[source] if mic == "own" else mic
            channels = self.other.read(self.partners[source], start, stop)
            total += channels[channel if len(channels) > 1 else 0]
        return total

    def gain(self, tracks: Collection[int], mic: Mic) -> float:
        """What makes `sound` as loud as the first's `tracks`, measured where those have most to say."""
        power = self.levels[[track for track in tracks if track != RESIDUAL] or slice(None)].sum(axis=0)
        columns = np.flatnonzero(self.levels.any(axis=0))
        width = min(round(_MEASURED_S / LEVEL_STEP_S), int(columns[-1] + 1 - columns[0]))
        total = np.append(0, np.cumsum(np.sqrt(power[columns[0] : columns[-1] + 1], dtype=float)))
        first = columns[0] + int(np.argmax(total[width:] - total[:-width]))
        edges = level_edges(0, self.first.recording.n_samples, self.first.sample_rate)
        start, stop = int(edges[first]), min(int(edges[first + width]), self.first.recording.n_samples)
        mine = self.first.tracks(mic, start, stop)[list(tracks)].sum(axis=0)
        loudness = [float(np.std(sound, dtype=float)) for sound in (mine, self.sound(tracks, mic, start, stop))]
        if not all(loudness):
            raise InputError("What you are hearing has no counterpart there; choose another voice.")
        return loudness[0] / loudness[1]


def _levels(entry: Entry, recording: Recording) -> Real:
    if isinstance(entry, Result):
        return edited_levels(entry)
    edges = level_edges(0, recording.n_samples, recording.sample_rate)
    return np.array([column_powers(entry.read(n, 0, edges[-1]), edges).max(axis=0) for n in range(len(entry.names))])
