"""The one list of commands, and what happens round each of them.

A command is a module `bssgui.cli.<name>`. Its docstring is its help, `add_arguments(parser)` declares its flags and
`run(arguments)` does the work and returns the exit status. It imports numerics inside `run`, so that help is quick.
"""

import glob
import os
import signal
import sys
import threading
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from difflib import get_close_matches
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import NoReturn

from bssgui import __version__
from bssgui.errors import BssguiError, FilesExistError, InputError, sentence_for

NAMES = ("separate", "check", "batch", "export", "figure", "score", "compare")

_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130
# Being told to end, or Ctrl-Break on Windows, is treated as Ctrl-C is, so that unfinished files are cleared away.
_ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGBREAK")]
_WRITTEN = ("output", "save")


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
    with ExitStack() as restore:
        for each in _ENDING_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            restore.callback(signal.signal, each, signal.signal(each, signal.default_int_handler))
        return reporting_errors(lambda: arguments.command(_with_files_found(arguments)))


def expanded(paths: Sequence[Path]) -> list[Path]:
    """With the files that `*` and `?` stand for, which the shells of Windows leave to the program.

    Brackets are only themselves, and so is the name of a file that exists.
    """
    found = []
    for path in paths:
        if os.path.lexists(path) or not {"*", "?"} & set(str(path).removeprefix(path.drive)):
            found.append(path)
        elif matches := glob.glob(str(path).replace("[", "[[]")):  # noqa: PTH207 - Path.glob takes hidden files too
            from bssgui.audio.reading import in_natural_order

            found += in_natural_order(map(Path, matches))
        else:
            raise InputError(f"No file matches {path}.")
    return found


def _with_files_found(arguments: Namespace) -> Namespace:
    for name, value in vars(arguments).items():
        if isinstance(value, list) and all(isinstance(item, Path) for item in value):
            setattr(arguments, name, expanded(value))
        elif isinstance(value, Path) and name not in _WRITTEN:
            first, *others = expanded([value])
            if others:
                raise InputError(f"{value} matches {1 + len(others)} files; name one.")
            setattr(arguments, name, first)
    return arguments


def reporting_errors(work: Callable[[], int]) -> int:
    """The exit status of `work`; what goes wrong in it is told in one sentence."""
    try:
        status = work()
        sys.stdout.flush()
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


def window_paths(names: Sequence[str]) -> list[Path]:
    """The files to open. It catches a mistyped or missing command, which would otherwise open the window."""
    paths = expanded([Path(name) for name in names])
    if paths and not paths[0].exists() and not paths[0].suffix:
        guess = "".join(f" Did you mean {name}?" for name in get_close_matches(names[0].lower(), NAMES, 1))
        raise InputError(f"There is no command or file called {names[0]}.{guess}")
    for name in names:
        if name.startswith("-"):
            raise InputError(f"{name} needs a command before the files, as in: bssgui separate FILE -o DIR")
    return paths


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
