"""Finding where one of two recorders was paused or dropped sound, and timing each part between.

A pause shifts all that follows it. So where a timing stops holding short of either end, the rest is timed afresh.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from bssgui.audio.multitrack import Cut, Timing
from bssgui.dsp import clocks
from bssgui.engine.checking.drift import LEAST_FOLLOWED_S, Part, followed
from bssgui.engine.checking.echo import LONGEST_ECHO_S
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
_UNTIMED_S = 3.0
_SHORT_FRAME_S = 0.04
_JOINED_OVER_S = 240.0  # on each side of a cut: long enough for some talker to speak on both


def with_pauses(first: Microphone, second: Microphone, timing: Timing) -> Timing:
    """The second's `timing` on the axis of the first, which holds for one of its parts, made to hold for all."""
    runs: list[list[Part]] = []
    for run in _runs(first, second, timing, first.whole_s, second.whole_s):
        # Where voices leak both ways on a call, each gives a timing of its own.
        least_s = 2 * LONGEST_ECHO_S if timing.doubt == "leak" else _LEAST_JUMP_S
        if runs and abs(_jump_s(runs[-1][-1], run[0])) < least_s and (merged := _merged(runs[-1], run)):
            runs[-1] = merged
        else:
            runs.append(run)
    if len(runs) > 1:
        runs = [[_refined(first, second, run[0])] if _is_steady(run) else run for run in runs]
    for number in range(1, len(runs)):
        runs[number] = _joined(first, second, runs[number - 1][-1], runs[number])
    whole = _as_one(first, second, [part for run in runs for part in run]) if runs else timing
    partly = "partly" if _untimed_speech(first, second, runs) else ""
    return replace(whole, doubt=timing.doubt or whole.doubt or partly)


def _untimed_speech(first: Microphone, second: Microphone, runs: list[list[Part]]) -> bool:
    """Whether both tracks are loud for long, before, between or after the runs in which they are in step."""
    if not runs:
        return False
    ends = [(run[0].timing, run[0].start_s, run[-1].timing, run[-1].stop_s) for run in runs]
    first_s = [0, *(time_s for _, start_s, _, stop_s in ends for time_s in (start_s, stop_s)), first.whole_s[1]]
    second_s = [0, *(time_s for a, start_s, b, stop_s in ends for time_s in (a.own_s(start_s), b.own_s(stop_s)))]

    def loud_s(microphone: Microphone, edges_s: list[float], gap: int) -> float:
        usual, levels = (
            microphone.levels(np.linspace(edges_s[n], edges_s[n + 1], MOST_PROBES)) for n in (abs(2 * gap - 1), 2 * gap)
        )
        return float(np.mean(levels > np.quantile(usual, 0.75) / 2)) * (edges_s[2 * gap + 1] - edges_s[2 * gap])

    tracks = (first, first_s), (second, [*second_s, second.whole_s[1]])
    gaps = [gap for gap in range(len(runs) + 1) if first_s[2 * gap + 1] - first_s[2 * gap] > _UNTIMED_S]
    return any(all(loud_s(*track, gap) > _UNTIMED_S for track in tracks) for gap in gaps)


def _as_one(first: Microphone, second: Microphone, parts: list[Part]) -> Timing:
    cuts = tuple(_cut(first, second, before, after) for before, after in pairwise(parts))
    return replace(parts[0].timing, cuts=cuts, doubt=max(part.timing.doubt for part in parts))


def _merged(before: list[Part], after: list[Part]) -> list[Part]:
    """Two runs with no pause between them as one, by the timing of the longer; none if the shorter needs its own."""
    shorter, longer = sorted((before, after), key=lambda run: run[-1].stop_s - run[0].start_s)
    if not (_is_steady(shorter) and (_is_steady(longer) or shorter[0].stop_s - shorter[0].start_s < LEAST_FOLLOWED_S)):
        return []
    run = [replace(longer[0], start_s=before[0].start_s), *longer[1:]]
    return [*run[:-1], replace(run[-1], stop_s=after[-1].stop_s)]


def _is_steady(run: list[Part]) -> bool:
    return len(run) == 1 and not run[0].timing.bends


