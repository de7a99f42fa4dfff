"""What commands start from: a recording, or a saved project and one of its runs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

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


def opened(files: list[Path], report: Report) -> Project:
    """The saved project that `files` names, or else a new one of their recording."""
    from bssgui.audio.reading import open_recording
    from bssgui.engine.checking.checkup import check
    from bssgui.project import storage
    from bssgui.project.project import Project

    if len(files) == 1 and storage.is_project(files[0]):
        return storage.load(files[0])
    recording = open_recording(files, lambda done: report("Reading", done))
    return Project(check(recording, lambda done: report("Checking", done)))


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
