"""Recording from an input device, written to disk as it goes."""

import queue
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.audio import devices
from bssgui.audio.dropouts import Dropout, DropoutFinder
from bssgui.audio.growing_wav import SAMPLE_BYTES, GrowingWav
from bssgui.dsp.arrays import Real
from bssgui.errors import OutputError, cause_of
from bssgui.files import require_space

_LEAST_ROOM_S = 60
_LONGEST_FILL_S = 60  # a longer gap is a computer that slept
_ZEROS_FOR_S = 1.0
_POLL_S = 0.1
_LATENCY_S = 0.2  # what PortAudio calls high is 10 ms with WASAPI, and a busy computer overruns that


class Recorder:
    """Listens from the moment it is made, for the meters, and keeps what it hears from `start` until `close`.

    The file is a 24-bit WAV under its final name, which any program opens whole even if this one is killed. Where the
    input loses sound, silence of the same length takes its place, so that what follows stays on time.
    """

    def __init__(self, device: str | None, n_channels: int, sample_rate: int = 48_000) -> None:
        self.path: Path | None = None
        self.dropouts: list[tuple[float, float]] = []
        """Where in the file sound was lost and how much silence stands for it, in seconds."""
        self.shortfall_s = 0.0
        """How much more was lost, for which no silence stands."""
        self.problem: str | None = None
        """Why it stopped by itself."""
        self._blocks: queue.SimpleQueue[tuple[Real, float, bool] | None] = queue.SimpleQueue()
        self._file: GrowingWav | None = None
        self._lock = threading.Lock()
        self._stream = devices.open_stream(
            "input", device, sample_rate, n_channels, latency=_LATENCY_S, callback=self._copy
        )
        self.sample_rate, self.n_channels = int(self._stream.samplerate), int(self._stream.channels)
        self._finder = DropoutFinder(self.sample_rate)
        self._peaks = np.zeros(self.n_channels, np.float32)
        self._zeros = np.zeros(self.n_channels, int)  # for how many samples each channel has given nothing else
        self._n_kept = 0  # of the input's samples, without the silence that was put in
        try:
            devices.start_stream(self._stream)
        except OutputError:
            devices.close_stream(self._stream)
            raise
        self._thread = devices.stream_thread("bssgui-capture", self._run)
        self._thread.start()

    @property
    def n_samples(self) -> int:
        return self._file.n_samples if self._file else 0

    @property
    def zero_channels(self) -> list[int]:
        """Those that now give only zeros, which no live microphone does."""
        return np.flatnonzero(self._zeros >= _ZEROS_FOR_S * self.sample_rate).tolist()

    @property
    def final_zeros_s(self) -> float:
        """For how long the file has had nothing but zeros, if that is all of it or long enough to tell."""
        n_zeros = int(self._zeros.min())
        if n_zeros >= self._n_kept:
            return self.n_samples / self.sample_rate
        return n_zeros / self.sample_rate if len(self.zero_channels) == self.n_channels else 0.0

    def take_peaks(self) -> Real:
        """Each channel's highest magnitude since the last call."""
        with self._lock:
            peaks, self._peaks = self._peaks, np.zeros_like(self._peaks)
        return peaks

    def start(self, path: Path) -> None:
        """Record into a new file."""
        minute_bytes = SAMPLE_BYTES * self.n_channels * self.sample_rate * _LEAST_ROOM_S
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            require_space(path.parent, minute_bytes, "a minute's recording")
            self._file = GrowingWav(path, self.sample_rate, self.n_channels)
        except OSError as error:
            raise OutputError(f"Cannot record to {path}: {cause_of(error)}.") from error
        self.path = path

    def close(self) -> None:
        """Stop, and finish the file with all that was heard."""
        devices.close_stream(self._stream)
        self._blocks.put(None)
        self._thread.join()
        if self._file:
            self._file.close()

    def _copy(self, samples: Real, status: Any) -> None:
        self._blocks.put((samples.copy(), time.monotonic(), bool(status.input_overflow)))

    def _run(self) -> None:
        try:
            for samples, arrival_s, overflowed in self._arriving():
                peaks = np.abs(samples).max(axis=0, initial=0)
                with self._lock:
                    self._peaks = np.fmax(self._peaks, peaks)
                self._zeros = np.where(peaks == 0, self._zeros + len(samples), 0)
                if self._file:
                    self._file.append(samples)
                    self._n_kept += len(samples)
                self._keep_time(self._finder.add(len(samples), arrival_s, overflowed))
            self._keep_time(self._finder.finish())
        except OSError as error:
            self.problem = f"The file cannot grow: {cause_of(error)}."
        finally:
            devices.close_stream(self._stream)

    def _arriving(self) -> Iterator[tuple[Real, float, bool]]:
        """Waits are counted and not timed, so that a pause of the whole program is not taken for a lost device."""
        n_waits = 0
        while n_waits * _POLL_S < devices.SILENT_FOR_S:
            try:
                block = self._blocks.get(timeout=_POLL_S)
            except queue.Empty:
                n_waits += 1
                continue
            if block is None:
                return
            n_waits = 0
            yield block
        self.problem = "The sound input has gone."

    def _keep_time(self, dropouts: list[Dropout]) -> None:
        shortfall_s, self._finder.shortfall_s = self._finder.shortfall_s, 0.0
        if not self._file:
            return
        self.shortfall_s += shortfall_s
        for dropout in dropouts:
            n_since, lost_s = self._finder.n_samples - dropout.sample, dropout.n_lost / self.sample_rate
            if n_since < self._n_kept:  # or it came before the recording began
                at, filled = self._file.n_samples - n_since, lost_s <= _LONGEST_FILL_S
                self.dropouts.append((at / self.sample_rate, lost_s * filled))
                if filled:
                    self._file.insert_silence(at, dropout.n_lost)
                else:
                    self.shortfall_s += lost_s
