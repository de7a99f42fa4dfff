"""Check a recording for dead, copied or clipped channels, and for tracks out of step.

The exit status is 0 if it can be separated.
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bssgui.cli import flags, saved, terminal
from bssgui.errors import InputError
from bssgui.wording import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="a recording, a file for each microphone, or a project"
    )
    parser.add_argument("--json", action="store_true", help="print the findings as JSON, with channels counted from 0")
    flags.add_checkup(parser)


def run(arguments: Namespace) -> int:
    from bssgui.engine.settings import Settings
    from bssgui.engine.validation import as_chosen

    with terminal.progress_bar(quiet=False) as report:
        project = saved.opened(arguments, report)
    checkup = project.checkup.with_positions(project.geometry)
    if checkup.can_be_overruled and (arguments.channels or not checkup.refusal):
        checkup = as_chosen(checkup, Settings(channels=arguments.channels, mend=arguments.mend))
    recording = checkup.recording
    if arguments.json:
        shape = {name: getattr(recording, name) for name in ("name", "sample_rate", "n_channels", "n_samples")}
        print(json.dumps(shape | checkup.to_json(), indent=2))
    else:
        channels = counted(recording.n_channels, "channel")
        print(f"{recording.name}: {channels}, {recording.sample_rate} Hz, {recording.duration_s:.3f} s")
        for finding in checkup.findings:
            print(f"{finding.severity.capitalize()}: {finding.text}")
        if not checkup.refusal:
            verdict = "It can be separated" if checkup.findings else "Nothing is wrong. It can be separated"
            print(f"{verdict}, using channels {', '.join(str(channel + 1) for channel in checkup.channels)}.")
    if reason := checkup.refusal_with(flags.HOW_TO_OVERRULE):
        raise InputError(reason)
    return 0
