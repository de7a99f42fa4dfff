"""Several recordings side by side as one, whatever their rates, lengths and clocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Real
from bssgui.dsp.resampling import resample

_SPARE_END_S = 0.1  # a codec's padding, or rounding, does not lengthen the recording


@dataclass(frozen=True)
class Cut:
    """Where a track's recorder, or the one that sets the common time axis, was paused. Times are on that axis."""

    stop_s: float
    resume_s: float
    """Later than `stop_s` if it was the track's own recorder."""
    timing: Timing
    """Of the track from there on."""


@dataclass(frozen=True)
class Timing:
    """Where a track lies on the common time axis."""

    start_s: float = 0.0
    """When its recorder was started: positive for a late one."""
    drift_ppm: float = 0.0
    """How fast its clock runs."""
    cuts: tuple[Cut, ...] = ()
    """In order. The start and the drift above hold up to the first."""

    @property
    def speed(self) -> float:
        return 1 + self.drift_ppm * 1e-6

    def seen_from(self, other: Timing) -> Timing:
        """The same track on the axis of the one that has the `other` timing."""
        return Timing((self.start_s - other.start_s) * other.speed, (self.speed / other.speed - 1) * 1e6)

    def own_s[T: (float, Real)](self, common_s: T) -> T:
        """The time by the track's own clock, leaving cuts aside."""
        return (common_s - self.start_s) * self.speed

    def common_s(self, own_s: float) -> float:
        return self.start_s + own_s / self.speed

    def end_s(self, track: Recording) -> float:
        return (self.cuts[-1].timing if self.cuts else self).common_s(track.duration_s)

    def to_json(self) -> dict[str, Any]:
        cuts = [{"stop_s": cut.stop_s, "resume_s": cut.resume_s, **cut.timing.to_json()} for cut in self.cuts]
        return {"start_s": self.start_s, "drift_ppm": self.drift_ppm} | ({"cuts": cuts} if cuts else {})

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Timing:
        """Nonsense raises KeyError, TypeError or ValueError."""
        cuts = tuple(Cut(float(c["stop_s"]), float(c["resume_s"]), cls.from_json(c)) for c in data.get("cuts", ()))
        timing = cls(float(data["start_s"]), float(data["drift_ppm"]), cuts)
        times_s = [timing.start_s, *(time_s for cut in cuts for time_s in (cut.stop_s, cut.resume_s))]
        if not (all(abs(time_s) < 86_400 for time_s in times_s) and abs(timing.drift_ppm) < 10_000):
            raise ValueError("a track's timing is out of range")
        return timing

    def read(self, track: Recording, sample_rate: int, start: int, stop: int) -> Real:
        """Samples of the common axis, which are silent during a pause."""
        if not self.cuts:
            return self._read_part(track, sample_rate, start, stop)
        samples = np.zeros((track.n_channels, stop - start), np.float32)
        firsts = [start, *(max(start, round(cut.resume_s * sample_rate)) for cut in self.cuts)]
        lasts = [*(min(stop, round(cut.stop_s * sample_rate)) for cut in self.cuts), stop]
        for timing, first, last in zip((self, *(cut.timing for cut in self.cuts)), firsts, lasts, strict=True):
            if first < last:
                samples[:, first - start : last - start] = timing._read_part(track, sample_rate, first, last)
        return samples

    def _read_part(self, track: Recording, sample_rate: int, start: int, stop: int) -> Real:
        """A track that needs only a shift keeps its samples as they are."""
        step = self.speed * track.sample_rate / sample_rate
        origin = self.own_s(0.0) * track.sample_rate
        return resample(track.read, round(origin) if step == 1 else origin, step, start, stop)


class Multitrack(Recording):
    """The channels of all `tracks` in order, at the highest of their rates, until the last of them ends."""

    def __init__(self, tracks: Sequence[Recording], timings: Sequence[Timing] | None = None) -> None:
        self.tracks = tuple(tracks)
        self.timings = tuple(timings or [Timing()] * len(tracks))
        self.sample_rate = max(track.sample_rate for track in tracks)
        self.n_channels = sum(track.n_channels for track in tracks)
        self.name = tracks[0].name
        self.paths = tuple(path for track in tracks for path in track.paths)
        self.lossy = any(track.lossy for track in tracks)
        self.repairs = tuple(repair for track in tracks for repair in track.repairs)
        placed = list(zip(self.tracks, self.timings, strict=True))
        end_s = max(timing.end_s(track) for track, timing in placed)
        fixed_end_s = max((track.duration_s for track, timing in placed if timing == Timing()), default=0)
        self.n_samples = round(self.sample_rate * (end_s if end_s > fixed_end_s + _SPARE_END_S else fixed_end_s))

    def _read(self, start: int, stop: int) -> Real:
        placed = zip(self.tracks, self.timings, strict=True)
        return np.concatenate([timing.read(track, self.sample_rate, start, stop) for track, timing in placed])


def files_of(recording: Recording) -> tuple[Recording, ...]:
    """Its files, each whole: the sound tracks of one file share a clock, and stay together."""
    return recording.tracks if isinstance(recording, Multitrack) and len(recording.paths) > 1 else (recording,)
