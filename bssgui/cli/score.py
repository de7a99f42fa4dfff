"""Score separated tracks against the true sound of each talker.

Give a file for each talker on both sides, in any order. Estimates that are offset, of another length or at another
rate are brought into step, and a note says so.
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bssgui.cli import terminal


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--references", type=Path, nargs="+", required=True, metavar="FILE", help="each talker alone")
    add("--estimates", type=Path, nargs="+", required=True, metavar="FILE", help="the separated tracks")
    add("--mic", type=int, metavar="K", help="score this channel alone of files that have several")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--csv", action="store_true", help="print CSV")


def run(arguments: Namespace) -> int:
    from bssgui.engine.api import score
    from bssgui.engine.evaluation.scores import as_csv

    scores = score(arguments.references, arguments.estimates, mic=None if arguments.mic is None else arguments.mic - 1)
    if arguments.json:
        print(json.dumps(scores.to_json(), indent=2))
    elif arguments.csv:
        print(as_csv([("", scores)]), end="")
    else:
        print(scores.table())
    for note in scores.notes:
        terminal.tell(note)
    return 0
