"""Timing one track against another by the sound that they share."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from bssgui.audio.multitrack import Timing
from bssgui.audio.recording import Recording
from bssgui.dsp import clocks, slips
from bssgui.dsp.arrays import Complex, Real
from bssgui.dsp.parallel import map_slices

LEAST_OVERLAP_S = 2.0
PROBE_S, MOST_PROBES = 3 * clocks.FRAME_S, 48
HUMAN_SLIP_S = 3e-3  # a talker who moves can change a lag by this much, which is a metre
UNFELT_SLIP_S = 40e-6  # over the whole recording: less than a sample at 16 kHz

_MOST_DRIFT = 1200e-6  # 24 against 23.976 frames a second is 1,001 ppm.
_USUAL_DRIFT = 300e-6
_SEARCH_S = 720  # two minutes overlap at an offset of ten
_STRETCH_S = 60  # the drift is first measured on so much, then on ever more
_WIDENING = 8
_SURE = 7.0
_ONSETS_AT_ONCE = 500

Stretch = tuple[float, float]
"""From and to, in seconds."""


class Microphone:
    """The channel of a track by which that track is timed."""

    def __init__(self, track: Recording, channel: int, tick: Callable[[], None], level: float = 1.0) -> None:
        """`tick` is called often, and may raise to cancel. `level` is roughly that of its loud moments."""
        self.track, self._channel, self.tick, self.level = track, channel, tick, level
        self.whole_s: Stretch = (0.0, track.duration_s)
        self._onsets: dict[Stretch, Real] = {}
        self.probe = lru_cache(4 * MOST_PROBES)(self._probe)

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

    def _probe(self, timing: Timing, start_s: float, level: float = 0.0) -> Complex:
        """(frame, bin) for `PROBE_S` of the common axis."""
        centres_s = start_s + np.arange(clocks.FRAME_S / 2, PROBE_S - clocks.FRAME_S / 4, clocks.FRAME_S / 2)
        return self.spectra(timing, centres_s, clocks.FRAME_S, level)

    def spectra(self, timing: Timing, centres_s: Real, frame_s: float, level: float = 0.0) -> Complex:
        own_s = timing.own_s(centres_s)
        return clocks.spectra_at(self._read, self.track.sample_rate, own_s, timing.speed, level, frame_s)

    def levels(self, times_s: Real) -> Real:
        """Of a twentieth of a second at each of these times, with the bass played down."""
        rate = self.track.sample_rate
        self.tick()
        return np.array([np.diff(self._read(at, at + rate // 20)).std() for at in np.rint(times_s * rate).astype(int)])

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
    # Tracks that start about together need only a glance, and those that start with silence a search further on.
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
        if length_s == _STRETCH_S and abs(offset_s) > 0.1 and match.sureness < 1.5 * _SURE:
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
    width_s, most_drift, first_round = float(_STRETCH_S), _USUAL_DRIFT, True
    while True:
        width_s = min(width_s, end_s - begin_s)
        low_s = min(max(begin_s, centre_s - width_s / 2), end_s - width_s)
        times_s = probe_times_s(low_s, low_s + width_s)
        if first_round:
            timing = _at_its_rate(first, second, timing, centre_s, times_s)
        cross, probed = cross_spectra(first, second, timing, times_s), timing
        times_s += PROBE_S / 2
        drift = clocks.Slips(cross, times_s).drift(most_drift)
        lead_s, sureness = clocks.lead(clocks.delayed(cross, -drift * (times_s - centre_s)))
        if sureness > _SURE:
            timing = Timing.through(centre_s, timing.own_s(centre_s - lead_s), timing.speed * (1 + drift))
        elif first_round:
            return None
        most_drift = HUMAN_SLIP_S / width_s
        # Drift blurs each probe, so a large one is measured again with most of it taken out.
        if not (first_round and abs(drift) > 10e-6):
            if width_s == end_s - begin_s:
                break
            width_s *= _WIDENING
        first_round = False

    steady = Timing(centre_s - timing.own_s(centre_s))
    slip_s = abs(timing.speed - 1) * width_s
    together = abs(steady.start_s) <= acoustic_s(first.track, second.track)
    felt = slip_s > UNFELT_SLIP_S
    if felt and slip_s < HUMAN_SLIP_S * (3 if together and alike(first.track, second.track) else 1):
        links = links_of(cross, times_s, probed.own_s(times_s) - times_s, in_step=together)
        shifts_s = timing.own_s(times_s) - times_s
        # Files that start together need proof of a second clock, and others only no sign of a talker who moved.
        if together:
            felt = links.prefer(shifts_s, least_share=0.1) and links.by_a_clock(shifts_s)
        else:
            felt = not links.by_a_walker(shifts_s)
    if not felt:
        return Timing() if together else steady
    # Recorders that were started by one signal still drift apart.
    return timing if abs(timing.start_s) > 0.002 else Timing(0, timing.drift_ppm)


def probe_times_s(start_s: float, stop_s: float) -> Real:
    """The starts of probes that are spread over that stretch."""
    return np.linspace(start_s, stop_s - PROBE_S, min(MOST_PROBES, int((stop_s - start_s) / PROBE_S)))


def _phases(first: Microphone, second: Microphone, timing: Timing, start_s: float) -> Complex:
    return clocks.phases(first.probe(Timing(), start_s), second.probe(timing, start_s))


def _at_its_rate(first: Microphone, second: Microphone, timing: Timing, centre_s: float, times_s: Real) -> Timing:
    """With the rate that single probes show, if it is too far out for the slips between them to be measured."""
    some_s = times_s[:: 1 + len(times_s) // 12]
    drifts = np.array([clocks.drift_within(_phases(first, second, timing, at)) for at in some_s])
    if np.count_nonzero(np.abs(drifts) >= _USUAL_DRIFT) < len(drifts) / 4:
        return timing
    drift = np.quantile(drifts[drifts != 0], 0.5, method="nearest")
    other = Timing.through(centre_s, timing.own_s(centre_s), timing.speed + drift)

    def sharpness(timing: Timing) -> float:
        return float(np.abs(clocks.correlations(cross_spectra(first, second, timing, some_s))).max(axis=1).sum())

    # Probes that share no sound show rates by chance, at which they are no sharper.
    return max(timing, other, key=sharpness)


def cross_spectra(first: Microphone, second: Microphone, timing: Timing, times_s: Real) -> Complex:
    """(probe, bin) for the probes that start at `times_s`."""

    def probes(part: slice) -> list[Complex]:
        return [clocks.cross_spectrum(_phases(first, second, timing, at)) for at in times_s[part]]

    first.tick()
    return np.concatenate(map_slices(probes, len(times_s), 4))


def links_of(cross: Complex, times_s: Real, shifts_s: Real, *, in_step: bool) -> slips.Links:
    """Files that seem to be `in_step` most likely share a clock, so it takes more to move them."""
    felt_s = 1.5 * UNFELT_SLIP_S if in_step else UNFELT_SLIP_S / 2
    return slips.Links(slips.patterns(cross), times_s, shifts_s, 0.9 * PROBE_S, felt_s)
