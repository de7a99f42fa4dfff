"""The `bssgui` program: a command runs in the terminal, and anything else opens the window."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bssgui.cli import commands


def main(argv: Sequence[str] | None = None) -> int:
    """Run with these arguments, or the process's own, and return the exit status."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # as in a Windows program that has no console
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8", errors="replace"))  # noqa: SIM115
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments and (arguments[0] in commands.NAMES or arguments[0].startswith("-")):
        return commands.run(arguments, _draw)
    return commands.reporting_errors(lambda: _open_window(arguments))


def _draw(*figure: Any) -> None:
    from bssgui.gui.figures.offscreen import draw

    draw(*figure)


def _open_window(names: list[str]) -> int:
    paths = commands.window_paths(names)
    from bssgui.gui import app

    return app.main(paths)


if __name__ == "__main__":
    sys.exit(main())
