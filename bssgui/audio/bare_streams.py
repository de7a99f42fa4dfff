"""Where an MP3, ADTS or AC-3 file lost sound. They have no timestamps, so the bytes between their frames must tell."""

import mmap
import os
import re
from itertools import zip_longest
from typing import IO, NamedTuple

import numpy as np

from bssgui.audio.headers import TAG
from bssgui.audio.timestamps import Slip
from bssgui.dsp.arrays import Real

SYNC_BYTES = {"mp3": 0xFF, "aac": 0xFF, "ac3": 0x0B, "eac3": 0x0B}
"""What every frame begins with, by FFmpeg's name for the format."""
HEAD_BYTES = 6
"""The start of a packet by which it is known again, as a number that a float holds exactly."""

_LEAST_RUN = 3  # other bytes can pass for a frame or two, but not for so many in a row
_NEIGHBOURS = 40  # frames on either side of a hole, whose bit rate it is taken to have had
_LARGEST_MP3_FRAME, _RESERVOIR_BYTES = 1441, 511


class Losses(NamedTuple):
    slips: list[Slip]
    exact: bool
    """False if their lengths are estimates."""
    counted: bool
    """Whether the file's header counts its frames."""


class _Xing(NamedTuple):
    """What the first frame of most MP3 files says of the rest."""

    position: int
    end: int
    n_frames: int


class _Hole(NamedTuple):
    """The packets from `first` up to `last`, which are of no use, and the bytes that lie between their neighbours."""

    first: int
    last: int
    n_bytes: float


def losses(file: IO[bytes], packets: Real) -> Losses:
    """`packets` has a row for each: its position, its size, its head, its seconds, and whether it seemed whole."""
    positions, sizes, heads, lengths_s, whole = packets.T
    positions, xing = _true_positions(file, positions, sizes, heads), _xing(file)
    linked = (whole[:-1] > 0) & (whole[1:] > 0) & ((positions + sizes)[:-1] == positions[1:])
    runs = np.flatnonzero(np.diff(linked, prepend=False, append=False)).reshape(-1, 2) + np.array([0, 1])
    runs = runs[runs[:, 1] - runs[:, 0] >= _LEAST_RUN]
    if not len(runs):
        return Losses([], True, False)
    if xing and np.diff(runs).sum() > xing.n_frames + 1:  # files were joined, and it speaks for the first alone
        xing = None
    is_mp3 = int(heads[runs[0, 0]]) >> 8 * (HEAD_BYTES - 2) & 0xFFE6 == 0xFFE2
    holes, tags = _holes(file, runs, positions, sizes, xing, _RESERVOIR_BYTES * is_mp3)
    decoded_s, useful = np.concatenate([[0], np.cumsum(lengths_s)]), np.ones(len(packets), bool)
    useful[: runs[0, 0]] = useful[runs[-1, 1] :] = False
    for hole in (*holes, *tags):
        useful[hole.first : hole.last] = False
    slips, exact = [Slip(decoded_s[tag.first], decoded_s[tag.last], 0) for tag in tags], True
    if holes:
        counts, exact = _frames_lost(holes, sizes, np.flatnonzero(useful), xing, _size(file))
        frame_s = float(np.median(lengths_s[useful]))
        for (first, last, _), count in zip(holes, counts, strict=True):
            # The codec's delay is taken off the first packets, whichever they are.
            delay_s = 0 if first else min(last, 2) * frame_s - decoded_s[min(last, 2)]
            slips.append(Slip(decoded_s[first], decoded_s[last], max(0, count * frame_s - delay_s)))
    return Losses(sorted(slips), exact, bool(xing))


def _holes(
    file: IO[bytes], runs: np.ndarray, positions: Real, sizes: Real, xing: _Xing | None, reservoir_bytes: int
) -> tuple[list[_Hole], list[_Hole]]:
    """What lies between runs of whole frames: damage, and tags, as between files that were joined."""

    def damage(first: int, start: float, run: np.ndarray) -> _Hole:
        # An MP3 frame keeps some of its data in those before it, and without that it is a loud burst.
        fed = np.searchsorted(positions, positions[run[0]] + reservoir_bytes) + bool(reservoir_bytes)
        last = int(min(fed, run[1] - 2))
        return _Hole(first, last, positions[last] - start)

    holes, tags = [], []
    if xing and (runs[0, 0] or positions[0] - xing.position > _LARGEST_MP3_FRAME):
        holes.append(damage(0, xing.position + sizes[runs[0, 0]], runs[0]))
    for stop, run in zip_longest(runs[:, 1], runs[1:]):
        end = file.seek(int(positions[stop - 1] + sizes[stop - 1]))
        # Damage begins inside the last frame that seems whole.
        if TAG.match(file.read(16)):
            tags.append(_Hole(stop, len(sizes) if run is None else run[0], 0))
        elif run is not None:
            holes.append(damage(stop - 1, positions[stop - 1], run))
        elif xing and end < xing.end <= _size(file):
            holes.append(_Hole(stop - 1, len(sizes), xing.end - positions[stop - 1]))
    return holes, tags


def _frames_lost(
    holes: list[_Hole], sizes: Real, useful: np.ndarray, xing: _Xing | None, file_bytes: int
) -> tuple[Real, bool]:
    """For each hole, and whether that is certain. `useful` numbers the packets that are kept."""
    steady, counts = np.ptp(sizes[useful[:-1]]) <= 1, np.zeros(len(holes))
    for number, hole in enumerate(holes):
        near = np.searchsorted(useful, hole.first)
        around = useful[:-1] if steady else useful[max(0, near - _NEIGHBOURS) : near + _NEIGHBOURS]
        counts[number] = hole.n_bytes / sizes[around].mean()
    # At a steady bit rate, bytes that were overwritten leave room for a whole number of frames.
    exact = bool(steady and np.all(np.abs(counts - np.round(counts)) < 0.02 + 1e-5 * counts))
    # A file that is short of bytes and yet ends with a whole frame lost them in its holes, and not at its end.
    if xing and (xing.end <= file_bytes or sizes[useful[-1]] in sizes[useful[:-1]]):
        missing = xing.n_frames - len(useful)
        if not (exact and abs(missing - counts.sum()) < 1.5):
            return np.diff(np.round(np.cumsum(counts) * missing / counts.sum()), prepend=0), len(holes) == 1
    return np.round(counts), exact


def _true_positions(file: IO[bytes], positions: Real, sizes: Real, heads: Real) -> Real:
    """FFmpeg's positions in an ADTS file leave out the bytes that it skipped."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if not len(heads) or heads[-1] == int.from_bytes(data[int(positions[-1]) : int(positions[-1]) + HEAD_BYTES]):
            return positions
        found, earliest = [], int(positions[0])
        for size, head in zip(sizes.tolist(), heads.tolist(), strict=True):
            found.append(max(earliest, data.find(int(head).to_bytes(HEAD_BYTES), earliest)))
            earliest = found[-1] + int(size)
    return np.array(found, float)


def _size(file: IO[bytes]) -> int:
    return file.seek(0, os.SEEK_END)


def _xing(file: IO[bytes]) -> _Xing | None:
    file.seek(0)
    head = file.read(10)
    # An ID3 tag gives its size in four bytes of seven bits.
    position = 10 + sum(byte << 7 * place for place, byte in enumerate(head[:5:-1])) if head.startswith(b"ID3") else 0
    file.seek(position)
    found = re.match(rb"(?s)\xff.{12,37}?(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f](.{4})(.{4})", file.read(64))
    return _Xing(position, position + int.from_bytes(found[2]), int.from_bytes(found[1])) if found else None
