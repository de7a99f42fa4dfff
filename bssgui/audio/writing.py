"""Writing audio files block by block."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import soundfile

from bssgui.dsp.arrays import Real
from bssgui.errors import InputError, OutputError

SAMPLE_BYTES = {"FLOAT": 4, "PCM_24": 3, "PCM_16": 2}
FLAC_MOST_CHANNELS = 8

_WAV_MOST_BYTES = 2**32 - 2**16  # a longer WAV is written without complaint, and reads back short
_SET_ADD_PEAK_CHUNK = 0x1050  # a command of libsndfile that soundfile does not wrap
_SYSTEM_ERROR = 2  # of libsndfile's codes, the one that is about the disk and not the format


def check_flac(sample_rate: int, n_channels: int) -> None:
    """Refuse what libsndfile cannot write as FLAC. It keeps to the subset of the format that every player reads."""
    if n_channels > FLAC_MOST_CHANNELS:
        raise InputError(f"FLAC holds up to {FLAC_MOST_CHANNELS} channels; choose WAV, or one microphone.")
    if sample_rate > 65_535 and sample_rate % 10:
        raise InputError(f"Above 65,535 Hz FLAC takes only rates in whole tens, not {sample_rate:,} Hz; choose WAV.")


@contextmanager
def audio_files(
    paths: Sequence[Path], sample_rate: int, n_channels: int, n_samples: int, subtype: str
) -> Iterator[Callable[[Real], None]]:
    """Yield a function that appends a block (file, channel, sample) to new files that will hold `n_samples`.

    A name that ends in `.flac` gives FLAC, and any other WAV (RF64 past 4 GiB). Unless the `subtype` is floating point,
    samples must lie within full scale. A write that fails raises OSError.
    """
    n_bytes = n_samples * n_channels * SAMPLE_BYTES[subtype]
    container = "FLAC" if paths[0].suffix.lower() == ".flac" else "RF64" if n_bytes > _WAV_MOST_BYTES else "WAV"
    if container == "FLAC":
        check_flac(sample_rate, n_channels)

    def write(block: Real) -> None:
        for path, file, samples in zip(paths, files, block, strict=True):
            encoded = _encoded(samples.T, subtype, path)
            with _system_errors(path.parent):
                file.write(encoded)

    with ExitStack() as stack:
        with _system_errors(paths[0].parent):
            files = [stack.enter_context(create_audio(p, sample_rate, n_channels, subtype, container)) for p in paths]
        yield write
    with _system_errors(paths[0].parent):
        for path, file in zip(paths, files, strict=True):
            _read_back(path, file.frames)


def create_audio(path: Path, sample_rate: int, n_channels: int, subtype: str, container: str) -> soundfile.SoundFile:
    """A new audio file open for writing, whose bytes depend on its samples alone."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o666)
    try:
        file = soundfile.SoundFile(descriptor, "w", sample_rate, n_channels, subtype, format=container)
    except soundfile.LibsndfileError as error:
        if error.code == _SYSTEM_ERROR:
            raise
        form = f"{container} of {n_channels:,} channels at {sample_rate:,} Hz"
        raise OutputError(f"Cannot write {path.name} as {form}: {error.error_string}") from error
    if container == "WAV":  # its PEAK chunk would hold the time of day
        soundfile._snd.sf_command(file._file, _SET_ADD_PEAK_CHUNK, soundfile._ffi.NULL, 0)
    return file


def _encoded(samples: Real, subtype: str, path: Path) -> np.ndarray:
    if not np.isfinite(samples).all():
        raise OutputError(f"Cannot write {path.name}: some of its samples are not numbers.")
    if subtype == "FLOAT":
        return np.ascontiguousarray(samples, np.float32)
    bits = 8 * SAMPLE_BYTES[subtype]
    # Rounded here, to the scale that readers use, so that a recording's own samples come back unchanged.
    full_scale = 2 ** (bits - 1)
    return np.minimum(np.rint(samples * full_scale), full_scale - 1).astype(np.int32, order="C") << (32 - bits)


def _read_back(path: Path, n_samples: int) -> None:
    """libsndfile does not report a failure to write the last block as it closes a file."""
    with path.open("rb") as stream, soundfile.SoundFile(stream) as file:
        file.seek(max(0, n_samples - 1))
        if file.frames != n_samples or len(file.read(1)) != min(1, n_samples):
            raise soundfile.SoundFileError("the file is short")


@contextmanager
def _system_errors(folder: Path) -> Iterator[None]:
    """soundfile reports a short write by a failed assertion or an error of its own, neither with the cause."""
    try:
        yield
    except (soundfile.SoundFileError, AssertionError) as error:
        if shutil.disk_usage(folder).free < 1 << 20:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
        raise OSError("the disk is full or gone, or takes no file of this size") from error
