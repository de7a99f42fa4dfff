"""Telling a call's echo from an offset.

Microphones in a room hear each other's talkers both ways, which pins their timing. On a call, a voice comes back
through the far end's headphones, and at that delay nothing else is shared. Such a leak only bounds the timing.
"""

from dataclasses import replace

import numpy as np

from bssgui.audio.multitrack import Timing
from bssgui.dsp import clocks
from bssgui.dsp.arrays import Real, power_of
from bssgui.engine.checking.matching import (
    LEAST_OVERLAP_S,
    PROBE_S,
    Microphone,
    Stretch,
    alike,
    measure,
    overlap_s,
    probe_times_s,
)

LONGEST_ECHO_S = 1.0
"""No call that people can talk over takes longer there and back."""

_REACH_S = 0.05
_UNHEARD = 0.3  # of the share that is heard the other way; in a room it is more than half
_FAINT = 0.1  # in amplitude
_MOST_LEVELS = 2000


def unless_echo(first: Microphone, second: Microphone, timing: Timing, expected_s: float = 0.0) -> Timing:
    """The measured `timing`, or the start that was expected if the difference may be the delay of a call's echo."""
    if timing == Timing() or not (leaky := _leaky(first, second, timing)):
        return timing
    delay_s = (timing.start_s - expected_s) * (1 if leaky is first else -1)
    if not _REACH_S < delay_s < LONGEST_ECHO_S:
        return replace(timing, doubt="leak") if abs(delay_s) > _REACH_S else timing
    return Timing(expected_s, 0 if alike(first.track, second.track) else timing.drift_ppm, doubt="echo")


def _leaky(first: Microphone, second: Microphone, timing: Timing) -> Microphone | None:
    """The one, if either, whose own sound the other does not hear at that timing."""
    start_s, stop_s = overlap_s(timing, first.whole_s, second.whole_s)
    times_s = probe_times_s(start_s, stop_s)
    if len(times_s) < 2:
        return None
    times_s = np.sort(np.append(times_s, _rare_words_s(first, second, timing, times_s)))
    spectra = [
        np.array([microphone.probe(its_timing, at, microphone.level) for at in times_s])
        for microphone, its_timing in ((first, Timing()), (second, timing))
    ]
    shares = [clocks.shares_heard(spectra[own], spectra[1 - own], _REACH_S) for own in (0, 1)]
    leaky = int(shares[1].sum() < shares[0].sum())
    heard = shares[1 - leaky]
    if heard.sum() <= 0 or shares[leaky].sum() > _UNHEARD * heard.sum():
        return None

    # Its talker may yet be heard at another timing, having spoken only before or after a pause.
    during = slice(*np.flatnonzero(heard > heard.max() / 20)[[0, -1]] + [0, 1])
    own, other = spectra[leaky][during], spectra[1 - leaky][during]
    faint = power_of(own).mean() < _FAINT**2 * power_of(spectra[leaky]).mean()
    if not faint and clocks.shares_heard(own, other, _REACH_S).sum() > _UNHEARD * heard.sum():
        rest_s = (start_s, times_s[during][0]), (times_s[during][-1] + PROBE_S, stop_s)
        if any(_share_sound(first, second, timing, stretch_s) for stretch_s in rest_s):
            return None
    return (first, second)[leaky]


def _rare_words_s(first: Microphone, second: Microphone, timing: Timing, times_s: Real) -> Real:
    """More probes, where a track that is faint in all of these is far louder: its talker may say little."""
    levels = first.levels(times_s).max(), second.levels(timing.own_s(times_s)).max()
    if min(levels) > _FAINT * max(levels):
        return np.empty(0)
    all_s = np.linspace(times_s[0], times_s[-1], min(_MOST_LEVELS, int(2 * (times_s[-1] - times_s[0]))))
    found = first.levels(all_s) if levels[0] < levels[1] else second.levels(timing.own_s(all_s))
    loudest = np.argsort(found)[-4:]
    return all_s[loudest[_FAINT * found[loudest] > min(levels)]] - PROBE_S / 2


def _share_sound(first: Microphone, second: Microphone, timing: Timing, stretch_s: Stretch) -> bool:
    own_s = timing.own_s(stretch_s[0]), timing.own_s(stretch_s[1])
    return stretch_s[1] - stretch_s[0] >= LEAST_OVERLAP_S and measure(first, second, stretch_s, own_s) is not None
