"""The `bssgui` program: a command runs in the terminal, and anything else opens the window."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bssgui.cli import commands


def main(argv: Sequence[str] | None = None) -> int:
    """Run with these arguments, or the process's own, and return the exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments and (arguments[0] in commands.NAMES or arguments[0].startswith("-")):
        return commands.run(arguments, _draw)
    return commands.reporting_errors(lambda: _open_window(arguments))


def _draw(*figure: Any) -> None:
    from bssgui.gui.figures.offscreen import draw

    draw(*figure)


def _open_window(names: list[str]) -> int:
    commands.check_window_arguments(names)
    from bssgui.gui import app

    return app.main([Path(name) for name in names])


if __name__ == "__main__":
    sys.exit(main())
