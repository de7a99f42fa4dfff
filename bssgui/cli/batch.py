"""Separate many recordings, a file each.

A file that fails does not stop the rest. A rerun skips what is done, unless the file or the settings have changed.
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from bssgui.cli import flags, terminal


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", type=Path, nargs="+", metavar="FILE_OR_FOLDER", help="folders with their subfolders")
    flags.add_export(parser)
    flags.add_separation(parser)


def run(arguments: Namespace) -> int:
    from bssgui.project.batch import Batch, tally_in_words

    batch = Batch(arguments.inputs, arguments.output, flags.recipe(arguments), flags.export_options(arguments))
    for note in () if arguments.quiet else batch.notes:
        terminal.tell(f"{'note':8}{note}")
    tally: Counter[str] = Counter()
    for number, item in enumerate(batch.items, 1):
        with terminal.progress_bar(arguments.quiet, f"{number}/{len(batch.items)} ") as report:
            outcome = batch.process(item, report)
        tally[outcome.state] += 1
        line = f"{outcome.state:8}{item.path}: {outcome.text}"
        if outcome.state == "failed":
            terminal.tell(line)
        elif not arguments.quiet:
            print(line, flush=True)
        for note in outcome.notes:
            terminal.tell(f"{'note':8}{item.path}: {note}")
    if not arguments.quiet:
        print(tally_in_words(tally))
    return 1 if tally["failed"] else 0
