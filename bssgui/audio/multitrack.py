"""Several recordings side by side as one, whatever their rates, lengths and clocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Real, joined_ranges
from bssgui.dsp.resampling import resample

TOO_SHORT_FOR_A_WORD_S = 0.1
"""So much may be left off a track. A codec's padding, or rounding, then does not lengthen the recording."""
_DAY_S = 86_400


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
    doubt: str = field(default="", compare=False)
    """Why it may not be exact: the track is `untimed`, or timed by its `stamp` or a `leak`; it shares only a call's
    `echo`, and was not moved for that; or it follows its clock only `roughly` or `partly`."""
    bends: tuple[tuple[float, float], ...] = ()
    """For a clock whose rate changes: times on the common axis, each with how far it is then ahead of a steady one."""

    @classmethod
    def through(cls, common_s: float, own_s: float, speed: float) -> Timing:
        """The steady one by which these two times are the same moment."""
        return cls(float(common_s - own_s / speed), float(speed - 1) * 1e6)

    @property
    def speed(self) -> float:
        return 1 + self.drift_ppm * 1e-6

    def seen_from(self, other: Timing) -> Timing:
        """The same track on the axis of the one that has the `other` timing. Both are steady."""
        return Timing((self.start_s - other.start_s) * other.speed, (self.speed / other.speed - 1) * 1e6)

    def later(self, by_s: float) -> Timing:
        """The same track, with its cuts and bends, that much later on the common axis."""
        cuts = tuple(Cut(cut.stop_s + by_s, cut.resume_s + by_s, cut.timing.later(by_s)) for cut in self.cuts)
        bends = tuple((time_s + by_s, ahead_s) for time_s, ahead_s in self.bends)
        return replace(self, start_s=self.start_s + by_s, cuts=cuts, bends=bends)

    def own_s[T: (float, Real)](self, common_s: T) -> T:
        """The time by the track's own clock, leaving cuts aside."""
        return (common_s - self.start_s) * self.speed + self._ahead_s(common_s)

    def common_s(self, own_s: float) -> float:
        common_s = self.start_s + own_s / self.speed
        for _ in range(3):  # Each turn leaves a few thousandths of the error.
            common_s = self.start_s + float(own_s - self._ahead_s(common_s)) / self.speed
        return common_s

    def _ahead_s(self, common_s: float | Real) -> Any:
        return np.interp(common_s, *self._bends) if self.bends else 0.0

    @cached_property
    def _bends(self) -> Real:
        return np.array(self.bends).reshape(-1, 2).T.copy()

    def end_s(self, track: Recording) -> float:
        return (self.cuts[-1].timing if self.cuts else self).common_s(track.duration_s)

    def to_json(self) -> dict[str, Any]:
        cuts = [{"stop_s": cut.stop_s, "resume_s": cut.resume_s, **cut.timing.to_json()} for cut in self.cuts]
        optional = {"cuts": cuts, "doubt": self.doubt, "bends": [list(bend) for bend in self.bends]}
        return {"start_s": self.start_s, "drift_ppm": self.drift_ppm} | {k: v for k, v in optional.items() if v}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Timing:
        """Nonsense raises KeyError, TypeError or ValueError."""
        cuts = tuple(Cut(float(c["stop_s"]), float(c["resume_s"]), cls.from_json(c)) for c in data.get("cuts", ()))
        bends = tuple((float(time_s), float(ahead_s)) for time_s, ahead_s in data.get("bends", ()))
        timing = cls(float(data["start_s"]), float(data["drift_ppm"]), cuts, str(data.get("doubt", "")), bends)
        times_s = [timing.start_s, *(time_s for cut in cuts for time_s in (cut.stop_s, cut.resume_s))]
        times_s += [time_s for bend in bends for time_s in bend]
        gentle = all(abs(later[1] - bend[1]) < (later[0] - bend[0]) / 2 for bend, later in pairwise(bends))
        if not (all(abs(time_s) < _DAY_S for time_s in times_s) and abs(timing.drift_ppm) < 10_000 and gentle):
            raise ValueError("a track's timing is out of range")
        return timing

    def parts(self, start_s: float, stop_s: float) -> list[tuple[Timing, float, float]]:
        """That stretch of the common axis without the pauses: each part's timing, start and stop."""
        timings = (self, *(cut.timing for cut in self.cuts))
        starts_s = [start_s, *(max(start_s, cut.resume_s) for cut in self.cuts)]
        stops_s = [*(min(stop_s, cut.stop_s) for cut in self.cuts), stop_s]
        return [part for part in zip(timings, starts_s, stops_s, strict=True) if part[1] < part[2]]

    def read(self, track: Recording, sample_rate: int, start: int, stop: int) -> Real:
        """Samples of the common axis, which are silent during a pause."""
        if not self.cuts:
            return self._read_part(track, sample_rate, start, stop)
        samples = np.zeros((track.n_channels, stop - start), np.float32)
        for timing, start_s, stop_s in self.parts(start / sample_rate, stop / sample_rate):
            first, last = round(start_s * sample_rate), round(stop_s * sample_rate)
            if first < last:
                samples[:, first - start : last - start] = timing._read_part(track, sample_rate, first, last)
        return samples

    def _read_part(self, track: Recording, sample_rate: int, start: int, stop: int) -> Real:
        """A track that needs only a shift keeps its samples as they are."""
        step = self.speed * track.sample_rate / sample_rate
        origin = -self.start_s * self.speed * track.sample_rate
        if self.bends:
            return resample(
                track.read, origin, step, start, stop, lambda n: self._ahead_s(n / sample_rate) * track.sample_rate
            )
        return resample(track.read, round(origin) if step == 1 else origin, step, start, stop)


