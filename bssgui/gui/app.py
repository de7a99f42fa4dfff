"""Starts the application."""

import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from bssgui.gui.features import build_window
from bssgui.gui.look.theme import colour_map
from bssgui.gui.mishaps import Mishaps
from bssgui.gui.window import MainWindow
from bssgui.resources import RESOURCES

_SWITCH_S = 0.0005
_COLLECT_MS = 1000
_FRAME = QSize(0, 30)  # the title bar, whose size is not known until the window is shown


def main(paths: Sequence[Path] = ()) -> int:
    """Show the window, open `paths` in it, and return the exit status once it is closed."""
    application = QApplication(["bssgui"])
    application.setOrganizationName("bssgui")
    application.setDesktopFileName("bssgui")
    application.setWindowIcon(QIcon(str(RESOURCES / "icons" / "bssgui.svg")))
    window = start()
    Mishaps(window)
    signal.signal(signal.SIGINT, lambda *_: window.workspace.tasks.post(window.close))
    window.workspace.open(paths)
    return application.exec()


def start() -> MainWindow:
    """Show the window, and set the interpreter up to keep it responsive."""
    # Painting lets go of the interpreter at many calls, and a busy worker would keep it for 5 ms each time.
    sys.setswitchinterval(_SWITCH_S)
    # Left to itself, the collector runs on any thread, and Qt's objects crash when freed on the wrong one.
    gc.disable()
    window = build_window()
    framed = window.size() + _FRAME
    if framed.boundedTo(window.screen().availableSize()) != framed:
        window.setWindowState(Qt.WindowState.WindowMaximized)
    window.show()
    QApplication.processEvents()
    gc.freeze()
    window.workspace.tasks.run("colours", lambda: colour_map(window.workspace.display.colour_map))
    collector = QTimer(window, interval=_COLLECT_MS)
    collector.timeout.connect(_collect)
    collector.start()
    return window


def _collect() -> None:
    _, young_rounds, middle_rounds = gc.get_count()
    gc.collect(2 if middle_rounds >= 3 else 1 if young_rounds >= 3 else 0)
