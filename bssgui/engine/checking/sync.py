"""Bringing tracks from separate recorders into step."""

from collections.abc import Sequence
from dataclasses import replace

from bssgui.audio.multitrack import Timing
from bssgui.audio.recording import Recording
from bssgui.engine.checking.echo import unless_echo
from bssgui.engine.checking.matching import (
    LEAST_OVERLAP_S,
    UNFELT_SLIP_S,
    Microphone,
    acoustic_s,
    alike,
    measure,
    overlap_s,
    refine,
)
from bssgui.engine.checking.pauses import with_pauses

_MOST_ANCHORS = 3
_GLANCE_S = 60.0
_DAY_S = 86_400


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
        same = (n for n in recorders if _one_recorder(microphones[n], placed[n], microphones[number], placed[number]))
        recorders.setdefault(next(same, number), []).append(number)
    main = max(recorders, key=lambda n: sum(microphones[member].track.n_channels for member in recorders[n]))
    timings: dict[int, Timing] = {}
    for leader, members in recorders.items():
        timing = Timing() if leader == main else placed[leader].seen_from(placed[main])
        for member in members:
            # Files that were started together may still have been paused apart, and then differ in length.
            twin = next(n for n in members if alike(microphones[n].track, microphones[member].track))
            doubt = placed[member].doubt or (placed[main].doubt if leader != main else "")
            if member == main or doubt == "echo":
                timings[member] = replace(timing, doubt="" if member == main else doubt)
            elif twin == main:
                # It may have lost sound and been padded. If nothing shows that, it is of the main recorder.
                found = with_pauses(microphones[main], microphones[member], timing)
                timings[member] = found if found.cuts or found.bends else timing
            else:
                rough = replace(timing, doubt=doubt)
                timings[member] = timings.get(twin) or with_pauses(microphones[main], microphones[member], rough)
    return [timings.get(number) for number in range(len(microphones))]


def at_a_glance(main: Microphone, other: Microphone) -> Timing | None:
    """The timing of a track that may be dead, and so is not worth a long search, but may only be noisy."""
    first_s, second_s = ((0.0, min(_GLANCE_S, each.track.duration_s)) for each in (main, other))
    if timing := measure(main, other, first_s, second_s):
        timing = unless_echo(main, other, timing)
    if timing is None or timing.doubt == "echo" or (timing == Timing() and alike(main.track, other.track)):
        return timing
    timing = refine(main, other, timing, _GLANCE_S / 2, overlap_s(timing, main.whole_s, other.whole_s)) or timing
    return with_pauses(main, other, timing)


def _place(microphones: Sequence[Microphone], hub: int) -> dict[int, Timing]:
    """Timings on the hub's axis. A track that shares nothing with the hub is tried against others that do."""
    placed = {hub: Timing()}
    for turn in range(_MOST_ANCHORS):
        if turn >= len(placed):
            break
        anchor = list(placed)[turn]
        for number in range(hub + 1, len(microphones)):
            first, second = microphones[anchor], microphones[number]
            if number not in placed and (timing := _timed(first, second)):
                doubt = timing.doubt or placed[anchor].doubt
                placed[number] = replace(timing.seen_from(Timing().seen_from(placed[anchor])), doubt=doubt)
    return placed


def _timed(first: Microphone, second: Microphone) -> Timing | None:
    stamped_s = stamped_start_s(first.track, second.track) or 0.0
    timing = measure(first, second, first.whole_s, second.whole_s)
    if not timing and stamped_s:
        # The stamps may point further than the search reaches.
        start_s, stop_s = overlap_s(Timing(stamped_s), first.whole_s, second.whole_s)
        timing = measure(first, second, (start_s, stop_s), (start_s - stamped_s, stop_s - stamped_s))
    return timing and unless_echo(first, second, timing, stamped_s)


def stamped_start_s(first: Recording, second: Recording) -> float | None:
    """How much later the second starts by their BWF time stamps, unless these would keep the two apart altogether."""
    if first.time_reference_s is None or second.time_reference_s is None:
        return None
    start_s = second.time_reference_s - first.time_reference_s
    start_s -= _DAY_S * round(start_s / _DAY_S)
    begin_s, end_s = overlap_s(Timing(start_s), (0, first.duration_s), (0, second.duration_s))
    return start_s if end_s - begin_s >= min(LEAST_OVERLAP_S, first.duration_s, second.duration_s) else None


def _one_recorder(first: Microphone, first_timing: Timing, second: Microphone, second_timing: Timing) -> bool:
    if Timing() in (first_timing, second_timing):
        return first_timing == second_timing
    timing, tracks = second_timing.seen_from(first_timing), (first.track, second.track)
    slip_s = abs(timing.speed - 1) * min(track.duration_s for track in tracks)
    # Each was timed against a third, so the errors of two measurements are allowed for.
    if abs(timing.start_s) <= acoustic_s(*tracks) and slip_s <= (1e-3 if alike(*tracks) else 2 * UNFELT_SLIP_S):
        return True
    # If the third's rate changes, the two measurements may be of different stretches of it.
    return alike(*tracks) and measure(first, second, first.whole_s, second.whole_s) == Timing()
