"""What the two panels of this package share."""

from PySide6.QtCore import QTimer, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedLayout, QVBoxLayout, QWidget

from bssgui.gui.panels import Panel
from bssgui.gui.widgets import Placeholder
from bssgui.gui.workspace import Workspace


class ListPanel(Panel):
    """It is refreshed once after any number of changes, and only while it can be seen."""

    def __init__(self, workspace: Workspace, *signals: SignalInstance) -> None:
        super().__init__()
        self.workspace = workspace
        self.placeholder, content = Placeholder(), QWidget()
        self.column = QVBoxLayout(content)
        self.column.setContentsMargins(6, 2, 6, 4)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(content)
        self._stack.addWidget(self.placeholder)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._refresh_if_seen)
        for signal in (workspace.project_changed, workspace.theme_changed, workspace.runner.state_changed, *signals):
            signal.connect(self._soon.start)
        workspace.project_replaced.connect(self.forget)

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start()

    def refresh(self) -> bool:
        """Bring the content up to date; or fill in the placeholder, and return False."""
        raise NotImplementedError

    def forget(self) -> None:
        """Let go of the last project, even while hidden."""
        raise NotImplementedError

    def need_a_run(self, sentence: str) -> None:
        """A second press of the button would throw away the run that is going."""
        self.placeholder.need(sentence, "Separate", None if self.workspace.runner.running else self.workspace.separate)

    def _refresh_if_seen(self) -> None:
        if self.isVisible():
            self._stack.setCurrentIndex(0 if self.refresh() else 1)
