"""A strip of tools across the window, which stays out of sight until it is asked for."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QWidget

from bssgui.gui.selection import Watched
from bssgui.gui.widgets import hbox, icon_button, label, with_role
from bssgui.gui.window import MainWindow


class Drawer(QWidget):
    asked_changed = Signal()
    asked = Watched(False)

    def __init__(self, window: MainWindow, title: str) -> None:
        super().__init__()
        self._window, self._workspace = window, window.workspace
        card = with_role(QFrame(), "card")
        outside = QHBoxLayout(self)
        outside.setContentsMargins(8, 2, 8, 2)
        outside.addWidget(card)
        self.row = hbox(spacing=6)
        inside = hbox(card, spacing=10, margins=(12, 3, 4, 3))
        self._title = label(title, "heading")
        inside.addWidget(self._title)
        inside.addLayout(self.row, 1)
        inside.addWidget(icon_button("close", f"Close {title}", "Put these tools away", self.toggle))
        # Its tools are squeezed before the window is made wider than the screen.
        self.setMinimumWidth(1)
        self.hide()
        for signal in (self.asked_changed, self._workspace.project_changed, self._workspace.runner.state_changed):
            signal.connect(self._follow)

    @property
    def is_open(self) -> bool:
        return self.asked and self._workspace.project is not None

    def toggle(self) -> None:
        self.asked = not self.asked

    def add(self, caption: str, control: QWidget) -> None:
        if caption:
            self.row.addWidget(label(caption, "muted"))
        self.row.addWidget(control)
        self.row.addSpacing(6)

    def refresh(self) -> None:
        """Bring the tools up to date."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._title.setVisible(self.row.sizeHint().width() + self._title.sizeHint().width() + 80 < self.width())

    def _follow(self) -> None:
        if not self.is_open and self.isAncestorOf(self._window.focusWidget() or self._window):
            self._window.lanes.setFocus()
        self.setVisible(self.is_open)
        self.refresh()
