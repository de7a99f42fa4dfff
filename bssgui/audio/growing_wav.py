"""A 24-bit WAV that is whole after every write, for a recording that may be cut off at any moment.

libsndfile cannot do this for a file of unknown length: its WAV stops at 4 GiB, and not every program reads its RF64.
This one starts as a plain WAV and turns into RF64 in place, as EBU Tech 3306 provides for.
"""

import struct
from contextlib import suppress
from pathlib import Path

import numpy as np

from bssgui.dsp.arrays import Real

SAMPLE_BYTES = 3

_HEADER = struct.Struct("<4sI4s 4sIQQQI 4sIHHIIHH 4sI")
_RIFF_MOST_BYTES = 2**32 - 2
_SEE_DS64 = 2**32 - 1
_FULL_SCALE = 2**23


class GrowingWav:
    """A new file. Whatever fails raises OSError, and leaves in it all that came before."""

    def __init__(self, path: Path, sample_rate: int, n_channels: int) -> None:
        self.n_samples = 0
        self._sample_rate, self._n_channels, self._frame_bytes = sample_rate, n_channels, SAMPLE_BYTES * n_channels
        self._file = path.open("x+b", buffering=0)
        try:
            self._write(0, self._header(0))
        except OSError:
            self._file.close()
            path.unlink()
            raise

    def append(self, samples: Real) -> None:
        """samples: (sample, channel)."""
        levels = np.clip(np.rint(np.nan_to_num(samples) * _FULL_SCALE), -_FULL_SCALE, _FULL_SCALE - 1)
        data = levels.astype("<i4", order="C").view(np.uint8).reshape(-1, 4)[:, :SAMPLE_BYTES].tobytes()
        self._extend(data)

    def insert_silence(self, at: int, n_samples: int) -> None:
        """All that follows is moved, so `at` should be near the end."""
        self._file.seek(self._offset(at))
        later = self._file.readall()[: (self.n_samples - at) * self._frame_bytes]
        silence = bytes(n_samples * self._frame_bytes)
        self._extend(silence)  # so that a full disk fails before anything is moved
        self._write(self._offset(at), silence + later)

    def close(self) -> None:
        with suppress(OSError), self._file:
            end = self._offset(self.n_samples)
            self._file.truncate(end + end % 2)  # a write that failed may have left part of a block

    def _extend(self, data: bytes) -> None:
        """The samples go first, so that the header never claims more than is there."""
        n_samples = self.n_samples + len(data) // self._frame_bytes
        padding = bytes(self._offset(n_samples) % 2)  # a chunk's length is even
        self._write(self._offset(self.n_samples), data + padding)
        self._write(0, self._header(n_samples))
        self.n_samples = n_samples

    def _offset(self, sample: int) -> int:
        return _HEADER.size + sample * self._frame_bytes

    def _write(self, offset: int, data: bytes) -> None:
        self._file.seek(offset)
        while data:
            data = data[self._file.write(data) :]

    def _header(self, n_samples: int) -> bytes:
        data_bytes = n_samples * self._frame_bytes
        riff_bytes = _HEADER.size - 8 + data_bytes + data_bytes % 2
        if riff_bytes > _RIFF_MOST_BYTES:
            start = (b"RF64", _SEE_DS64, b"WAVE", b"ds64", 28, riff_bytes, data_bytes, n_samples, 0)
            data_bytes = _SEE_DS64
        else:
            start = (b"RIFF", riff_bytes, b"WAVE", b"JUNK", 28, 0, 0, 0, 0)
        rate, frame_bytes = self._sample_rate, self._frame_bytes
        form = (b"fmt ", 16, 1, self._n_channels, rate, rate * frame_bytes, frame_bytes, 8 * SAMPLE_BYTES)
        return _HEADER.pack(*start, *form, b"data", data_bytes)