class Multitrack(Recording):
    """The channels of all `tracks` in order, at the highest of their rates, until the last of them ends."""

    def __init__(
        self,
        tracks: Sequence[Recording],
        timings: Sequence[Timing] | None = None,
        late_s: Mapping[int, float] | None = None,
    ) -> None:
        """`late_s` is by channel: how far one lags the rest of its track, which is then made up for."""
        self.tracks, self.late_s = tuple(tracks), dict(late_s or {})
        self.timings = tuple(timings or [Timing()] * len(tracks))
        self.sample_rate = max(track.sample_rate for track in tracks)
        self.n_channels = sum(track.n_channels for track in tracks)
        self.name = tracks[0].name
        self.paths = tuple(path for track in tracks for path in track.paths)
        self.lossy = any(track.lossy for track in tracks)
        self.repairs = tuple(repair for track in tracks for repair in track.repairs)
        self.notes = tuple(note for track in tracks for note in track.notes)
        placed = list(zip(self.tracks, self.timings, strict=True))
        end_s = max(timing.end_s(track) for track, timing in placed)
        fixed_end_s = max((track.duration_s for track, timing in placed if timing == Timing()), default=0)
        end_s = end_s if end_s > fixed_end_s + TOO_SHORT_FOR_A_WORD_S else fixed_end_s
        self.n_samples = round(self.sample_rate * end_s)

    def _read(self, start: int, stop: int) -> Real:
        pieces = []
        for track, timing, channels in zip(self.tracks, self.timings, channel_ranges(self.tracks), strict=True):
            pieces.append(timing.read(track, self.sample_rate, start, stop))
            shifts = np.array([round(self.late_s.get(channel, 0) * self.sample_rate) for channel in channels])
            for shift in set(shifts.tolist()) - {0}:
                rows = shifts == shift
                pieces[-1][rows] = timing.read(track, self.sample_rate, start + shift, stop + shift)[rows]
        return np.concatenate(pieces)


def channel_ranges(tracks: Sequence[Recording]) -> list[range]:
    """The numbers that each track's channels have when the tracks are side by side."""
    return [range(*ends) for ends in pairwise([0, *accumulate(track.n_channels for track in tracks)])]


def files_of(recording: Recording) -> tuple[Recording, ...]:
    """Its files, each whole: the sound tracks of one file share a clock, and stay together."""
    return side_by_side(recording).tracks


def side_by_side(recording: Recording) -> Multitrack:
    """It as a Multitrack whose tracks are its files. A file of several sound tracks has a path that they lack."""
    if isinstance(recording, Multitrack) and recording.paths == tuple(p for t in recording.tracks for p in t.paths):
        return recording
    return Multitrack([recording])


