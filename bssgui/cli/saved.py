"""What commands start from: a recording, or a saved project and one of its runs."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bssgui.cli import flags
from bssgui.errors import InputError

if TYPE_CHECKING:
    from bssgui.engine.exporting.export import Report
    from bssgui.engine.result import Result
    from bssgui.project.project import Project


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT", help="saved by the window or by bssgui separate --save")
    add("--run", type=int, metavar="K", help="which of its runs (default: the one that was shown)")
    add("--audio", type=Path, action="append", default=[], metavar="PATH", help="the moved recording, or its folder")
    add("--accept-changed", action="store_true", help="use the recording even though it has changed")


def opened(arguments: Namespace, report: Report) -> Project:
    """The saved project that the files name, or else a new one of their recording, with the offsets and positions."""
    from bssgui.audio.multitrack import files_of
    from bssgui.audio.reading import open_recording
    from bssgui.engine.checking.checkup import check
    from bssgui.engine.checking.offsets import by_number
    from bssgui.engine.geometry_file import read_geometry
    from bssgui.project import storage
    from bssgui.project.project import Project
    from bssgui.project.retiming import retimed

    files, offsets_s, checking = arguments.files, flags.offsets_s(arguments), partial(report, "Checking")
    if len(files) == 1 and storage.is_project(files[0]):
        project = storage.load(files[0])
        starts_s = enumerate(by_number(offsets_s, files_of(project.recording)))
        typed_s = project.checkup.typed_s | {number: start_s for number, start_s in starts_s if start_s is not None}
        if typed_s != project.checkup.typed_s:
            project = retimed(project, typed_s, checking)
    else:
        project = Project(check(open_recording(files, partial(report, "Reading")), checking, offsets_s))
    if arguments.geometry:
        project.geometry = read_geometry(arguments.geometry, project.recording.n_channels)
    return project


def chosen_run(arguments: Namespace) -> tuple[Project, Result]:
    from bssgui.project import storage
    from bssgui.project.sources import AudioChangedError, AudioMissingError, Search

    try:
        project = storage.load(arguments.project, Search(arguments.audio, arguments.accept_changed))
    except (AudioMissingError, AudioChangedError) as error:
        how = "--audio PATH" if isinstance(error, AudioMissingError) else "--audio PATH, --accept-changed"
        raise InputError(f"{str(error).removesuffix('.')} ({how}).") from error
    if project.result is None:
        raise InputError(f"{arguments.project.name} holds no separation yet; give it to bssgui separate.")
    if arguments.run is not None:
        if not 1 <= arguments.run <= len(project.runs):
            runs = "; ".join(f"{number}: {run.title}" for number, run in enumerate(project.runs, 1))
            raise InputError(f"There is no run {arguments.run}; the project has {runs}.")
        project.select(project.runs[arguments.run - 1])
    return project, project.result
