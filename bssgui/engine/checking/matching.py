"""Timing one track against another by the sound that they share."""

from collections.abc import Callable

import numpy as np

from bssgui.audio.multitrack import Timing
from bssgui.audio.recording import Recording
from bssgui.dsp import clocks
from bssgui.dsp.arrays import Complex, Real
from bssgui.dsp.parallel import map_slices

LEAST_OVERLAP_S = 2.0
PROBE_S, MOST_PROBES = 3 * clocks.FRAME_S, 48
UNFELT_SLIP_S = 40e-6  # over the whole recording: less than a sample at 16 kHz

_MOST_DRIFT = 300e-6
_SEARCH_S = 720  # two minutes overlap at an offset of ten
_STRETCH_S = 60  # the drift is first measured on so much, then on ever more
_WIDENING = 8
_SURE = 7.0
_HUMAN_SLIP_S = 3e-3  # a talker who moves can change a lag by this much, which is a metre
_ONSETS_AT_ONCE = 500

Stretch = tuple[float, float]
"""From and to, in seconds."""


class Microphone:
    """The channel of a track by which that track is timed."""

    def __init__(self, track: Recording, channel: int, tick: Callable[[], None]) -> None:
        """`tick` is called often, and may raise to cancel."""
        self.track, self._channel, self.tick = track, channel, tick
        self.whole_s: Stretch = (0.0, track.duration_s)
        self._onsets: dict[Stretch, Real] = {}

    def onsets(self, start_s: float, stop_s: float) -> Real:
        hop_s, rate = clocks.ONSET_HOP_S, self.track.sample_rate

        def powers(frames: slice) -> Real:
            first, last = (round((start_s + frame * hop_s) * rate) for frame in (frames.start, frames.stop + 3))
            return clocks.band_powers(self._read(first, last), rate, frames.stop - frames.start)

        if (start_s, stop_s) not in self._onsets:
            self.tick()
            parts = map_slices(powers, max(1, int((stop_s - start_s) / hop_s)), _ONSETS_AT_ONCE)
            self._onsets[start_s, stop_s] = clocks.onsets(np.hstack(parts))
        return self._onsets[start_s, stop_s]

    def probe(self, timing: Timing, start_s: float) -> Complex:
        """(frame, bin) for `PROBE_S` of the common axis."""
        centres_s = start_s + np.arange(clocks.FRAME_S / 2, PROBE_S - clocks.FRAME_S / 4, clocks.FRAME_S / 2)
        return clocks.spectra_at(self._read, self.track.sample_rate, timing.own_s(centres_s))

    def _read(self, start: int, stop: int) -> Real:
        return self.track.read(start, stop)[self._channel]


def alike(first: Recording, second: Recording) -> bool:
    """Whether they have one rate and length, as the files of one recorder do."""
    return (first.sample_rate, first.n_samples) == (second.sample_rate, second.n_samples)


def acoustic_s(first: Recording, second: Recording) -> float:
    """The longest delay that is put down to the distance between microphones: 10 m, or 3.4 m if the files differ."""
    return 0.03 if alike(first, second) else 0.01


def overlap_s(timing: Timing, first_s: Stretch, second_s: Stretch) -> Stretch:
    """What two stretches, each by its own track's clock, have in common on the axis of the first."""
    return max(first_s[0], timing.common_s(second_s[0])), min(first_s[1], timing.common_s(second_s[1]))


