"""Finding channels that lag the others of their file, as one does that came through a radio link or a plug-in."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from bssgui.audio.multitrack import Timing
from bssgui.audio.recording import ArrayRecording, Recording
from bssgui.dsp import clocks
from bssgui.engine.checking.echo import unless_echo
from bssgui.engine.checking.matching import PROBE_S, Microphone, cross_spectra, overlap_s, refine

_FURTHEST_S = 0.1  # Sound takes so long to reach a microphone 34 m away.
_LATEST_S = 5.0
_GLANCES = 12
_SEARCH_S = 30.0


def lateness_s(recording: Recording, channels: Sequence[int], tick: Callable[[], None]) -> dict[int, float]:
    """For each of these channels that is out of step with most, how far it lags them; below 0 if it is ahead."""
    groups, peak, loudest_s = _groups(recording, channels, tick)
    if len(groups) < 2 or not peak:
        return {}
    start_s = max(0.0, min(loudest_s - _SEARCH_S / 2, recording.duration_s - _SEARCH_S))
    stretch_s = start_s, min(start_s + _SEARCH_S, recording.duration_s)
    groups.sort(key=len, reverse=True)
    first, *others = (Microphone(recording, group[0], tick, peak) for group in groups)
    lags_s = [0.0, *(_lag_s(first, other, stretch_s) for other in others)]
    known = [(group, lag_s) for group, lag_s in zip(groups, lags_s, strict=True) if lag_s is not None]

    def near(lag_s: float) -> int:
        return sum(len(group) for group, other_s in known if abs(other_s - lag_s) < _FURTHEST_S)

    # Equipment only ever delays sound, so of two halves it is the later that is moved.
    usual_s = max((lag_s for _, lag_s in known), key=lambda lag_s: (near(lag_s), -round(lag_s / _FURTHEST_S)))
    rate = recording.sample_rate
    late = [(group, lag_s - usual_s) for group, lag_s in known if abs(lag_s - usual_s) >= _FURTHEST_S]
    return {channel: round(lag_s * rate) / rate for group, lag_s in late for channel in group}


def _groups(
    recording: Recording, channels: Sequence[int], tick: Callable[[], None]
) -> tuple[list[list[int]], float, float]:
    """The channels that a glance shows to be in step with each other, and the loudest glance's peak and time.

    In an ordinary file the first two glances put them all in one group. One alone can be misled by a gate or a click.
    """
    groups, loudest = [[channel] for channel in channels], (0.0, 0.0)
    seen: Counter[tuple[int, int]] = Counter()
    rate, count = recording.sample_rate, min(_GLANCES, int(recording.duration_s / PROBE_S))
    times_s = np.linspace(0, recording.duration_s - PROBE_S, count)
    for time_s in np.roll(times_s, count // 2):
        samples = recording.read(round(time_s * rate), round((time_s + PROBE_S) * rate))
        loudest = max(loudest, (float(np.abs(samples[list(channels)]).max()), float(time_s)))
        glance = {group[0]: Microphone(ArrayRecording(samples[group[:1]], rate), 0, tick) for group in groups}
        joined: list[list[int]] = []
        for group in groups:
            # Only the first few groups are tried, so that many unrelated channels do not take long.
            home = next((other for other in joined[:3] if _in_step(glance[other[0]], glance[group[0]])), None)
            if home:
                seen[home[0], group[0]] += 1
            if not home or seen[home[0], group[0]] < 2:
                joined.append(group)
            else:
                home += group
        if len(groups := joined) == 1:
            break
    return groups, *loudest


def _in_step(first: Microphone, second: Microphone) -> bool:
    return clocks.is_in_step(cross_spectra(first, second, Timing(), np.zeros(1)), _FURTHEST_S / 3)


def _lag_s(first: Microphone, second: Microphone, stretch_s: tuple[float, float]) -> float | None:
    """None if they share no sound there, or only a leak."""
    match = clocks.match_onsets(first.onsets(*stretch_s), second.onsets(*stretch_s), 0, _SEARCH_S)
    rough = Timing(match.first_s - match.second_s)
    if abs(rough.start_s) > _LATEST_S:
        return None
    if abs(rough.start_s) < _FURTHEST_S / 2:
        return 0.0
    centre_s = stretch_s[0] + match.first_s
    if not (timing := refine(first, second, rough, centre_s, overlap_s(rough, stretch_s, stretch_s))):
        return None
    steady = Timing(centre_s - timing.own_s(centre_s))
    return None if unless_echo(first, second, steady).doubt == "echo" else -steady.start_s
