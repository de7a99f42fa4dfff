"""Recording from an input device, written to disk as it goes."""

import queue
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from bssgui.audio import devices
from bssgui.audio.writing import create_audio
from bssgui.dsp.arrays import Real
from bssgui.errors import OutputError, cause_of
from bssgui.files import require_space

_LEAST_ROOM_S = 60


class Recorder:
    """Listens from the moment it is made, for the meters, and keeps what it hears from `start` until `close`.

    The file is a 24-bit WAV under its final name, which opens whole even if the program is killed.
    """

    def __init__(self, device: str | None, n_channels: int, sample_rate: int = 48_000) -> None:
        self.path: Path | None = None
        self.n_samples = 0
        self.n_dropouts = 0
        """How often the device lost samples while recording."""
        self.problem: str | None = None
        """Why it stopped by itself."""
        self._blocks: queue.SimpleQueue[tuple[Real, bool] | None] = queue.SimpleQueue()
        self._file: soundfile.SoundFile | None = None
        self._lock = threading.Lock()
        self._stream = devices.open_stream(
            "input", device, sample_rate, n_channels, latency="high", callback=self._copy
        )
        self.sample_rate, self.n_channels = int(self._stream.samplerate), int(self._stream.channels)
        self._peaks = np.zeros(self.n_channels, np.float32)
        try:
            devices.start_stream(self._stream)
        except OutputError:
            devices.close_stream(self._stream)
            raise
        self._thread = threading.Thread(target=self._run, name="bssgui-capture", daemon=True)
        self._thread.start()

    def take_peaks(self) -> Real:
        """Each channel's highest magnitude since the last call."""
        with self._lock:
            peaks, self._peaks = self._peaks, np.zeros_like(self._peaks)
        return peaks

    def start(self, path: Path) -> None:
        """Record into a new file."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            require_space(path.parent, 3 * self.n_channels * self.sample_rate * _LEAST_ROOM_S, "a minute's recording")
            self._file = create_audio(path, self.sample_rate, self.n_channels, "PCM_24", "WAV")
        except (OSError, soundfile.SoundFileError) as error:
            cause = cause_of(error) if isinstance(error, OSError) else "the disk refused it"
            raise OutputError(f"Cannot record to {path}: {cause}.") from error
        self.path = path

    def close(self) -> None:
        """Stop, and finish the file with all that was heard."""
        devices.close_stream(self._stream)
        self._blocks.put(None)
        self._thread.join()
        if self._file:
            with suppress(soundfile.SoundFileError):  # a header that cannot be finished is got round on opening
                self._file.close()

    def _copy(self, samples: Real, n_frames: int, time: Any, status: Any) -> None:
        self._blocks.put((samples.copy(), bool(status.input_overflow)))

    def _run(self) -> None:
        try:
            while block := self._blocks.get(timeout=devices.SILENT_FOR_S):
                samples, overflowed = block
                with self._lock:
                    self._peaks = np.maximum(self._peaks, np.abs(samples).max(axis=0, initial=0))
                if self._file:
                    self._file.write(samples)
                    self.n_samples += len(samples)
                    self.n_dropouts += overflowed
        except queue.Empty:
            self.problem = "The sound input has gone."
        except soundfile.SoundFileError, AssertionError:  # soundfile asserts that a write was whole
            self.problem = "The disk is full or has gone."
        finally:
            devices.close_stream(self._stream)