def _runs(
    first: Microphone, second: Microphone, timing: Timing, first_s: Stretch, second_s: Stretch
) -> list[list[Part]]:
    """In order: the run of parts of these stretches that `timing` can be followed through, and those on either side."""

    def others(first_s: Stretch, second_s: Stretch) -> list[list[Part]]:
        if min(stop_s - start_s for start_s, stop_s in (first_s, second_s)) < LEAST_OVERLAP_S:
            return []
        found = measure(first, second, first_s, second_s)
        return _runs(first, second, found, first_s, second_s) if found else []

    shared_s = overlap_s(timing, first_s, second_s)
    run = followed(first, second, timing, shared_s) or [Part(timing, *shared_s)]
    start_s = stop_s = None
    while run and (start_s := _first_in_step(first, second, run[0], forwards=True)) is None:
        del run[0]
    while run and (stop_s := _first_in_step(first, second, run[-1], forwards=False)) is None:
        del run[-1]
    if start_s is None or stop_s is None or stop_s - start_s < 1.5 * PROBE_S:
        return []
    run[0] = replace(run[0], start_s=start_s)
    run[-1] = replace(run[-1], stop_s=stop_s)
    return [
        *others((first_s[0], start_s), (second_s[0], run[0].timing.own_s(start_s))),
        run,
        *others((stop_s, first_s[1]), (run[-1].timing.own_s(stop_s), second_s[1])),
    ]


def _first_in_step(first: Microphone, second: Microphone, part: Part, *, forwards: bool) -> float | None:
    """The first such moment on the way through the part."""
    # A probe that is a quarter in step counts, so the parts on both sides of a cut must be let overreach it alike.
    from_s, to_s = (part.start_s - PROBE_S / 4, part.stop_s + PROBE_S / 4)[:: 1 if forwards else -1]
    timing, found_s = part.timing, None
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


def _jump_s(before: Part, after: Part) -> float:
    """How much the second track lacks between them; below 0 where it is the first that does."""
    return after.timing.common_s(before.timing.own_s(before.stop_s)) - before.stop_s


def _refined(first: Microphone, second: Microphone, part: Part) -> Part:
    """Measured on its own sound alone."""
    timing = refine(first, second, part.timing, (part.start_s + part.stop_s) / 2, (part.start_s, part.stop_s))
    return replace(part, timing=replace(timing or part.timing, doubt=part.timing.doubt))


def _joined(first: Microphone, second: Microphone, before: Part, run: list[Part]) -> list[Part]:
    """The run, moved so that each talker has the same delay as before. Otherwise they would seem to change seats."""
    after = run[0]
    stretches = (
        (before.timing, max(before.start_s, before.stop_s - _JOINED_OVER_S), before.stop_s),
        (after.timing, after.start_s, min(after.stop_s, after.start_s + _JOINED_OVER_S)),
    )
    earlier, later = (
        cross_spectra(first, second, timing, np.linspace(start_s, max(start_s, stop_s - PROBE_S), MOST_PROBES // 2))
        for timing, start_s, stop_s in stretches
    )
    gained_s = clocks.lead_gained_s(earlier, later)
    return [replace(part, timing=replace(part.timing, start_s=part.timing.start_s + gained_s)) for part in run]


def _cut(first: Microphone, second: Microphone, before: Part, after: Part) -> Cut:
    """Where short frames stop being in step by the one timing, and start to be by the other."""
    gap_s = max(0.0, _jump_s(before, after))
    middle_s, hop_s = (before.stop_s + after.start_s - gap_s) / 2, _SHORT_FRAME_S / 2
    # The search stays in the nearer half of each part, so that the cuts stay in order.
    reach_s = min(0.7 * PROBE_S, *((part.stop_s - part.start_s) / 2 for part in (before, after)))
    n_known, n_searched = round(PROBE_S / hop_s), max(1, int(reach_s / hop_s))
    times_s = middle_s + np.arange(-n_known - n_searched, n_known + n_searched + 1) * hop_s
    phases = [
        clocks.phases(first.spectra(Timing(), at_s, _SHORT_FRAME_S), second.spectra(part.timing, at_s, _SHORT_FRAME_S))
        for part, at_s in ((before, times_s), (after, times_s + gap_s))
    ]
    stop_s = float(times_s[0]) + (clocks.change_point(phases[0], phases[1], n_known) - 0.5) * hop_s
    return Cut(stop_s, stop_s + gap_s, after.timing)
