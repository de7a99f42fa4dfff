"""Recordings that are read straight from their files, with no wait to open them."""

import os
import threading
import weakref
from io import BufferedIOBase
from pathlib import Path

import numpy as np
import soundfile

from bssgui.audio.headers import ByteOrder, Header
from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Real
from bssgui.errors import InputError

WIDTHS = {"PCM_U8": 1, "PCM_S8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_PAD = 8  # bytes
BYTE_ORDERS: dict[str, ByteOrder] = {
    **dict.fromkeys(("WAV", "WAVEX", "RF64", "W64"), "little"),
    **dict.fromkeys(("AIFF", "CAF", "AU"), "big"),
}


class PcmRecording(Recording):
    """Interleaved samples from `offset` to the end of an open file, which it closes in the end."""

    def __init__(
        self, file: BufferedIOBase, offset: int, subtype: str, order: ByteOrder, sample_rate: int, n_channels: int
    ) -> None:
        self._file, self._offset, self._subtype, self._order = file, offset, subtype, order
        self._frame_bytes = WIDTHS[subtype] * n_channels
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
        width = WIDTHS[self._subtype]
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
    if not (opened := open_sound_file(path)):
        return None
    file, offset = opened
    if file.subtype not in WIDTHS or file.format == "FLAC":
        return SoundFileRecording(file)
    # Reading the bytes is faster than libsndfile, and threads do not queue for it.
    recording = from_bytes(path, file, offset) if file.format in BYTE_ORDERS else SoundFileRecording(file)
    frame_bytes = file.channels * WIDTHS[file.subtype]
    with path.open("rb") as stream:
        header = Header(stream)
        end = header.stated_end()
        stated = None if end is None else max(0, end - offset) // frame_bytes
        if end is not None and header.is_end_of_sound(end, padded=bool(stated)):
            end = min(end, header.file_bytes)
        else:  # a recorder that loses power leaves such a file, and so does one that writes a WAV of over 4 GiB
            end = header.start_of_last_chunks(offset)
    recording.n_samples = min(recording.n_samples, (end - offset) // frame_bytes)
    if stated is not None and stated < recording.n_samples:
        stated_s, there_s = stated / file.samplerate, recording.duration_s
        recording.repairs = (
            f"The header of {path.name} was left unfinished and gives {stated_s:,.1f} s; "
            f"all {there_s:,.1f} s in the file are read.",
        )
    return recording


def open_sound_file(path: Path) -> tuple[soundfile.SoundFile, int] | None:
    """With the byte at which its samples start."""
    with path.open("rb") as stream:
        if stream.read(3).startswith((b"ID3", b"\xff")):  # libsndfile would print complaints about some MP3 files
            return None
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        file = soundfile.SoundFile(descriptor)
    except soundfile.SoundFileError:
        return None
    if file.subtype.startswith("ALAC"):  # FFmpeg drops the last packet of such a file
        return file, 0
    if file.subtype not in WIDTHS or (file.format == "FLAC" and not _reaches_its_end(file)):
        return None
    return file, os.lseek(descriptor, 0, os.SEEK_CUR)


def from_bytes(path: Path, file: soundfile.SoundFile, offset: int) -> Recording:
    order: ByteOrder = BYTE_ORDERS[file.format] if file.endian == "FILE" else file.endian.lower()
    return PcmRecording(path.open("rb"), offset, file.subtype, order, file.samplerate, file.channels)


def _reaches_its_end(file: soundfile.SoundFile) -> bool:
    """False for a FLAC file that is cut off or does not state its length."""
    try:
        file.seek(file.frames - 1)
        return len(file.read(1)) == 1
    except soundfile.SoundFileError:
        return False
