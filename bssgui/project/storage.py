"""The project file, which docs/file-formats.md describes."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from bssgui import __version__
from bssgui.arguments import as_path, as_paths
from bssgui.audio.multitrack import files_of
from bssgui.audio.reading import open_files, recording_of
from bssgui.audio.recording import ArrayRecording, Recording
from bssgui.dsp.arrays import Real
from bssgui.engine.checking.checkup import Checkup
from bssgui.engine.checking.findings import Finding
from bssgui.engine.geometry import Geometry
from bssgui.engine.result import Result
from bssgui.errors import BssguiError, InputError
from bssgui.files import check_target
from bssgui.methods.base import Mark
from bssgui.methods.catalogue import MAX_SOURCES, method_named
from bssgui.project import SUFFIX
from bssgui.project.archive import Archive, Arrays, write_archive
from bssgui.project.earlier_reading import NOTICE, is_outdated, open_as_before
from bssgui.project.edit_records import touches_from_json, touches_to_json
from bssgui.project.project import Estimates, KeptRun, Project
from bssgui.project.sources import Search, find_source, source_to_json
from bssgui.rooms.scene import Scene

FORMAT, VERSION = "bssgui project", 3
"""Earlier versions lack entries that are optional, and their recordings are opened by `earlier_reading`."""

PartReader = Callable[[str], Mapping[str, np.ndarray]]

_LONGEST_FRAME_S = 4
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, TokenError, RuntimeError),
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),
)


@dataclass(frozen=True)
class Part:
    """Arrays that stay the same for as long as their owner lives."""

    owner: object
    arrays: Callable[[], Arrays]


def save(project: Project, path: Path) -> None:
    """Write the whole project, replacing any earlier file at `path` only once the new one is complete."""
    check_target(path, True, project.recording.paths)
    write_archive(path, described(project, path.parent), {name: p.arrays() for name, p in parts_of(project).items()})


def is_project(path: Path) -> bool:
    """By its name, or by how it begins: the command line saves under any name."""
    if path.suffix.lower() != SUFFIX and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            return file.read(4) == b"PK\3\4"
    return path.suffix.lower() == SUFFIX


def load(path: Path, search: Search | None = None) -> Project:
    """Raises `AudioMissingError` or `AudioChangedError` where the user's help is needed."""
    with reporting_damage(path), Archive(path) as archive:
        project = restored(archive.document(), archive.part, path, search or Search())
    project.path = path.absolute()
    if search and (search.places or search.accept_changed):
        project.saved_revision = -1  # or the user's answer would be asked for again next time
    return project


def open_project(path: str | os.PathLike[str], audio: str | os.PathLike[str] | None = None) -> Project:
    """Open a saved project. `audio` is the recording's file or folder, if it has moved."""
    places = [] if audio is None else as_paths(audio, "audio must be the path of the recording or of its folder")
    return load(as_path(path, "Give the path of a project"), Search(places))


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except BssguiError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {(error.strerror or 'damaged').lower()}.") from error
    except _DAMAGE as error:
        raise _damaged(path) from error


def parts_of(project: Project) -> dict[str, Part]:
    def samples(owner: object, read: Callable[[], Real]) -> Part:
        return Part(owner, lambda: [("samples", read())])

    parts = {f"run{n}": Part(run.result.fit, run.result.to_arrays) for n, run in enumerate(project.runs, 1)}
    parts |= {f"estimates{n}": samples(each, each.samples.view) for n, each in enumerate(project.estimates, 1)}
    if not project.recording.paths:
        parts["recording"] = samples(project.recording, project.recording.read)
    if project.references is not None:
        parts["references"] = samples(project.references, project.references.view)
    return parts


def described(project: Project, home: Path) -> dict[str, Any]:
    """All but the arrays, as JSON for a file in the folder `home`."""
    recording, checkup = project.recording, project.by_sound
    # The list is shared with the project that this is a snapshot of, so each file is read once.
    project.fingerprints[:] = [
        fingerprint.completed(path) for path, fingerprint in zip(recording.paths, project.fingerprints, strict=True)
    ]
    if not recording.paths:  # its samples are stored with the corrections made
        checkup = Checkup(recording, checkup.channels, checkup.findings, checkup.refusal)
    references = {"names": project.reference_names, "notes": project.reference_notes}
    return {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"bssgui {__version__}",
        "recording": {
            "name": recording.name,
            **_shape(recording),
            "files": [source_to_json(*pair, home) for pair in zip(recording.paths, project.fingerprints, strict=True)],
            "parts": [len(file.paths) for file in files_of(recording) if file.paths],
            "read_as_version_2": is_outdated(recording),
        },
        "checkup": checkup.to_json(),
        "geometry": project.geometry and project.geometry.to_json(),
        "scene": project.scene and project.scene.to_json(),
        "references": None if project.references is None else references,
        "marks": [asdict(mark) for mark in project.marks],
        "mark_names": list(project.mark_names),
        "runs": [{"title": run.title, **touches_to_json(run.result.touches)} for run in project.runs],
        "current": project.runs.index(project.current) if project.current else None,
        "estimates": [
            {name: value for name, value in vars(each).items() if name != "samples"} for each in project.estimates
        ],
        "view": project.view,
    }


