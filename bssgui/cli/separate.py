"""Separate one recording into a file for each talker.

It writes DIR/STEM_source1.wav, DIR/STEM_source2.wav ... and DIR/STEM_residual.wav, with the recording's rate, length
and level.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from bssgui.cli import flags, saved, terminal
from bssgui.errors import OutputError
from bssgui.methods.catalogue import MAX_SOURCES
from bssgui.project import SUFFIX
from bssgui.wording import counted

if TYPE_CHECKING:
    from bssgui.engine.exporting.export import Report
    from bssgui.project.project import Project


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="a recording, a file for each microphone, or a project")
    add("--save", type=Path, metavar="PROJECT", help=f"also save a project (NAME{SUFFIX}) to open in the window")
    add("--references", type=Path, nargs="+", default=[], metavar="FILE", help="each talker alone, for the oracles")
    flags.add_step(parser)
    flags.add_export(parser)
    flags.add_separation(parser)


def run(arguments: Namespace) -> int:
    from bssgui.engine.exporting.export import Export
    from bssgui.engine.validation import as_chosen
    from bssgui.files import check_folder, check_target
    from bssgui.project import storage

    recipe, options = flags.recipe(arguments, arguments.iteration), flags.export_options(arguments)
    inputs = [*arguments.files, *arguments.references, *filter(None, [arguments.geometry])]
    check_folder(arguments.output)
    if arguments.save:
        check_folder(arguments.save.parent)
        check_target(arguments.save, options.overwrite, inputs)
        if arguments.output.resolve().is_relative_to(arguments.save.resolve()):
            raise OutputError(f"{arguments.save} is the folder for the results; give the project another name.")
    with terminal.progress_bar(arguments.quiet) as report:
        project = _opened(arguments, report)
        checkup = as_chosen(project.checkup.with_positions(project.geometry), recipe.settings, flags.HOW_TO_OVERRULE)
        export = Export(project.recording, arguments.output, options, protected=inputs)
        if arguments.save:
            check_target(arguments.save, True, project.recording.paths)  # those of a project, which names them
            results = export.paths(recipe.touches, recipe.settings.n_sources or MAX_SOURCES)
            if arguments.save.resolve() in map(Path.resolve, results):
                raise OutputError(f"{arguments.save} is the name of one of the results; give the project another.")
        result, report = recipe.separate(checkup, export, report, project.references)
        project.marks, project.mark_names = result.settings.marks, result.touches.names
        project.add_run(result)
        exported = export.write(flags.at_iteration(result, arguments.iteration, not arguments.unaligned), report)
        if arguments.save:
            report("Saving the project", 1.0)
            result.levels()  # so that the window can show who spoke when at once
            storage.save(project, arguments.save)
    for finding in checkup.findings:
        if finding.severity == "warning" or not arguments.quiet:
            terminal.tell(finding.text)
    for note in project.reference_notes if arguments.references else ():
        terminal.tell(note)
    if result.count_estimated and not arguments.quiet:
        terminal.tell(f"Found {counted(result.n_sources, 'talker')}; -n sets another number.")
    terminal.list_files(exported, arguments.quiet)
    return 0


def _opened(arguments: Namespace, report: Report) -> Project:
    from bssgui.project.comparison import read_references

    project = saved.opened(arguments, report)
    if arguments.references:
        project.change("References", **read_references(arguments.references, project.recording))
    return project
