"""Opening audio files as one recording."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from bssgui.audio.headers import Header
from bssgui.audio.in_place import open_in_place
from bssgui.audio.multitrack import Multitrack
from bssgui.audio.parts import joined, tracks_among
from bssgui.audio.recording import MOST_CHANNELS, Recording, require_within_limits, time_of_day_s
from bssgui.audio.time_axis import Decoded, on_time_axis
from bssgui.errors import InputError, cause_of

SUFFIXES = (
    *(".wav", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aifc", ".aiff", ".au", ".caf", ".sph", ".wv"),
    *(".aac", ".m4a", ".mka", ".mp3", ".oga", ".ogg", ".opus", ".wma", ".avi", ".mkv", ".mov", ".mp4", ".webm"),
)

_MOST_FILES = 200  # each is held open, and macOS lets a program have 256


class Reader(NamedTuple):
    """The two ways to a file's sound. A project may need them as they were when it was made."""

    in_place: Callable[[Path], Recording | None]
    on_time_axis: Callable[[Decoded], Recording]


_PRESENT_READER = Reader(open_in_place, on_time_axis)


def looks_like_audio(path: Path) -> bool:
    """For choosing from a folder, by name alone. Hidden files, such as macOS's `._talk.wav`, are passed over."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """As people count: mic2 before Mic10, and Tr1 before Tr1_01."""

    def key(path: Path) -> tuple[list[list[str | int]], Path]:
        pieces = [re.split(r"(\d+)", name.casefold()) for name in (*path.parent.parts, path.stem)]
        return [[int(piece) if place % 2 else piece for place, piece in enumerate(each)] for each in pieces], path

    return sorted(paths, key=key)


def open_recording(paths: Sequence[Path], progress: Callable[[float], None] | None = None) -> Recording:
    """The channels of all the files, in order, with the parts of a track that was split joined end to end.

    `progress` is told the share that is done, and may raise to cancel.
    """
    return recording_of(tracks_among(open_files(paths, progress)))


def recording_of(tracks: Sequence[Sequence[Recording]]) -> Recording:
    """From each track's parts."""
    whole = [joined(parts) for parts in tracks]
    _require_few_channels(whole)
    return whole[0] if len(whole) == 1 else Multitrack(whole)


def open_files(
    paths: Sequence[Path], progress: Callable[[float], None] | None = None, reader: Reader = _PRESENT_READER
) -> list[Recording]:
    """Each file on its own."""
    paths = [Path(path).absolute() for path in paths]
    if not 0 < len(paths) <= _MOST_FILES:
        raise InputError(f"A recording is made of 1 to {_MOST_FILES} files, not {len(paths):,}.")
    # What can be refused at once is, before any file is decoded.
    files = {path: _open_quickly(path, reader) for path in paths}
    if waiting := [path for path, file in files.items() if file is None]:
        _require_few_channels([parts[0] for parts in tracks_among([file for file in files.values() if file])])
    for number, path in enumerate(waiting):
        from bssgui.audio.decoding import decode

        def report(share: float, number: int = number) -> None:
            if progress:
                progress((number + share) / len(waiting))

        decoded = decode(path, report)
        files[path] = _named(reader.on_time_axis(decoded), path, decoded.time_reference)
    return [file for path in paths if (file := files[path])]


def _open_quickly(path: Path, reader: Reader) -> Recording | None:
    try:
        if not path.stat().st_size and path.is_file():
            raise InputError(f"{path.name} is empty.")
        if not path.is_file():
            raise InputError(f"{path} is {'a folder' if path.is_dir() else 'a pipe or a device'}, not an audio file.")
        recording = reader.in_place(path)
        return recording and _named(recording, path)
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {cause_of(error)}.") from error


def _named(recording: Recording, path: Path, time_reference: int = 0) -> Recording:
    if not recording.n_samples:
        raise InputError(f"{path.name} is empty: it has a header and no sound.")
    require_within_limits(path.name, recording.sample_rate, recording.n_channels, recording.duration_s)
    for each in filter(None, (recording, recording.with_lead_in)):
        each.name, each.paths = path.stem, (path,)
    with path.open("rb") as stream:
        header = Header(stream)
        recording.time_reference_s = time_of_day_s(time_reference or header.time_reference(), recording.sample_rate)
        if (header.stated_end() or 0) > header.file_bytes and not recording.repairs:
            recording.repairs = (
                f"{path.name} is shorter than its header says, so it may have been cut off; "
                f"{recording.duration_s:,.1f} s are there.",
            )
    return recording


def _require_few_channels(tracks: Sequence[Recording]) -> None:
    n_channels = sum(track.n_channels for track in tracks)
    if n_channels > MOST_CHANNELS:
        raise InputError(f"The files have {n_channels:,} channels in all; bssgui takes up to {MOST_CHANNELS}.")
