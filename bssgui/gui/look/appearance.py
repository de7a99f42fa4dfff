"""Light or dark, and presenting: full screen, with large type and thick lines."""

from functools import partial

from PySide6.QtCore import QObject, QSettings, Qt
from PySide6.QtGui import QGuiApplication

from bssgui.gui.look.theme import DARK, LIGHT
from bssgui.gui.window import MainWindow

_LOOKS = {"system": "As the system", "light": "Light", "dark": "Dark"}


def install(window: MainWindow) -> None:
    Appearance(window)


class Appearance(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._presenting = window, False
        self._look = str(QSettings().value("look", "system"))
        window.commands.submenu("theme", "Appearance")
        for look, text in _LOOKS.items():
            chosen = partial(lambda look: look == self._look, look)
            window.commands.add(look, "Appearance", text, text, partial(self._choose, look), checked=chosen)
        window.commands.add(
            "present", "theme", "Present", "Full screen, with large type and thick lines", self._toggle,
            shortcut="F5", also="F11", checked=lambda: self._presenting,
        )  # fmt: skip
        window.left.connect(self._leave)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def _choose(self, look: str) -> None:
        self._look = look
        QSettings().setValue("look", look)
        self._apply()

    def _toggle(self) -> None:
        window, self._presenting = self._window, not self._presenting
        window.menuBar().setVisible(not self._presenting)
        self._apply()
        state, full = window.windowState(), Qt.WindowState.WindowFullScreen
        window.setWindowState(state | full if self._presenting else state & ~full)

    def _leave(self) -> None:
        if self._presenting:
            self._window.commands.actions["present"].trigger()

    def _apply(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        theme = {"light": LIGHT, "dark": DARK}.get(self._look, DARK if system_is_dark else LIGHT)
        self._window.workspace.theme = theme.presenting() if self._presenting else theme