def restored(data: Any, part: PartReader, path: Path, search: Search) -> Project:
    """The project that `described` and `parts_of` gave, as found in the file `path`."""
    if data["format"] != FORMAT:
        raise _damaged(path)
    if data["version"] > VERSION:
        raise InputError(f"{path.name} was saved by a newer version of bssgui; update bssgui to open it.")
    about = data["recording"]
    files = [find_source(file, path.parent, search, len(about["files"]) == 1) for file in about["files"]]
    if files:
        opened = _opened([file for file, _ in files], data)
    else:
        opened = ArrayRecording(_samples(part("recording")), int(about["sample_rate"]))
    with _as_damage(path):
        checkup = Checkup.from_json(opened, data["checkup"])
    if data["version"] < 3 and is_outdated(opened):
        checkup = replace(checkup, findings=(Finding(NOTICE, "warning"), *checkup.findings))
    recording = checkup.recording
    recording.name = str(about["name"])
    if files and any(about[name] != value for name, value in _shape(recording).items()):
        raise InputError(
            f"{files[0][0].name} no longer has the length, rate and channels that {path.name} was made for; "
            "find the original, or separate it afresh."
        )
    with _as_damage(path):
        project = Project(checkup, fingerprints=[fingerprint for _, fingerprint in files])
        _restore_work(project, data, part)
    return project


def _opened(paths: list[Path], data: Any) -> Recording:
    """The files put together as they were, whatever they are called now."""
    about = data["recording"]
    counts = about.get("parts", [1] * len(paths))
    if sum(counts) != len(paths) or min(counts) < 1:
        raise ValueError("its parts are not its files")
    files = iter(open_as_before(paths) if data["version"] < 3 or about.get("read_as_version_2") else open_files(paths))
    return recording_of([list(islice(files, count)) for count in counts])


def _restore_work(project: Project, data: Any, part: PartReader) -> None:
    recording = project.recording
    project.geometry = data["geometry"] and Geometry.from_json(data["geometry"])
    project.scene = data["scene"] and Scene.from_json(data["scene"])
    if data["references"]:
        project.references = _tracks(part("references"), recording, data["references"]["names"])
        if project.references.shape[2] != recording.n_samples:
            raise ValueError("its references are of another length")
        project.reference_names, project.reference_notes = _names_and_notes(data["references"])
    project.marks = tuple(
        Mark(range(MAX_SOURCES)[mark["source"]], float(mark["start_s"]), float(mark["stop_s"]))
        for mark in data["marks"]
    )
    project.mark_names = tuple(map(str, data["mark_names"]))
    project.estimates = tuple(
        _estimates(each, part(f"estimates{number}"), recording) for number, each in enumerate(data["estimates"], 1)
    )
    project.view = dict(data["view"])
    for number, run in enumerate(data["runs"], 1):
        result = Result.from_arrays(project.checkup, part(f"run{number}")).touched(touches_from_json(run))
        _check_run(result)
        project.runs.append(KeptRun(str(run["title"]), result))
    if data["current"] is not None:
        project.select(project.runs[data["current"]])


def _check_run(result: Result) -> None:
    result.touches.check(result.n_sources)
    method_named(result.settings.method)
    for framing in {step.model.framing for step in result.steps if step.model}:
        if not 0 < framing.hop <= framing.size <= _LONGEST_FRAME_S * result.sample_rate:
            raise ValueError("its frames make no sense")


def _samples(arrays: Mapping[str, np.ndarray]) -> Real:
    return arrays["samples"].astype(np.float32, casting="same_kind", copy=False)


def _tracks(arrays: Mapping[str, np.ndarray], recording: Recording, names: list[str]) -> Real:
    n_tracks, n_channels, _ = (samples := _samples(arrays)).shape
    if n_channels not in (1, recording.n_channels) or not samples.size or len(names) not in (0, n_tracks):
        raise ValueError("its tracks do not fit the recording")
    return samples


def _estimates(data: Any, arrays: Mapping[str, np.ndarray], recording: Recording) -> Estimates:
    (names, notes), samples = _names_and_notes(data), _tracks(arrays, recording, data["names"])
    lags = tuple(int(lag) for lag, *_ in zip(data["lags"], names, samples, strict=True))
    return Estimates(str(data["title"]), samples, names, lags, notes)


def _names_and_notes(data: Any) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return tuple(map(str, data["names"])), tuple(map(str, data["notes"]))


def _shape(recording: Recording) -> dict[str, int]:
    return {name: int(getattr(recording, name)) for name in ("sample_rate", "n_channels", "n_samples")}


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    """A value that the program would never have saved is damage, whatever is said of it when a user gives it."""
    try:
        yield
    except InputError as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> InputError:
    return InputError(f"{path.name} is damaged or is not a bssgui project; open a copy, or the recording itself.")
