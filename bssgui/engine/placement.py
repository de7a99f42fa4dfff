"""Which microphones tell a direction: those that have a position and share a clock."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from bssgui.arguments import as_items, as_numbers, refusal
from bssgui.audio.multitrack import on_one_clock
from bssgui.audio.recording import Recording
from bssgui.engine.geometry import Geometry
from bssgui.errors import InputError

Positions = ArrayLike | Sequence[ArrayLike | None]


def as_geometry(mics_m: Positions, n_channels: int) -> Geometry:
    """From the positions that a program passes: x, y and z for each channel, or None for one that is no microphone."""
    wanted = (
        f"Give x, y and z in metres, or None, for each of the {n_channels} microphones, in the shape ({n_channels}, 3)"
    )
    rows = [None if row is None else as_numbers(row, 3, wanted) for row in as_items(mics_m, wanted)]
    if len(rows) != n_channels:
        raise refusal(mics_m, wanted)
    return Geometry.of(rows)


def array_channels(recording: Recording, channels: Sequence[int], geometry: Geometry) -> tuple[int, ...]:
    """The most of `channels` that form an array. If no two do, the error says why there is no direction."""
    placed = geometry.placed(channels)
    if len(placed) < 2:
        raise InputError("There are no directions, as fewer than two of the microphones in use have a position.")
    arrays: list[list[int]] = []
    for channel in placed:
        if array := next((each for each in arrays if on_one_clock(recording, [*each, channel])), None):
            array.append(channel)
        else:
            arrays.append([channel])
    if len(largest := max(arrays, key=len)) < 2:
        raise InputError(
            "There are no directions, as no two of the microphones share a clock: a recorder's start cannot be told "
            "from the sound's travel time."
        )
    return tuple(largest)
