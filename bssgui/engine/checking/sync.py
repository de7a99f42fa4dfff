"""Bringing tracks from separate recorders into step."""

from collections.abc import Callable, Sequence

import numpy as np

from bssgui.audio.multitrack import Timing
from bssgui.audio.recording import Recording
from bssgui.dsp import clocks
from bssgui.dsp.arrays import Complex, Real

_MOST_DRIFT = 300e-6
_SEARCH_S = 720  # two minutes overlap at an offset of ten
_STRETCH_S = 60  # the drift is first measured on so much, then on ever more
_WIDENING = 8
_PROBE_S, _MOST_PROBES = 3 * clocks.FRAME_S, 48
LEAST_OVERLAP_S = 2.0
_SURE = 7.0
_MOST_ANCHORS = 3
_UNFELT_SLIP_S = 40e-6  # over the whole recording: less than a sample at 16 kHz
_HUMAN_SLIP_S = 3e-3  # a talker who moves can change a lag by this much, which is a metre


class Microphone:
    """The channel of a track by which that track is timed."""

    def __init__(self, track: Recording, channel: int, tick: Callable[[], None]) -> None:
        """`tick` is called often, and may raise to cancel."""
        self.track, self._channel, self._tick = track, channel, tick
        self._onsets: dict[tuple[float, float], Real] = {}

    def read(self, timing: Timing, sample_rate: int, start_s: float, length_s: float) -> Real:
        self._tick()
        start = round(start_s * sample_rate)
        return timing.read(self.track, sample_rate, start, start + round(length_s * sample_rate))[self._channel]

    def onsets(self, start_s: float, length_s: float) -> Real:
        length_s = min(length_s, self.track.duration_s - start_s)
        if (start_s, length_s) not in self._onsets:
            hop_s, rate, block = clocks.ONSET_HOP_S, self.track.sample_rate, 500
            n_frames = max(1, int(length_s / hop_s))
            powers = [
                clocks.band_powers(self.read(Timing(), rate, start_s + first * hop_s, (block + 3) * hop_s), rate, block)
                for first in range(0, n_frames, block)
            ]
            self._onsets[start_s, length_s] = clocks.onsets(np.hstack(powers)[:, :n_frames])
        return self._onsets[start_s, length_s]


def bring_into_step(microphones: Sequence[Microphone]) -> list[Timing | None]:
    """Where each track lies, or None for one that shares no sound with the others.

    The time axis is that of the recorder with most channels, or else of the first. The tracks of one recorder
    all get one timing, so that the acoustic delays between them stay as they are.
    """
    placed: dict[int, Timing] = {}
    for hub in range(min(_MOST_ANCHORS, len(microphones) - 1)):
        if len(placed := _place(microphones, hub)) > 1:
            break
    if len(placed) < 2:
        return [None] * len(microphones)

    recorders: dict[int, list[int]] = {}
    for number in sorted(placed):
        track = microphones[number].track
        same = (n for n in recorders if _one_recorder(microphones[n].track, placed[n], track, placed[number]))
        recorders.setdefault(next(same, number), []).append(number)
    main = max(recorders, key=lambda n: sum(microphones[member].track.n_channels for member in recorders[n]))
    timings = {
        member: Timing() if leader == main else placed[leader].seen_from(placed[main])
        for leader, members in recorders.items()
        for member in members
    }
    return [timings.get(number) for number in range(len(microphones))]


def _place(microphones: Sequence[Microphone], hub: int) -> dict[int, Timing]:
    """Timings on the hub's axis. A track that shares nothing with the hub is tried against others that do."""
    placed = {hub: Timing()}
    for turn in range(_MOST_ANCHORS):
        if turn >= len(placed):
            break
        anchor = list(placed)[turn]
        for number in range(hub + 1, len(microphones)):
            if number not in placed and (timing := measure(microphones[anchor], microphones[number])):
                placed[number] = timing.seen_from(Timing().seen_from(placed[anchor]))
    return placed


def _alike(first: Recording, second: Recording) -> bool:
    return (first.sample_rate, first.n_samples) == (second.sample_rate, second.n_samples)


def _acoustic_s(first: Recording, second: Recording) -> float:
    """The longest delay that is put down to the distance between microphones: 10 m, or 3.4 m if the files differ."""
    return 0.03 if _alike(first, second) else 0.01


def _one_recorder(first: Recording, first_timing: Timing, second: Recording, second_timing: Timing) -> bool:
    if Timing() in (first_timing, second_timing):
        return first_timing == second_timing
    timing = second_timing.seen_from(first_timing)
    slip_s = abs(timing.speed - 1) * min(first.duration_s, second.duration_s)
    # Each was timed against a third, so the errors of two measurements are allowed for.
    allowed_s = 1e-3 if _alike(first, second) else 2 * _UNFELT_SLIP_S
    return abs(timing.start_s) <= _acoustic_s(first, second) and slip_s <= allowed_s


