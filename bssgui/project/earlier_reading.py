"""Files read as they were for projects of versions 1 and 2, whose runs, edits and marks lie on that time axis.

Those versions passed over short losses and a video's picture, took some trailing chunks for sound, and took a
recorder's parts for microphones. Nothing here may change: it is part of the project format.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np

from bssgui.audio.headers import ByteOrder
from bssgui.audio.in_place import BYTE_ORDERS, WIDTHS, SoundFileRecording, from_bytes, open_in_place, open_sound_file
from bssgui.audio.multitrack import Multitrack, files_of
from bssgui.audio.parts import tracks_among
from bssgui.audio.reading import Reader, open_files
from bssgui.audio.recording import Recording
from bssgui.audio.spliced import Spliced
from bssgui.audio.time_axis import Decoded, Stream, mended, on_time_axis, together
from bssgui.audio.timestamps import Slip

NOTICE = (
    "This project keeps the recording as an earlier version of bssgui read it, so that its runs still fit. "
    "Open the recording itself to have its timing and parts read as they should be."
)

_METADATA = re.compile(rb"(TAG|ID3|APET|(?i:list|ixml|bext|junk)|levl|id3 |info|free|strg|mark|uuid|ovvw|peak)")


def open_as_before(paths: Sequence[Path]) -> list[Recording]:
    """Each file is `outdated` if it would now be read otherwise."""
    files = open_files(paths, reader=Reader(_in_place, _on_time_axis))
    for parts in tracks_among(files):
        parts[0].outdated |= len(parts) > 1
    return files


def is_outdated(recording: Recording) -> bool:
    """Whether its files, opened without the project, would give another recording."""
    return any(file.outdated for file in files_of(recording))


def _on_time_axis(decoded: Decoded) -> Recording:
    starts_s = [float(np.nan_to_num(stream.times_s[0])) for stream in decoded.streams]
    tracks = [mended(stream, _slips(stream), stream.padding_s) for stream in decoded.streams]
    then, now = together(tracks, [start_s - min(starts_s) for start_s in starts_s]), on_time_axis(decoded)
    then.outdated = _layout(then) != _layout(now)
    return then if then.outdated else now


def _layout(recording: Recording) -> object:
    if isinstance(recording, Multitrack):
        starts = [round(timing.start_s * recording.sample_rate) for timing in recording.timings]
        return starts, [_layout(track) for track in recording.tracks]
    assert isinstance(recording, Spliced)
    return recording.n_samples, recording.stretches


def _slips(stream: Stream) -> list[Slip]:
    gaps_s = stream.times_s[1:] - (stream.times_s + stream.lengths_s)[:-1]
    exact = np.isin(np.arange(1, len(stream.times_s)), stream.after_errors) | (stream.codec == "flac")
    kept = (np.where(exact, 0.002, 0.05) < gaps_s) & (gaps_s < 600)
    places_s = np.cumsum(stream.lengths_s)[:-1]
    return [Slip(at_s, at_s, gap_s) for at_s, gap_s in zip(places_s[kept].tolist(), gaps_s[kept].tolist(), strict=True)]


def _in_place(path: Path) -> Recording | None:
    now, opened = open_in_place(path), open_sound_file(path)
    if not now or not opened or opened[0].subtype not in WIDTHS:
        return now
    file, offset = opened
    then: Recording = SoundFileRecording(file)
    if file.format in BYTE_ORDERS:
        then, end = from_bytes(path, file, offset), offset + file.frames * file.channels * WIDTHS[file.subtype]
        with path.open("rb") as stream:
            if _is_metadata(stream, end, BYTE_ORDERS[file.format]) or (file.frames and _is_padding(stream, end)):
                then.n_samples = min(then.n_samples, file.frames)
    then.outdated = then.n_samples != now.n_samples
    return then if then.outdated else now


def _is_metadata(stream: IO[bytes], position: int, order: ByteOrder) -> bool:
    """Whether the rest of the file is a chain of chunks or a tag."""
    size = stream.seek(0, os.SEEK_END)
    while position + 8 <= size:
        stream.seek(position)
        head = stream.read(16)
        if _METADATA.match(head.lstrip(b"\0")):
            return True
        chunk = re.match(rb"\0?[ -~]{4}(.{4})", head, re.DOTALL)
        if not chunk:
            return False
        position += chunk.end() + int.from_bytes(chunk[1], order)
    return position <= size


def _is_padding(stream: IO[bytes], position: int) -> bool:
    """Whether the rest of the file is zeros: room that a recorder set aside and never used."""
    stream.seek(position)
    return not any(block.strip(b"\0") for block in iter(lambda: stream.read(1 << 20), b""))
