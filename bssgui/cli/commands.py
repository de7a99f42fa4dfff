"""The one list of commands, and what happens round each of them.

A command is a module `bssgui.cli.<name>`. Its docstring is its help, `add_arguments(parser)` declares its flags and
`run(arguments)` does the work and returns the exit status. It imports numerics inside `run`, so that help is quick.
"""

import os
import signal
import sys
import threading
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import NoReturn

from bssgui import __version__
from bssgui.errors import BssguiError, FilesExistError, InputError, sentence_for

NAMES = ("separate", "check", "batch", "export", "figure", "score", "compare")

_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_MISUSED, f"{self.prog}: {message} (see {self.prog} --help).\n")


def run(argv: Sequence[str], draw: Callable[..., None]) -> int:
    """`draw` makes figures. It is the window's code, which no command may import."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no failure
    try:
        arguments = _parser().parse_args(argv, Namespace(draw=draw))
    except SystemExit as stop:
        return int(stop.code or 0)
    if threading.current_thread() is not threading.main_thread():
        return reporting_errors(lambda: arguments.command(arguments))
    # Being told to end is treated as Ctrl-C is, so that unfinished files are cleared away.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return reporting_errors(lambda: arguments.command(arguments))
    finally:
        signal.signal(signal.SIGTERM, before)


def reporting_errors(work: Callable[[], int]) -> int:
    """The exit status of `work`; what goes wrong in it is told in one sentence."""
    try:
        status = work()
        print(end="", flush=True)  # unlike sys.stdout.flush(), it allows for a window with no terminal
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python flushes again at exit, which must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except FilesExistError as error:
        print(f"bssgui: {str(error).removesuffix('.')} (--overwrite).", file=sys.stderr)
        return _FAILED
    except (BssguiError, OSError, MemoryError) as error:
        print(f"bssgui: {sentence_for(error)}", file=sys.stderr)
        return _FAILED
    except KeyboardInterrupt:
        print("bssgui: Stopped; nothing was left half written.", file=sys.stderr)
        return _INTERRUPTED
    return status


def check_window_arguments(names: Sequence[str]) -> None:
    """Catch a mistyped or missing command, which would otherwise open the window."""
    if names and not Path(names[0]).exists() and not Path(names[0]).suffix:
        guess = "".join(f" Did you mean {name}?" for name in get_close_matches(names[0].lower(), NAMES, 1))
        raise InputError(f"There is no command or file called {names[0]}.{guess}")
    for name in names:
        if name.startswith("-"):
            raise InputError(f"{name} needs a command before the files, as in: bssgui separate FILE -o DIR")


def _parser() -> ArgumentParser:
    parser = _Parser(
        prog="bssgui",
        usage="bssgui [FILE ...]\n       bssgui COMMAND ...",
        description="Separate the talkers in a multichannel recording.\n"
        "With no command, open the window, with a recording or a project if one is named.",
        epilog="bssgui COMMAND --help describes a command. Microphones and sources count from 1.",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"bssgui {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="bssgui", required=True)
    for name in NAMES:
        module = import_module(f"bssgui.cli.{name}")
        about = module.__doc__ or ""
        command = commands.add_parser(name, help=about.partition("\n")[0], description=about, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(command=module.run)
    return parser
