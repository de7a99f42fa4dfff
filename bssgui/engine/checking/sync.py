"""Bringing tracks from separate recorders into step."""

from collections.abc import Sequence

from bssgui.audio.multitrack import Timing
from bssgui.audio.recording import Recording
from bssgui.engine.checking.matching import UNFELT_SLIP_S, Microphone, acoustic_s, alike, measure
from bssgui.engine.checking.pauses import with_pauses

_MOST_ANCHORS = 3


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
    timings: dict[int, Timing] = {}
    for leader, members in recorders.items():
        timing = Timing() if leader == main else placed[leader].seen_from(placed[main])
        for member in members:
            # Files that were started together may still have been paused apart, and then differ in length.
            twin = next(n for n in members if alike(microphones[n].track, microphones[member].track))
            if twin == main:
                timings[member] = timing
            else:
                timings[member] = timings.get(twin) or with_pauses(microphones[main], microphones[member], timing)
    return [timings.get(number) for number in range(len(microphones))]


def _place(microphones: Sequence[Microphone], hub: int) -> dict[int, Timing]:
    """Timings on the hub's axis. A track that shares nothing with the hub is tried against others that do."""
    placed = {hub: Timing()}
    for turn in range(_MOST_ANCHORS):
        if turn >= len(placed):
            break
        anchor = list(placed)[turn]
        for number in range(hub + 1, len(microphones)):
            first, second = microphones[anchor], microphones[number]
            if number not in placed and (timing := measure(first, second, first.whole_s, second.whole_s)):
                placed[number] = timing.seen_from(Timing().seen_from(placed[anchor]))
    return placed


def _one_recorder(first: Recording, first_timing: Timing, second: Recording, second_timing: Timing) -> bool:
    if Timing() in (first_timing, second_timing):
        return first_timing == second_timing
    timing = second_timing.seen_from(first_timing)
    slip_s = abs(timing.speed - 1) * min(first.duration_s, second.duration_s)
    # Each was timed against a third, so the errors of two measurements are allowed for.
    allowed_s = 1e-3 if alike(first, second) else 2 * UNFELT_SLIP_S
    return abs(timing.start_s) <= acoustic_s(first, second) and slip_s <= allowed_s
