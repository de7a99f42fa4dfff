"""Which microphones tell a direction: those that have a position and share a clock."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from bssgui.arguments import as_items, as_numbers, refusal
from bssgui.audio.multitrack import on_one_clock
from bssgui.audio.recording import Recording
from bssgui.engine.geometry import Geometry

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


def array_channels(recording: Recording, channels: Sequence[int], geometry: Geometry | None) -> tuple[int, ...]:
    """The most of `channels` that share a clock, and have positions if any are known. Fewer than two tell nothing."""
    arrays: list[list[int]] = []
    for channel in geometry.placed(channels) if geometry else channels:
        if array := next((each for each in arrays if on_one_clock(recording, [*each, channel])), None):
            array.append(channel)
        else:
            arrays.append([channel])
    largest = max(arrays, key=len, default=[])
    return tuple(largest)


def why_no_direction(recording: Recording, channels: Sequence[int], geometry: Geometry | None) -> str | None:
    """The end of a sentence; None if these channels give directions, or would if their positions were known."""
    if len(array_channels(recording, channels, geometry)) > 1:
        return None
    if geometry and len(geometry.placed(channels)) < 2:
        return "no two microphones have positions"
    return "no two microphones share a clock"