def measure(first: Microphone, second: Microphone) -> Timing | None:
    """The timing of the second on the axis of the first, or None if they share no sound."""
    shortest_s = min(first.track.duration_s, second.track.duration_s)
    # Tracks that start together need only a glance, and those that start with silence a search further on.
    later_s = np.arange(_SEARCH_S, shortest_s - _STRETCH_S, _SEARCH_S)
    searches = [
        (0.0, _STRETCH_S),
        (0.0, _SEARCH_S),
        *((float(s), _SEARCH_S) for s in later_s[:: len(later_s) // 5 + 1]),
    ]
    for start_s, length_s in searches:
        match = clocks.match_onsets(
            first.onsets(start_s, length_s), second.onsets(start_s, length_s), _MOST_DRIFT, _STRETCH_S
        )
        offset_s = match.first_s - match.second_s
        if length_s == _STRETCH_S and abs(offset_s) > 0.1:
            continue
        if timing := _refine(first, second, Timing(offset_s), start_s + match.first_s):
            return timing
    return None


def _refine(first: Microphone, second: Microphone, timing: Timing, centre_s: float) -> Timing | None:
    """Improve a timing that holds to a few hundredths of a second round `centre_s`, or find that it is false."""
    begin_s, end_s = max(0, timing.start_s), min(first.track.duration_s, timing.end_s(second.track))
    if end_s - begin_s < LEAST_OVERLAP_S:
        return None
    width_s, most_drift, felt, first_round = float(_STRETCH_S), _MOST_DRIFT, False, True
    while True:
        width_s = min(width_s, end_s - begin_s)
        low_s = min(max(begin_s, centre_s - width_s / 2), end_s - width_s)
        times_s = np.linspace(low_s, low_s + width_s - _PROBE_S, min(_MOST_PROBES, int(width_s / _PROBE_S)))
        cross = _cross_spectra(first, second, timing, times_s)
        times_s += _PROBE_S / 2
        slips = clocks.Slips(cross, times_s)
        drift = slips.drift(most_drift)
        lead_s, sureness = clocks.lead(clocks.delayed(cross, -drift * (times_s - centre_s)))
        if sureness > _SURE:
            felt = _is_drift(slips, drift, timing, width_s, _alike(first.track, second.track))
            speed = timing.speed * (1 + drift)
            own_s = (centre_s - lead_s - timing.start_s) * timing.speed
            timing = Timing(centre_s - own_s / speed, (speed - 1) * 1e6)
        elif first_round:
            return None
        most_drift = _HUMAN_SLIP_S / width_s
        # Drift blurs each probe, so a large one is measured again with most of it taken out.
        if not (first_round and abs(drift) > 10e-6):
            if width_s == end_s - begin_s:
                break
            width_s *= _WIDENING
        first_round = False

    steady = Timing(centre_s - (centre_s - timing.start_s) * timing.speed)
    if not felt and abs(steady.start_s) <= _acoustic_s(first.track, second.track):
        return Timing()
    if abs(timing.speed - 1) * width_s < _UNFELT_SLIP_S:
        return steady
    # Recorders that were started by one signal still drift apart.
    return timing if abs(timing.start_s) > 0.002 else Timing(0, timing.drift_ppm)


def _cross_spectra(first: Microphone, second: Microphone, timing: Timing, times_s: Real) -> Complex:
    rate = first.track.sample_rate
    pairs = ([first.read(Timing(), rate, t, _PROBE_S), second.read(timing, rate, t, _PROBE_S)] for t in times_s)
    return np.stack([clocks.cross_spectrum(np.stack(pair), rate) for pair in pairs])


def _is_drift(slips: clocks.Slips, drift: float, timing: Timing, width_s: float, alike: bool) -> bool:
    """Whether the clocks differ, and it is not that a talker moved.

    A clock shifts the whole sound of the room alike, so that probes far apart agree as well as close ones do.
    Files that are `alike` in rate and length most likely share a clock, and need stronger evidence.
    """
    slip_s = abs(timing.speed * (1 + drift) - 1) * width_s
    if not _UNFELT_SLIP_S < slip_s < _HUMAN_SLIP_S * (3 if alike else 1):
        return slip_s > _UNFELT_SLIP_S
    likeness, far = slips.likeness(drift), slips.spans_s > width_s / 3
    unslipped = slips.likeness(1 / timing.speed - 1)
    if far.all() or not far.any():
        return False
    best_far, best_near = (np.sort(likeness[pairs])[-3:].mean() for pairs in (far, ~far))
    return bool(best_far > (0.92 if alike else 0.85) * best_near and np.sum(likeness**4) > np.sum(unslipped**4))
