"""The strip under the toolbar, where the window says things without getting in the way."""

from PySide6.QtWidgets import QFrame, QHBoxLayout, QWidget

from bssgui.gui.widgets import button, icon_button, label, vbox, with_role
from bssgui.gui.workspace import Notice, Workspace

_MOST = 3


class Notices(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._rows: dict[Notice, QFrame] = {}
        self._silence = ""
        self._layout = vbox(self, spacing=1, margins=(0, 0, 0, 0))
        workspace.noticed.connect(self.add)
        workspace.withdrawn.connect(self.withdraw)
        workspace.project_replaced.connect(self.clear)
        workspace.listener.failed.connect(lambda sentence: setattr(self, "_silence", sentence))
        workspace.listener.changed.connect(self._sound_is_back)
        workspace.runner.state_changed.connect(self._make_way)

    @property
    def texts(self) -> list[str]:
        return [notice.text for notice in self._rows]

    def add(self, notice: Notice) -> None:
        for other in [other for other in self._rows if other.text == notice.text or _both_plain(other, notice)]:
            self._remove(other)
        if len(self._rows) == _MOST:
            self._remove(next(iter(self._rows)))
        row = self._rows[notice] = with_role(QFrame(), notice.level)
        layout = QHBoxLayout(row)
        layout.setContentsMargins(14, 3, 8, 3)
        layout.addWidget(label(notice.text, wrap=True), 1)
        if notice.on_click:
            layout.addWidget(button(notice.button_text, notice.text, lambda: self._act(notice)))
        layout.addWidget(icon_button("close", "Dismiss", "Dismiss this message", lambda: self._remove(notice)))
        self._layout.addWidget(row)

    def withdraw(self, text: str) -> None:
        for notice in [notice for notice in self._rows if notice.text == text]:
            self._remove(notice)

    def clear(self) -> None:
        for notice in list(self._rows):
            self._remove(notice)

    def _make_way(self) -> None:
        if self._workspace.runner.running:
            self.clear()

    def _sound_is_back(self) -> None:
        if self._workspace.listener.playing:
            self.withdraw(self._silence)

    def _act(self, notice: Notice) -> None:
        assert notice.on_click is not None
        self._remove(notice)
        notice.on_click()

    def _remove(self, notice: Notice) -> None:
        row = self._rows.pop(notice)
        row.setEnabled(False)  # until it is deleted, a key could still reach its buttons
        row.hide()
        row.deleteLater()


def _both_plain(first: Notice, second: Notice) -> bool:
    """Good news is soon stale, so only the latest stays."""
    return first.level == second.level == "notice"
