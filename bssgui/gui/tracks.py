"""Which files make the recording, from what was dropped or chosen."""

from collections.abc import Callable, Sequence
from pathlib import Path

from bssgui.audio.multitrack import files_of
from bssgui.audio.reading import looks_like_audio, open_recording
from bssgui.audio.recording import Recording
from bssgui.errors import InputError
from bssgui.project.project import Project


def joinable(project: Project | None) -> tuple[Path, ...]:
    """The files of a recording that is still being put together: all are mono, and nothing has been done to it."""
    if project is None or project.revision or project.runs:
        return ()
    recording = project.recording
    return recording.paths if len(recording.paths) == recording.n_channels else ()


def gathered(paths: Sequence[Path], earlier: Sequence[Path], progress: Callable[[float], None]) -> Recording:
    """A folder stands for its sound files. A mono file is of no use alone, so it joins, or is joined by, the others."""
    recording = open_recording([file for path in paths for file in _files_at(path)], progress)
    if folder := next(filter(Path.is_dir, paths), None):
        _require_one_take(folder, recording)
    all_mono = len(recording.paths) == recording.n_channels
    if earlier and all_mono and 1 in (len(earlier), len(recording.paths)):
        return open_recording([*dict.fromkeys([*earlier, *recording.paths])], progress)
    return recording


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
    if not (files := sorted(filter(looks_like_audio, path.glob("*")))):
        raise InputError(f"There are no sound files in {path}.")
    return files
