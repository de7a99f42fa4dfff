"""Opening audio files as one recording."""

from collections.abc import Callable, Sequence
from pathlib import Path

from bssgui.audio.headers import Header
from bssgui.audio.in_place import open_in_place
from bssgui.audio.multitrack import Multitrack
from bssgui.audio.recording import MOST_CHANNELS, Recording, require_within_limits, time_of_day_s
from bssgui.errors import InputError, cause_of

SUFFIXES = (
    *(".wav", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aifc", ".aiff", ".au", ".caf", ".sph", ".wv"),
    *(".aac", ".m4a", ".mka", ".mp3", ".oga", ".ogg", ".opus", ".wma", ".avi", ".mkv", ".mov", ".mp4", ".webm"),
)


def looks_like_audio(path: Path) -> bool:
    """For choosing from a folder, by name alone. Hidden files, such as macOS's `._talk.wav`, are passed over."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def open_recording(paths: Sequence[Path], progress: Callable[[float], None] | None = None) -> Recording:
    """The channels of all the files, in order. `progress` is told the share that is done, and may raise to cancel."""
    paths = [Path(path).absolute() for path in paths]
    if not 0 < len(paths) <= MOST_CHANNELS:
        raise InputError(f"A recording is made of 1 to {MOST_CHANNELS} files, not {len(paths):,}.")
    # What can be refused at once is, before any file is decoded.
    tracks = {path: _open_quickly(path) for path in paths}
    _require_few_channels([track for track in tracks.values() if track])
    waiting = [path for path, track in tracks.items() if track is None]
    for number, path in enumerate(waiting):
        from bssgui.audio.decoding import decode

        def report(share: float, number: int = number) -> None:
            if progress:
                progress((number + share) / len(waiting))

        tracks[path] = _named(decode(path, report), path)
    opened = [track for path in paths if (track := tracks[path])]
    _require_few_channels(opened)
    return opened[0] if len(opened) == 1 else Multitrack(opened)


def _open_quickly(path: Path) -> Recording | None:
    try:
        if not path.stat().st_size and path.is_file():
            raise InputError(f"{path.name} is empty.")
        if not path.is_file():
            raise InputError(f"{path} is {'a folder' if path.is_dir() else 'a pipe or a device'}, not an audio file.")
        recording = open_in_place(path)
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {cause_of(error)}.") from error
    return recording and _named(recording, path)


def _named(recording: Recording, path: Path) -> Recording:
    if not recording.n_samples:
        raise InputError(f"{path.name} is empty: it has a header and no sound.")
    require_within_limits(path.name, recording.sample_rate, recording.n_channels, recording.duration_s)
    recording.name, recording.paths = path.stem, (path,)
    if recording.time_reference_s is None:
        with path.open("rb") as stream:
            recording.time_reference_s = time_of_day_s(Header(stream).time_reference(), recording.sample_rate)
    return recording


def _require_few_channels(tracks: Sequence[Recording]) -> None:
    n_channels = sum(track.n_channels for track in tracks)
    if n_channels > MOST_CHANNELS:
        raise InputError(f"The files have {n_channels:,} channels in all; bssgui takes up to {MOST_CHANNELS}.")
