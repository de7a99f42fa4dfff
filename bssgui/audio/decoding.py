"""Compressed audio and the sound of videos, decoded once and in order into a temporary file."""

import math
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from io import BufferedIOBase
from pathlib import Path

import av
import av.container
import numpy as np

from bssgui.audio.in_place import PcmRecording
from bssgui.audio.multitrack import Multitrack, Timing
from bssgui.audio.recording import Recording, require_within_limits, time_of_day_s
from bssgui.errors import InputError, OutputError
from bssgui.files import require_space, scratch_folder

_BATCH = 1 << 17  # samples converted and written at a time
_JITTER_S, _LEAST_GAP_S = 0.002, 0.05  # of timestamps that are exact, and of any others
_MOST_GAP_S = 600.0  # larger ones are a clock that was reset
_OPUS_RATES = (8_000, 12_000, 16_000, 24_000)


def decode(path: Path, progress: Callable[[float], None]) -> Recording:
    """All the sound tracks of a file, side by side."""
    try:
        # A playlist can name other files and addresses; only this file may be read.
        with (
            path.open("rb") as source,
            av.open(source, "r", options={"protocol_whitelist": "none"}) as container,
        ):
            recording = _decode(path, container, progress)
            tags = [*container.metadata.items(), *container.streams.audio[0].metadata.items()]
            stamp = next((text for name, text in tags if name.lower() == "time_reference" and text.isdecimal()), "0")
            recording.time_reference_s = time_of_day_s(int(stamp[:20]), recording.sample_rate)
            return recording
    except av.FFmpegError as error:
        raise InputError(f"{path.name} is not an audio file that bssgui can read, or its header is damaged.") from error


def _decode(path: Path, container: av.container.InputContainer, progress: Callable[[float], None]) -> Recording:
    streams = [stream for stream in container.streams.audio if stream.codec_context and stream.codec_context.rate]
    if not streams:
        raise InputError(f"{path.name} holds no sound that bssgui can decode.")
    duration_s = (container.duration or 0) / av.time_base
    codecs = [stream.codec_context for stream in streams]
    for codec in codecs:
        require_within_limits(path.name, codec.rate, sum(other.channels for other in codecs), duration_s)
    folder, size = scratch_folder(), path.stat().st_size
    n_bytes = int(4 * duration_s * sum(codec.rate * codec.channels for codec in codecs))
    require_space(folder, n_bytes, f"the decoded sound of {path.name}")

    with ExitStack() as files, ThreadPoolExecutor(1, "bssgui-decoding") as writer:
        tracks = {
            s.index: _Track(path.name, s, files.enter_context(tempfile.TemporaryFile(dir=folder)), writer)
            for s in streams
        }
        for number, packet in enumerate(_packets(container, streams)):
            tracks[packet.stream_index].add(packet)
            if number % 256 == 0 and packet.pos:
                progress(min(1, packet.pos / size))
        sounding = [track for track in tracks.values() if track.start_s is not None]
        if not sounding:
            raise InputError(f"{path.name} holds no sound: it is empty or damaged.")
        parts = [track.finish(padded="mp4" in container.format.name) for track in sounding]
        files.pop_all()

    if len(parts) == 1:
        return parts[0]
    starts_s = [track.start_s or 0 for track in sounding]
    recording = Multitrack(parts, [Timing(start_s - min(starts_s)) for start_s in starts_s])
    recording.repairs += (f"{path.name} has {len(parts)} sound tracks; their channels are numbered in that order.",)
    return recording


def _packets(container: av.container.InputContainer, streams: list[av.AudioStream]) -> Iterator[av.Packet]:
    """The packets up to the end, or up to damage that the container cannot get past, which `finish` reports."""
    try:
        yield from container.demux(*streams)
    except av.InvalidDataError, av.EOFError:
        return


