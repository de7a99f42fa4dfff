"""Write the files of a saved project again, edits included.

Nothing is separated again, and the samples are those that the window plays.
"""

from argparse import ArgumentParser, Namespace

from bssgui.cli import flags, saved, terminal


def add_arguments(parser: ArgumentParser) -> None:
    saved.add_arguments(parser)
    flags.add_step(parser)
    flags.add_export(parser)


def run(arguments: Namespace) -> int:
    from bssgui.engine.exporting.export import Export
    from bssgui.engine.validation import check_heard_at
    from bssgui.files import check_folder

    options = flags.export_options(arguments)
    check_folder(arguments.output)
    project, result = saved.chosen_run(arguments)
    checkup = project.checkup.with_channels(result.settings.channels)
    check_heard_at(options.mic, checkup, f"separate again and {flags.HOW_TO_OVERRULE}")
    export = Export(project.recording, arguments.output, options, protected=[arguments.project])
    with terminal.progress_bar(arguments.quiet) as report:
        exported = export.write(flags.at_iteration(result, arguments.iteration, not arguments.unaligned), report)
    terminal.list_files(exported, arguments.quiet)
    return 0
