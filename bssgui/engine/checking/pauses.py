"""Finding where one of two recorders was paused or dropped sound, and timing each part between.

A pause shifts all that follows it. So where a timing stops holding short of either end, the rest is timed afresh.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from bssgui.audio.multitrack import Cut, Timing
from bssgui.dsp import clocks
from bssgui.engine.checking.matching import (
    LEAST_OVERLAP_S,
    MOST_PROBES,
    PROBE_S,
    Microphone,
    Stretch,
    cross_spectra,
    measure,
    overlap_s,
    refine,
)

_LEAST_JUMP_S = 0.03  # a smaller one cannot be told from a change of talker
_IN_STEP_S = 0.02
_FINEST_STEP_S = 0.1
_JOINED_OVER_S = 240.0  # on each side of a cut: long enough for some talker to speak on both


@dataclass(frozen=True)
class _Part:
    timing: Timing
    start_s: float
    stop_s: float
    """From the first to the last moment, on the common axis, at which the tracks are heard to be in step."""


def with_pauses(first: Microphone, second: Microphone, timing: Timing) -> Timing:
    """The second's `timing` on the axis of the first, which holds for one of its parts, made to hold for all."""
    parts: list[_Part] = []
    for part in _parts(first, second, timing, first.whole_s, second.whole_s):
        if parts and abs(_jump_s(parts[-1], part)) < _LEAST_JUMP_S:
            parts[-1] = replace(parts[-1], stop_s=part.stop_s)
        else:
            parts.append(part)
    if len(parts) < 2:
        return timing
    parts = [_refined(first, second, part) for part in parts]
    for number in range(1, len(parts)):
        parts[number] = _joined(first, second, parts[number - 1], parts[number])
    return replace(parts[0].timing, cuts=tuple(_cut(before, after) for before, after in pairwise(parts)))


def _parts(first: Microphone, second: Microphone, timing: Timing, first_s: Stretch, second_s: Stretch) -> list[_Part]:
    """In order: the part of these stretches for which `timing` holds, and those on either side of it."""

    def others(first_s: Stretch, second_s: Stretch) -> list[_Part]:
        if min(stop_s - start_s for start_s, stop_s in (first_s, second_s)) < LEAST_OVERLAP_S:
            return []
        found = measure(first, second, first_s, second_s)
        return _parts(first, second, found, first_s, second_s) if found else []

    begin_s, end_s = overlap_s(timing, first_s, second_s)
    # A probe that is a quarter in step counts, so the parts on both sides of a cut must be let overreach it alike.
    begin_s, end_s = begin_s - PROBE_S / 4, end_s + PROBE_S / 4
    start_s = _first_in_step(first, second, timing, begin_s, end_s) if begin_s < end_s else None
    stop_s = None if start_s is None else _first_in_step(first, second, timing, end_s, start_s)
    if start_s is None or stop_s is None or stop_s - start_s < 1.5 * PROBE_S:
        return []
    return [
        *others((first_s[0], start_s), (second_s[0], timing.own_s(start_s))),
        _Part(timing, start_s, stop_s),
        *others((stop_s, first_s[1]), (timing.own_s(stop_s), second_s[1])),
    ]


def _first_in_step(first: Microphone, second: Microphone, timing: Timing, from_s: float, to_s: float) -> float | None:
    """The first such moment on the way from one time to another, which may be earlier."""
    found_s = None
    while (count := min(MOST_PROBES, int(abs(to_s - from_s) / _FINEST_STEP_S))) > 1:
        for time_s in np.linspace(from_s, to_s, count, endpoint=found_s is None):
            if clocks.is_in_step(cross_spectra(first, second, timing, np.array([time_s - PROBE_S / 2])), _IN_STEP_S):
                found_s = float(time_s)
                break
            from_s = float(time_s)
        if found_s is None:
            break
        to_s = found_s
    return found_s


def _jump_s(before: _Part, after: _Part) -> float:
    """How much the second track lacks between them; below 0 where it is the first that does."""
    return after.timing.common_s(before.timing.own_s(before.stop_s)) - before.stop_s


def _refined(first: Microphone, second: Microphone, part: _Part) -> _Part:
    """Measured on its own sound alone."""
    timing = refine(first, second, part.timing, (part.start_s + part.stop_s) / 2, (part.start_s, part.stop_s))
    return replace(part, timing=timing or part.timing)


def _joined(first: Microphone, second: Microphone, before: _Part, after: _Part) -> _Part:
    """`after`, moved so that each talker has the same delay as before. Otherwise they would seem to change seats."""
    stretches = (
        (before.timing, max(before.start_s, before.stop_s - _JOINED_OVER_S), before.stop_s),
        (after.timing, after.start_s, min(after.stop_s, after.start_s + _JOINED_OVER_S)),
    )
    earlier, later = (
        cross_spectra(first, second, timing, np.linspace(start_s, stop_s - PROBE_S, MOST_PROBES // 2))
        for timing, start_s, stop_s in stretches
    )
    start_s = after.timing.start_s + clocks.lead_gained_s(earlier, later)
    return replace(after, timing=replace(after.timing, start_s=start_s))


def _cut(before: _Part, after: _Part) -> Cut:
    """Half way through the sound that neither part is known to hold."""
    gap_s = max(0.0, _jump_s(before, after))
    stop_s = (before.stop_s + after.start_s - gap_s) / 2
    return Cut(stop_s, stop_s + gap_s, after.timing)