def on_one_clock(recording: Recording, channels: Sequence[int]) -> bool:
    """Whether the delays between these channels are as one recorder caught them, so that they tell directions."""
    if not isinstance(recording, Multitrack):
        return True
    placed = zip(recording.tracks, recording.timings, channel_ranges(recording.tracks), strict=True)
    used = [(track, timing, [c - own.start for c in channels if c in own]) for track, timing, own in placed]
    timings = [timing for _, timing, numbers in used if numbers]
    return (
        len({recording.late_s.get(channel, 0) for channel in channels}) < 2
        and (len(timings) < 2 or (len(set(timings)) == 1 and not any(timing.doubt for timing in timings)))
        and all(on_one_clock(track, numbers) for track, _, numbers in used)
    )


@dataclass(frozen=True)
class Outside:
    """What a file holds that has no place on the common time axis."""

    file: Recording
    channels: tuple[int, ...]
    """Counted within the file."""
    ranges: tuple[tuple[int, int], ...]
    """Of the file's own samples, in order: the first of each and the one after its last."""


def outside(recording: Recording) -> list[Outside]:
    """For each file that has any: what it caught before the time axis starts, or while the main recorder was paused."""
    whole, found = side_by_side(recording), []
    for file, timing, channels in zip(whole.tracks, whole.timings, channel_ranges(whole.tracks), strict=True):
        missed_s = [_missed_s(file, timing, whole.late_s.get(channel, 0), whole.duration_s) for channel in channels]
        rate, longer = file.sample_rate, file.with_lead_in or file
        lead = longer.n_samples - file.n_samples
        if lead > TOO_SHORT_FOR_A_WORD_S * rate:
            missed_s = [[(-lead / rate, 0.0), *missed] for missed in missed_s]
        rate = file.sample_rate
        ranges = joined_ranges(sorted((round(a * rate), round(b * rate)) for each in missed_s for a, b in each))
        if ranges:
            found.append(Outside(longer, tuple(n for n, missed in enumerate(missed_s) if missed), tuple(ranges)))
    return found


def _missed_s(file: Recording, timing: Timing, start_s: float, length_s: float) -> list[tuple[float, float]]:
    """The stretches of the file, by its own clock, that are not read for that stretch of the common axis."""
    read_s = [part.own_s(time_s) for part, *ends_s in timing.parts(start_s, start_s + length_s) for time_s in ends_s]
    edges_s = np.clip([0, *read_s, file.duration_s], 0, file.duration_s).reshape(-1, 2)
    return [(start_s, stop_s) for start_s, stop_s in edges_s.tolist() if stop_s - start_s > TOO_SHORT_FOR_A_WORD_S]


def gaps(recording: Recording) -> list[tuple[int, int, int]]:
    """Where a channel is silent because its recorder was not running: the channel, and from and to which sample."""
    whole, found = side_by_side(recording), []
    for file, timing, channels in zip(whole.tracks, whole.timings, channel_ranges(whole.tracks), strict=True):
        parts = timing.parts(timing.start_s, timing.end_s(file))
        edges_s = np.array([-np.inf, *(time_s for _, *ends_s in parts for time_s in ends_s), np.inf])
        for channel in channels:
            edges = np.rint((edges_s - whole.late_s.get(channel, 0)) * whole.sample_rate).clip(0, whole.n_samples)
            found += [
                (channel, start, stop) for start, stop in edges.astype(int).reshape(-1, 2).tolist() if start < stop
            ]
    return found


def timing_to_json(recording: Recording) -> dict[str, Any]:
    """The entries of a check-up that say how the files and channels were brought into step; none for a plain file."""
    whole = side_by_side(recording)
    if whole is not recording or not recording.paths:  # Samples from memory are saved with the corrections made.
        return {}
    late = [{"channel": channel, "late_s": late_s} for channel, late_s in sorted(whole.late_s.items())]
    return {"timings": [timing.to_json() for timing in whole.timings]} | ({"late_channels": late} if late else {})


def timed_from_json(recording: Recording, data: Mapping[str, Any]) -> Recording:
    """The files as they open, timed by the entries of `timing_to_json`. Nonsense raises as in `Timing.from_json`."""
    if "timings" not in data:
        return recording
    late_s = {int(each["channel"]): float(each["late_s"]) for each in data.get("late_channels", ())}
    if not all(0 <= channel < recording.n_channels and abs(late) < _DAY_S for channel, late in late_s.items()):
        raise ValueError("a channel's timing is out of range")
    return Multitrack(files_of(recording), [Timing.from_json(each) for each in data["timings"]], late_s)
