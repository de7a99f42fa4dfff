"""Compressed audio and the sound of videos, decoded once and in order into a temporary file."""

import math
import re
import sys
import tempfile
from array import array
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from io import BufferedIOBase
from pathlib import Path
from typing import IO

import av
import av.container
import numpy as np
from av.stream import Disposition

from bssgui.audio.bare_streams import HEAD_BYTES, SYNC_BYTES, losses
from bssgui.audio.in_place import PcmRecording
from bssgui.audio.recording import require_within_limits
from bssgui.audio.time_axis import Decoded, Stream
from bssgui.errors import InputError, OutputError
from bssgui.files import require_space, scratch_folder

_BATCH = 1 << 17  # samples converted and written at a time
_MOST_STRAYS = 3  # damaged bytes can pass for a few frames with other channels
_OPUS_RATES = (8_000, 12_000, 16_000, 24_000)


def decode(path: Path, progress: Callable[[float], None]) -> Decoded:
    """All the sound tracks of a file, with what it says of their times."""
    try:
        # A playlist can name other files and addresses; only this file may be read.
        with (
            path.open("rb") as source,
            av.open(source, "r", options={"protocol_whitelist": "none"}) as container,
        ):
            return _decode(path, source, container, progress)
    except av.FFmpegError as error:
        raise InputError(f"{path.name} is not an audio file that bssgui can read, or its header is damaged.") from error


def _decode(
    path: Path, source: IO[bytes], container: av.container.InputContainer, progress: Callable[[float], None]
) -> Decoded:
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
        sounding = tuple(track.finish(source) for track in tracks.values() if track.n_channels)
        if not sounding:
            raise InputError(f"{path.name} holds no sound: it is empty or damaged.")
        files.pop_all()

    tags = [*container.metadata.items(), *streams[0].metadata.items()]
    stamp = next((text for name, text in tags if name.lower() == "time_reference" and text.isdecimal()), "0")
    return Decoded(sounding, _picture_s(container), int(stamp[:20]))


def _picture_s(container: av.container.InputContainer) -> float | None:
    """When a video's first picture is shown, after any edit list. An album's cover is no video."""
    for stream in container.streams.video:
        if stream.start_time is not None and stream.time_base and not stream.disposition & Disposition.attached_pic:
            return float(stream.start_time * stream.time_base)
    return None


def _stated_s(stream: av.AudioStream) -> float:
    """Its length by the header, or 0. Matroska has a tag for the time at which each track ends."""
    tag = re.fullmatch(r"(\d\d):(\d\d):(\d\d\.\d+)", stream.metadata.get("DURATION", ""))
    if tag and "matroska" in stream.container.format.name:
        end_s = 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])
        return end_s - float((stream.start_time or 0) * (stream.time_base or 0))
    return float((stream.duration or 0) * (stream.time_base or 0))


def _packets(container: av.container.InputContainer, streams: list[av.AudioStream]) -> Iterator[av.Packet]:
    """The packets up to the end, or up to damage that the container cannot get past."""
    try:
        yield from container.demux(*streams)
    except av.InvalidDataError, av.EOFError:
        return


class _Track:
    """One stream on its way to a file of interleaved float32, with a log of its frames and packets."""

    def __init__(self, name: str, stream: av.AudioStream, file: BufferedIOBase, writer: Executor) -> None:
        self.n_channels = 0
        self._name, self._stream, self._file = name, stream, file
        self._writer = writer
        self._writing: Future[None] | None = None
        self._rate = self._n_samples = self._n_strays = 0
        self._sync_byte = SYNC_BYTES.get(stream.container.format.name)
        self._times_s, self._lengths_s, self._packets = array("d"), array("d"), array("d")
        self._after_errors: list[int] = []
        self._queue = av.AudioFifo()
        self._converter = av.AudioResampler()

    def add(self, packet: av.Packet) -> None:
        n_before, whole = len(self._times_s), True
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError:
            frames, whole = [], False
            self._after_errors.append(n_before)
        # An hour has 170,000 frames, so each costs as little as it can.
        for frame in frames:
            if frame.layout.nb_channels != self.n_channels and not self._starts_with(frame):
                whole = False
                continue
            self._n_strays, time_s = 0, frame.time
            self._times_s.append(math.nan if time_s is None else time_s)
            self._lengths_s.append(frame.samples / frame.rate)
            frame.pts = None
            try:
                self._queue.write(frame)
            except ValueError:  # its rate, format or layout is not that of the frames before
                self._flush()
                self._queue.write(frame)
            if self._queue.samples >= _BATCH:
                self._write(self._queue.read())
        if self._sync_byte and (size := packet.size) >= HEAD_BYTES:
            head = memoryview(packet)[:HEAD_BYTES]
            whole = whole and head[0] == self._sync_byte
            self._packets.extend((packet.pos or 0, size, int.from_bytes(head), sum(self._lengths_s[n_before:]), whole))

    def finish(self, source: IO[bytes]) -> Stream:
        self._flush()
        stream, codec, kind = self._stream, self._stream.codec_context, self._stream.container.format.name
        sound = PcmRecording(self._file, 0, "FLOAT", sys.byteorder, self._rate, self.n_channels)
        sound.name, sound.lossy = self._name, not codec.codec.lossless
        return Stream(
            sound,
            np.asarray(self._times_s),
            np.asarray(self._lengths_s),
            tuple(self._after_errors),
            tick_s=max(float(stream.time_base or 0), 1 / codec.rate),
            codec=codec.name,
            stated_s=_stated_s(stream),
            length_stated=codec.codec.lossless or "mp4" in kind or "matroska" in kind,
            padding_s=codec.frame_size / self._rate if "mp4" in kind else 0,
            losses=losses(source, np.reshape(self._packets, (-1, 5))) if self._sync_byte else None,
        )

    def _original_rate(self) -> int | None:
        """Opus always decodes at 48 kHz, and its header keeps the rate that it was made from."""
        header = self._stream.codec_context.extradata or b""
        rate = int.from_bytes(header[12:16], "little")
        return rate if header.startswith(b"OpusHead") and rate in _OPUS_RATES else None

    def _starts_with(self, frame: av.AudioFrame) -> bool:
        """Take the form of the first frame. A later one with other channels is passed over, unless that lasts."""
        if not self.n_channels:
            self.n_channels, self._rate = frame.layout.nb_channels, self._original_rate() or frame.rate
            self._flush()
            return True
        self._n_strays += 1
        if self._n_strays > _MOST_STRAYS:
            raise InputError(
                f"{self._name} changes from {self.n_channels} to {frame.layout.nb_channels} channels part of the "
                "way through; cut it in two there."
            )
        return False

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
        self._n_samples += samples.size // self.n_channels
        require_within_limits(self._name, self._rate, self.n_channels, self._n_samples / self._rate)
        try:
            self._file.write(samples.data)
            self._file.flush()
        except OSError as error:
            raise OutputError(f"The disk of {scratch_folder()} is too full to decode {self._name}.") from error