def measure(first: Microphone, second: Microphone, first_s: Stretch, second_s: Stretch) -> Timing | None:
    """The timing of the second on the axis of the first, or None if those stretches of them share no sound."""
    shortest_s = min(first_s[1] - first_s[0], second_s[1] - second_s[0])
    # Tracks that start together need only a glance, and those that start with silence a search further on.
    later_s = np.arange(_SEARCH_S, shortest_s - _STRETCH_S, _SEARCH_S)
    searches = [
        (0.0, _STRETCH_S),
        (0.0, _SEARCH_S),
        *((float(s), _SEARCH_S) for s in later_s[:: len(later_s) // 5 + 1]),
    ]
    for skip_s, length_s in searches:
        onsets = [
            microphone.onsets(start_s + skip_s, min(start_s + skip_s + length_s, stop_s))
            for microphone, (start_s, stop_s) in ((first, first_s), (second, second_s))
        ]
        match = clocks.match_onsets(onsets[0], onsets[1], _MOST_DRIFT, _STRETCH_S)
        offset_s = match.first_s - match.second_s
        if length_s == _STRETCH_S and abs(offset_s) > 0.1:
            continue
        rough, centre_s = Timing(offset_s + first_s[0] - second_s[0]), first_s[0] + skip_s + match.first_s
        if timing := refine(first, second, rough, centre_s, overlap_s(rough, first_s, second_s)):
            return timing
    return None


def refine(first: Microphone, second: Microphone, timing: Timing, centre_s: float, shared_s: Stretch) -> Timing | None:
    """Improve a timing that holds to a few hundredths of a second round `centre_s`, or find that it is false."""
    begin_s, end_s = shared_s
    if end_s - begin_s < LEAST_OVERLAP_S:
        return None
    width_s, most_drift, felt, first_round = float(_STRETCH_S), _MOST_DRIFT, False, True
    while True:
        width_s = min(width_s, end_s - begin_s)
        low_s = min(max(begin_s, centre_s - width_s / 2), end_s - width_s)
        times_s = np.linspace(low_s, low_s + width_s - PROBE_S, min(MOST_PROBES, int(width_s / PROBE_S)))
        cross = cross_spectra(first, second, timing, times_s)
        times_s += PROBE_S / 2
        slips = clocks.Slips(cross, times_s)
        drift = slips.drift(most_drift)
        lead_s, sureness = clocks.lead(clocks.delayed(cross, -drift * (times_s - centre_s)))
        if sureness > _SURE:
            felt = _is_drift(slips, drift, timing, width_s, alike(first.track, second.track))
            speed = timing.speed * (1 + drift)
            own_s = timing.own_s(centre_s - lead_s)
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

    steady = Timing(centre_s - timing.own_s(centre_s))
    if not felt and abs(steady.start_s) <= acoustic_s(first.track, second.track):
        return Timing()
    if abs(timing.speed - 1) * width_s < UNFELT_SLIP_S:
        return steady
    # Recorders that were started by one signal still drift apart.
    return timing if abs(timing.start_s) > 0.002 else Timing(0, timing.drift_ppm)


def cross_spectra(first: Microphone, second: Microphone, timing: Timing, times_s: Real) -> Complex:
    """(probe, bin) for the probes that start at `times_s`."""

    def probes(part: slice) -> list[Complex]:
        return [clocks.cross_spectrum(first.probe(Timing(), at), second.probe(timing, at)) for at in times_s[part]]

    first.tick()
    return np.concatenate(map_slices(probes, len(times_s), 4))


def _is_drift(slips: clocks.Slips, drift: float, timing: Timing, width_s: float, are_alike: bool) -> bool:
    """Whether the clocks differ, and it is not that a talker moved.

    A clock shifts the whole sound of the room alike, so that probes far apart agree as well as close ones do.
    Files that `are_alike` in rate and length most likely share a clock, and need stronger evidence.
    """
    slip_s = abs(timing.speed * (1 + drift) - 1) * width_s
    if not UNFELT_SLIP_S < slip_s < _HUMAN_SLIP_S * (3 if are_alike else 1):
        return slip_s > UNFELT_SLIP_S
    likeness, far = slips.likeness(drift), slips.spans_s > width_s / 3
    unslipped = slips.likeness(1 / timing.speed - 1)
    if far.all() or not far.any():
        return False
    best_far, best_near = (np.sort(likeness[pairs])[-3:].mean() for pairs in (far, ~far))
    return bool(best_far > (0.92 if are_alike else 0.85) * best_near and np.sum(likeness**4) > np.sum(unslipped**4))
