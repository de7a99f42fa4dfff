"""Which files make the recording, from what was dropped or chosen."""

from collections.abc import Callable, Sequence
from pathlib import Path

from bssgui.audio.multitrack import files_of
from bssgui.audio.reading import in_natural_order, looks_like_audio, open_recording
from bssgui.audio.recording import Recording
from bssgui.errors import InputError
from bssgui.project.project import Project


def joinable(project: Project | None) -> list[tuple[Path, ...]]:
    """Each track's files, if the recording is still being put together: all are mono, and nothing was done to it."""
    if project is None or project.revision or project.runs:
        return []
    return _mono_tracks(project.recording)


def gathered(paths: Sequence[Path], earlier: Sequence[Sequence[Path]], progress: Callable[[float], None]) -> Recording:
    """A folder stands for its sound files. A mono file is of no use alone, so it joins, or is joined by, the others."""
    recording = open_recording([file for path in paths for file in _files_at(path)], progress)
    if folder := next(filter(Path.is_dir, paths), None):
        _require_one_take(folder, recording)
    if earlier and (tracks := _mono_tracks(recording)) and 1 in (len(earlier), len(tracks)):
        return open_recording([*dict.fromkeys(path for track in (*earlier, *tracks) for path in track)], progress)
    return recording


def _mono_tracks(recording: Recording) -> list[tuple[Path, ...]]:
    tracks = [file.paths for file in files_of(recording) if file.paths]
    return tracks if len(tracks) == recording.n_channels else []


def _require_one_take(folder: Path, recording: Recording) -> None:
    """Several takes, or a mixture and its true sources, must not pass for more microphones."""
    whole = [file.paths[0].name for file in files_of(recording) if file.n_channels > 1]
    if len(whole) > 1:
        raise InputError(
            f"{folder.name} holds several files that could each be a recording, such as {whole[0]} and {whole[1]}. "
            "Open one of them, or choose them together if they are recorders of one event."
        )


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (files := in_natural_order(filter(looks_like_audio, path.glob("*")))):
        raise InputError(f"There are no sound files in {path}.")
    return files
