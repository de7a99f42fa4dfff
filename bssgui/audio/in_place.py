"""Recordings that are read straight from their files, with no wait to open them."""

import os
import re
import threading
import weakref
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Literal

import numpy as np
import soundfile

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Real
from bssgui.errors import InputError

_WIDTHS = {"PCM_U8": 1, "PCM_S8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_PAD = 8  # bytes
_Order = Literal["little", "big"]
_BYTE_ORDERS: dict[str, _Order] = {
    **dict.fromkeys(("WAV", "WAVEX", "RF64", "W64"), "little"),
    **dict.fromkeys(("AIFF", "CAF", "AU"), "big"),
}
# What may follow the samples, and cannot be told by walking chunks: tags, the chunks of W64 and CAF, cut-off chunks.
_METADATA = re.compile(rb"(TAG|ID3|APET|(?i:list|ixml|bext|junk)|levl|id3 |info|free|strg|mark|uuid|ovvw|peak)")


class PcmRecording(Recording):
    """Interleaved samples from `offset` to the end of an open file, which it closes in the end."""

    def __init__(
        self, file: BufferedIOBase, offset: int, subtype: str, order: _Order, sample_rate: int, n_channels: int
    ) -> None:
        self._file, self._offset, self._subtype, self._order = file, offset, subtype, order
        self._frame_bytes = _WIDTHS[subtype] * n_channels
        self._lock = threading.Lock()
        self.sample_rate, self.n_channels = sample_rate, n_channels
        self.n_samples = (file.seek(0, os.SEEK_END) - offset) // self._frame_bytes
        weakref.finalize(self, file.close)

    def _read(self, start: int, stop: int) -> Real:
        n_bytes = (stop - start) * self._frame_bytes
        padded = np.empty(n_bytes + 2 * _PAD, np.uint8)
        with self._lock:
            try:
                self._file.seek(self._offset + start * self._frame_bytes)
                n_read = self._file.readinto(padded[_PAD:-_PAD].data)
            except OSError as error:
                raise _unreadable(self, start) from error
        if n_read < n_bytes:
            raise _unreadable(self, start + n_read // self._frame_bytes)
        return self._values(padded).reshape(-1, self.n_channels).T

    def _values(self, padded: np.ndarray) -> Real:
        """Whole numbers of any width are read as the top of 32 bits, whose rest is then cleared."""
        width = _WIDTHS[self._subtype]
        if not self._subtype.startswith("PCM"):
            return padded[_PAD:-_PAD].view(np.dtype(f"f{width}").newbyteorder(self._order))
        offset = _PAD - (4 - width) * (self._order == "little")
        count, kind = (len(padded) - 2 * _PAD) // width, np.dtype("i4").newbyteorder(self._order)
        whole = np.ndarray(count, kind, padded.data, offset, (width,)).astype(np.int32)
        whole &= -1 << 8 * (4 - width)
        if self._subtype == "PCM_U8":
            whole ^= -(1 << 31)
        return np.multiply(whole, 2.0**-31, dtype=np.float32)


class SoundFileRecording(Recording):
    def __init__(self, file: soundfile.SoundFile) -> None:
        self._file = file
        self._lock = threading.Lock()
        self.sample_rate, self.n_channels, self.n_samples = file.samplerate, file.channels, file.frames

    def _read(self, start: int, stop: int) -> Real:
        with self._lock:
            try:
                self._file.seek(start)
                samples = self._file.read(stop - start, "float32", always_2d=True)
            except soundfile.SoundFileError as error:
                raise _unreadable(self, start) from error
        if len(samples) < stop - start:
            raise _unreadable(self, start + len(samples))
        return samples.T


def _unreadable(recording: Recording, sample: int) -> InputError:
    return InputError(
        f"{recording.name} cannot be read past {sample / recording.sample_rate:,.0f} s: "
        "it is damaged there, or it was changed or unplugged while open."
    )


def open_in_place(path: Path) -> Recording | None:
    """The recording, or None if libsndfile cannot be trusted to seek in it and to read all of it."""
    with path.open("rb") as stream:
        if stream.read(3).startswith((b"ID3", b"\xff")):  # libsndfile would print complaints about some MP3 files
            return None
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        file = soundfile.SoundFile(descriptor)
    except soundfile.SoundFileError:
        return None
    if file.subtype.startswith("ALAC"):  # FFmpeg drops the last packet of such a file
        return SoundFileRecording(file)
    if file.subtype not in _WIDTHS or (file.format == "FLAC" and not _reaches_its_end(file)):
        return None
    offset = os.lseek(descriptor, 0, os.SEEK_CUR)
    if file.format in _BYTE_ORDERS and (whole := _past_the_header(path, file, offset)):
        return whole
    recording: Recording = SoundFileRecording(file)
    if file.format in ("WAV", "WAVEX", "RF64"):  # faster than libsndfile, and threads do not queue for it
        recording = _from_bytes(path, file, offset)
        recording.n_samples = min(recording.n_samples, file.frames)
    if re.search(r"^ *(data|SSND) : \d+ \(should be", file.extra_info, re.MULTILINE):
        recording.repairs = (f"{path.name} is shorter than its header says, so it may have been cut off.",)
    return recording


def _from_bytes(path: Path, file: soundfile.SoundFile, offset: int) -> Recording:
    order: _Order = _BYTE_ORDERS[file.format] if file.endian == "FILE" else file.endian.lower()
    return PcmRecording(path.open("rb"), offset, file.subtype, order, file.samplerate, file.channels)


def _reaches_its_end(file: soundfile.SoundFile) -> bool:
    """False for a FLAC file that is cut off or does not state its length."""
    try:
        file.seek(file.frames - 1)
        return len(file.read(1)) == 1
    except soundfile.SoundFileError:
        return False


def _past_the_header(path: Path, file: soundfile.SoundFile, offset: int) -> Recording | None:
    """All the samples from `offset`, if they run on past the size in the header.

    A recorder that loses power leaves such a file, and so does one that writes a WAV of over 4 GiB.
    """
    order: _Order = _BYTE_ORDERS[file.format]
    end = offset + file.frames * file.channels * _WIDTHS[file.subtype]
    with path.open("rb") as stream:
        if _is_metadata(stream, end, order) or (file.frames and _is_padding(stream, end)):
            return None
    recording = _from_bytes(path, file, offset)
    if recording.n_samples <= file.frames:
        return None
    recording.repairs = (
        f"The header of {path.name} was left unfinished and gives {file.frames / file.samplerate:,.1f} s; "
        f"all {recording.duration_s:,.1f} s in the file are read.",
    )
    return recording


def _is_metadata(stream: IO[bytes], position: int, order: _Order) -> bool:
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
