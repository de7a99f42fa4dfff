"""Going through a whole span before it is fitted, for the faults and the own voices of its microphones."""

from collections.abc import Generator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from bssgui.audio.multitrack import gaps
from bssgui.dsp.arrays import joined_ranges
from bssgui.dsp.parallel import map_slices, slices
from bssgui.engine.checking.levels import Levels, windows
from bssgui.engine.checking.lone_sounds import Fault, LoneSounds, Noise, joined, lone_sounds
from bssgui.engine.fitting.absences import SHORTEST_ABSENCE_S
from bssgui.engine.fitting.blocks import Span
from bssgui.methods.base import Mark

_WINDOWS_AT_ONCE = 2
_FAULTY_SHARE, _DEAF_SHARE = 0.01, 0.05  # So much more of either makes the first microphone give way.
_SAME_TALKER = 0.25  # The share of two microphones' own vowels that both have.
_RARE = 0.15  # Of the speaking time of whoever says most.
_PHRASE_GAP_S, _CONSONANT_S, _MOST_MARKS = 0.4, 0.1, 6


def screen(span: Span) -> Generator[float, None, dict[int, LoneSounds]]:
    """What each microphone alone hears, yielding the fraction done."""
    ranges, parts = windows(span.start, span.stop, span.recording.sample_rate), []

    def in_window(group: list[tuple[int, int]], one: slice) -> dict[int, LoneSounds]:
        return lone_sounds(Levels(span.recording, span.channels, *group[one.start]), span.channels)

    for group in slices(len(ranges), _WINDOWS_AT_ONCE):
        parts += map_slices(partial(in_window, ranges[group]), len(ranges[group]), 1)
        yield group.stop / len(ranges)
    return joined(parts)


def mended(span: Span, found: Mapping[int, LoneSounds], *, may_reorder: bool) -> Span:
    """The span with its faults. Voices are heard at its first microphone, so a far sounder one may take that place."""
    channels = span.channels
    unsound = {
        n: each.faulty_share / _FAULTY_SHARE + (0 if each.own_voice else each.deaf_share / _DEAF_SHARE)
        for n, each in found.items()
    }
    first = next(n for n in channels if unsound[n] <= min(unsound.values()) + 1)
    if may_reorder:
        channels = (first, *(channel for channel in channels if channel != first))
    faults = [fault for each in found.values() for fault in each.faults]
    # The gaps that timing leaves are known exactly, also where they are too short to be noticed as absences.
    shortest = SHORTEST_ABSENCE_S * span.recording.sample_rate
    for channel, start, stop in gaps(span.recording):
        if channel in channels and 0 < stop - start < shortest:
            faults.append(Fault(channel, start, stop, None, Noise.DROPOUT))
    return replace(span, channels=channels, faults=tuple(faults))


def own_voices(found: Mapping[int, LoneSounds], sample_rate: int) -> list[list[tuple[float, float]]]:
    """For each talker who has a microphone of their own, from when to when their vowels last, in seconds."""
    talkers: list[np.ndarray] = []
    for vowels in sorted((np.array(each.own_voice) for each in found.values() if each.own_voice), key=_length)[::-1]:
        # Someone may have two microphones, such as a boom and a lapel one.
        if not any(_shared(vowels, other) > _SAME_TALKER * _length(other) for other in talkers):
            talkers.append(vowels)
    return [[(start / sample_rate, stop / sample_rate) for start, stop in vowels.tolist()] for vowels in talkers]


def marks_for_the_rare(talkers: list[list[tuple[float, float]]]) -> tuple[Mark, ...]:
    """Marks on everyone's longest phrases, if someone says so little that a fit might overlook them."""
    lengths_s = [_length(np.array(vowels)) for vowels in talkers]
    if not talkers or min(lengths_s) > _RARE * max(lengths_s):
        return ()
    marks = []
    for source, vowels in enumerate(talkers):
        phrases = joined_ranges(vowels, _PHRASE_GAP_S)
        longest = sorted(phrases, key=lambda phrase: phrase[0] - phrase[1])[:_MOST_MARKS]
        marks += [Mark(source, max(0.0, start_s - _CONSONANT_S), stop_s + _CONSONANT_S) for start_s, stop_s in longest]
    return tuple(marks)


def _length(stretches: np.ndarray) -> float:
    return float(np.sum(stretches[:, 1] - stretches[:, 0]))


def _shared(first: np.ndarray, second: np.ndarray) -> float:
    """How long two sorted lists (stretch, 2) overlap."""
    so_far = np.cumulative_sum(second[:, 1] - second[:, 0], include_initial=True).repeat(2)[1:-1]
    return _length(np.interp(first, second.ravel(), so_far))