class _Track:
    """One stream on its way to a file of interleaved float32. Lost packets leave silence, so no timing shifts."""

    def __init__(self, name: str, stream: av.AudioStream, file: BufferedIOBase, writer: Executor) -> None:
        self.start_s: float | None = None
        self._name, self._stream, self._file = name, stream, file
        self._writer = writer
        self._writing: Future[None] | None = None
        self._rate = self._n_channels = self._n_samples = 0
        self._due_s = math.nan
        self._damaged = False
        self._lost_s = 0.0
        self._queue = av.AudioFifo()
        self._converter = av.AudioResampler()

    def add(self, packet: av.Packet) -> None:
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError:
            self._damaged = True
            return
        for frame in frames:
            # An hour has 170,000 frames, so one that simply follows the last costs as little as it can.
            time_s = frame.time
            if self._damaged or time_s is None or not abs(time_s - self._due_s) < _JITTER_S:
                self._keep_time(frame)
            if frame.layout.nb_channels != self._n_channels:
                raise InputError(
                    f"{self._name} changes from {self._n_channels} to {frame.layout.nb_channels} channels part of the "
                    "way through; cut it in two there."
                )
            self._due_s = math.nan if time_s is None else time_s + frame.samples / frame.rate
            frame.pts = None
            try:
                self._queue.write(frame)
            except ValueError:  # its rate, format or layout is not that of the frames before
                self._flush()
                self._queue.write(frame)
            if self._queue.samples >= _BATCH:
                self._write(self._queue.read())

    def finish(self, padded: bool) -> Recording:
        """`padded`: the stream's stated length is exact, and the codec's last frame runs past it."""
        self._flush()
        stream = self._stream
        recording = PcmRecording(self._file, 0, "FLOAT", sys.byteorder, self._rate, self._n_channels)
        recording.name = self._name
        recording.lossy = not stream.codec_context.codec.lossless
        stated_s = float((stream.duration or 0) * (stream.time_base or 0))
        if padded and 0 < recording.duration_s - stated_s < stream.codec_context.frame_size / self._rate:
            recording.n_samples = round(stated_s * self._rate)
        if self._lost_s:
            recording.repairs = (f"{self._name} has gaps or damage; {self._lost_s:,.2f} s of it are read as silence.",)
        elif (padded or not recording.lossy) and stated_s > recording.duration_s + 0.2:
            recording.repairs = (
                f"{self._name} is cut off: {recording.duration_s:,.1f} of {stated_s:,.1f} s are there.",
            )
        return recording

    def _original_rate(self) -> int | None:
        """Opus always decodes at 48 kHz, and its header keeps the rate that it was made from."""
        header = self._stream.codec_context.extradata or b""
        rate = int.from_bytes(header[12:16], "little")
        return rate if header.startswith(b"OpusHead") and rate in _OPUS_RATES else None

    def _keep_time(self, frame: av.AudioFrame) -> None:
        if self.start_s is None:
            self.start_s, self._n_channels = frame.time or 0.0, frame.layout.nb_channels
            self._rate = self._original_rate() or frame.rate
            self._flush()
        gap_s = 0.0 if frame.time is None else frame.time - self._due_s
        exact = self._damaged or self._stream.codec_context.name == "flac"
        if (_JITTER_S if exact else _LEAST_GAP_S) < gap_s < _MOST_GAP_S:
            self._flush()
            self._lost_s += gap_s
            for length in np.diff([*range(0, round(gap_s * self._rate), _BATCH), round(gap_s * self._rate)]):
                self._append(np.zeros(length * self._n_channels, np.float32))
        self._damaged = False

    def _flush(self) -> None:
        """Write all that waits. The frames that follow may be of another form."""
        if self._queue.samples_written:
            if self._queue.samples:
                self._write(self._queue.read())
            self._write(None)
            self._wait()
        self._queue, self._converter = av.AudioFifo(), av.AudioResampler("flt", rate=self._rate)

    def _write(self, frame: av.AudioFrame | None) -> None:
        """Convert and write on another thread, while the next frames are decoded."""

        def work(converter: av.AudioResampler) -> None:
            for converted in converter.resample(frame):
                self._append(converted.to_ndarray())

        self._wait()
        self._writing = self._writer.submit(work, self._converter)

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _append(self, samples: np.ndarray) -> None:
        self._n_samples += samples.size // self._n_channels
        require_within_limits(self._name, self._rate, self._n_channels, self._n_samples / self._rate)
        try:
            self._file.write(samples.data)
            self._file.flush()
        except OSError as error:
            raise OutputError(f"The disk of {scratch_folder()} is too full to decode {self._name}.") from error
