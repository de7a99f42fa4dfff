"""Starts the application."""

import gc
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from bssgui.audio.reading import in_natural_order
from bssgui.gui.features import build_window
from bssgui.gui.look.theme import colour_map
from bssgui.gui.mishaps import Mishaps
from bssgui.gui.window import MainWindow
from bssgui.resources import RESOURCES

_SWITCH_S = 0.0005
_COLLECT_MS = 1000
_GATHER_MS = 200
_FRAME = QSize(0, 30)  # the title bar, whose size is not known until the window is shown


class Application(QApplication):
    """On macOS, files that are opened from the Finder or dropped on the Dock come as events, one for each."""

    def __init__(self) -> None:
        self._paths: list[Path] = []
        self._open: Callable[[list[Path]], None] | None = None
        # macOS also sends the command line's words as files, and Qt passes over those that it has been told of.
        words = [word for word in sys.orig_argv if not word.startswith("-")] if sys.platform == "darwin" else []
        super().__init__(["bssgui", *words])

    def open_files_with(self, opener: Callable[[list[Path]], None]) -> None:
        self._open = opener
        QTimer.singleShot(_GATHER_MS, self._hand_over)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent) or not event.file():
            return super().event(event)
        self._paths.append(Path(event.file()))
        QTimer.singleShot(_GATHER_MS, self._hand_over)
        return True

    def _hand_over(self) -> None:
        """Files that came together are one recording. They wait until there is a window to take them."""
        if self._paths and self._open:
            paths, self._paths = self._paths, []
            self._open(in_natural_order(paths))


def main(paths: Sequence[Path] = ()) -> int:
    """Show the window, open `paths` in it, and return the exit status once it is closed."""
    application = Application()
    application.setOrganizationName("bssgui")
    application.setDesktopFileName("bssgui")
    application.setWindowIcon(QIcon(str(RESOURCES / "icons" / "bssgui.svg")))
    window = start()
    Mishaps(window)
    signal.signal(signal.SIGINT, lambda *_: window.workspace.tasks.post(window.close))
    window.workspace.open(paths)
    application.open_files_with(window.workspace.open)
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
