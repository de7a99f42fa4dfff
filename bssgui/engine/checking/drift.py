"""Following a clock whose rate changes, or that loses a few samples."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.audio.multitrack import Timing
from bssgui.dsp import clocks, slips
from bssgui.dsp.arrays import Complex, Flags, Real
from bssgui.dsp.parallel import map_slices
from bssgui.engine.checking.matching import (
    HUMAN_SLIP_S,
    PROBE_S,
    UNFELT_SLIP_S,
    Microphone,
    Stretch,
    acoustic_s,
    links_of,
    probe_times_s,
)

LEAST_FOLLOWED_S = 5 * PROBE_S

_FINEST_S = PROBE_S / 2
_USUAL_PROBES, _MOST_PROBES, _WIDEST_S = 300, 1000, 12.0
_STRIDE_S = 20.0  # The timing is carried forward so far at a time, in which it cannot slip out of a frame's reach.
_BLUR = 30e-6  # A probe that was read at a rate so far from the true one is read again.
_LEAST_LOSS_S, _LOSS_RATE = 0.3e-3, 400e-6
_STRAIGHT_S = 10e-6


@dataclass(frozen=True)
class Part:
    timing: Timing
    start_s: float
    stop_s: float
    """From the first to the last moment, on the common axis, at which the tracks are heard to be in step."""


@dataclass(frozen=True)
class _Probe:
    shift_s: float
    rate: float
    """How much further on, and faster, the second track was read than the steady timing says."""
    best_rate: float
    cross: Complex


def followed(first: Microphone, second: Microphone, steady: Timing, shared_s: Stretch) -> list[Part]:
    """The second's timing, in parts between small losses, or none if the `steady` one is as good.

    That must hold somewhere in `shared_s`. The parts reach to the ends of it, whether or not they hold so far.
    """
    if shared_s[1] - shared_s[0] < LEAST_FOLLOWED_S:
        return []
    follower = _Follower(first, second, steady)
    reach_s = max(0.015, acoustic_s(first.track, second.track))
    least_share = 0.1 if steady == Timing() else 0.02
    probes = follower.read(probe_times_s(*shared_s) + PROBE_S / 2)
    glance = follower.links(probes)
    near = glance.clear & (np.abs(glance.heard_s) < reach_s)
    gaps = steady != Timing() and not all(part.any() for part in np.array_split(near, 1 + len(near) // 7))
    odd = glance.clear & (~near | [abs(probe.best_rate) > _LOSS_RATE for probe in probes.values()])
    if not (near.any() and (gaps or glance.prefer(None, least_share) or odd.sum() > 2)):
        return []

    follower.walk(shared_s, glance.times_s[near][near.sum() // 2])
    links, shifts_s = follower.fitted(reach_s)
    strays = [np.sum(links.clear & (np.abs(links.heard_s - each_s) > 1.5 * reach_s)) for each_s in (0, shifts_s)]
    if strays[0] - strays[1] <= max(3, least_share * links.clear.sum()):
        if not links.prefer(shifts_s, least_share):
            return []
        if links.range_s(shifts_s) < 3 * HUMAN_SLIP_S:
            if steady == Timing() and not links.by_a_clock(shifts_s):
                return []
            if links.by_a_walker(shifts_s):
                return [Part(replace(steady, doubt="roughly"), *shared_s)]
    exact = _is_smooth(links.times_s, shifts_s) and links.against(shifts_s) <= links.weights.sum() / 2
    leads_s = (links.heard_s - shifts_s)[links.clear]
    if len(leads_s := leads_s[np.abs(leads_s) < 2 * reach_s]):
        shifts_s = shifts_s + np.percentile(leads_s, [10, 90]).mean()
    parts = _parts(links.times_s, steady.own_s(links.times_s) + shifts_s, shared_s)

    # A recorder that was started with the other stays so, and any other starts on a whole sample.
    start_s, rate = parts[0].timing.start_s, second.track.sample_rate
    together = abs(start_s) < (0.002 if steady.start_s else reach_s)
    move_s = (0 if together else round(start_s * rate) / rate) - start_s
    return [
        replace(p, timing=replace(p.timing, start_s=p.timing.start_s + move_s, doubt="" if exact else "roughly"))
        for p in parts
    ]


class _Follower:
    """Probes of two tracks, by the time of their middles."""

    def __init__(self, first: Microphone, second: Microphone, steady: Timing) -> None:
        self._first, self._second, self._steady = first, second, steady
        self._probes: dict[float, _Probe] = {}

    def read(self, times_s: Real, shifts_s: Real | float = 0.0, rates: Real | float = 0.0) -> dict[float, _Probe]:
        wanted = np.stack(np.broadcast_arrays(times_s, shifts_s, rates), axis=1).tolist()

        def probe(time_s: float, shift_s: float, rate: float) -> _Probe:
            timing = Timing.through(time_s, self._steady.own_s(time_s) + shift_s, self._steady.speed + rate)
            start_s = time_s - PROBE_S / 2
            phases = clocks.phases(self._first.probe(Timing(), start_s), self._second.probe(timing, start_s))
            gain = clocks.drift_within(phases)
            return _Probe(shift_s, rate, rate + gain, clocks.cross_spectrum(phases, gain))

        self._first.tick()
        parts = map_slices(lambda part: [probe(*each) for each in wanted[part]], len(wanted), 2)
        return dict(zip(times_s.tolist(), (each for part in parts for each in part), strict=True))

    def links(self, probes: dict[float, _Probe]) -> slips.Links:
        times_s = sorted(probes)
        cross, shifts_s = np.array([probes[t].cross for t in times_s]), np.array([probes[t].shift_s for t in times_s])
        return links_of(cross, np.array(times_s), shifts_s, in_step=self._steady == Timing())

    def walk(self, shared_s: Stretch, from_s: float) -> None:
        """Probe all of it, outwards from a time at which the steady timing holds, keeping roughly in step."""
        length_s = shared_s[1] - shared_s[0] - PROBE_S
        count = min(length_s / _FINEST_S + 1, np.clip(length_s / _WIDEST_S, _USUAL_PROBES, _MOST_PROBES))
        times_s = shared_s[0] + PROBE_S / 2 + np.linspace(0, length_s, int(count))
        at_once = max(3, int(_STRIDE_S * count / length_s))
        for way_s in (times_s[times_s >= from_s], times_s[times_s < from_s][::-1]):
            last_s, shift_s, rate = from_s, 0.0, 0.0
            for begin in range(0, len(way_s), at_once):
                stride_s = way_s[begin : begin + at_once]
                probes = self.read(stride_s, shift_s + rate * (stride_s - last_s), rate)
                self._probes |= probes
                leads_s, clear = slips.strongest(clocks.correlations(np.array([p.cross for p in probes.values()])))
                heard = np.array([[t, p.shift_s, p.best_rate] for t, p in probes.items()])
                heard[:, 1] -= leads_s
                if clear.sum() > 1:
                    heard = heard[clear][-5:]
                    last_s, rate = stride_s[-1], float(np.median(heard[:, 2]))
                    shift_s = float(np.median(heard[:, 1] + rate * (last_s - heard[:, 0])))

    def fitted(self, reach_s: float) -> tuple[slips.Links, Real]:
        """The links, and the curve through them, after looking closer wherever it bends."""
        links = self.links(self._probes)
        shifts_s = links.curve(np.array([self._probes[time_s].shift_s for time_s in links.times_s]), reach_s)
        for _ in range(3):
            times_s, rates = links.times_s, _rates(links.times_s, shifts_s)
            used = np.array([self._probes[time_s].rate for time_s in times_s])
            new_s = _closer(times_s, shifts_s)
            again_s = np.append(times_s[np.abs(used - np.interp(times_s, _middles(times_s), rates)) > _BLUR], new_s)
            if not len(again_s):
                break
            self._probes |= self.read(
                again_s, np.interp(again_s, times_s, shifts_s), np.interp(again_s, _middles(times_s), rates)
            )
            links = self.links(self._probes)
            shifts_s = links.curve(np.interp(links.times_s, times_s, shifts_s), reach_s)
        return links, shifts_s


def _middles(times_s: Real) -> Real:
    return (times_s[1:] + times_s[:-1]) / 2


def _rates(times_s: Real, values_s: Real) -> Real:
    """The slope between each two neighbours, taking no notice of jumps."""
    slopes = np.pad(np.diff(values_s) / np.diff(times_s), 4, mode="reflect")
    return np.median(sliding_window_view(slopes, 9), axis=1)


def _doubts_s(times_s: Real, shifts_s: Real) -> Real:
    """How far out a straight line may be between each two probes, by how much the curve bends at them."""
    steps_s = np.diff(times_s)
    bends = np.pad(np.abs(np.diff(np.diff(shifts_s) / steps_s)), 1)
    return np.maximum(bends[1:], bends[:-1]) * steps_s / 4


def _jumps(times_s: Real, values_s: Real) -> Flags:
    steps_s = np.diff(times_s)
    leaps_s = np.abs(np.diff(values_s) - _rates(times_s, values_s) * steps_s)
    return leaps_s > np.maximum(_LEAST_LOSS_S, _LOSS_RATE * steps_s)


def _is_smooth(times_s: Real, shifts_s: Real) -> bool:
    """Whether the probes are close enough to show the curve for most of the time, away from its jumps."""
    by_a_jump = np.convolve(_jumps(times_s, shifts_s), np.ones(3), "same") > 0
    in_doubt = (_doubts_s(times_s, shifts_s) > UNFELT_SLIP_S) & ~by_a_jump
    return bool(np.average(in_doubt, weights=np.diff(times_s)) < 0.25)


def _closer(times_s: Real, shifts_s: Real) -> Real:
    """More times, in the spaces that are most in doubt."""
    steps_s = np.diff(times_s)
    doubts_s = _doubts_s(times_s, shifts_s) * (steps_s > 2 * _FINEST_S)
    worst = [space for space in np.argsort(-doubts_s)[:30] if doubts_s[space] > UNFELT_SLIP_S / 2]
    return (times_s[worst, None] + steps_s[worst, None] * [1 / 3, 2 / 3]).ravel()


def _parts(times_s: Real, own_s: Real, shared_s: Stretch) -> list[Part]:
    """The curve of the second's time against the first's, cut where it jumps."""
    speeds, jumps = _rates(times_s, own_s), _jumps(times_s, own_s)
    runs = [slice(*ends) for ends in pairwise([0, *(np.flatnonzero(jumps) + 1), len(times_s)]) if ends[1] - ends[0] > 1]
    runs = runs or [slice(0, len(times_s))]
    parts = []
    for run in runs:
        knots_s, values_s = times_s[run].copy(), own_s[run].copy()
        for end, speed, edge_s in ((0, speeds[run.start], shared_s[0]), (-1, speeds[run.stop - 2], shared_s[1])):
            if run == runs[end]:
                values_s[end] += speed * (edge_s - knots_s[end])
                knots_s[end] = edge_s
        parts.append(Part(_timing(knots_s, values_s), float(knots_s[0]), float(knots_s[-1])))
    return parts


def _timing(times_s: Real, own_s: Real) -> Timing:
    """The plainest that passes through these points."""
    if np.ptp(own_s - times_s) < UNFELT_SLIP_S:
        return Timing(float(np.mean(times_s - own_s)))
    line = Timing.through(times_s[0], own_s[0], (own_s[-1] - own_s[0]) / (times_s[-1] - times_s[0]))
    bends_s, kept = own_s - line.own_s(times_s), [0, len(times_s) - 1]
    while (misses_s := np.abs(bends_s - np.interp(times_s, times_s[kept], bends_s[kept]))).max() > _STRAIGHT_S / 3:
        kept = sorted([*kept, int(misses_s.argmax())])
    if np.abs(bends_s).max() < _STRAIGHT_S:
        return line
    return replace(line, bends=tuple(zip(times_s[kept].tolist(), bends_s[kept].tolist(), strict=True)))
